import numpy as np
import pytest

from tandem.engine.records.courses import find_courses
from tandem.engine.records.decision_points import at_latest_visits, at_starts
from tandem.engine.therapy.training.data import TrainingData
from tests.support.helpers import CONDITION, PSORIASIS, TODAY, ago, visits


def courses(*rows, condition=PSORIASIS, began=1000):
    """Rows are (days after the first, values)."""
    rows = [{"patient": "x", "date": ago(began - day), **values} for day, values in rows]
    for row in rows:
        if "stop_date" in row:
            row["stop_date"] = ago(began - row["stop_date"])
    return find_courses(visits(rows, condition), condition, TODAY)


START = (0, {"option": "mtx", "pasi": 20})


def test_consecutive_rows_are_one_course_with_the_first_rows_outcome():
    found = courses(
        (0, {"option": "a", "age": 40, "gain": 1}),
        (100, {"option": "a", "age": 41, "gain": 2}),
        (200, {}),
        (300, {"option": "a", "gain": 3}),
        (400, {"option": "b"}),
        (500, {"option": "b", "gain": 4}),
        (600, {"option": "a", "gain": 5}),
        condition=CONDITION,
    )
    assert list(found.starts["option"]) == ["a", "b", "a"]
    assert found.starts["age"][0] == 40
    np.testing.assert_array_equal(found.outcomes["gain"], [1, np.nan, 5])


def test_taking_an_option_up_again_after_a_stop_is_a_new_course():
    again = {"option": "mtx"}
    found = courses((0, {**again, "stop_date": 200}), (100, again), (300, again), (400, again))
    assert list(found.starts["date"].dt.date) == [ago(1000), ago(700)]


@pytest.mark.parametrize(
    ("later", "fall"),
    [
        ([(122, {"pasi": 5})], 75),
        ([(90, {"pasi": 10}), (130, {"pasi": 4}), (160, {"pasi": 2})], 80),
        ([(122, {}), (150, {"pasi": 30})], -50),
        ([(28, {"pasi": 5}), (900, {"pasi": 5})], np.nan),
        ([(100, {"pasi": 15, "option": "ada"}), (122, {"pasi": 1})], 25),
    ],
    ids=["on time", "nearest", "worse", "week 4 and year 3", "not after a switch"],
)
def test_a_change_is_derived_from_the_visit_nearest_the_period(later, fall):
    assert courses(START, *later).outcomes["pasi_change"][0] == pytest.approx(fall, nan_ok=True)


def test_no_relative_change_from_zero():
    assert np.isnan(
        courses((0, {"option": "mtx", "pasi": 0}), (122, {"pasi": 5})).outcomes["pasi_change"][0]
    )


@pytest.mark.parametrize(("began", "status"), [(30, "not yet due"), (120, "due"), (400, "lost")])
def test_an_unknown_result_is_told_apart_by_time(began, status):
    assert courses(START, began=began).status["effectiveness"][0] == status


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"stop_date": 30, "stop_reason": "side effects"}, [0, 0, 1]),
        ({"stop_date": 30, "stop_reason": "did not work"}, [0, 0, np.nan]),
        ({"stop_date": 30}, [0, 0, np.nan]),
        ({"stop_date": 30, "stop_reason": "no longer needed"}, [np.nan] * 3),
        ({"stop_date": 30, "stop_reason": "other", "effectiveness": "good"}, [0, 0, np.nan]),
        ({"stop_date": 100, "stop_reason": "other", "effectiveness": "good"}, [1, 0, np.nan]),
        ({"stop_date": 100, "stop_reason": "side effects", "adverse_event": "no"}, [0, 0, 1]),
        ({"stop_date": 150, "stop_reason": "other"}, [np.nan] * 3),
        ({"stop_date": 30, "pasi": None}, [0, np.nan, np.nan]),
        ({"stop_date": 700, "stop_reason": "side effects"}, [np.nan] * 3),
    ],
)
def test_a_stop_counts_as_the_aspect_declares(values, expected):
    np.testing.assert_array_equal(courses((0, START[1] | values)).outcomes.iloc[0, :3], expected)


def test_an_early_switch_is_a_stop():
    found = courses(START, (30, {"option": "ada"}))
    assert (found.outcomes["effectiveness"][0], found.status["effectiveness"][0]) == (0, "stopped")


def test_an_early_failure_is_no_evidence_before_a_success_could_be_known():
    found = courses((0, START[1] | {"stop_date": 10}), began=30)
    assert found.outcomes["effectiveness"][0] == 0
    assert found.evidence("effectiveness", PSORIASIS.aspects["effectiveness"]).isna().all()


def test_history_holds_only_what_was_known_that_day():
    found = courses(
        (0, {"option": "a", "gain": 80, "attack": "yes"}),
        (120, {"option": "b", "gain": 10}),
        (500, {"option": "c"}),
        condition=CONDITION,
    )
    starts = at_starts(found, CONDITION)
    assert list(starts.earlier_counts) == [0, 1, 2]
    np.testing.assert_array_equal(starts.results, [[0.8, np.nan], [0.8, 0], [0.1, np.nan]])


