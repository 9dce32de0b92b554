import pytest
from hypothesis import given, strategies as st

from tandem.data.psoriasis.people import nothing_wrong
from tandem.engine.conditions.loading import parse_condition
from tandem.engine.records import safety
from tandem.engine.records.decision_points import at_latest_visits
from tandem.engine.therapy.consultation.patient_options import PatientOptions
from tandem.engine.therapy.ranking.recommender import recommender_of
from tandem.engine.therapy.ranking.table import recommendations
from tandem.engine.therapy.ranking.weights import starting_weights
from tests.support.helpers import PSORIASIS, TODAY, ago, visits

WELL = nothing_wrong(PSORIASIS) | {"patient": "x", "date": TODAY, "age": 35, "sex": "female"}
WELL |= {"bmi": 24, "pasi": 15, "dlqi": 15, "arthritis": "inactive", "earlier_conventional": "yes"}
TNF = "eta ada ifx czp gol"
OTHER_BIOLOGICS = "ust sec ixe bro bim gus ris til"
BIOLOGICS = f"{TNF} {OTHER_BIOLOGICS}"
ALL = " ".join(PSORIASIS.options)


def patient(changes, *earlier):
    return visits([*({"patient": "x", **row} for row in earlier), WELL | changes], PSORIASIS)


def findings(changes, *earlier):
    return safety.apply_rules(
        PSORIASIS, at_latest_visits(patient(changes, *earlier), PSORIASIS, TODAY)
    )[0]


def marked(found, mark):
    return {option for option, findings in found.items() if safety.mark_of(findings) == mark}


@pytest.mark.parametrize(
    ("changes", "excluded", "caution"),
    [
        ({}, "", ""),
        ({"pregnant": "yes"}, "mtx aci dmf apr puva", f"csa deu eta ada ifx gol {OTHER_BIOLOGICS}"),
        (
            {"pregnant": "yes", "sex": "male"},
            "mtx aci dmf apr puva",
            f"csa deu eta ada ifx gol {OTHER_BIOLOGICS}",
        ),
        (
            {"breastfeeding": "yes"},
            "mtx aci dmf puva",
            f"csa apr deu eta ifx gol {OTHER_BIOLOGICS}",
        ),
        ({"child_wish": "yes", "sex": "male"}, "", "mtx"),
        ({"could_conceive": "without strict contraception"}, "aci mtx", ""),
        ({"could_conceive": "with strict contraception"}, "", "aci"),
        ({"arthritis": "none"}, "gol", ""),
        ({"arthritis": "active"}, "", "csa aci dmf bro til uvb puva top"),
        ({"pasi": 10, "dlqi": 10}, "", f"mtx csa aci dmf apr deu {BIOLOGICS}"),
        ({"pasi": 10, "dlqi": 11}, "", ""),
        ({"age": 17}, ALL, ""),
        ({"age": 18}, "", ""),
        ({"allergies": "Methotrexate; Adalimumab"}, "mtx ada", ""),
        ({"infection": "yes"}, f"mtx csa deu {BIOLOGICS}", "dmf"),
        ({"hepatitis_b": "active"}, f"mtx {TNF}", f"deu csa aci {OTHER_BIOLOGICS}"),
        ({"liver_disease": "severe"}, "mtx aci dmf", "csa puva deu"),
        ({"kidney_disease": "mild or moderate"}, "csa", "mtx dmf"),
        ({"heart_failure": "NYHA III-IV"}, "czp ada ifx gol", "eta csa"),
        ({"demyelination": "in the patient"}, TNF, ""),
        ({"bowel_disease": "active Crohn's"}, "bro", "sec ixe bim eta"),
        ({"skin_cancer": "melanoma"}, "puva uvb", f"csa {TNF}"),
        ({"bmi": 30}, "", "mtx csa"),
        ({"medication": "NSAID; trimethoprim"}, "mtx", "csa"),
        ({"medication": "simvastatin"}, "csa", ""),
        ({"medication": "ciclosporin"}, "uvb puva", ""),
        ({"medication": "another biologic"}, f"deu {BIOLOGICS}", ""),
        ({"earlier_conventional": "no"}, "", f"apr {BIOLOGICS}"),
    ],
)
def test_rules_mark_exactly_these_options(changes, excluded, caution):
    found = findings(changes)
    assert marked(found, "excluded") == set(excluded.split())
    assert marked(found, "caution") == set(caution.split())
    assert marked(found, "check") == set()


@pytest.mark.parametrize(
    ("earlier", "caution"),
    [
        ({"option": "puva", "date": ago(200)}, "csa"),
        ({"option": "csa+mtx", "date": ago(200)}, "puva"),
        ({"option": "csa", "date": ago(400)}, "puva csa"),
        ({"option": "csa", "date": ago(400), "stop_date": ago(200)}, "puva"),
        ({"option": "mtx", "date": ago(200), "effectiveness": "bad"}, "mtx"),
        ({"option": "mtx", "date": ago(200), "effectiveness": "good"}, ""),
        (
            {"option": "mtx", "date": ago(900), "stop_date": ago(9), "stop_reason": "did not work"},
            "mtx",
        ),
    ],
)
def test_sequence_rules_read_the_history(earlier, caution):
    assert marked(findings({"earlier_conventional": "no"}, earlier), "caution") == set(
        caution.split()
    )


