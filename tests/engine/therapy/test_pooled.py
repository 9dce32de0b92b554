"""Each test plants a pattern whose right answer is known."""

import numpy as np
import pandas as pd
import pytest

from tandem.data import thresholds
from tandem.engine.common.model_cache import ModelCache
from tandem.engine.conditions.loading import parse_condition
from tandem.engine.records.decision_points import at_latest_visits
from tandem.engine.therapy.methods.pooled import groundwork, search, subgroups
from tandem.engine.therapy.methods.pooled.method import Pooled
from tandem.engine.therapy.methods.pooled.terms import Reach
from tandem.engine.therapy.training.data import TrainingData
from tests.support import registry, small_option, trials
from tests.support.helpers import ASTHMA, CONDITION, TODAY, ago, answer, cohort, visits, yes_no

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
        [part.assign(gain=part["gain"] + characteristic) for part in (first, second)],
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
    assert 0.9 <= runs.filter(like="Coverage").mean() <= 0.99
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


GRADED = parse_condition(
    ASTHMA
    + '[aspects.grade]\nlabel = "G"\nperiod = "1 week"\ntype = "ordinal"\n'
    + 'levels = ["w", "x", "y", "z"]'
)


def fitted(rows, condition=CONDITION, reach=Reach.ORDER):
    return Pooled(TrainingData(condition, visits(rows, condition), TODAY), ModelCache(), reach)


def asking(*patients, condition=CONDITION):
    rows = [{"patient": f"Q{place:03}", **patient} for place, patient in enumerate(patients)]
    return at_latest_visits(visits(rows, condition), condition, TODAY)


def graded_cohort(random, size=600):
    rows = cohort(size)
    score = (rows["gain"] - 50) / 8 + (rows["age"] - 50) / 20
    return rows.assign(
        grade=np.array(list("wxyz"))[np.digitize(random.logistic(score), [-1, 0, 2])]
    )


def test_a_threshold_on_one_option_is_sharp():
    rows = cohort(1500)
    rows["gain"] -= 25 * ((rows["option"] == "a") & (rows["count"] > 330))
    found = fitted(rows).estimate("gain", asking(*(TYPICAL | {"count": n} for n in (324, 337))))
    assert found.value == pytest.approx(np.array([[60, 50, 40], [35, 50, 40]]), abs=2)
    assert (found.high - found.low).max() < 25 / 3


def test_a_risk_of_two_attributes_together_is_found_and_explained():
    rows = cohort(1500)
    rows["gain"] -= 20 * ((rows["age"] > 60) & (rows["smoker"] == "yes"))
    patients = [TYPICAL | {"age": age, "smoker": s} for age in (50, 70) for s in ("no", "yes")]
    pooled = fitted(rows)
    found = pooled.estimate("gain", asking(*patients))
    assert found.value[:, 0] == pytest.approx([60, 60, 60, 40], abs=2)
    drivers = pooled.model("gain").drivers(asking(patients[-1]), 0)
    assert (drivers[["age", "smoker"]] < -10).all()
    assert drivers[["count", "sex"]].abs().max() < 1
    unknown = pooled.estimate("gain", asking(patients[-1] | {"smoker": None}))
    assert unknown.value[0, 0] == pytest.approx(54, abs=2)
    assert unknown.low[0, 0] < 45


def test_where_no_attribute_modifies_an_effect_all_patients_get_about_the_same_difference():
    patients = cohort(100, seed=9)[list(TYPICAL)].to_dict("records")
    for seed in range(3):
        values = fitted(cohort(seed=seed)).estimate("gain", asking(*patients)).value
        assert np.std(values[:, 0] - values[:, 1]) < 0.6


def test_effects_that_multiply_are_followed_into_the_tail(random):
    def truth(rows):
        odds = (rows["age"] - 50) / 30 + (rows["count"] - 300) / 120 + (rows["smoker"] == "yes") / 2
        return 10 * np.exp(odds)

    rows = cohort(900)
    rows["gain"] = truth(rows) + random.normal(0, 3, 900)
    patients = pd.DataFrame([TYPICAL, TYPICAL | {"age": 75, "count": 380, "smoker": "yes"}])
    found = fitted(rows).estimate("gain", asking(*patients.to_dict("records")))
    assert found.value[:, 0] == pytest.approx(truth(patients).to_numpy(), rel=0.06)


def test_many_weak_confounders_are_not_credited_to_an_option():
    names = [f"x{number}" for number in range(40)]
    condition = parse_condition(
        ASTHMA + "".join(f'[attributes.{x}]\nlabel = "{x}"\ntype = "number"\n' for x in names)
    )
    leads = []
    for seed in range(6):
        random = np.random.default_rng(seed)
        values = pd.DataFrame(random.normal(size=(500, 40)), columns=names)
        frailty = values.sum(axis=1) / np.sqrt(40)
        rows = cohort(500).join(values)
        rows["option"] = np.where(random.logistic(2 * frailty) > 0, "a", "b")
        rows["gain"] = random.normal(50 + 4 * frailty, 10)
        question = asking(TYPICAL | dict.fromkeys(names, 0), condition=condition)
        found = fitted(rows, condition).estimate("gain", question).value[0]
        leads.append(found[0] - found[1])
    # The averages differ by 4.8.
    assert abs(np.mean(leads)) < 1


