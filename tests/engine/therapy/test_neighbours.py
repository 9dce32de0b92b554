import numpy as np
import pandas as pd
import pytest

from tandem.engine.records.decision_points import at_latest_visits
from tandem.engine.therapy.explanation.neighbourhood import Neighbourhood
from tandem.engine.therapy.explanation.neighbours import NEIGHBOURS, NeighbourSearch
from tandem.engine.therapy.ranking.recommender import Recommender
from tests.support.helpers import CONDITION, TODAY, ago, cohort, visits


def asking(rows):
    return at_latest_visits(visits(rows), CONDITION, TODAY)


def around(rows, **patient):
    return Neighbourhood(
        Recommender(CONDITION, visits(rows), TODAY), asking([{"patient": "Q", **patient}]), "a"
    )


def test_gower_agrees_with_a_worked_case():
    people = [(20, "male"), (20, "female"), (70, "male"), (70, None)]
    training = asking(
        [{"patient": str(i), "age": age, "sex": sex} for i, (age, sex) in enumerate(people)]
    )
    gower = NeighbourSearch(CONDITION, training)
    weights = pd.Series({"age": 3, "sex": 1, "count": 9}).reindex(gower.sources, fill_value=0)
    found = gower.similarity(
        asking([{"patient": "Q", "age": 30, "sex": "male"}]), np.arange(4), weights
    )
    # Age is 0.8 or 0.2 alike; an unknown sex is as alike as the known ones are on average.
    assert found == pytest.approx(np.array([2.4 + 1, 2.4, 0.6 + 1, 0.6 + 2 / 3]) / 4)


def test_attributes_weigh_by_their_relevance():
    rows = cohort()
    rows["gain"] += (rows["age"] - 50) / 2
    members = around(rows, age=30, count=400, sex="male", smoker="yes").members()
    assert len(members) == NEIGHBOURS
    assert members["Age"].between(20, 42).all()
    assert set(members["Patient"]) <= set(rows.query("option == 'a'")["patient"])


def test_each_person_counts_once_and_never_the_patient():
    one = cohort(20).assign(option="a")
    rows = pd.concat(
        [
            one.assign(date=ago(3000)),
            one.assign(date=ago(2000), option="b"),
            one.assign(date=ago(1000)),
        ],
        ignore_index=True,
    )
    members = around(rows, patient="p00003", age=one["age"][3]).members()
    assert sorted(members["Patient"]) == sorted(set(one["patient"]) - {"P00003"})


def test_all_who_tie_for_the_last_place_are_kept():
    rows = cohort()
    assert set(around(rows, sex="male").members()["Patient"]) == set(
        rows.query("option == 'a' and sex == 'male'")["patient"]
    )


def test_no_group_of_under_five_is_described():
    rows = cohort(30).assign(option="a")
    rows.loc[4:, ["gain", "count"]] = None
    neighbours = around(rows, age=50, count=300)
    assert neighbours.spread("gain") is None
    assert neighbours.spread("attack").shares["yes"] == pytest.approx(
        (rows["attack"] == "yes").mean()
    )
    assert {characteristic.label for characteristic in neighbours.prototype()} == {
        "Age",
        "Sex",
        "Smokes",
    }


def test_an_options_patients_are_compared_with_the_rest_and_with_the_patient():
    neighbours = around(cohort(900).query("option != 'a' or age > 50"), age=45, count=300)
    assert [characteristic.label for characteristic in neighbours.differences()] == ["Age"]
    assert [
        (characteristic.label, characteristic.one) for characteristic in neighbours.unusual()
    ] == [("Age", "45 years")]


def test_the_driver_of_an_estimate_is_named():
    rows = cohort()
    rows["gain"] -= 20 * (rows["smoker"] == "yes")
    top = around(rows, smoker="yes", age=50).drivers("gain").iloc[0]
    assert (top["attribute"], top["shift"]) == ("Smokes: yes", pytest.approx(-14, abs=2))


def test_a_few_people_cannot_be_counted_off_a_chart():
    def spread(attacks):
        rows = cohort(30).assign(option="a", attack="no")
        rows.loc[: attacks - 1, "attack"] = "yes"
        return around(rows).spread("attack")

    assert spread(1) == spread(4) != spread(5)
    assert spread(1).few == {"yes"}
