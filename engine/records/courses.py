"""From visits to courses: each start of an option counts once, with its outcome per aspect."""

import math
from dataclasses import dataclass
from datetime import date
from enum import StrEnum

import numpy as np
import pandas as pd

from tandem.engine.conditions.aspects import Aspect, Derivation
from tandem.engine.conditions.schema import DATE, OPTION, PATIENT, STOP_DATE, STOP_REASON, Condition
from tandem.engine.conditions.visits import DAY
from tandem.engine.measures.survival import EventTimes
from tandem.engine.records.event_times import event_times
from tandem.engine.records.one_sided import one_sided_events, one_sided_flags

# How many neighbouring start days show whether results from that time have come in.
NEARBY_DAYS = 15


class Status(StrEnum):
    KNOWN = "known"
    STOPPED = "stopped"  # ended early; has an outcome only where the aspect says what that is
    NOT_YET_DUE = "not yet due"
    DUE = "due"
    LOST = "lost"  # the window closed with no result and no stop
    NO_BASELINE = "no baseline"  # a change cannot be worked out without the score at the start


@dataclass(frozen=True)
class Courses:
    """The first seven frames have a row per course. From the third on, a column per aspect."""

    starts: pd.DataFrame  # the patient as they were on the first day
    ends: pd.DataFrame  # stop_date (also that of a switch) and stop_reason
    outcomes: pd.DataFrame
    known_on: pd.DataFrame
    status: pd.DataFrame
    matured: pd.DataFrame  # followed for long enough that a good outcome could be known too
    one_sided: pd.DataFrame  # known only because it happened
    times: dict[str, EventTimes]
    start_visits: pd.Index
    # By visit: those that went on with a course and record an outcome of their own.
    later_outcomes: pd.DataFrame
    later_known_on: pd.DataFrame
    later_courses: pd.Series

    def evidence(self, key: str, aspect: Aspect) -> pd.Series:
        """Outcomes fit to learn from. Failures are known sooner, so early ones would mislead.

        A course that was censored before an event's period gets its option's chance from then on.
        """
        if key not in self.times:
            return self.outcomes[key].where(self.matured[key] & ~self.one_sided[key])
        expected, day = np.full(len(self.starts), np.nan), aspect.period_days
        for rows in self.starts.groupby(OPTION).indices.values():
            times = self.usable_times(key)[rows]
            if times.reaches(day):
                expected[rows] = times.expected_at(day)
        return pd.Series(expected)

    def equals(self, other: "Courses") -> bool:
        """In all but the visits that they were found in."""
        frames = ("starts", "ends", "outcomes", "known_on", "status", "matured", "one_sided")
        return all(getattr(self, name).equals(getattr(other, name)) for name in frames) and all(
            np.array_equal(times.days, other.times[key].days, equal_nan=True)
            and np.array_equal(times.endings, other.times[key].endings)
            for key, times in self.times.items()
        )

    def usable_times(self, key: str) -> EventTimes:
        return self.times[key].without(self.one_sided[key].to_numpy())


def find_courses(visits: pd.DataFrame, condition: Condition, today: date) -> Courses:
    # Only the starts need the attributes, which are slow to copy.
    columns = [PATIENT, DATE, OPTION, STOP_DATE, STOP_REASON, *condition.untimed_aspects]
    treated = visits[columns][visits[OPTION].notna()]
    is_start = is_course_start(treated)
    course = is_start.cumsum() - 1
    starts = visits.loc[treated.index[is_start]].reset_index(drop=True)
    stops = treated[[STOP_DATE, STOP_REASON]].groupby(course).first().reset_index(drop=True)
    switched = starts.groupby(PATIENT)[DATE].shift(-1)
    ends = stops.assign(**{STOP_DATE: pd.concat([stops[STOP_DATE], switched], axis=1).min(axis=1)})
    # A visit's scores predate that day's choice, so they belong to the course before.
    patients = pd.factorize(visits[PATIENT])[0]
    during = course.reindex(visits.index).groupby(patients).ffill().groupby(patients).shift()
    results = {
        key: _follow_up(key, aspect, starts, stops, ends, visits, during, pd.Timestamp(today))
        for key, aspect in condition.untimed_aspects.items()
    }
    times = event_times(condition, visits, treated.index[is_start], starts, ends)
    for key, event in condition.events.items():
        results[key] = _event_follow_up(event, times[key], starts[DATE], pd.Timestamp(today))
    outcomes, known_on, status, matured, one_sided = (
        pd.DataFrame({key: results[key][part] for key in condition.aspects}, index=starts.index)
        for part in range(5)
    )
    later = treated[~is_start & treated[list(condition.untimed_aspects)].notna().any(axis=1)]
    return Courses(
        starts,
        ends.astype({STOP_DATE: DAY}),
        outcomes,
        known_on,
        status,
        matured,
        one_sided,
        times,
        treated.index[is_start],
        *_own_outcomes(later, condition),
        course[later.index],
    )