def test_many_courses_of_few_patients_do_not_count_as_many_patients(random):
    people, characteristic, courses = cohort(40), random.normal(0, 12, 40), []
    for turn in range(10):
        option = (np.arange(40) + turn) % 3
        gain = 60 - 10 * option + characteristic + random.normal(0, 6, 40)
        rows = {"option": np.array(list("abc"))[option], "gain": gain}
        courses.append(people.assign(**rows, date=ago(4000 - 300 * turn)))
    pooled = fitted(pd.concat(courses, ignore_index=True))
    draws = pooled.draws(asking(TYPICAL))["gain"][:, 0]
    assert draws[:, 0].std() > 12 / np.sqrt(40)
    assert np.std(draws[:, 0] - draws[:, 1]) < 1.5


def test_unknown_outcomes_widen_their_options_interval_and_move_no_estimate():
    rows = cohort(900).assign(date=ago(900))
    lost = rows.index[rows["option"] == "a"][::2]
    known = fitted(rows.drop(lost))
    rows.loc[lost, ["gain", "attack"]] = None
    for key in CONDITION.aspects:
        before, after = (pooled.estimate(key, asking(TYPICAL)) for pooled in (known, fitted(rows)))
        widening = ((after.high - after.low) / (before.high - before.low))[0]
        assert widening[0] > 2
        assert widening[1:] == pytest.approx(1)
        assert after.value == pytest.approx(before.value, rel=0.002)


def test_unknown_outcomes_move_no_estimate_where_effects_multiply(random):
    rows = cohort(1200).assign(date=ago(900))
    odds = (rows["age"] - 50) / 30 + (rows["count"] - 300) / 120
    rows["gain"] = 10 * np.exp(odds) + random.normal(0, 3, 1200)
    lost = rows.index[rows["option"] == "a"][50:]
    known = fitted(rows.drop(lost))
    rows.loc[lost, "gain"] = None
    patients = asking(TYPICAL, TYPICAL | {"age": 75, "count": 380})
    before, after = (pooled.estimate("gain", patients) for pooled in (known, fitted(rows)))
    assert (after.high - after.low > 2 * (before.high - before.low))[:, 0].all()
    assert after.value == pytest.approx(before.value, rel=0.002)


def test_an_ordinals_shares_add_up_and_give_its_position(random):
    pooled, bands = fitted(graded_cohort(random), GRADED), GRADED.aspects["grade"].bands
    questions = asking(TYPICAL, {"age": 78}, {}, condition=GRADED)
    shares = np.array([pooled.share("grade", questions, band).value for band in bands])
    assert (shares > 0).all()
    assert shares.sum(axis=0) == pytest.approx(1, abs=1e-6)
    position = np.tensordot(np.linspace(0, 1, 4), shares, axes=1)
    assert pooled.estimate("grade", questions).value == pytest.approx(position, abs=1e-6)


def test_options_with_one_position_keep_their_different_shares(random):
    rows = cohort(900)
    middling, extreme = (random.choice(list(levels), 900) for levels in ("xy", "wz"))
    pooled = fitted(rows.assign(grade=np.where(rows["option"] == "a", middling, extreme)), GRADED)
    question, best = asking(TYPICAL, condition=GRADED), GRADED.aspects["grade"].bands[-1]
    assert pooled.share("grade", question, best).value[0] == pytest.approx([0, 0.5, 0.5], abs=0.06)


@pytest.mark.parametrize("level", [None, 0, 1, -1])
def test_draws_agree_with_the_estimates(random, level):
    rows = graded_cohort(random).assign(date=ago(900))
    rows.loc[::7, ["gain", "grade"]] = None
    rows = rows.drop(rows.index[rows["option"] == "c"][12:])
    pooled, questions = fitted(rows, GRADED), asking(TYPICAL, {}, condition=GRADED)
    band_of = {key: a.bands[level] for key, a in GRADED.aspects.items() if level is not None}
    for key, draws in pooled.draws(questions, band_of).items():
        found = pooled.estimate(key, questions, band_of.get(key))
        drawn = np.array([draws.mean(axis=0), *np.percentile(draws, [2.5, 97.5], axis=0)])
        errors = np.abs(drawn - [found.value, found.low, found.high]) / (found.high - found.low)
        assert draws.shape[1:] == (2, 3)
        assert errors[0].max() < 0.06
        assert errors[1:].max() < 0.12


