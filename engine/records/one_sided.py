"""Finds outcomes that are known only because they happened.

A death is known on its day, and survival to ten years only after ten years. Among patients who
were followed for less, the known outcomes are all deaths, however few die.
"""

import numpy as np
import pandas as pd

from tandem.engine.conditions.aspects import Aspect
from tandem.engine.conditions.schema import DATE, OPTION
from tandem.engine.measures.survival import EventTimes

FEWEST, COHORT = 10, 30
MANY_UNKNOWN, MORE_UNKNOWN, STANDARD_ERRORS = 0.15, 0.1, 2.5
MOSTLY_UNKNOWN, MOSTLY_EVENTS = 0.5, 0.8


def one_sided_flags(aspect: Aspect, outcomes: pd.Series, starts: pd.DataFrame) -> pd.Index:
    """Of the courses that are due, those to leave out."""
    known, unknown = outcomes.dropna(), outcomes.isna()
    if len(known) < FEWEST or not unknown.any():
        return known.index[:0]
    if known.nunique() == 1:
        # That all are cured is more believable than that all have died.
        limits = {1.0: MOSTLY_UNKNOWN, aspect.ends[0]: MANY_UNKNOWN}
        return known.index if unknown.mean() >= limits.get(known.iloc[0], 1) else known.index[:0]
    if (cut := _first_lagging_day(unknown, starts[DATE])) is None:
        return known.index[:0]
    rows = starts.loc[known.index, [DATE, OPTION]].assign(outcome=known)
    late = rows[rows[DATE] >= cut]
    return late.index if _has_shifted(aspect, rows.drop(late.index), late) else late.index[:0]


def _has_shifted(aspect: Aspect, early: pd.DataFrame, late: pd.DataFrame) -> bool:
    """Whether the late outcomes, or the very latest, are unlike their own options' earlier ones."""
    usual = early.groupby(OPTION)["outcome"].agg(["sum", "size"])
    late = late.join(usual, on=OPTION, how="inner").sort_values(
        DATE, ascending=False, kind="stable"
    )
    if late.empty:
        return False
    chance = (late["sum"] + 0.5) / (late["size"] + 1)
    on_option = late.groupby(OPTION)[OPTION].transform("size")
    error = np.sqrt((chance * (1 - chance) * (1 + on_option / late["size"])).sum())
    rise = (late["outcome"] - chance).sum()
    # Of a benefit, either state can be the one known early: "healed by then", or "alive then".
    state = 1 if aspect.is_harm else late["outcome"].iloc[0]
    run = (chance if state else 1 - chance)[(late["outcome"] == state).cummin()]
    return bool(
        (rise if aspect.is_harm else abs(rise)) > STANDARD_ERRORS * error or run.prod() < 0.001
    )


def one_sided_events(times: EventTimes, started: pd.Series) -> np.ndarray:
    """Where many have no follow-up, overall or around that start day, and the rest are events."""
    is_only_events = times.is_event.sum() == times.is_known.sum()
    if is_only_events and (~times.is_known).sum() >= MANY_UNKNOWN * len(started):
        return times.is_known
    counts = pd.DataFrame({"known": times.is_known, "events": times.is_event})
    day = np.unique(started.fillna(started.min()).fillna(pd.Timestamp(0)), return_inverse=True)[1]
    by_day = counts.groupby(day).transform("mean").iloc[np.argsort(day, stable=True)]
    near = by_day.rolling(COHORT, center=True, min_periods=1).mean().groupby(np.sort(day)).mean()
    is_suspect = (near["known"] <= 1 - MOSTLY_UNKNOWN) & (
        near["events"] >= MOSTLY_EVENTS * near["known"]
    )
    return is_suspect.to_numpy()[day] & times.is_known


def _first_lagging_day(unknown: pd.Series, started: pd.Series) -> pd.Timestamp | None:
    """From which start day on, every cohort has more unknown outcomes than the earlier ones."""
    days = started.dropna().sort_values()
    size = max(COHORT, len(days) // 20)
    cohort = (days.rank(method="min") - 1) // size
    shares = unknown[days.index].groupby(cohort).mean()
    usual = shares.expanding().median().shift().min() if len(shares) > 1 else np.nan
    is_lagging = (shares > usual + MORE_UNKNOWN)[::-1].cummin()[::-1]
    return days[cohort == is_lagging.idxmax()].min() if is_lagging.any() else None
