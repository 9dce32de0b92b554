import numpy as np
import pytest

from tandem.engine.conditions.loading import parse_condition
from tandem.engine.measures.ranking import ranks
from tandem.engine.text import wording
from tandem.engine.text.icons import icon_array
from tandem.engine.therapy.consultation.figures import figures
from tandem.engine.therapy.consultation.patient_options import PatientOptions
from tandem.engine.therapy.ranking.recommender import Recommender
from tandem.engine.therapy.ranking.weights import fits, scaled_criteria
from tests.support.helpers import ASTHMA, CONDITION, TODAY, answer, cohort, visits

PATIENT = {"patient": "Q", "age": 50, "count": 300, "sex": "male", "smoker": "no"}


def options_on(rows, condition=CONDITION):
    return PatientOptions(
        Recommender(condition, visits(rows, condition), TODAY), visits([PATIENT], condition)
    )


@pytest.fixture(scope="module")
def patient_options():
    return options_on(cohort())


def test_the_fit_is_a_weighted_mean_clipped_to_fixed_ends():
    scaled = scaled_criteria(CONDITION, {"gain": np.array([40, 150]), "attack": np.array([0.1, 1])})
    assert fits(scaled, {"gain": 1, "attack": 3}) == pytest.approx([(0.4 + 2.7) / 4, 0.25])


def test_ties_break_by_key_and_the_unfit_have_no_rank():
    fit, excluded = np.array([0.5, 0.5, np.nan, 0.9, 0.7]), np.array([0, 0, 0, 1, 0], bool)
    np.testing.assert_array_equal(ranks(fit, excluded, list("bacde")), [3, 2, np.nan, np.nan, 1])


def test_the_page_and_the_command_agree(patient_options):
    table = answer(cohort(), PATIENT, gain=5)
    ranked = patient_options.compare({"gain": 5, "attack": 2}).ranked
    assert {choice.key: choice.standing.fit for choice in ranked} == pytest.approx(
        dict(table["fit"])
    )
    assert [choice.key for choice in ranked] == list(table.index)


def test_the_turning_point_is_the_smallest_move_that_changes_the_leader(patient_options):
    assert patient_options.compare({"gain": 10, "attack": 1}).turning_point == (
        "If “Attack” counted 3 instead of 1, Drug B would come first."
    )
    assert [patient_options.compare({"gain": 10, "attack": w}).ranked[0].key for w in (2, 3)] == [
        "a",
        "b",
    ]


def test_no_weights_give_no_ranking(patient_options):
    comparison = patient_options.compare({"gain": 0, "attack": 0})
    assert not comparison.ranked
    assert "some weight" in comparison.verdict


def test_an_aspect_recorded_twice_does_not_make_the_ranking_surer():
    twin = (
        '[aspects.twin]\nlabel = "T"\nperiod = "3 months"\ntype = "number"\nworst = 0\nbest = 100'
    )
    rows = cohort()
    patient_options = options_on(rows.assign(twin=rows["gain"]), parse_condition(ASTHMA + twin))
    once, twice = (
        patient_options.compare({"gain": 1, "attack": 0, "twin": w}).ranked[0].standing
        for w in (0, 1)
    )
    assert twice.high - twice.low == pytest.approx(once.high - once.low, rel=0.05)


def test_a_known_fact_can_be_weighed_and_an_unstated_one_gives_no_fit():
    source = ASTHMA + '[facts.cost]\nlabel = "Cost"\nlevels = ["high", "medium", "low"]'
    source = source.replace('"Drug A"', '"Drug A"\nfacts.cost = "medium"').replace(
        '"Drug C"', '"Drug C"\nfacts.cost = "low"'
    )
    table = answer(cohort(), condition=parse_condition(source), gain=0, attack=0, cost=1)
    assert dict(table["fit"].fillna(-1)) == {"c": 1, "a": 0.5, "b": -1}
    assert table["reasons"]["b"] == "Cost: not stated for this option"


def test_the_share_of_any_value_is_estimated(patient_options):
    def share(key, place):
        band = CONDITION.aspects[key].bands[place]
        return band.label, figures(
            patient_options.recommender, patient_options.question, key, band
        )["b"].value

    assert share("attack", -1) == ("no", pytest.approx(0.9, abs=0.05))
    assert share("gain", 2) == ("50 to under 75", pytest.approx(0.5, abs=0.1))


@pytest.mark.parametrize(
    ("share", "text"), [(0.384, "38 in 100"), (0.004, "under 1 in 100"), (0.998, "over 99 in 100")]
)
def test_shares_are_natural_frequencies(share, text):
    assert wording.in_100(share) == text


@pytest.mark.parametrize(("share", "heads", "bodies"), [(0.38, 38, 38), (0.002, 1, 0)])
def test_an_icon_array_fills_its_share(share, heads, bodies):
    drawing = icon_array(share, is_harm=False)
    assert (drawing.count('2.6" fill="#'), drawing.count('z" fill="#')) == (heads, bodies)


def test_weighing_asks_no_model(patient_options, monkeypatch):
    monkeypatch.setattr(patient_options, "recommender", None)
    monkeypatch.setattr(patient_options, "question", None)
    assert len(patient_options.compare({"gain": 3, "attack": 1}).ranked) == 3
