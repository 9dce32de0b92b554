"""Between an outcome and the regression's own scale.

A link takes parameters along the first axis: the score, and then any that shape the outcome's
distribution on an option and do not depend on the patient.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.special import expit, exprel, logit

from tandem.engine.common.model_cache import Arrays
from tandem.engine.conditions.aspects import Band
from tandem.engine.measures.survival import HALF_A_DAY

NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(16)
WEIGHTS = WEIGHTS / WEIGHTS.sum()
# A curve's slope grows or shrinks by at most e to this power.
STEEPEST = 6


@dataclass(frozen=True)
class Link:
    """The identity, or a logit between `origin` and `origin + width`."""

    logistic: bool
    origin: float
    width: float
    centre: float = 0.0  # the log odds at a score of 0

    @property
    def shapes(self) -> int:
        """How many parameters it takes beside the score."""
        return 0

    @property
    def unit(self) -> float:
        """The outcome's standard deviation on the score's scale. A logistic's is about 2."""
        return 2.0 if self.logistic else 1.0

    @property
    def slope(self) -> float:
        """How far the outcome moves per unit of the score, for an average patient."""
        return self.width * (expit(self.centre) * expit(-self.centre) if self.logistic else 1)

    def standard(self, score: np.ndarray) -> np.ndarray:
        return expit(self.centre + score) if self.logistic else score

    @property
    def is_bounded(self) -> bool:
        return self.logistic

    def unbounded(self, share: np.ndarray) -> np.ndarray:
        """For a bounded link: the score that gives this share, but for a constant."""
        return logit(share)

    def outcome(self, parameters: np.ndarray) -> np.ndarray:
        return self.origin + self.width * self.standard(parameters[0])

    def expected(self, parameters: np.ndarray, variance: np.ndarray) -> np.ndarray:
        """The mean outcome for a normally distributed score."""
        spread = np.repeat(parameters[..., None], len(NODES), axis=-1)
        spread[0] = at_nodes(parameters[0], variance)
        return self.outcome(spread) @ WEIGHTS

    def held(self, parameters: np.ndarray, low: float, high: float) -> np.ndarray:
        """The nearest scores whose outcomes lie between these."""
        if self.logistic:
            return parameters[0]
        return np.clip(parameters[0], *(np.array([low, high]) - self.origin) / self.width)

    def of_band(self, band: Band) -> "Link":
        """For the chance that a flag's state lies in the band."""
        return self if band.holds(np.array(1.0)) else replace(self, origin=1.0, width=-1.0)

    def arrays(self) -> Arrays:
        return {"link": np.array([self.logistic, self.origin, self.width, self.centre])}


@dataclass(frozen=True)
class CurvedLink(Link):
    """m + (exp(c · (score − m)) − 1) / c, for effects that multiply. With c = 0 it is straight.

    Its shapes are the curvature c and the pivot m. That is held at the option's mean outcome, so
    that c cannot stand in for the slopes.
    """

    @property
    def shapes(self) -> int:
        return 2

    def outcome(self, parameters: np.ndarray) -> np.ndarray:
        score, curvature, pivot = parameters
        mean_slope = exprel(np.minimum(curvature * (score - pivot), STEEPEST))
        return self.origin + self.width * (pivot + (score - pivot) * mean_slope)

    def held(self, parameters: np.ndarray, low: float, high: float) -> np.ndarray:
        (score, curvature, pivot), outcome = parameters, self.outcome(parameters)
        rise = (np.clip(outcome, low, high) - self.origin) / self.width - pivot
        bend = np.log1p(np.maximum(curvature * rise, np.expm1(-STEEPEST)))
        return np.where((low <= outcome) & (outcome <= high), score, pivot + rise / exprel(bend))

    def arrays(self) -> Arrays:
        return {"curved": np.array([self.origin, self.width])}


@dataclass(frozen=True)
class CumulativeLink(Link):
    """P(level > k) = expit(score − cut k). Its shapes are the logs of the gaps between cuts.

    The outcome is the mean of the levels' `values`: their positions, or 1 in a band and else 0.
    """

    usual_cuts: tuple[float, ...] = ()
    values: tuple[float, ...] = ()

    @classmethod
    def of_counts(cls, counts: np.ndarray) -> "CumulativeLink":
        below = np.cumsum(counts + 0.5)[:-1] / np.sum(counts + 0.5)
        return cls.of_cuts(logit(below))

    @classmethod
    def of_cuts(cls, cuts: np.ndarray) -> "CumulativeLink":
        positions = np.linspace(0, 1, len(cuts) + 1)
        return cls(True, 0.0, 1.0, 0.0, tuple(cuts.tolist()), tuple(positions.tolist()))

    @property
    def shapes(self) -> int:
        return len(self.usual_cuts) - 1

    @property
    def slope(self) -> float:
        return float(self._densities.mean())

    @property
    def stretches(self) -> np.ndarray:
        """By cut and gap: how far the cut moves if the gap doubles. The cuts' middle stays."""
        above = np.tri(len(self.usual_cuts), self.shapes, k=-1) * np.diff(self.usual_cuts)
        return above - np.average(above, axis=0, weights=self._densities)

    def cuts(self, shapes: np.ndarray) -> np.ndarray:
        moves = np.tensordot(self.stretches.astype(shapes.dtype), np.expm1(shapes), axes=1)
        return (moves.T + np.array(self.usual_cuts, shapes.dtype)).T

    def outcome(self, parameters: np.ndarray) -> np.ndarray:
        # The logistic function through tanh, which is several times quicker.
        beyond = 0.5 + 0.5 * np.tanh((parameters[0] - self.cuts(parameters[1:])) / 2)
        rises = np.diff(self.values).astype(parameters.dtype)
        return self.values[0] + np.tensordot(rises, beyond, axes=1)

    def of_band(self, band: Band) -> "CumulativeLink":
        return replace(self, values=tuple((1.0 * band.holds(np.array(self.values))).tolist()))

    def arrays(self) -> Arrays:
        return {"cuts": np.array(self.usual_cuts)}

    @property
    def _densities(self) -> np.ndarray:
        return expit(self.usual_cuts) * expit(np.negative(self.usual_cuts))