@pytest.mark.parametrize(("sex", "asked"), [("female", True), (None, True), ("male", False)])
def test_unknown_pregnancy_asks(sex, asked):
    found = findings({"pregnant": None, "sex": sex})
    assert marked(found, "check") == ({"mtx", "aci", "dmf", "apr", "puva"} if asked else set())
    assert list(map(str, safety.reasons(found["mtx"], PSORIASIS))) == ["Check: Pregnant?"] * asked


def test_a_reason_names_this_patients_values():
    found = findings({"medication": "NSAID; simvastatin", "bmi": 33})
    assert list(map(str, safety.reasons(found["csa"], PSORIASIS))) == [
        "Excluded: Interacts with another medicine (simvastatin)",
        "Caution: Obesity (Body mass index: 33 kg/m²)",
        "Caution: Interacts with another medicine (NSAID)",
    ]


@pytest.fixture(scope="module")
def recommender(psoriasis_demo):
    return recommender_of(psoriasis_demo.records(TODAY))


@pytest.fixture(scope="module")
def patient_options(recommender):
    return PatientOptions(
        recommender, patient({"pregnant": "yes", "bowel_disease": "active Crohn's"})
    )


@given(
    st.fixed_dictionaries(
        dict.fromkeys(PSORIASIS.criteria, st.floats(0, 1e300) | st.sampled_from([0, 1, 10]))
    )
)
def test_no_weights_rank_an_excluded_option(patient_options, weights):
    comparison = patient_options.compare(weights)
    assert {choice.key for choice in comparison.excluded} == {
        "mtx",
        "aci",
        "dmf",
        "apr",
        "puva",
        "bro",
    }
    assert all(choice.standing is None for choice in comparison.excluded)
    assert not any(
        choice.label in comparison.verdict + comparison.turning_point
        for choice in comparison.excluded
    )
    assert [choice.standing.rank for choice in comparison.ranked] == list(
        range(1, len(comparison.ranked) + 1)
    )


def test_no_filter_frees_an_excluded_option(patient_options):
    comparison = patient_options.compare(starting_weights(PSORIASIS))
    marks = {key: comparison.choice(key).filtered(PSORIASIS, [], []).mark for key in ("mtx", "gus")}
    assert marks == {"mtx": "excluded", "gus": "none"}


def test_the_command_gives_the_same_marks_and_reasons(recommender):
    rows, weights = patient({"pregnant": "yes", "infection": None}), starting_weights(PSORIASIS)
    patient_options = PatientOptions(recommender, rows)
    table = recommendations(recommender, rows, weights).set_index("option")
    assert patient_options.open_inputs() == ["infection"]
    assert set(table["rules"]) == {"excluded", "check", "none"}
    for choice in patient_options.compare(weights).choices:
        assert tuple(table.loc[choice.key, ["rules", "reasons"]]) == (
            choice.mark,
            "; ".join(choice.reasons + choice.caveats),
        )
    assert table.query("rules == 'excluded'")["rank"].isna().all()


def test_the_length_of_treatment_adds_up_over_courses():
    earlier = [{"option": "csa", "date": ago(400)}, {"option": "csa+top", "date": ago(200)}]
    assert "csa" in marked(findings({}, *earlier), "caution")


@pytest.mark.parametrize(
    ("changes", "excluded"),
    [
        ({"pregnant": "yes"}, {"ada+mtx"}),
        ({"allergies": "Adalimumab"}, {"ada+mtx"}),
        ({"heart_failure": "NYHA III-IV"}, {"ada+mtx", "new"}),
    ],
)
def test_a_clinics_own_combination_or_class_member_gets_the_rules(changes, excluded):
    condition = parse_condition(
        'extends = "psoriasis"\n[options."ada+mtx"]\nlabel = "Both"\n'
        '[options.new]\nlabel = "Newmab"\nclass = "TNF inhibitor"'
    )
    found = safety.apply_rules(condition, at_latest_visits(patient(changes), condition, TODAY))[0]
    assert marked(found, "excluded") - set(PSORIASIS.options) == excluded


def test_in_a_file_an_earlier_allergy_stands_and_an_earlier_no_does_not(recommender):
    earlier = {"date": ago(400), "allergies": "Ustekinumab", "pregnant": "no"}
    rows = patient({"allergies": None, "pregnant": None}, earlier)
    table = recommendations(recommender, rows, starting_weights(PSORIASIS)).set_index("option")
    assert list(table["rules"][["ust", "mtx"]]) == ["excluded", "check"]
