"""Times to an event, with censoring and competing events."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from tandem.engine.measures.calibration import rising_groups, wilson

CENSORED, EVENT, COMPETING = 0, 1, 2
# Periods are whole days, while a time in months or years is not.
HALF_A_DAY = 0.5
# Follow-up of 52 weeks serves for a year, and 180 days for six months.
NEARLY = 0.985
FEWEST_FOLLOWED, FEW_LEFT = 5, 0.25
PAIRS_PER_BLOCK = 5_000_000


@dataclass(frozen=True)
class EventTimes:
    """How long each course was followed, and how that ended. NaN days: nothing is known."""

    days: np.ndarray
    endings: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "EventTimes":
        return EventTimes(self.days[rows], self.endings[rows])

    @property
    def is_known(self) -> np.ndarray:
        return ~np.isnan(self.days)

    @property
    def is_event(self) -> np.ndarray:
        return self.is_known & (self.endings == EVENT)

    def without(self, rows: np.ndarray) -> "EventTimes":
        return EventTimes(np.where(rows, np.nan, self.days), self.endings)

    def followed(self, day: np.ndarray | float) -> np.ndarray:
        return self.days >= NEARLY * day - HALF_A_DAY

    def reaches(self, day: float) -> bool:
        """Whether enough were followed for that long, or few are left because of the event."""
        days, followed = np.sort(self.days[self.is_known]), self.followed(day).sum()
        if len(days) < FEWEST_FOLLOWED or followed >= FEWEST_FOLLOWED:
            return bool(followed >= FEWEST_FOLLOWED)
        is_all_settled = not np.isnan(self.status_at(day)[self.is_known]).any()
        left = self._steps.at("event_free", days[-FEWEST_FOLLOWED])
        return bool(is_all_settled or (followed and left <= FEW_LEFT))

    def status_at(self, day: float) -> np.ndarray:
        """1 for an event by then, 0 for none, and NaN if follow-up ended too soon to say."""
        is_settled = self.followed(day) | (self.is_known & (self.endings != CENSORED))
        return np.where(is_settled, self.is_event & (self.days <= day + HALF_A_DAY), np.nan)

    def incidence(self, days: np.ndarray | float) -> np.ndarray:
        """Aalen and Johansen's chance of the event. With no competing one, 1 − Kaplan-Meier."""
        return self._steps.at("incidence", np.add(days, HALF_A_DAY))

    def expected_at(self, day: float) -> np.ndarray:
        """`status_at`, where the censored get the chance of those who were followed for longer.

        This is Efron's redistribution to the right. The mean is `incidence`.
        """
        status, steps = self.status_at(day), self._steps
        to_come = self.incidence(day) - steps.at("incidence", self.days)
        chance = to_come / np.maximum(steps.at("event_free", self.days), 1e-12)
        return np.where(np.isnan(status) & self.is_known, np.clip(chance, 0, 1), status)

    def uncensored(self, days: np.ndarray) -> np.ndarray:
        """The chance of still being in follow-up just before each day."""
        return self._steps.at("uncensored", days, side="left")

    def weights_at(self, day: float) -> np.ndarray:
        """Let those whose status is known stand in for the censored, who get NaN."""
        weights = 1 / np.maximum(
            self.uncensored(np.fmin(self.days, NEARLY * day - HALF_A_DAY)), 1e-12
        )
        return np.where(np.isnan(self.status_at(day)), np.nan, weights)

    @cached_property
    def _steps(self) -> "_Steps":
        days, place = np.unique(self.days[self.is_known], return_inverse=True)
        counts = np.zeros((3, len(days)))
        np.add.at(counts, (self.endings[self.is_known], place), 1)
        at_risk, ended = counts.sum(axis=0)[::-1].cumsum()[::-1], counts[EVENT] + counts[COMPETING]
        event_free = np.r_[1, np.cumprod(1 - ended / at_risk)]
        curves = {
            "event_free": event_free,
            "incidence": np.r_[0, np.cumsum(event_free[:-1] * counts[EVENT] / at_risk)],
            "uncensored": np.r_[
                1, np.cumprod(1 - counts[CENSORED] / np.maximum(at_risk - ended, 1))
            ],
        }
        return _Steps(days, curves)


@dataclass(frozen=True)
class _Steps:
    days: np.ndarray
    curves: dict[str, np.ndarray]  # before the first day, and then from each

    def at(
        self, name: str, days: np.ndarray, side: Literal["left", "right"] = "right"
    ) -> np.ndarray:
        return self.curves[name][np.searchsorted(self.days, days, side)]


def brier_score(times: EventTimes, chances: np.ndarray, day: float) -> float:
    """Weighted for censoring, as by Graf and others (1999)."""
    weights = times.weights_at(day)
    return float(np.nansum(weights * (times.status_at(day) - chances) ** 2) / np.nansum(weights))


def concordance(times: EventTimes, chances: np.ndarray, day: float) -> float:
    """Harrell's, for events up to the day. A competing event counts as outlasting them all."""
    free_until = np.where(times.endings == COMPETING, np.inf, times.days)
    free_until = free_until + HALF_A_DAY * (times.endings == CENSORED)
    events, pairs, agreeing = np.flatnonzero(times.status_at(day) == 1), 0, 0.0
    for block in np.array_split(events, 1 + len(events) * len(chances) // PAIRS_PER_BLOCK):
        outlasts = free_until > times.days[block, None]
        pairs += outlasts.sum()
        agreeing += (np.sign(chances[block, None] - chances) + 1)[outlasts].sum() / 2
    return agreeing / pairs if pairs else np.nan


def event_calibration(times: EventTimes, chances: np.ndarray, day: float) -> pd.DataFrame:
    """As `calibration`, against each group's Kaplan-Meier estimate."""
    rows = []
    for _, group in pd.Series(chances).groupby(rising_groups(pd.Series(chances))):
        members = times[group.index.to_numpy()]
        if len(weights := pd.Series(members.weights_at(day)).dropna()):
            observed, size = members.incidence(day), weights.sum() ** 2 / (weights**2).sum()
            rows.append((group.mean(), observed, len(group), *wilson(observed, size)))
    return pd.DataFrame(rows, columns=["predicted", "observed", "n", "low", "high"], dtype=float)
