"""Each test plants a pattern whose right answer is known."""

import numpy as np
import pandas as pd
import pytest

from tandem.engine.conditions.loading import parse_condition
from tests.support import registry, trials
from tests.support.helpers import ASTHMA, ago, answer, cohort, yes_no

TYPICAL = {"age": 50, "count": 300, "sex": "male", "smoker": "no"}


@pytest.fixture
def random():
    return np.random.default_rng(1)


def without_effects(random, leaning):
    """All options gain the same, and A goes mostly to those whom `leaning` marks."""
    size = len(leaning)
    is_a = random.random(size) < np.where(leaning, 0.8, 0.1)
    option = np.where(is_a, "a", random.choice(["b", "c"], size))
    return cohort(size).assign(option=option, gain=random.normal(50, 8, size))


def test_plain_effects_are_found_with_their_head_counts():
    rows = cohort(1500)
    table = answer(rows, TYPICAL).sort_index()
    assert list(table["gain"]) == pytest.approx([60, 50, 40], abs=1.5)
    assert list(table["attack"]) == pytest.approx([0.5, 0.1, 0.1], abs=0.05)
    assert list(table["gain_n"]) == list(rows["option"].value_counts().sort_index())
    assert ((table["gain_low"] < table["gain"]) & (table["gain"] < table["gain_high"])).all()


def test_an_ordinal_is_its_expected_position(random):
    source = (
        ASTHMA
        + '[aspects.grade]\nlabel = "G"\nperiod = "1 week"\n'
        + 'type = "ordinal"\nlevels = ["x", "y", "z"]'
    )
    rows = cohort(1500)
    rows["grade"] = np.where(
        rows["option"] == "a", random.choice(["y", "z"], 1500), random.choice(["x", "z"], 1500)
    )
    table = answer(rows, TYPICAL, condition=parse_condition(source)).sort_index()
    assert list(table["grade"]) == pytest.approx([0.75, 0.5, 0.5], abs=0.05)


def test_an_effect_modifier_changes_the_leader():
    rows = cohort()
    rows.loc[(rows["option"] == "c") & (rows["smoker"] == "yes"), "gain"] += 35
    assert answer(rows, TYPICAL, attack=0).index[0] == "a"
    assert answer(rows, TYPICAL | {"smoker": "yes"}, attack=0).index[0] == "c"


def test_a_curved_effect_is_followed():
    rows = cohort(1500)
    rows["gain"] -= (rows["age"] - 50) ** 2 / 30
    found = [answer(rows, TYPICAL | {"age": age})["gain"]["a"] for age in (25, 50, 75)]
    assert found == pytest.approx([39, 60, 39], abs=3)


@pytest.mark.parametrize(
    ("column", "values"),
    [("smoker", ("yes", "no")), ("site", ("North", "South")), ("date", (ago(500), ago(3000)))],
)
def test_recorded_differences_in_who_got_what_are_adjusted_for(random, column, values):
    favoured = random.random(900) < 0.5
    rows = without_effects(random, favoured)
    rows[column] = np.where(favoured, *values)
    rows["gain"] += 20 * favoured
    assert np.ptp(rows.groupby("option")["gain"].mean()) > 10
    assert list(answer(rows, TYPICAL | {column: values[0]})["gain"]) == pytest.approx(
        [70] * 3, abs=2.5
    )


def test_the_line_of_treatment_is_adjusted_for(random):
    is_second = random.random(900) < 0.5
    rows = without_effects(random, is_second).assign(date=ago(500))
    rows["gain"] -= 20 * is_second
    earlier = rows.loc[is_second, ["patient"]].assign(option="other", date=ago(900))
    assert list(
        answer(pd.concat([rows, earlier], ignore_index=True), TYPICAL)["gain"]
    ) == pytest.approx([50] * 3, abs=2.5)


def test_a_trend_is_not_extrapolated(random):
    days = random.integers(2000, 4000, 900)
    rows = cohort(900).assign(date=[ago(day) for day in days])
    rows["gain"] += (4000 - days) / 100
    at_end, today, undated = (
        answer(rows, TYPICAL | {"date": day})["gain"] for day in (ago(2000), ago(0), None)
    )
    assert at_end["a"] == pytest.approx(80, abs=3)
    assert list(today) == list(undated) == pytest.approx(list(at_end), abs=0.2)


