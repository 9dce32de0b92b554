import io

import numpy as np
import pandas as pd
import pytest
from phik.phik import phik_from_array
from phik.significance import significance_from_array
from pypdf import PdfReader

from tandem.data.oropharynx import demo
from tandem.data.oropharynx.simulate import simulate
from tandem.engine.cases.advice import BoardDecision, record_board_decision, record_treatment_given
from tandem.engine.cases.association import Association, Selection
from tandem.engine.cases.board import Board, board_of
from tandem.engine.cases.case_base import CaseBase
from tandem.engine.cases.matching import Matching
from tandem.engine.cases.printout import case_sheet
from tandem.engine.cases.review import CaseReview
from tandem.engine.cases.scoring import cross_validated
from tandem.engine.cases.similarities import SIMILARITIES
from tandem.engine.common.errors import InputError
from tandem.engine.conditions.variables import Attribute
from tandem.engine.records.demo import import_visits
from tandem.engine.records.editing import ConflictError
from tandem.engine.records.visit import Visit
from tests.support.boards import share_coverage
from tests.support.datasets import radcure
from tests.support.helpers import (
    ASTHMA,
    CONDITION,
    HOSTILE,
    TODAY,
    ago,
    clinic_with,
    cohort,
    visits,
)

GRADE = Attribute(label="Grade", type="ordinal", levels=("0", "1", "2", "3", "4"))
NUMBER = Attribute(label="Number", type="number")
PERSON = {"patient": "Q", "age": 70, "count": 300, "sex": "male", "smoker": "yes"}


def by_rule(size=400):
    """A for smokers over 60 and for other non-smokers: neither attribute tells much alone."""
    rows = cohort(size)
    return rows.assign(option=np.where((rows["age"] > 60) == (rows["smoker"] == "yes"), "a", "b"))


def by_grade():
    """Grades 0 and 1 are treated alike and 2 differently. Two cases have grade 3, and none 4."""
    grades = np.repeat([0.0, 1, 2, 3], [40, 40, 40, 2])
    return grades, np.where(grades < 2, np.arange(122) % 10 == 0, np.arange(122) % 10 > 0).astype(
        int
    )


@pytest.fixture(scope="module")
def clinic():
    return clinic_with(by_rule())


def asked(clinic, *changes, method="vote", selection=Selection()):  # noqa: B008
    rows = visits(
        [PERSON | {"patient": f"Q{place}"} | change for place, change in enumerate(changes)]
    )
    return clinic.records(TODAY).derived(Board).table(rows, method, selection)


def test_phik_and_its_significance_are_the_packages():
    grades, decided = (row[:120] for row in by_grade())
    found = Association(GRADE, grades, decided)
    assert found.phik == pytest.approx(phik_from_array(grades, decided, num_vars=[]))
    peer = significance_from_array(grades, decided, num_vars=[], significance_method="asymptotic")
    assert found.z == pytest.approx(peer[1])
    assert found.weights[0, 2] == pytest.approx(
        phik_from_array(grades[grades != 1], decided[grades != 1], num_vars=[])
    )


def test_weights_between_common_rare_unseen_and_unknown_states():
    found = Association(GRADE, *by_grade())
    assert found.weights[0, 1] == found.weights[2, 2] == 0
    assert found.weights[0, 2] == found.weights[2, 0] > 0.9
    assert found.weights[2, 3] == found.weights[2, 4] == found.phik
    assert (found.weights[-1] == found.weights.max()).all()


@pytest.mark.parametrize("values", [np.ones(50), np.full(50, np.nan), np.append(np.ones(49), 2)])
@pytest.mark.parametrize("attribute", [GRADE, NUMBER])
def test_a_constant_or_empty_column_is_never_selected(attribute, values):
    found = Association(attribute, values, np.arange(50) % 2)
    assert (found.phik, found.is_selected(Selection(0, 0))) == (0, False)