def result_window(start: pd.Series, aspect: Aspect) -> tuple[pd.Series, pd.Series, pd.Series]:
    """The first, the ideal and the last day for a result."""
    ideal, slack = (
        start + pd.Timedelta(days=aspect.period_days),
        pd.Timedelta(days=aspect.window_days),
    )
    return ideal - slack, ideal, ideal + slack


def due_days(courses: Courses, key: str, aspect: Aspect) -> pd.Series:
    """When a result is due or, for an event, the next contact."""
    if key in courses.times:
        return _next_contact(aspect, courses.times[key], courses.starts[DATE])
    return result_window(courses.starts[DATE], aspect)[1]


def _next_contact(event: Aspect, times: EventTimes, started: pd.Series) -> pd.Series:
    days = np.minimum(np.nan_to_num(times.days) + event.window_days, event.period_days)
    return started + pd.to_timedelta(days.round(), unit="D")


def _event_follow_up(
    event: Aspect, times: EventTimes, started: pd.Series, today: pd.Timestamp
) -> tuple[pd.Series, ...]:
    outcome, due = times.status_at(event.period_days), _next_contact(event, times, started)
    status = np.select(
        [
            ~np.isnan(outcome),
            (today < due) | bool(event.stop),
            today <= due + pd.Timedelta(days=2 * event.window_days),
        ],
        [Status.KNOWN, Status.NOT_YET_DUE, Status.DUE],
        Status.LOST,
    )
    settled = pd.to_timedelta(np.fmin(times.days, event.period_days).round(), unit="D")
    parts = outcome, (started + settled).astype(DAY), status, True, one_sided_events(times, started)
    return tuple(pd.Series(part, started.index) for part in parts)


def _own_outcomes(visits: pd.DataFrame, condition: Condition) -> tuple[pd.DataFrame, pd.DataFrame]:
    """What the visits record, and from when that was known: the next day at the soonest."""
    aspects, next_day = condition.untimed_aspects.items(), visits[DATE] + pd.Timedelta(days=1)
    outcomes = {key: aspect.as_outcomes(visits[key]) for key, aspect in aspects}
    opens = {
        key: result_window(visits[DATE], aspect)[0].clip(lower=next_day) for key, aspect in aspects
    }
    return pd.DataFrame(outcomes, index=visits.index), pd.DataFrame(opens).astype(DAY)


def is_course_start(treated: pd.DataFrame) -> pd.Series:
    before = treated[[PATIENT, OPTION, DATE, STOP_DATE]].shift()
    changed = (treated[PATIENT] != before[PATIENT]) | (treated[OPTION] != before[OPTION])
    run = changed.cumsum()
    stop = treated[STOP_DATE].groupby(run).ffill().groupby(run).shift()

    def is_after_stop(rows: pd.DataFrame) -> pd.Series:
        # On the day of the stop, a row takes the option up again unless it records that stop too.
        return (stop < rows[DATE]) | ((stop == rows[DATE]) & (stop != rows[STOP_DATE]))

    return changed | (is_after_stop(treated) & ~is_after_stop(before))


def _follow_up(
    key: str,
    aspect: Aspect,
    starts: pd.DataFrame,
    stops: pd.DataFrame,
    ends: pd.DataFrame,
    visits: pd.DataFrame,
    during: pd.Series,
    today: pd.Timestamp,
) -> tuple[pd.Series, ...]:
    opens, ideal, closes = result_window(starts[DATE], aspect)
    ended, stopped_on, reason = ends[STOP_DATE], stops[STOP_DATE], ends[STOP_REASON]
    rule = aspect.stop
    counts = rule.covers(reason) if rule else pd.Series(False, index=starts.index)
    outcome = pd.Series(aspect.as_outcomes(starts[key]), index=starts.index)
    known_on, lacks_baseline = opens, pd.Series(False, index=starts.index)
    if aspect.derived:
        if aspect.derived.measure != "value":
            baseline = starts[aspect.derived.attribute]
            is_relative = aspect.derived.measure.startswith("percent_")
            lacks_baseline = baseline.isna() | ((baseline == 0) & is_relative)
        measured = _measured(
            aspect, aspect.derived, starts, stopped_on.where(counts), visits, during
        )
        if aspect.derived.measure != "value" and outcome.isna().all():
            # Without a first score a success could not be counted, so a failure is not either.
            counts &= starts[aspect.derived.attribute].notna()
        known_on = known_on.where(outcome.notna(), measured[DATE])
        outcome = outcome.fillna(measured["value"])
    # Before the window there is no result on the drug, whatever was noted. A stop for one of the
    # aspect's own reasons is the outcome at any time in the period.
    overrules = stopped_on <= ideal if rule and rule.only else stopped_on < opens
    settled = counts & (overrules | (outcome.isna() & ((ended < opens) | (stopped_on <= ideal))))
    if rule:
        outcome = outcome.mask(settled, aspect.as_outcomes(pd.Series([rule.counts_as]))[0])
        known_on = known_on.mask(settled | (ended < known_on), ended)
    status = np.select(
        [
            settled | (outcome.isna() & (ended < opens)),
            outcome.notna(),
            lacks_baseline,
            today < opens,
            today <= closes,
        ],
        [Status.STOPPED, Status.KNOWN, Status.NO_BASELINE, Status.NOT_YET_DUE, Status.DUE],
        Status.LOST,
    )
    is_open = ~(today < opens)
    matured = is_open & ~_waiting_stops(
        starts, settled & is_open, (outcome.notna() & is_open)[~settled]
    )
    one_sided = pd.Series(False, index=starts.index)
    if aspect.type == "flag":
        is_due = is_open & ~settled & ~(outcome.isna() & (ended < opens))
        one_sided[one_sided_flags(aspect, outcome[is_due], starts.loc[is_due, [DATE, OPTION]])] = (
            True
        )
    return outcome, known_on, pd.Series(status, starts.index, dtype="str"), matured, one_sided