def test_the_patients_own_earlier_results_count(random):
    characteristic = random.normal(0, 15, 600)
    first, second = cohort().assign(date=ago(1500)), cohort(seed=2).assign(date=ago(700))
    rows = pd.concat(
        [own.assign(gain=own["gain"] + characteristic) for own in (first, second)],
        ignore_index=True,
    )

    def after(gain):
        return answer(
            rows, {"date": ago(400), "option": "b", "gain": gain}, TYPICAL | {"date": ago(0)}
        )["gain"]["a"]

    assert after(75) - after(25) > 25


def test_responders_who_stay_do_not_pile_up():
    rows = cohort().assign(date=ago(3000))
    stayers = rows[rows["gain"] > 55]
    repeats = [stayers.assign(date=ago(3000 - 100 * visit)) for visit in range(1, 6)]
    pd.testing.assert_frame_equal(
        answer(pd.concat([rows, *repeats], ignore_index=True), TYPICAL), answer(rows, TYPICAL)
    )


def test_a_small_option_borrows_more_from_its_class(random):
    options = "".join(
        f'[options.{kind}{i}]\nlabel = "{kind}{i}"\nclass = "{kind}"\n'
        for kind in "xy"
        for i in range(4)
    )
    rows = cohort(900)
    rows["option"] = random.choice(["x1", "x2", "x3", "y0", "y1", "y2", "y3"], 900)
    rows["gain"] = np.where(rows["option"].str[0] == "x", 70, 30) + random.normal(0, 20, 900)
    rows.loc[:4, ["option", "gain"]] = "x0", 50
    in_class, alone = (
        answer(rows, condition=parse_condition(ASTHMA + source))["gain"]["x0"]
        for source in (options, options.replace('class = "x"\n', "", 1))
    )
    assert in_class > alone + 8


def test_unknown_is_not_no_and_drops_no_row():
    rows = cohort(1500)
    rows["gain"] -= 30 * (rows["smoker"] == "yes")
    rows.loc[::4, "smoker"] = None
    no, unknown = (answer(rows, TYPICAL | {"smoker": value}).loc["a"] for value in ("no", None))
    assert (no["gain"], unknown["gain"]) == pytest.approx((60, 51), abs=2.5)
    assert unknown["gain_high"] - unknown["gain_low"] > 3 * (no["gain_high"] - no["gain_low"])
    assert unknown["gain_n"] == (rows["option"] == "a").sum()


def test_a_gap_in_the_form_is_not_read_as_the_records_gaps():
    rows = cohort(1500)
    rows.loc[::10, ["count", "attack"]] = None, "yes"  # too ill to be tested
    assert answer(rows, TYPICAL | {"count": None})["attack"]["b"] < 0.3


def test_under_five_patients_give_no_figure_and_weights_are_not_spread():
    rows = cohort()
    on_c = rows.index[rows["option"] == "c"]
    rows.loc[on_c[4:], "attack"] = None
    thin = answer(rows, TYPICAL).loc["c"]
    assert (thin["evidence"], thin["attack_n"], thin["attack_missing"]) == (
        "too_few",
        4,
        len(on_c) - 4,
    )
    assert thin[["fit", "rank", "attack"]].isna().all()
    assert answer(rows, TYPICAL, attack=0)["evidence"]["c"] == "ok"
    rows.loc[on_c[4], "attack"] = "no"
    assert answer(rows)["evidence"]["c"] == "ok"


def test_an_outcome_that_is_not_yet_due_is_not_missing():
    rows = cohort().assign(date=ago(900))
    rows.loc[:99, ["date", "gain", "attack"]] = ago(200), None, None
    table = answer(rows)
    assert (table["gain_missing"].sum(), table["attack_missing"].sum()) == (100, 0)


@pytest.mark.parametrize(
    ("only", "stranger", "label"),
    [("age < 40", {"age": 78}, "Age"), ("sex == 'male'", {"sex": "female"}, "Sex")],
)
def test_an_option_never_given_to_anyone_alike_has_no_figure(only, stranger, label):
    rows = cohort().query(f"option != 'c' or {only}")
    table = answer(rows, TYPICAL | {"age": 30} | stranger)
    assert dict(table["evidence"]) == {"a": "ok", "b": "ok", "c": "too_few"}
    assert label in table["reasons"]["c"]


def test_a_patient_just_outside_the_records_is_told():
    assert (
        "Outside the records for this option in: Age"
        in answer(cohort(), {"age": 85})["reasons"]["a"]
    )


