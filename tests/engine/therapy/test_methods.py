"""One suite for every method."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from tandem.engine.therapy.methods.registry import METHODS
from tandem.engine.therapy.ranking.recommender import Recommender
from tandem.engine.therapy.ranking.table import recommendations
from tandem.engine.therapy.ranking.weights import checked_weights
from tests.support.helpers import CONDITION, TODAY, ago, answer, cohort, treated_twice, visits

ESTIMATING = [name for name in METHODS if name != "base-pop"]
PERSONAL = [name for name in ESTIMATING if name != "base-eff"]
ROWS = treated_twice()
# Some had C second, so that the line of treatment can be told from the option.
ROWS.loc[ROWS["patient"].str.endswith("9") & (ROWS["option"] == "c"), "date"] = ago(380)
PERSON = {"age": 50, "count": 300, "sex": "male", "smoker": "no"}


def after_c(gain, attack="no", patient="Q", **person):
    row = {"patient": patient, **PERSON, **person}
    tried = {"date": ago(800), "option": "c", "gain": gain, "attack": attack}
    return [row | tried, row | {"date": TODAY}]


@cache
def recommender():
    return Recommender(CONDITION, visits(ROWS), TODAY)


def ranking(method, question, among=None, **weights):
    weights = checked_weights(CONDITION, weights)
    table = recommendations(among or recommender(), visits(question), weights, method)
    return table.set_index("option")


@pytest.mark.parametrize("method", ESTIMATING)
def test_the_ranking_follows_the_weights(method):
    assert ranking(method, after_c(40), attack=0)["rank"].idxmin() == "a"
    assert ranking(method, after_c(40), gain=0)["rank"].idxmin() != "a"


@pytest.mark.parametrize("method", ESTIMATING)
def test_every_aspect_has_an_interval_and_five_people(method):
    found = ranking(method, after_c(40))
    for key in CONDITION.aspects:
        assert (found[f"{key}_low"] < found[f"{key}_high"]).all()
        assert found[key].between(found[f"{key}_low"], found[f"{key}_high"]).all()
        assert found[f"{key}_n"].between(5, ROWS["patient"].nunique()).all()


@pytest.mark.parametrize("method", [name for name in PERSONAL if name != "cf-cosine"])
def test_a_responder_is_told_apart(method):
    good, poor = after_c(60, smoker="no"), after_c(20, smoker="yes")
    assert ranking(method, good).loc["b", "gain"] > ranking(method, poor).loc["b", "gain"] + 5


@pytest.mark.parametrize("method", METHODS)
def test_neither_the_order_of_rows_nor_other_questions_matter(method):
    shuffled = Recommender(CONDITION, visits(ROWS.sample(frac=1, random_state=0)), TODAY)
    together = ranking(method, after_c(40) + after_c(5, patient="R", age=30), shuffled)
    pd.testing.assert_frame_equal(
        together[together["patient"] == "Q"], ranking(method, after_c(40))
    )


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("size", [0, 1, 4])
def test_a_tiny_store_gives_no_number(method, size):
    found = answer(cohort(4)[:size], *after_c(40), method=method)
    assert (found["evidence"] == "too_few").all()
    assert found[["rank", "fit", "gain", "attack"]].isna().all(axis=None)
    assert (found["reasons"] != "").all()


@pytest.mark.parametrize("method", METHODS)
def test_an_option_that_four_people_had_many_times_is_not_ranked(method):
    rare = ROWS["patient"].isin(ROWS["patient"].unique()[:4])
    rows = pd.concat(
        [ROWS[ROWS["option"] != "a"]]
        + [ROWS[rare & (ROWS["option"] == "c")].assign(option="a", date=ago(d)) for d in (700, 500)]
    )
    found = answer(rows, *after_c(40), method=method)
    assert found["evidence"].to_dict() == {"a": "too_few", "b": "ok", "c": "ok"}


@pytest.mark.parametrize("method", ["cf-cosine", "cf-euclidean"])
def test_without_a_history_collaborative_filtering_says_so(method):
    found = ranking(method, [{"patient": "Q", **PERSON}])
    assert found["rank"].isna().all()
    assert found["reasons"].str.contains("needs an earlier treatment result").all()


@pytest.mark.parametrize("method", [name for name in METHODS if name.startswith("dr-")])
def test_about_a_blank_patient_a_neighbourhood_says_nothing(method):
    found = ranking(method, [{"patient": "Q"}])
    assert found["rank"].isna().all()
    assert found["reasons"].str.contains("known for this patient").all()


def test_popularity_ranks_and_estimates_nothing():
    found = ranking("base-pop", after_c(40))
    assert list(found.index) == list(ROWS["option"].value_counts().index)
    assert list(found["rank"]) == [1, 2, 3]
    assert np.isnan(found[["fit", "gain", "attack"]]).all(axis=None)


def test_the_command_takes_any_method_and_names_the_nearest(terminal):
    terminal.load(cohort(60))
    asked = ["recommend", "asthma", terminal.file(cohort(1)), "--format", "csv", "--method"]
    assert terminal(*asked, "dr-gower").table["option"].iloc[0] == "b"
    wrong = terminal(*asked, "gower")
    assert (wrong.code, "'dr-gower'" in wrong.err) == (2, True)