def test_numbers_are_binned_on_the_training_rows():
    found = Association(NUMBER, np.arange(100.0) ** 3, np.arange(100) // 50)
    assert list(found.states(np.array([-5, 19**3, 19**3 + 1, 1e9, np.nan]))) == [0, 0, 1, 4, -1]


def test_the_papers_similarity_and_matching_rule():
    rows = cohort(200)
    rows["option"] = np.where((rows["smoker"] == "yes") | (rows["age"] > 68), "a", "b")
    rows.loc[:9, "smoker"] = None
    cases = CaseBase.of(CONDITION, visits(rows), TODAY)
    age, smoker = (
        Association(CONDITION.attributes[key], cases.values[:, at], cases.decided)
        for key, at in (("age", 0), ("smoker", 3))
    )
    questions = np.array([[25, 300, 0, 0], [25, 300, 0, np.nan]])
    found = Matching(cases, Selection()).ballot(questions, np.zeros((2, 200), bool))
    by_age = age.weights[0, age.states(cases.values[:, 0])]
    assert found.similarity[0] == pytest.approx(
        1 - (by_age + smoker.phik * (rows["smoker"] != "no")) / 2
    )
    assert list(found.votes[0] > 0) == list((by_age <= 0.5) & (rows["smoker"] == "no"))
    assert not found.votes[1].any()  # not even those whose smoking is unknown too
    assert np.isnan(found.shares[1]).all()


@pytest.mark.parametrize("kind", SIMILARITIES)
def test_two_unknown_values_are_no_match(kind):
    rows = cohort(300).assign(age=50, count=300, sex="male")
    rows["option"] = np.where(rows["smoker"] == "yes", "a", "b")
    rows.loc[:59, ["smoker", "option"]] = [None, "c"]
    likeness = SIMILARITIES[kind](CaseBase.of(CONDITION, visits(rows), TODAY))(
        np.array([[50, 300, 1, np.nan]]), np.zeros((1, 300), bool)
    )[0]
    assert likeness[:60].mean() == pytest.approx(likeness[60:].mean(), abs=0.05)
    assert likeness.max() < 0.8


def test_the_vote_finds_a_threshold_and_an_interaction(clinic):
    found = asked(
        clinic, {"age": 65}, {"age": 55}, {"age": 65, "smoker": "no"}, {"age": 55, "smoker": "no"}
    )
    first = found[found["rank"] == 1]
    assert list(first["option"]) == ["a", "b", "b", "a"]
    assert (first["share"] > 0.75).all()
    assert list(found.groupby("patient")["share"].sum()) == pytest.approx([1] * 4)
    assert (found["n"] == found.groupby("patient")["got"].transform("sum")).all()
    assert (found["warning"] == "").all()


def test_where_nothing_tells_the_shares_are_the_overall_rates():
    found = asked(clinic_with(cohort(300)), {}, {"age": 30}, {"smoker": "no"})
    assert list(found["share"]) == pytest.approx([1 / 3] * 9, abs=0.12)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"count": 3000}, "like it in Cell count"),
        (dict.fromkeys(["age", "count", "sex"]), "not known"),
    ],
)
def test_a_far_case_gets_an_answer_and_is_told(clinic, change, words):
    found = asked(clinic, change)
    assert found["share"].notna().all()
    assert found["warning"].str.contains(words).all()


def test_a_decision_that_is_no_option_still_takes_its_share():
    rows = cohort(200)
    rows["option"] = np.where(rows["smoker"] == "no", "b", np.where(rows.index % 10, "a+b", "a"))
    found = asked(clinic_with(rows), {})
    assert (list(found["option"]), found["share"].max() < 0.3) == (["a", "b", "c"], True)
    assert found["share"].sum() + found["share_other"][0] == pytest.approx(1)


def test_a_stored_patients_own_decision_does_not_shape_their_neighbours():
    cases = CaseBase.of(CONDITION, visits(cohort(300)), TODAY)
    is_same_patient = np.eye(300, dtype=bool)
    likeness = (
        SIMILARITIES["a forest with small leaves"](cases)(cases.values, is_same_patient)
        * ~is_same_patient
    )
    agreeing = np.sum(likeness * (cases.decided[:, None] == cases.decided)) / likeness.sum()
    assert agreeing < 0.35  # the decisions are random, among three


