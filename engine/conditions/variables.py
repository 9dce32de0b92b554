"""Typed columns, and the attributes among them: what is known before the choice."""

from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from tandem.engine.common.names import folded
from tandem.engine.conditions.base import Section, Text
from tandem.engine.conditions.rules import Test

NO, YES = "no", "yes"
# A list is kept as its items joined in the condition's order, or as this word.
EMPTY_LIST, LIST_SEPARATOR = "none", "; "

Value = float | str


class Variable(Section):
    label: Text
    type: Literal["number", "ordinal", "category", "flag", "list", "event"]
    unit: str = ""
    range: tuple[float, float] | None = None
    levels: tuple[Text, ...] = ()

    @model_validator(mode="after")
    def _check_type(self) -> Self:
        if self.type in ("number", "flag", "event"):
            if self.levels:
                raise ValueError(f"type {self.type!r} takes no levels")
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
        codes, found = values.array.factorize()
        places = {state: place for place, state in enumerate(self.states)}
        return np.array([*(places.get(state, np.nan) for state in found.tolist()), np.nan])[codes]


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
        if self.type == "event":
            raise ValueError("an event is an aspect, not an attribute")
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


def list_items(value: str) -> list[str]:
    return [] if value == EMPTY_LIST else value.split(LIST_SEPARATOR)


def list_value(items: list[str], levels: tuple[str, ...]) -> str:
    return LIST_SEPARATOR.join(level for level in levels if level in items) or EMPTY_LIST
