"""Reading and following up times to an event, and outcomes that are known only by happening."""

import io

import numpy as np
import pandas as pd
import pytest
from statsmodels.duration.survfunc import CumIncidenceRight

import tandem
from tandem.engine.common.errors import InputError
from tandem.engine.conditions.loading import parse_condition
from tandem.engine.measures.survival import EventTimes, brier_score, concordance
from tandem.engine.records.courses import find_courses
from tests.support.helpers import CONDITION, TODAY, ago, cohort, visits
from tests.support.survival import RELAPSE, read, relapses

DEATH = 'aspects.death = { label = "Death", type = "event", better = "no", period = "2 years" }'


def followed(text, source=RELAPSE, key="relapse"):
    condition, rows = read(source, pd.read_csv(io.StringIO(text), dtype=str))
    times = find_courses(rows, condition, TODAY).times[key]
    return [
        None if np.isnan(days) else (days, ending)
        for days, ending in zip(times.days, times.endings, strict=True)
    ]


def test_the_incidence_is_aalen_and_johansens_and_both_reductions_keep_it():
    random = np.random.default_rng(0)
    times = EventTimes(random.integers(1, 60, 400) * 2.0, random.integers(0, 3, 400))
    theirs = CumIncidenceRight(times.days, times.endings)
    assert times.incidence(theirs.times) == pytest.approx(theirs.cinc[0])
    assert times.expected_at(70).mean() == pytest.approx(times.incidence(70))
    assert np.nansum(times.weights_at(70) * times.status_at(70)) / 400 == pytest.approx(
        times.incidence(70)
    )


def test_the_scores_of_a_worked_example():
    times, chances = (
        EventTimes(np.array([2.0, 4, 6, 20]), np.array([1, 0, 1, 0])),
        np.array([0.5, 0.9, 0.6, 0.2]),
    )
    # The second is censored, so the last two count for one and a half each.
    assert brier_score(times, chances, 10) == pytest.approx((0.25 + 1.5 * (0.16 + 0.04)) / 4)
    assert concordance(times, chances, 10) == pytest.approx(2 / 4)


@pytest.mark.parametrize(
    "text",
    [
        "relapse,relapse_time\nA,a,2020-01-01,yes,10\nB,a,2020-01-01,0,30",
        "relapse,relapse_date\nA,a,2020-01-01,1,2020-01-11\nB,a,2020-01-01,no,2020-01-31",
        "relapse_date,last_seen\nA,a,2020-01-01,2020-01-11,2021-01-01\nB,a,2020-01-01,,2020-01-31",
    ],
)
def test_three_layouts_mean_the_same_and_survive_an_export(text, tmp_path):
    text = f"patient,option,date,{text}"
    assert followed(text) == [(10, 1), (30, 0)]
    (tmp_path / "c.toml").write_text(RELAPSE)
    store = tandem.open(tmp_path / "s.duckdb")
    store.import_table(tmp_path / "c.toml", pd.read_csv(io.StringIO(text), dtype=str))
    assert followed(store.export("relapse").to_csv(index=False)) == [(10, 1), (30, 0)]


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        ("yes,-3,", "0 or more"),
        ("yes,,2019-12-31", "on or after"),
        ("yes,,", "expected relapse_time or relapse_date"),
        (",5,", "expected relapse beside it"),
        ("no,90000,", "after today; check that it is in days"),
        ("yes,5,2020-03-01", "does not end on"),
        ("2,5,", "yes, no, or other"),
    ],
)
def test_a_faulty_event_is_refused_by_row(cells, words):
    text = "patient,option,date,relapse,relapse_time,relapse_date\nA,a,2020-01-01,no,5,\n"
    text += f"B,a,2020-01-01,{cells}"
    with pytest.raises(InputError, match=f"row 1, .*{words}"):
        followed(text)


def test_a_later_rows_event_counts_for_the_earlier_course_and_death_competes():
    text = "patient,option,date,relapse,relapse_time\nA,a,2020-01-01,no,5\n"
    text += "A,b,2020-01-21,yes,7\nB,a,2020-01-01,,"
    assert followed(text) == [(27, 1), (7, 1), None]
    source = RELAPSE.replace('"2 years" }', '"2 years", ended_by = "death" }') + DEATH
    text = "patient,option,relapse,relapse_time,death,death_time\nA,a,no,9,yes,9\n"
    text += "B,a,no,9,yes,50\nC,a,yes,9,yes,9"
    assert followed(text, source) == [(9, 2), (9, 0), (9, 1)]


def test_drug_survival_follows_from_stops_switches_and_visits():
    source = RELAPSE.replace(
        '"2 years" }', '"2 years", stop = { counts_as = "yes", unless = ["other"] } }'
    )
    text = """patient,option,date,stop_date,stop_reason
A,a,2020-01-01,2020-01-06,side effects
B,a,2020-01-01,,
B,b,2020-01-09,,
B,b,2020-01-29,,
C,a,2020-01-01,2020-01-04,other
D,a,2020-01-01,,"""
    assert followed(text, source) == [(5, 1), (8, 1), (20, 0), (3, 2), None]