def test_a_case_with_unknown_details_gets_the_rates_of_those_like_it_in_the_rest():
    source, rows = list(demo.demo_visits(TODAY).items())[1]
    board = clinic_with(rows, source).records(TODAY).derived(Board)
    known = [{"patient": "Q", "age": 55, "primary": "surgery_selective"}, {"patient": "R"}]
    found = board.table(visits(known, board.condition), "vote", Selection())
    operated, blank = found.loc[found["option"] == "none", "share"]
    assert (operated < 0.25, 0.2 < blank < 0.6) == (True, True)


def test_each_person_votes_once_and_never_on_their_own_case():
    rows = pd.concat(
        cohort(8).assign(date=ago(900 - 100 * turn), option="ab"[turn % 2]) for turn in range(6)
    )
    clinic = clinic_with(rows.assign(age=50, count=300, sex="male", smoker="no"))
    assert list(asked(clinic, {}, {"patient": "p00003"}).groupby("patient")["n"].max()) == [8, 7]
    with pytest.raises(InputError, match="3 more patients"):
        asked(clinic_with(cohort(3)), {})


def test_the_closest_cases_show_what_differs_and_how_much_it_matters(clinic):
    records = clinic.records(TODAY)
    visit = Visit(CONDITION, "", TODAY, records.visits[:0])
    visit.values |= {"age": 65.0, "count": 301.5, "smoker": "yes"}
    board = records.derived(Board)
    review = CaseReview(board, records, visit, "vote", Selection())
    _, closest = review.closest()
    assert all(
        case.details["smoker"].is_same and case.details["sex"].is_unknown for case in closest
    )
    assert "cases)" in review.shares[0].outcomes[0]
    moved = board.method("vote", Selection()).importance(
        np.array([65, 300, 0, 1.0]), np.array([[65, 310, 1, 0.0]])
    )[0]
    assert (moved[0], moved[1:3].max() < 0.15, moved[3] > 0.6) == (0, True, True)
    visit.patient = HOSTILE
    text = (
        PdfReader(io.BytesIO(case_sheet(board, records, visit, "vote", Selection(), False)))
        .pages[0]
        .extract_text()
    )
    assert all(expected in text for expected in ("#panic", "not what works best", "Drug A"))
    assert "P00" not in text


def test_a_board_cannot_record_what_a_rule_excludes():
    rule = """[rules.smoke]
        category = "comorbidity"
        reason = "Not for smokers"
        when = { smoker = "yes" }
        absolute.label = ["a"]"""
    clinic = clinic_with(by_rule(20), ASTHMA + rule)
    records = clinic.records(TODAY)
    visit = Visit(records.condition, "New", TODAY, records.visits[:0])
    visit.values["smoker"] = "yes"
    with pytest.raises(InputError, match="Not for smokers"):
        record_board_decision(clinic.store, records, visit, "a")
    record_board_decision(clinic.store, records, visit, "b")
    assert len(clinic.records(TODAY).derived(Board).cases) == 21


def test_the_advice_stays_when_another_treatment_is_given_and_outcomes_go_with_that():
    clinic = clinic_with(by_rule(4).assign(option="a", date=ago(900)))

    def opened():
        records = clinic.records(TODAY)
        visit, board = Visit.of(records, "P00001", ago(900)), board_of(clinic.store, records)
        return records, visit, board, board.decision_at(visit)

    records, visit, before, first = opened()
    record_treatment_given(clinic.store, records, visit, "b", first)
    records, visit, board, decision = opened()
    assert (board.cases.decided[1], board.cases.given[1]) == (0, 1)
    assert board.cases.outcomes.equals(before.cases.outcomes)
    with pytest.raises(ConflictError):
        record_board_decision(clinic.store, records, visit, "c", first)
    record_board_decision(clinic.store, records, visit, "c", decision)
    records, visit, board, decision = opened()
    assert decision == BoardDecision(ago(900), "c", "b")
    printed = case_sheet(board, records, visit, "vote", Selection(), False)
    assert "Drug C (then given: Drug B)" in PdfReader(io.BytesIO(printed)).pages[0].extract_text()
    record_treatment_given(clinic.store, records, visit, None, decision)
    cases = opened()[2].cases
    assert (list(cases.decided), list(cases.given)) == ([0, 2, 0, 0], [0, -1, 0, 0])
    assert cases.outcomes.iloc[1].isna().all()
    import_visits(
        clinic.store,
        {ASTHMA.replace("Drug A", "First drug"): visits(cohort(1).assign(date=ago(900)))},
    )
    assert opened()[2].decision_table().iloc[1].fillna("").tolist()[2:] == ["c", ""]


