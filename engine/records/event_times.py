"""How long each course was followed for an event, from its own columns or from stops."""

import numpy as np
import pandas as pd

from tandem.engine.conditions.aspects import EventAspect, StopRule
from tandem.engine.conditions.durations import UNITS
from tandem.engine.conditions.schema import (
    DATE,
    LAST_SEEN,
    PATIENT,
    STOP_DATE,
    STOP_REASON,
    Condition,
    date_key,
    time_key,
)
from tandem.engine.conditions.visits import day_numbers
from tandem.engine.measures.survival import CENSORED, COMPETING, EVENT, HALF_A_DAY, EventTimes

# Stops are recorded apart from visits if fewer of the running courses are seen again, or if more
# of the stops come that many days after the last contact. No news then means no stop.
SEEN_AGAIN, UNSEEN_STOPS, SOON, FEWEST_RUNNING = 0.5, 0.2, 30, 10


def recorded_times(visits: pd.DataFrame, key: str, event: EventAspect) -> EventTimes:
    """By visit: the first event noted on that row or a later one, or else the last contact."""
    start = day_numbers(visits[DATE])
    endings = event.as_numbers(visits[key])
    days = visits[time_key(key)].to_numpy() * UNITS[event.time_unit]
    by_date = day_numbers(visits[date_key(key)]) - start
    # Every entry for a dated row writes the date, so a time that disagrees is an older one.
    days = np.where(np.isnan(by_date) | (np.abs(days - by_date) < 1), days, by_date)
    days = np.where(
        np.isnan(days) & (endings == CENSORED), day_numbers(visits[LAST_SEEN]) - start, days
    )
    # An undated row cannot be placed among the others.
    group = np.where(np.isnan(start), -1 - np.arange(len(start)), pd.factorize(visits[PATIENT])[0])
    start = np.nan_to_num(start)

    def from_here(ending: int, fill: float, how: str) -> np.ndarray:
        ends = pd.Series(np.where((endings == ending) & ~np.isnan(days), start + days, fill))[::-1]
        return ends.groupby(group[::-1]).transform(how).to_numpy()[::-1] - start

    happened, competed = (from_here(ending, np.inf, "cummin") for ending in (EVENT, COMPETING))
    seen = from_here(CENSORED, -np.inf, "cummax")
    first = np.minimum(happened, competed)
    return EventTimes(
        np.select([np.isfinite(first), seen > 0], [first, seen], np.nan),
        np.select([np.isinf(first), happened <= competed], [CENSORED, EVENT], COMPETING),
    )


def ended_by(times: EventTimes, other: EventTimes) -> EventTimes:
    """Follow-up that lasted until the other event was ended by it."""
    is_ended = (
        (times.endings == CENSORED) & other.is_event & times.followed(other.days - HALF_A_DAY)
    )
    return EventTimes(
        np.where(is_ended, other.days, times.days), np.where(is_ended, COMPETING, times.endings)
    )


def times_to_stop(
    rule: StopRule, starts: pd.DataFrame, ends: pd.DataFrame, visits: pd.DataFrame
) -> EventTimes:
    """A stop or a switch is the event, and one for an exempt reason competes with it."""
    start, ended = day_numbers(starts[DATE]), day_numbers(ends[STOP_DATE])
    contacts = (
        visits.filter([DATE, LAST_SEEN])
        .select_dtypes("datetime")
        .max(axis=1)
        .groupby(visits[PATIENT])
        .max()
    )
    last_visit = day_numbers(contacts.reindex(starts[PATIENT]))
    is_running, is_ended = np.isnan(ended) & ~np.isnan(start), ~np.isnan(ended)
    if is_running.sum() >= FEWEST_RUNNING and is_ended.any():
        is_seen_again = (last_visit > start)[is_running].mean() >= SEEN_AGAIN
        if not is_seen_again or (ended > last_visit + SOON)[is_ended].mean() > UNSEEN_STOPS:
            last_visit = np.full(len(start), np.nanmax(np.r_[last_visit, ended]))
    days = np.where(np.isnan(ended), last_visit, ended) - start
    counts = rule.covers(ends[STOP_REASON]).to_numpy()
    return EventTimes(
        np.where(np.isnan(ended) & (days == 0), np.nan, days),
        np.select([np.isnan(ended), counts], [CENSORED, EVENT], COMPETING),
    )


def event_times(
    condition: Condition,
    visits: pd.DataFrame,
    start_visits: pd.Index,
    starts: pd.DataFrame,
    ends: pd.DataFrame,
) -> dict[str, EventTimes]:
    """By course."""
    places = visits.index.get_indexer(start_visits)
    times = {
        key: times_to_stop(event.stop, starts, ends, visits)
        if event.stop
        else recorded_times(visits, key, event)[places]
        for key, event in condition.events.items()
    }
    return {
        key: ended_by(times[key], times[event.ended_by]) if event.ended_by else times[key]
        for key, event in condition.events.items()
    }