def test_in_a_list_of_treatments_a_running_one_lasts_until_the_records_end():
    source = RELAPSE.replace('"2 years" }', '"2 years", stop = { counts_as = "yes" } }')
    rows = "".join(f"P{number},a,2020-01-01,\n" for number in range(10))
    text = f"patient,option,date,stop_date\n{rows}Q,a,2020-01-01,2020-01-31"
    assert followed(text, source) == [(30, 0)] * 10 + [(30, 1)]


def evidence(rows, key="attack", condition=CONDITION):
    return find_courses(visits(rows, condition), condition, TODAY).evidence(
        key, condition.aspects[key]
    )


def test_cohorts_known_only_by_their_events_are_left_out():
    rows = cohort(900).assign(date=[ago(3000 - 2 * day) for day in range(900)])
    is_late = rows.index >= 700
    trapped = evidence(rows.assign(attack=rows["attack"].mask(is_late & (rows["attack"] == "no"))))
    assert (trapped[is_late].count(), trapped.count() > 600) == (0, True)
    assert evidence(rows.assign(attack=rows["attack"].where(rows["attack"] == "yes"))).count() == 0


@pytest.mark.parametrize("seed", range(5))
def test_outcomes_that_are_unknown_by_chance_are_all_kept(seed):
    rows = cohort(900, seed).assign(date=[ago(3000 - 2 * day) for day in range(900)])
    is_lost = np.random.default_rng(seed).random(900) < np.linspace(0.05, 0.6, 900)
    assert evidence(rows.assign(attack=rows["attack"].mask(is_lost))).count() == (~is_lost).sum()


def test_events_without_any_last_contact_are_no_evidence():
    rows, condition = relapses(400), parse_condition(RELAPSE)
    assert evidence(rows, "relapse", condition).count() == 400
    rows.loc[rows["relapse"] == "no", ["relapse", "relapse_time"]] = None
    assert evidence(rows, "relapse", condition).count() == 0


def test_the_open_window_does_not_hide_a_one_sided_cohort():
    rows = cohort(1500).assign(date=[ago(700 - day // 4) for day in range(1500)])
    is_short = pd.to_datetime(rows["date"]) > pd.Timestamp(ago(365))
    found = evidence(rows.assign(attack=rows["attack"].mask(is_short & (rows["attack"] == "no"))))
    assert (found[is_short].count(), found.count() > 1200) == (0, True)


def test_a_better_new_drug_is_not_taken_for_a_one_sided_cohort():
    rows = cohort(900).assign(date=[ago(3000 - 2 * day) for day in range(900)])
    is_new, is_lost = rows.index >= 600, (rows.index >= 600) & (rows.index % 3 == 0)
    rows["option"] = np.where(is_new, "a", "b")
    rows["attack"] = np.where(
        np.random.default_rng(0).random(900) < 0.2 + 0.5 * is_new, "yes", "no"
    )
    assert evidence(rows.assign(attack=rows["attack"].mask(is_lost))).count() == (~is_lost).sum()


def test_stops_that_are_reported_without_visits_are_not_set_against_early_censoring():
    source = RELAPSE.replace('"2 years" }', '"2 years", stop = { counts_as = "yes" } }')
    rows = "".join(f"P{number},a,2020-01-0{day},\n" for number in range(10) for day in (1, 5))
    text = f"patient,option,date,stop_date\n{rows}Q,a,2020-01-01,2020-12-31"
    assert followed(text, source) == [(365, 0)] * 10 + [(365, 1)]
    text = "patient,option,date,last_seen\nA,a,2020-01-01,2020-01-09"
    assert followed(text, source) == [(8, 0)]


def test_a_later_import_in_another_layout_replaces_the_follow_up(tmp_path):
    (tmp_path / "c.toml").write_text(RELAPSE)
    store, start = (
        tandem.open(tmp_path / "s.duckdb"),
        {"patient": "A", "option": "a", "date": "2020-01-01"},
    )
    for columns, expected in (
        ({"relapse": "no", "relapse_time": 50}, (50, 0)),
        ({"relapse": "no", "relapse_date": "2020-01-21"}, (20, 0)),
        ({"relapse_date": None, "last_seen": "2020-01-31"}, (30, 0)),
        ({"relapse": "yes", "relapse_time": 40}, (40, 1)),
    ):
        store.import_table(tmp_path / "c.toml", pd.DataFrame([start | columns]))
        assert followed(store.export("relapse").to_csv(index=False)) == [expected]


def test_follow_up_reaches_a_time_when_all_have_had_the_event_or_it_falls_a_day_short():
    healed, censored = (EventTimes(np.full(8, 364.0), np.full(8, ending)) for ending in (1, 0))
    assert [healed.reaches(700), censored.reaches(365), censored.reaches(400)] == [
        True,
        True,
        False,
    ]
