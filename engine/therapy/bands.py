"""The values of an aspect that can be counted: its states, or stretches of a number's scale."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tandem.engine import wording
from tandem.engine.conditions.variables import Aspect

STRETCHES = 4


@dataclass(frozen=True)
class Band:
    label: str
    low: float
    high: float

    def holds(self, outcomes: np.ndarray) -> np.ndarray:
        return (self.low <= outcomes) & (outcomes < self.high)


def bands(aspect: Aspect) -> list[Band]:
    """From the worst to the best."""
    worst, best = aspect.ends
    if aspect.type == "number":
        cuts = np.linspace(min(worst, best), max(worst, best), STRETCHES + 1)[1:-1]
        marks = [wording.value_text(cut, aspect) for cut in cuts]
        between = [f"{low} to under {high}" for low, high in pairwise(marks)]
        labels = [f"under {marks[0]}", *between, f"{marks[-1]} or more"]
    else:
        labels = [wording.state(state) for state in aspect.states]
        cuts = (np.arange(1, len(labels)) - 0.5) / (len(labels) - 1)
    limits = pairwise([-np.inf, *cuts, np.inf])
    rising = [Band(label, *ends) for label, ends in zip(labels, limits, strict=True)]
    return rising if worst < best else rising[::-1]


def quoted_band(aspect: Aspect) -> Band | None:
    """What an aspect is quoted by: a flag's yes or an ordinal's best level. A number has none."""
    if aspect.type == "number":
        return None
    return max(bands(aspect), key=lambda band: band.low)