def test_the_question_rows_option_is_no_history_and_combinations_are():
    rows = [
        {"patient": "x", "date": ago(900), "option": "a+b"},
        {"patient": "x", "date": ago(800), "option": "other"},
        {"patient": "x", "date": ago(700), "option": "c", "gain": 1},
    ]
    question = at_latest_visits(visits(rows), CONDITION, TODAY)
    assert question.tried(CONDITION).tolist() == [[True, True, False]]
    assert list(question.earlier_counts) == [2]


def test_a_switch_at_the_periods_end_says_nothing_by_itself():
    assert np.isnan(
        courses(START, (120, {"option": "ada", "pasi": 1})).outcomes["effectiveness"][0]
    )


def test_a_score_after_the_stop_is_not_credited_to_the_drug():
    found = courses((0, START[1] | {"stop_date": 85}), (125, {"pasi": 4}))
    assert found.outcomes["pasi_change"][0] == 0


def test_stops_wait_for_the_successes_of_their_time_in_an_old_export():
    rows = []
    for number, began in enumerate(range(400, 1000)):
        row = {"patient": str(number), "date": ago(began), "option": "mtx"}
        if number % 4 == 0:
            row["stop_date"] = ago(began - 1)
        elif began > 520:  # the export is 400 days old
            row["effectiveness"] = "good"
        rows.append(row)
    found = find_courses(visits(rows, PSORIASIS), PSORIASIS, TODAY)
    evidence = found.evidence("effectiveness", PSORIASIS.aspects["effectiveness"])
    assert evidence[found.starts["date"].dt.date > ago(510)].isna().all()
    assert evidence.mean() == pytest.approx(0.75, abs=0.01)


def test_an_option_chosen_on_the_day_of_its_stop_starts_one_new_course():
    again = {"option": "mtx"}
    found = courses((0, {**again, "stop_date": 200}), (200, again), (300, again))
    assert list(found.starts["date"].dt.date) == [ago(1000), ago(800)]
    last_visit = {**again, "stop_date": 200}
    assert len(courses((0, last_visit), (200, last_visit)).starts) == 1


def with_backlog(*rows):
    """A clinic whose older courses all have results, and whose due ones have none."""
    known = {"effectiveness": "good", "adverse_event": "no"}
    background = [
        {"patient": f"B{began}", "date": ago(began), "option": "mtx"}
        | (known if began > 200 else {})
        for began in range(90, 600, 3)
    ]
    return TrainingData(PSORIASIS, visits([*background, *rows], PSORIASIS), TODAY)


def stopped(name, began, option="mtx"):
    stop = {"stop_date": ago(began - 30), "stop_reason": "side effects"}
    return {"patient": name, "date": ago(began), "option": option, **stop}


@pytest.mark.parametrize(("began", "option"), [(121, "mtx"), (121, "ada"), (120, "mtx")])
def test_a_stop_counts_when_the_success_beside_it_does(began, option):
    success = {"patient": "Good", "date": ago(began), "option": "mtx"}
    training = with_backlog(
        success | {"effectiveness": "good", "adverse_event": "no"}, stopped("Bad", began, option)
    )
    counted = training.evidence.set_index(training.courses.starts["patient"]).loc[["Good", "Bad"]]
    assert counted[["effectiveness", "adverse_event"]].values.tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize("one_in", [3, 5, 10])
def test_while_results_lag_stops_count_in_the_same_share(one_in):
    rows = []
    for number in range(3000):
        row = {"patient": str(number), "date": ago(100 + number // 5), "option": "mtx"}
        if number % 5 == 0:
            row = stopped(str(number), 100 + number // 5)
        elif number >= 1000 or (number // 5 * 4 + number % 5) % one_in == 0:
            row["effectiveness"] = "good"
        rows.append(row)
    training = TrainingData(PSORIASIS, visits(rows, PSORIASIS), TODAY)
    recent = training.evidence["effectiveness"][training.courses.starts["date"].dt.date > ago(290)]
    assert recent.mean() == pytest.approx(0.8, abs=0.03)


def test_what_is_held_back_is_counted_and_explained():
    assert with_backlog().notes == ""
    before = with_backlog().unknown_outcomes["effectiveness"].sum()
    training = with_backlog(
        *(stopped(f"W{n}", 100 + 3 * n + 1) for n in range(6)),
        *(stopped(f"E{n}", 40 + n) for n in range(5)),
    )
    assert training.notes == (
        "Results not counted yet: 5 patients began too recently for a good result to be known; "
        "6 patients stopped early and wait for the results of those who went on."
    )
    assert training.unknown_outcomes["effectiveness"].sum() == before + 6