def test_the_intervals_hold_the_true_shares(clinic):
    found = share_coverage("a smooth trend", 0)
    assert (found["coverage"] > 0.9, found["width"] < 0.5) == (True, True)
    assert asked(clinic, {}).eval("low <= share <= high and low < high").all()


def test_folds_in_processes_of_their_own_give_the_same_accuracy(monkeypatch):
    rows = cohort(120, 3)
    rows["option"] = np.where(rows["age"] > 50, "a", "b")
    cases = CaseBase.of(CONDITION, visits(rows), TODAY)
    here = cross_validated(cases, Selection())
    monkeypatch.setattr("tandem.engine.cases.voting.FEWEST_FOR_PROCESSES", 0)
    for one, other in zip(here, cross_validated(cases, Selection()), strict=True):
        pd.testing.assert_frame_equal(one, other, check_exact=True)


def test_most_of_the_cases_are_never_called_the_most_similar():
    rows = cohort(60).assign(smoker=["yes"] * 50 + ["no"] * 10, option=["a"] * 50 + ["b"] * 10)
    records = clinic_with(rows.assign(age=50, count=300, sex="male")).records(TODAY)
    visit = Visit.of(records, "P00001", TODAY)
    review = CaseReview(records.derived(Board), records, visit, "paper", Selection())
    assert "49 of the 60 past cases, which match" in review.heading
    assert "about the overall shares" in review.warning


def test_the_demo_has_the_papers_frequencies():
    primary, adjuvant = simulate(1, 0, TODAY)
    assert list(primary["option"].value_counts()) == [57, 28, 7, 6, 2, 2]
    assert primary["t"].value_counts().to_dict() == {
        "T2": 32,
        "T4a": 29,
        "T3": 27,
        "T1": 9,
        "T4b": 5,
    }
    assert list(adjuvant["option"].value_counts()) == [40, 36, 26]
    is_operated = primary["option"].str.startswith("surgery")
    assert ((adjuvant["margin"] != "no surgery") == is_operated).all()
    assert set(adjuvant.loc[~is_operated, "option"]) == {"none"}


def test_radcure_imports_as_it_is_and_gives_the_same_answers_each_run(terminal, trial_data):
    folder = trial_data / "radcure"
    assert (
        "1,103 consultations"
        in terminal("import", folder / "condition.toml", folder / "oropharynx.csv").out
    )
    file = terminal.file(pd.read_csv(folder / "oropharynx.csv")[:20])
    first = terminal("cases", "radcure", file, "--format", "csv")
    for model in terminal.folder.glob("*.models/*"):
        model.unlink()
    assert terminal("cases", "radcure", file, "--format", "csv") == first
    assert list(first.table)[:5] == ["patient", "option", "rank", "share", "n"]
    assert "commonest decision" in terminal("cases", "radcure", file, "--method", "paper").err
    table = terminal(
        "cases", "radcure", "--show", "attributes", "--min-phik", 0.5, "--format", "csv"
    ).table
    assert set(table.query("selected == 'yes'")["attribute"]) == {"Stage group", "N category"}


def test_on_radcure_the_vote_names_the_decision_and_is_calibrated(trial_data):
    table, groups = cross_validated(radcure(), Selection())
    assert table["right"][0] >= 0.72
    assert table["coverage"][0] == 1
    assert (groups["predicted"] - groups["observed"]).abs().max() < 0.07