@dataclass(frozen=True, eq=False)
class HazardLink(Link):
    """The chance of an event by `day`. Its shapes are steps of the log hazard, at the knots."""

    days: np.ndarray = field(default_factory=lambda: np.zeros(1))
    cumulative: np.ndarray = field(default_factory=lambda: np.zeros(1))  # the records' own hazard
    knots: np.ndarray = field(default_factory=lambda: np.zeros(1))  # in that, between stretches
    passed: np.ndarray = field(default_factory=lambda: np.zeros(1))  # the share of events by each
    day: float = 0.0

    @property
    def shapes(self) -> int:
        return len(self.knots)

    @property
    def unit(self) -> float:
        return np.pi / np.sqrt(6)

    @property
    def slope(self) -> float:
        return float(self._spent.sum() * np.exp(-self._spent.sum()))

    @property
    def trends(self) -> np.ndarray:
        """By stretch and shape. Steps are centred, so that the score keeps the average effect."""
        return np.tri(self.shapes + 1, self.shapes, k=-1) - (1 - self.passed)

    @property
    def drift(self) -> np.ndarray:
        """The steps of a steady change, by 2 from the first event to the last."""
        edges = np.r_[0, self.passed, 1]
        return edges[2:] - edges[:-2]

    @property
    def is_bounded(self) -> bool:
        return True

    def unbounded(self, share: np.ndarray) -> np.ndarray:
        return np.log(-np.log1p(-share))

    def by_stretch(self, cumulative: np.ndarray) -> np.ndarray:
        low, high = np.r_[0, self.knots], np.r_[self.knots, np.inf]
        return np.clip(cumulative[..., None], low, high) - low

    def standard(self, score: np.ndarray) -> np.ndarray:
        return -np.expm1(-np.exp(score) * self._spent.sum())

    def outcome(self, parameters: np.ndarray) -> np.ndarray:
        reached = self._spent > 0
        trends, spent = (
            part[reached].astype(parameters.dtype) for part in (self.trends, self._spent)
        )
        logs = np.minimum(parameters[0] + np.tensordot(trends, parameters[1:], axes=1), 30)
        return self.origin - self.width * np.expm1(-np.tensordot(spent, np.exp(logs), axes=1))

    def held(self, parameters: np.ndarray, low: float, high: float) -> np.ndarray:
        return parameters[0]

    def arrays(self) -> Arrays:
        curve, knots = np.array([self.days, self.cumulative]), np.array([self.knots, self.passed])
        return {"hazard": curve, "hazard_knots": knots, "hazard_day": np.array(self.day)}

    @cached_property
    def _spent(self) -> np.ndarray:
        return self.by_stretch(np.interp([self.day + HALF_A_DAY], self.days, self.cumulative))[0]


def stored_link(learned: Arrays) -> Link:
    if "hazard" in learned:
        (days, cumulative), (knots, passed) = learned["hazard"], learned["hazard_knots"]
        return HazardLink(
            False, 0, 1, 0, days, cumulative, knots, passed, float(learned["hazard_day"])
        )
    if "cuts" in learned:
        return CumulativeLink.of_cuts(learned["cuts"])
    if "curved" in learned:
        return CurvedLink(False, *learned["curved"].tolist())
    logistic, *numbers = learned["link"].tolist()
    return Link(bool(logistic), *numbers)


def curve(
    scores: np.ndarray, curvature: np.ndarray | float, pivot: np.ndarray | float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The curved link on its standard scale, and its slopes in the score and in the curvature."""
    past = scores - pivot
    bend = np.clip(curvature * past, -STEEPEST, STEEPEST)
    bend = np.where(np.abs(bend) < 1e-6, 1e-6, bend)
    slope, mean_slope = np.exp(bend), exprel(bend)
    return pivot + past * mean_slope, slope, past**2 * (slope - mean_slope) / bend


def at_nodes(score: np.ndarray, variance: np.ndarray) -> np.ndarray:
    return score[..., None] + np.sqrt(variance)[..., None] * NODES
