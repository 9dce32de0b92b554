"""Attributes (known before the choice) and aspects (what happened after it)."""

from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from tandem.engine.conditions.base import Section, Text, folded
from tandem.engine.conditions.durations import whole_days
from tandem.engine.conditions.rules import Test

NO, YES = "no", "yes"
# A list is kept as its items joined in the condition's order, or as this word.
EMPTY_LIST, LIST_SEPARATOR = "none", "; "

Value = float | str


class Variable(Section):
    label: Text
    type: Literal["number", "ordinal", "category", "flag", "list"]
    unit: str = ""
    range: tuple[float, float] | None = None
    levels: tuple[Text, ...] = ()

    @model_validator(mode="after")
    def _check_type(self) -> Self:
        if self.type in ("number", "flag"):
            if self.levels:
                raise ValueError(f"a {self.type} takes no levels")
        elif len(self.levels) < (1 if self.type == "list" else 2):
            raise ValueError(f"type {self.type!r} needs its levels, at least two")
        if len({folded(level) for level in self.levels}) < len(self.levels):
            raise ValueError("a level is listed twice")
        if self.type == "list" and any(
            folded(level) == EMPTY_LIST or set(level) & set(";,|+") for level in self.levels
        ):
            raise ValueError(f"a list's level cannot be {EMPTY_LIST!r} or hold ; , | or +")
        if self.range and (self.type != "number" or self.range[0] >= self.range[1]):
            raise ValueError("range is [lowest, highest], for a number only")
        return self

    @property
    def states(self) -> tuple[str, ...]:
        return (NO, YES) if self.type == "flag" else self.levels

    def admits(self, value: Value) -> bool:
        if self.type != "number":
            return value in self.states
        low, high = self.range or (-np.inf, np.inf)
        return not isinstance(value, str) and low <= value <= high

    def as_numbers(self, values: pd.Series) -> np.ndarray:
        """Numbers as they are and states by their place in the order; unknown is NaN."""
        if self.type == "number":
            return values.to_numpy(dtype=float, na_value=np.nan)
        codes, found = pd.factorize(values)
        places = np.append(pd.Index(self.states).get_indexer(found), -1)
        return np.where(places < 0, np.nan, places)[codes]


class Score(Section):
    """A number made of parts: the sum over parts of weight × extent × (the signs added up)."""

    parts: dict[Text, float] = Field(min_length=1)
    signs: tuple[Text, ...] = Field(min_length=1)
    grades: tuple[Text, ...] = Field(min_length=2)
    extents: tuple[Text, ...] = ()


class Attribute(Variable):
    group: Text = "Patient"
    predictor: bool = True
    carry: Literal["keep", "ages", "ask", "never"] = "keep"
    only_if: dict[str, Test] = {}
    chart: bool = False
    score: Score | None = None

    @model_validator(mode="after")
    def _check_use(self) -> Self:
        if self.type != "number" and (self.chart or self.score or self.carry == "ages"):
            raise ValueError('chart, score and carry = "ages" are for a number only')
        return self

    @property
    def absent(self) -> str | None:
        """The value that means "the patient does not have this", where there is one."""
        if self.type == "flag":
            return NO
        if self.type == "list":
            return EMPTY_LIST
        return next((level for level in self.levels if folded(level) in (EMPTY_LIST, NO)), None)


class Derivation(Section):
    attribute: str
    measure: Literal["value", "rise", "fall", "percent_rise", "percent_fall"]


class StopRule(Section):
    counts_as: Value
    only: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()


class Aspect(Variable):
    type: Literal["number", "ordinal", "flag"]
    period: Text
    weight: float = Field(default=1, ge=0)
    better: Literal["yes", "no"] | None = None
    worst: float | None = None
    best: float | None = None
    priority: Text | None = None
    window: Text | None = None
    derived: Derivation | None = None
    stop: StopRule | None = None

    @model_validator(mode="after")
    def _check_scale(self) -> Self:
        if (self.type == "flag") != (self.better is not None):
            raise ValueError('a flag, and only a flag, needs better = "yes" or "no"')
        if self.type == "number":
            if self.worst is None or self.best is None or self.worst == self.best:
                raise ValueError("a number needs worst and best, and they must differ")
        elif self.worst is not None or self.best is not None:
            raise ValueError("worst and best are for a number only")
        if self.derived and (self.type != "number" or not self.window):
            raise ValueError("a derived aspect is a number and needs a window")
        if self.stop and not self.admits(self.stop.counts_as):
            raise ValueError(f"stop.counts_as is {self.stop.counts_as!r}, not one of its values")
        return self

    @property
    def period_days(self) -> int:
        return whole_days(self.period)

    @property
    def window_days(self) -> int:
        """How far from the period's end a result may lie and still be the period's."""
        return (
            min(whole_days(self.window), self.period_days)
            if self.window
            else self.period_days // 10
        )

    @property
    def ends(self) -> tuple[float, float]:
        """The worst and the best outcome, on the scale that `as_outcomes` gives."""
        if self.worst is not None and self.best is not None:
            return self.worst, self.best
        return (1.0, 0.0) if self.better == NO else (0.0, 1.0)

    def as_outcomes(self, values: pd.Series) -> np.ndarray:
        """A number as it is, a flag as 0 or 1, an ordinal as its position from 0 to 1."""
        numbers = self.as_numbers(values)
        return numbers if self.type == "number" else numbers / (len(self.states) - 1)

    def value_of(self, outcome: float) -> Value | None:
        """The inverse of `as_outcomes`."""
        if np.isnan(outcome):
            return None
        if self.type == "number":
            return outcome
        return self.states[round(outcome * (len(self.states) - 1))]

    def scaled(self, outcomes: np.ndarray) -> np.ndarray:
        """Outcomes from worst (0) to best (1)."""
        worst, best = self.ends
        return np.clip((outcomes - worst) / (best - worst), 0, 1)


def list_items(value: str) -> list[str]:
    return [] if value == EMPTY_LIST else value.split(LIST_SEPARATOR)


def list_value(items: list[str], levels: tuple[str, ...]) -> str:
    return LIST_SEPARATOR.join(level for level in levels if level in items) or EMPTY_LIST
