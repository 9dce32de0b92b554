"""From each card's estimate to one. Arrays have a row per patient and a column per card."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import expit, ndtr, ndtri, softmax

Strategy = Literal["pooled", "adapt"]
Z = ndtri(0.975)
# Hospitals differ with a standard deviation τ, in log odds. Its prior is half-Cauchy with this
# median, and is represented by the middles of equally likely slices.
MEDIAN_SPREAD, SLICES = 0.5, 40
SPREADS = MEDIAN_SPREAD * np.tan(np.pi / 2 * (np.arange(SLICES) + 0.5) / SLICES)


@dataclass(frozen=True)
class LogOdds:
    mean: np.ndarray  # NaN where there is no estimate
    variance: np.ndarray

    @property
    def risks(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The risk, and the ends of its 95% interval."""
        margin = Z * np.sqrt(self.variance)
        return expit(self.mean), expit(self.mean - margin), expit(self.mean + margin)


def adapt(each: LogOdds) -> tuple[LogOdds, np.ndarray]:
    """The paper's rule: the card with the narrowest interval. Also gives each card's weight."""
    # Mirrored, so that a width near a risk of 1 is not lost to rounding.
    _, low, high = LogOdds(-np.abs(each.mean), each.variance).risks
    chosen = np.nan_to_num(high - low, nan=np.inf).argmin(axis=1)
    at = np.arange(len(chosen)), chosen
    weights = (np.arange(each.mean.shape[1]) == chosen[:, None]) & ~np.isnan(each.mean)
    return LogOdds(each.mean[at], each.variance[at]), 1.0 * weights


def pooled(each: LogOdds, blindness: np.ndarray, overlap: np.ndarray) -> tuple[LogOdds, np.ndarray]:
    """The precision-weighted mean of the log odds. Also gives each card's weight.

    `blindness` is the variance in what a card ignores and others use; without it the simplest card
    would seem the surest. `overlap` marks the pairs of cards that share patients, and each card
    with itself. Such cards divide one card's say among them.
    """
    precision = np.nan_to_num(1 / (each.variance + blindness))
    says = precision / np.maximum(precision @ overlap, 1e-300)
    total = np.sum(says * precision, axis=1)
    total = np.where(total > 0, total, np.nan)
    weights = np.nan_to_num(says * precision / total[:, None])
    mean = np.where(np.isnan(total), np.nan, np.nansum(weights * each.mean, axis=1))
    variance, several = 1 / total, says.sum(axis=1) > 1 + 1e-9
    if several.any():
        # Another hospital has an offset of its own, and the mean has some of each card's.
        offsets = 1 + np.sum(weights * (weights @ overlap), axis=1)
        variance[several] = _predictive_variance(
            variance[several, None] + offsets[several, None] * SPREADS**2,
            _spread_chances(np.nan_to_num(each.mean)[several], precision[several], says[several]),
        )
    return LogOdds(mean, variance), weights


def _spread_chances(means: np.ndarray, precision: np.ndarray, says: np.ndarray) -> np.ndarray:
    """By patient, the posterior of τ. A few cards that agree are no proof that it is 0."""
    logs = []
    for spread in SPREADS:
        inflation = 1 + precision * spread**2
        weights = says * precision / inflation
        total = weights.sum(axis=1)
        centre = np.sum(weights * means, axis=1) / total
        misfit = says * np.log(inflation) + weights * (means - centre[:, None]) ** 2
        logs.append(-(misfit.sum(axis=1) + np.log(total)) / 2)
    return softmax(np.column_stack(logs), axis=1)


def _predictive_variance(variances: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """That of the normal distribution with the same 95% interval as this mixture of normals."""
    errors = np.sqrt(variances)
    low, high = errors.min(axis=1), errors.max(axis=1)
    for _ in range(16):
        middle = (low + high) / 2
        is_short = np.sum(chances * ndtr(Z * middle[:, None] / errors), axis=1) < ndtr(Z)
        low, high = np.where(is_short, middle, low), np.where(is_short, high, middle)
    return high**2
