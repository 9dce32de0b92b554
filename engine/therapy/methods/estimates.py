"""What every method is asked, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
import pandas as pd

from tandem.engine.conditions.schema import Condition
from tandem.engine.records.decision_points import DecisionPoints
from tandem.engine.text.messages import Message
from tandem.engine.therapy.ranking.weights import Weights, fits, scaled_criteria
from tandem.engine.therapy.training.backing import Backing


@dataclass(frozen=True)
class Estimates:
    """One aspect: a row per question and a column per option, with the 95% interval."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def none(cls, shape: tuple[int, ...]) -> "Estimates":
        return cls(*np.full((3, *shape), np.nan))

    def without(self, thin: np.ndarray) -> "Estimates":
        return Estimates(*(np.where(thin, np.nan, part) for part in vars(self).values()))


@dataclass(frozen=True)
class Answers:
    estimates: dict[str, Estimates]
    patients: dict[str, np.ndarray]  # the distinct people behind each estimate
    why_none: Sequence[
        Message | str
    ]  # per question: the method's own reason where it gives no figure
    popularity: np.ndarray | None = None  # what a method that estimates nothing ranks by
    backing: dict[str, Backing] = field(default_factory=dict)  # by aspect, if it uses trials

    def fits(self, condition: Condition, weights: Weights) -> np.ndarray:
        values = {key: found.value for key, found in self.estimates.items()}
        return fits(scaled_criteria(condition, values), weights)

    def merits(self, condition: Condition, weights: Weights) -> np.ndarray:
        """What the options are ranked by. NaN for one that cannot be ranked."""
        return self.fits(condition, weights) if self.popularity is None else self.popularity


class Method(Protocol):
    def answer(self, questions: DecisionPoints) -> Answers: ...

    def attribute_weights(self) -> pd.Series | None:
        """How much it has learned to make of each attribute; sums to 1."""