def test_draws_are_tied_across_aspects_and_alike_in_any_batch(random):
    pooled = fitted(graded_cohort(random), GRADED)
    alone, among = (
        pooled.draws(asking(*others, TYPICAL, condition=GRADED))
        for others in ([], [{}, {"age": 9}])
    )
    for key in GRADED.aspects:
        np.testing.assert_allclose(alone[key][:, 0], among[key][:, -1], rtol=1e-4)
    assert np.corrcoef(alone["gain"][:, 0, 0], alone["grade"][:, 0, 0])[0, 1] > 0.2


def test_a_small_decisive_trial_is_clear_and_its_shuffles_are_not(random):
    rows = cohort(110).assign(option=["a", "b"] * 55)
    attacks = yes_no(np.arange(110) < np.where(rows["option"] == "a", 34, 76))

    def chance(outcomes):
        draws = fitted(rows.assign(attack=outcomes)).draws(asking(TYPICAL))["attack"][:, 0]
        return np.mean(draws[:, 0] < draws[:, 1])

    assert chance(attacks) > 0.98
    assert sum(not 0.05 < chance(random.permutation(attacks)) < 0.95 for _ in range(20)) <= 3


def test_the_lesser_reaches_keep_one_order_or_one_outlook():
    rows = cohort(1500)
    rows["gain"] += (rows["age"] > 60) * np.where(rows["option"] == "c", 40, 10)
    questions = asking(TYPICAL, TYPICAL | {"age": 70})
    full, prognosis, nothing = (
        fitted(rows, reach=reach).estimate("gain", questions).value
        for reach in (Reach.ORDER, Reach.PROGNOSIS, Reach.NOTHING)
    )
    assert full[1] - full[0] == pytest.approx([10, 10, 40], abs=2.5)
    assert (prognosis[1] > prognosis[0] + 5).all()
    assert (prognosis[1].argsort() == prognosis[0].argsort()).all()
    assert nothing[1] == pytest.approx(nothing[0], abs=1e-3)


def test_in_a_simulated_clinic_with_thresholds_the_intervals_hold():
    clinic, condition = thresholds.ThresholdClinic(100), thresholds.CONDITION
    pooled, new = fitted(clinic.sample(4000).visits, condition), clinic.sample(300, "New")
    found = pooled.estimate("harm", at_latest_visits(new.visits, condition, TODAY))
    truth = new.truth["harm"]
    assert np.mean((found.low < truth) & (truth < found.high)) > 0.9
    assert np.sqrt(np.mean((found.value - truth) ** 2)) < 0.07


def test_a_rare_options_place_in_the_sample_does_not_tilt_an_unknown_value(monkeypatch, random):
    rows = cohort(9000).assign(option="a", gain=random.normal(40, 8, 9000))
    is_old = rows["age"] >= 68
    rows.loc[rows.index[is_old][:400], "option"] = ["b", "c"] * 200
    rows["gain"] += 30 * is_old
    monkeypatch.setattr(groundwork, "SAMPLED_ROWS", 1200)
    found = fitted(rows).estimate("gain", asking(TYPICAL | {"age": None})).value[0, 0]
    assert found == pytest.approx(rows["gain"].mean(), abs=1.5)


def test_an_option_with_few_patients_is_not_vouched_for_by_the_others():
    assert small_option.scores(lead=0.4, patients=8, clinics=8)["Coverage"] > 0.85


def test_the_doubt_about_a_small_option_does_not_raise_its_rare_risk(random):
    rows = cohort(900).assign(
        option=random.choice(["a", "b"], 900), attack=yes_no(random.random(900) < 0.03)
    )
    rows.loc[:7, ["option", "attack"]] = "c", "no"
    found = answer(rows, TYPICAL)
    assert found["attack"]["c"] < 1.3 * found["attack"][["a", "b"]].max()
    assert found["attack_high"]["c"] > 0.16


def test_a_threshold_that_is_only_suspected_widens_intervals_and_moves_no_estimate(monkeypatch):
    def estimates():
        pooled = fitted(rows, thresholds.CONDITION)
        return pooled.estimate("harm", at_latest_visits(new.visits, thresholds.CONDITION, TODAY))

    def coverage(found):
        return np.mean((found.low < new.truth["harm"]) & (new.truth["harm"] < found.high))

    # The doubt about unseen subgroups would cover part of the same patients.
    monkeypatch.setattr(subgroups, "MOST_COLUMNS", 0)
    clinic = thresholds.ThresholdClinic(200)
    rows, new = clinic.sample(800).visits, clinic.sample(300, "New")
    found = estimates()
    monkeypatch.setattr(search, "SUSPECTED_FROM", np.inf)
    unsuspecting = estimates()
    assert coverage(found) > coverage(unsuspecting) + 0.02
    assert np.abs(found.value - unsuspecting.value).mean() < 0.003
