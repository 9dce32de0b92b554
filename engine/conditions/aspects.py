"""Aspects: what happened after the choice. Each kind owns its scale, likelihood and bands."""

from abc import abstractmethod
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from tandem.engine.conditions.base import Section, Text
from tandem.engine.conditions.durations import YEAR, whole_days
from tandem.engine.conditions.variables import NO, YES, Value, Variable
from tandem.engine.text import wording
from tandem.engine.text.messages import say

BANDS_OF_A_NUMBER = 4
# In place of yes or no: a competing event ended follow-up.
COMPETED = "other"


@dataclass(frozen=True)
class Band:
    """Outcomes that are counted together: one state, or a stretch of a number's scale."""

    label: str
    low: float
    high: float

    def holds(self, outcomes: np.ndarray) -> np.ndarray:
        return (self.low <= outcomes) & (outcomes < self.high)


class Derivation(Section):
    attribute: str
    measure: Literal["value", "rise", "fall", "percent_rise", "percent_fall"]
    # For a flag that follows from a number: yes where the measure lies within these.
    at_least: float | None = None
    at_most: float | None = None

    @property
    def has_bounds(self) -> bool:
        return self.at_least is not None or self.at_most is not None


class StopRule(Section):
    counts_as: Value
    only: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()

    def covers(self, reasons: pd.Series) -> pd.Series:
        return (reasons.isin(self.only) | (not self.only)) & ~reasons.isin(self.unless)


class Aspect(Variable):
    """An outcome is a number on the kind's own scale, which is from 0 to 1 unless it says so."""

    likelihood: ClassVar[Literal["binomial", "fractional", "gaussian"]]
    display_factor: ClassVar[int] = 100  # from an outcome to the number that is shown

    period: Text
    weight: float = Field(default=1, ge=0)
    priority: Text | None = None
    # What people with the outcome do, and those without it: "have died", "are alive".
    phrase: Text | None = None
    opposite: Text | None = None
    window: Text | None = None
    derived: Derivation | None = None
    stop: StopRule | None = None

    @model_validator(mode="after")
    def _check_sources(self) -> Self:
        if self.derived and self.type == "event":
            raise ValueError("an event cannot be derived")
        if self.derived and not self.window:
            raise ValueError('a derived aspect needs a window, such as "4 weeks"')
        if self.stop and not self.admits(self.stop.counts_as):
            raise ValueError(f"stop.counts_as is {self.stop.counts_as!r}, not one of its values")
        return self

    @property
    def period_days(self) -> int:
        return whole_days(self.period)

    @property
    def window_days(self) -> int:
        """How far from the period's end a result may lie and still be the period's."""
        days = self.period_days
        return min(whole_days(self.window), days) if self.window else days // 10

    @property
    def ends(self) -> tuple[float, float]:
        """The worst and the best outcome."""
        return 0.0, 1.0

    @property
    def width(self) -> float:
        return abs(self.ends[1] - self.ends[0])

    @property
    def possible(self) -> tuple[float, float]:
        return 0, 1

    @property
    def is_harm(self) -> bool:
        return False

    def as_outcomes(self, values: pd.Series) -> np.ndarray:
        return self.as_numbers(values) / (len(self.states) - 1)

    def value_of(self, outcome: float) -> Value | None:
        """The inverse of `as_outcomes`."""
        return None if np.isnan(outcome) else self.states[round(outcome * (len(self.states) - 1))]

    def scaled(self, outcomes: np.ndarray) -> np.ndarray:
        """From worst (0) to best (1)."""
        worst, best = self.ends
        return np.clip((outcomes - worst) / (best - worst), 0, 1)

    def is_final_early(self, value: Value) -> bool:
        """Whether this value can be known before the period is over."""
        return False

    @property
    def bands(self) -> list[Band]:
        """From the worst to the best."""
        labels, cuts = self._band_labels_and_cuts()
        limits = pairwise([-np.inf, *cuts, np.inf])
        rising = [Band(label, *ends) for label, ends in zip(labels, limits, strict=True)]
        return rising if self.ends[0] < self.ends[1] else rising[::-1]

    @property
    def quoted_band(self) -> Band | None:
        """The one whose share stands for the aspect. Without one, its mean is quoted."""
        return max(self.bands, key=lambda band: band.low)

    @property
    def shown_levels(self) -> list[Band]:
        """Best first, where the quoted band alone does not give the score."""
        return []

    def heading(self, band: Band | None) -> str:
        return f"{self.label}: {band.label}" if band else self.label

    @property
    def when(self) -> str:
        return say("aspect.when", period=self.period, is_harm=self.is_harm)

    def figure(self, outcome: float) -> str:
        """An estimate as it is shown, without its unit."""
        return wording.count_in_100(outcome)

    @property
    @abstractmethod
    def scale_words(self) -> tuple[str, str, str]:
        """What to call the worst end, the best end and the unit of a figure."""

    def _band_labels_and_cuts(self) -> tuple[list[str], np.ndarray]:
        steps = len(self.states) - 1
        return list(map(wording.state, self.states)), (np.arange(steps) + 0.5) / steps


