"""Finds outcomes that are known only because they happened.

A death is known on its day, and survival to ten years only after ten years. Among patients who
were followed for less, the known outcomes are all deaths, however few die.
"""

import numpy as np
import pandas as pd

from tandem.engine.conditions.aspects import Aspect
from tandem.engine.measures.survival import EventTimes

FEWEST, COHORT = 10, 30
MANY_UNKNOWN, MORE_UNKNOWN, STANDARD_ERRORS = 0.15, 0.1, 2.5
MOSTLY_UNKNOWN, MOSTLY_EVENTS = 0.5, 0.8


def one_sided_flags(aspect: Aspect, outcomes: pd.Series, started: pd.Series) -> pd.Index:
    """Of the courses that are due, those to leave out."""
    known, unknown = outcomes.dropna(), outcomes.isna()
    if len(known) < FEWEST or not unknown.any():
        return known.index[:0]
    is_alike = known.nunique() == 1 and known.iloc[0] in (1, aspect.ends[0])
    if is_alike and unknown.mean() >= MANY_UNKNOWN:
        return known.index
    if (cut := _first_lagging_day(unknown, started)) is None:
        return known.index[:0]
    is_late = started[known.index] >= cut
    early, late = known[~is_late], known[is_late]
    if early.empty or late.empty:
        return late.index[:0]
    error = np.sqrt(known.var(ddof=0) * (1 / len(early) + 1 / len(late)))
    rise = late.mean() - early.mean()
    # Of a benefit, either state can be the one known early: "healed by then", or "alive then".
    is_skewed = (rise if aspect.is_harm else abs(rise)) > STANDARD_ERRORS * error
    return (
        late.index if is_skewed or _is_one_state_at_last(late, early, started) else late.index[:0]
    )


def one_sided_events(times: EventTimes, started: pd.Series) -> np.ndarray:
    """Where most who began around then have no follow-up, and most of the rest are events."""
    counts = pd.DataFrame({"all": 1, "known": times.is_known, "events": times.is_event})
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


def _is_one_state_at_last(late: pd.Series, early: pd.Series, started: pd.Series) -> bool:
    """Whether the latest known outcomes are a run of the rarer state that chance would not give."""
    in_order = late[started[late.index].sort_values(ascending=False).index]
    run = (in_order == in_order.iloc[0]).cummin().sum()
    return bool((early == in_order.iloc[0]).mean() ** run < 0.001)