def test_an_event_that_never_happened_is_not_impossible():
    table = answer(cohort(60).assign(attack="no", gain=50), TYPICAL)
    assert (table["attack"] > 0).all()
    assert (table["attack_high"] > 0.02).all()
    assert (table["gain_high"] > table["gain_low"]).all()


@pytest.mark.parametrize("size", [1, 4, 10, 20])
def test_a_tiny_store_answers_where_it_can(size):
    rows = cohort(size)
    enough = rows["option"].value_counts().reindex(["a", "b", "c"], fill_value=0) >= 5
    assert dict(answer(rows)["evidence"] == "ok") == dict(enough)


def test_a_store_with_no_outcomes_or_no_treatments_says_too_few():
    for rows in (cohort(20).drop(columns=["gain", "attack"]), cohort(20).drop(columns="option")):
        assert set(answer(rows)["evidence"]) == {"too_few"}


def test_the_order_of_rows_does_not_matter(random):
    rows = cohort().assign(smoker=yes_no(random.random(600) < 0.5))
    pd.testing.assert_frame_equal(
        answer(rows.sample(frac=1, random_state=0), TYPICAL), answer(rows, TYPICAL)
    )


def test_on_confounded_registries_intervals_hold_and_the_ranking_beats_the_averages():
    runs = pd.DataFrame([registry.scores(1500, seed) for seed in range(4)]).mean()
    assert 0.9 <= runs.filter(like="Coverage").mean() <= 0.98
    assert runs["Loss, ranking"] <= runs["Loss, averages"] / 6


@pytest.mark.parametrize(
    ("trial", "limits"), [("actg175", [0.94, 0.98, 0.995]), ("ist", [0.89, 1.002, 1.0])]
)
def test_accuracy_on_the_real_trials(trial_data, trial, limits):
    (condition, train), (_, test) = (trials.read_trial(trial, f) for f in ("train.csv", "test.csv"))
    found = trials.pooled_estimates(condition, train, test)
    for (key, estimates), limit in zip(found.items(), limits, strict=True):
        assert trials.errors_relative_to_average(condition, key, train, test, estimates) <= limit


@pytest.mark.parametrize(
    ("others", "events", "size"), [(0.03, 4, 6), (0.03, 50, 100), (0.01, 30, 100), (0.1, 16, 20)]
)
def test_an_option_far_from_the_common_rate_keeps_its_own(random, others, events, size):
    rows = cohort(900).assign(
        option=random.choice(["a", "b"], 900), attack=yes_no(random.random(900) < others)
    )
    rows.loc[: size - 1, "option"] = "c"
    rows.loc[: size - 1, "attack"] = yes_no(np.arange(size) < events)
    found = answer(rows, TYPICAL).loc["c"]
    assert found["attack_low"] < events / size < found["attack_high"]
    assert found["attack"] == pytest.approx(events / size, rel=0.35)


def test_beyond_the_records_the_interval_widens():
    rows = cohort(1500)
    rows["gain"] += (rows["count"] - 300) / 5
    found = answer(rows, TYPICAL | {"count": 530}).loc["a"]
    assert found["gain_low"] < 60 + 46 < found["gain_high"]


def test_one_wild_outcome_does_not_decide():
    rows = cohort()
    rows.loc[rows["option"].eq("a").idxmax(), "gain"] = -9999
    assert answer(rows, TYPICAL)["gain"]["a"] == pytest.approx(60, abs=3)


def test_where_line_and_option_cannot_be_told_apart_there_is_no_figure():
    rows = cohort().assign(date=ago(500))
    earlier = rows.loc[rows["option"] == "c", ["patient"]].assign(option="other", date=ago(900))
    table = answer(pd.concat([rows, earlier], ignore_index=True), TYPICAL)
    assert dict(table["evidence"]) == {"a": "ok", "b": "ok", "c": "too_few"}


def test_a_ceiling_is_approached_and_never_promised(random):
    rows = cohort(1500)
    score = (rows["gain"] - 40) / 6 + (rows["age"] - 50) / 12
    rows["gain"] = 100 / (1 + np.exp(-score))
    assert 97 < answer(rows, TYPICAL | {"age": 79})["gain"]["a"] < 99.9


def test_five_patients_without_an_event_do_not_prove_it_rare():
    rows = cohort(900).assign(option="a", attack="no")
    rows.loc[:4, "option"] = "c"
    assert answer(rows, TYPICAL)["attack_high"]["c"] > 0.15