def _waiting_stops(starts: pd.DataFrame, is_stop: pd.Series, has_result: pd.Series) -> pd.Series:
    """The stops that do not count yet. `has_result` covers the courses that ran on.

    A stop is known months before a success, so the newest courses of any export would look like
    nothing but failures. Where results lag, an option's stops count in the same share as its
    results have come in, rounded up, and those begun nearest to a result come first.
    """
    waiting, started = pd.Series(False, index=starts.index), starts[DATE]
    by_day = has_result.groupby(started).mean()
    if by_day.empty or not is_stop.any():
        return waiting
    nearby = by_day.rolling(NEARBY_DAYS, center=True, min_periods=1).mean()
    usual = nearby.quantile(0.75)
    days = started.dropna().unique()
    share = np.fmax(nearby.reindex(days, method="nearest"), by_day.reindex(days))
    lags = share.reindex(started).to_numpy() <= usual / 2
    for _, lagging in started[lags].groupby(starts[OPTION]):
        stops, results = lagging[is_stop], has_result.reindex(lagging.index).dropna().astype(bool)
        result_days = pd.Series(np.unique(lagging[results.index[results]]))
        counted = 0
        if len(result_days) and len(stops):
            counted = math.ceil(len(stops) * results.mean() / usual)
            nearest = result_days.set_axis(result_days).reindex(stops, method="nearest")
            stops = (stops - nearest.to_numpy()).abs().sort_values(kind="stable")
        waiting[stops.index[counted:]] = True
    return waiting


def _measured(
    aspect: Aspect,
    rule: Derivation,
    starts: pd.DataFrame,
    last_days: pd.Series,
    visits: pd.DataFrame,
    during: pd.Series,
) -> pd.DataFrame:
    """Per course, the value from the visit nearest the period's end, and that visit's date."""
    later = visits[[DATE]].assign(course=during, after=visits[rule.attribute]).dropna()
    start = starts[[DATE, rule.attribute]].iloc[later["course"].astype(int)].set_axis(later.index)
    before, after = start[rule.attribute], later["after"]
    value = _derived_values(aspect, rule, before, after)
    off_days = (later[DATE] - result_window(start[DATE], aspect)[1]).dt.days.abs()
    on_it = ~(later[DATE] > last_days.iloc[later["course"].astype(int)].set_axis(later.index))
    candidates = later.assign(value=value, off_days=off_days)[
        on_it & (off_days <= aspect.window_days)
    ]
    nearest = candidates.sort_values(["off_days", DATE]).drop_duplicates("course")
    return nearest.set_index(nearest["course"].astype(int))[["value", DATE]].reindex(starts.index)


def _derived_values(
    aspect: Aspect, rule: Derivation, before: pd.Series, after: pd.Series
) -> pd.Series:
    if aspect.type != "number" and not rule.has_bounds:
        return pd.Series(aspect.as_outcomes(after), after.index)
    change = {"value": after, "rise": after - before, "fall": before - after}
    value = change[rule.measure.removeprefix("percent_")]
    if rule.measure.startswith("percent_"):
        value = 100 * value / before.abs().where(before != 0)
    if not rule.has_bounds:
        return value
    low = -np.inf if rule.at_least is None else rule.at_least
    high = np.inf if rule.at_most is None else rule.at_most
    # A fall from 1.2 to 0.3 is 75% exactly, though not in floating point.
    return value.round(9).between(low, high).astype(float).where(value.notna())
