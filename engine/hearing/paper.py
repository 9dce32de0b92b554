"""The paper's classifier for one comparison set, and its weights."""

from functools import cached_property

import numpy as np
from scipy import stats
from scipy.special import expit

from tandem.engine.hearing.scheme import CAFPAS

# A beta density is 0 or infinite at the ends of the scale.
EDGE = 0.001
FEWEST_VALUES = 3
NEAR_THE_BEST = 0.9
COMBINATIONS = (np.arange(1, 2 ** len(CAFPAS))[:, None] >> np.arange(len(CAFPAS))) & 1
UNIFORM = np.ones(len(CAFPAS))
SCALE = np.linspace(EDGE, 1 - EDGE, 999)


class Densities:
    """A beta distribution per category and CAFPA, by maximum likelihood, from experts' CAFPAs."""

    def __init__(self, cafpas: np.ndarray, is_second: np.ndarray) -> None:
        shapes = [
            [_beta(column) for column in cafpas[is_second == side].T] for side in (False, True)
        ]
        self._a, self._b = np.moveaxis(np.array(shapes), -1, 0)

    def log_densities(self, cafpas: np.ndarray) -> np.ndarray:
        """By case, category and CAFPA."""
        return stats.beta.logpdf(np.clip(cafpas, EDGE, 1 - EDGE)[:, None], self._a, self._b)

    def evidence(self, cafpas: np.ndarray) -> np.ndarray:
        """By case and CAFPA, the log ratio of the second density to the first. NaN is skipped."""
        return np.diff(self.log_densities(cafpas), axis=1)[:, 0]

    @cached_property
    def thresholds(self) -> np.ndarray:
        """Per CAFPA, the value at which the densities cross. NaN where one has no density.

        Of two crossings, it is the one that parts the categories best.
        """
        gaps = np.abs(self._below_gaps)
        return np.where(np.isnan(gaps[0]), np.nan, SCALE[np.nan_to_num(gaps).argmax(axis=0)])

    @property
    def is_rising(self) -> np.ndarray:
        """Per CAFPA, whether it is the second category that lies above the threshold."""
        return self._below_gaps.max(axis=0) >= -self._below_gaps.min(axis=0)

    @property
    def _below_gaps(self) -> np.ndarray:
        """By value and CAFPA, how much more of the first category than of the second lies below."""
        return -np.diff(stats.beta.cdf(SCALE[:, None, None], self._a, self._b), axis=1)[:, 0]


def decide(evidence: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whether the weighted log densities favour the second category, and its certainty."""
    counted = ~np.isnan(evidence) @ weights
    counted = np.where(counted > 0, counted, np.nan)
    certainty = np.nan_to_num(expit(evidence)) @ weights / counted
    return np.nan_to_num(evidence) @ weights > 0, certainty


def youden(evidence: np.ndarray, is_second: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Sensitivity + specificity − 1 for each row of weights, among the cases that it can decide."""
    chosen, decided = np.nan_to_num(evidence) @ weights.T > 0, ~np.isnan(evidence) @ weights.T > 0
    sides = np.array([is_second, ~is_second], float)
    second, first = (sides @ chosen) / np.maximum(sides @ decided, 1)
    return second - first


def near_the_best(indices: np.ndarray) -> np.ndarray:
    return indices >= indices.max() - (1 - NEAR_THE_BEST) * abs(indices.max())


def relative_weights(indices: list[np.ndarray]) -> np.ndarray:
    """How often each CAFPA is in the combinations that are near the best for every source.

    `indices` are Youden's, for the experts' CAFPAs first. Where no combination is near the best
    for all, the models' best one stands in.
    """
    shared = np.all([near_the_best(index) for index in indices], axis=0)
    if not shared.any():
        return 1.0 * COMBINATIONS[np.mean(indices[1:], axis=0).argmax()]
    return COMBINATIONS[shared].mean(axis=0)


def _beta(values: np.ndarray) -> tuple[float, float]:
    values = np.clip(values[~np.isnan(values)], EDGE, 1 - EDGE)
    if len(values) < FEWEST_VALUES or np.ptp(values) < EDGE:
        return np.nan, np.nan
    try:
        return stats.beta.fit(values, floc=0, fscale=1)[:2]
    except stats.FitError:
        return np.nan, np.nan