class FlagAspect(Aspect):
    likelihood = "binomial"

    better: Literal["yes", "no"]

    @property
    def is_harm(self) -> bool:
        return self.better == NO

    @property
    def ends(self) -> tuple[float, float]:
        return (1.0, 0.0) if self.is_harm else (0.0, 1.0)

    def is_final_early(self, value: Value) -> bool:
        return value == YES

    @property
    def scale_words(self) -> tuple[str, str, str]:
        worst, best = (say("aspect.everyone" if end else "aspect.no_one") for end in self.ends)
        return worst, best, say("aspect.in_100")


class EventAspect(FlagAspect):
    """A time to an event. Its figure is the chance of the event by the period's end."""

    time_unit: Literal["days", "weeks", "months", "years"] = "days"
    ended_by: str | None = None  # another event, after which this one cannot happen

    @model_validator(mode="after")
    def _check_period(self) -> Self:
        if not self.period_days:
            raise ValueError('the period of an event is a length such as "5 years"')
        if self.stop and self.stop.counts_as != YES:
            raise ValueError('for an event, stop.counts_as is "yes"')
        return self

    @property
    def states(self) -> tuple[str, ...]:
        """In the order of the endings in measures/survival.py."""
        return NO, YES, COMPETED

    @property
    def window_days(self) -> int:
        """How long may pass between two contacts."""
        return (
            whole_days(self.window) if self.window else min(round(YEAR), -(-self.period_days // 2))
        )

    @property
    def when(self) -> str:
        return say("aspect.when", period=self.period, is_harm=True)

    def value_of(self, outcome: float) -> Value | None:
        return self.states[int(outcome)] if outcome in (0, 1) else None

    def _band_labels_and_cuts(self) -> tuple[list[str], np.ndarray]:
        return [NO, YES], np.array([0.5])


class OrdinalAspect(Aspect):
    likelihood = "fractional"

    @property
    def shown_levels(self) -> list[Band]:
        return self.bands[::-1]

    @property
    def scale_words(self) -> tuple[str, str, str]:
        return self.bands[0].label, self.bands[-1].label, say("aspect.position")


class NumberAspect(Aspect):
    likelihood = "gaussian"
    display_factor = 1

    worst: float
    best: float

    @model_validator(mode="after")
    def _check_ends(self) -> Self:
        if self.worst == self.best:
            raise ValueError("worst and best must differ")
        return self

    @property
    def ends(self) -> tuple[float, float]:
        return self.worst, self.best

    @property
    def possible(self) -> tuple[float, float]:
        return self.range or (-np.inf, np.inf)

    def as_outcomes(self, values: pd.Series) -> np.ndarray:
        return self.as_numbers(values)

    def value_of(self, outcome: float) -> Value | None:
        return None if np.isnan(outcome) else outcome

    @property
    def quoted_band(self) -> None:
        return None

    def figure(self, outcome: float) -> str:
        return wording.rounded(outcome, self.width)

    @property
    def scale_words(self) -> tuple[str, str, str]:
        return wording.value_text(self.worst, self), wording.value_text(self.best, self), self.unit

    def _band_labels_and_cuts(self) -> tuple[list[str], np.ndarray]:
        cuts = np.linspace(min(self.ends), max(self.ends), BANDS_OF_A_NUMBER + 1)[1:-1]
        marks = [None, *(wording.value_text(cut, self) for cut in cuts), None]
        return [say("aspect.band", low=low, high=high) for low, high in pairwise(marks)], cuts


KINDS: dict[str, type[Aspect]] = {
    "flag": FlagAspect,
    "ordinal": OrdinalAspect,
    "number": NumberAspect,
    "event": EventAspect,
}


def of_its_kind(table: object) -> object:
    """Reads an aspect's table of a condition file with the class that its `type` names."""
    if not isinstance(table, dict):
        return table
    if (kind := KINDS.get(str(table.get("type")))) is None:
        raise ValueError(f"type must be one of {', '.join(KINDS)}")
    return kind.model_validate(table)
