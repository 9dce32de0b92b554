"""From each card's estimate to one. Arrays have a row per patient and a column per card."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import expit, ndtri

Strategy = Literal["pooled", "adapt"]
Z = ndtri(0.975)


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


def pooled(each: LogOdds, blindness: np.ndarray) -> tuple[LogOdds, np.ndarray]:
    """The precision-weighted mean of the log odds. Also gives each card's weight.

    `blindness` is the variance in what a card ignores and others use; without it the simplest card
    would seem the surest. The interval takes in the variance between the cards (DerSimonian and
    Laird), as this patient's hospital may be like any of them.
    """
    precision = np.nan_to_num(1 / (each.variance + blindness))
    total = precision.sum(axis=1)
    total = np.where(total > 0, total, np.nan)
    weights = np.nan_to_num(precision / total[:, None])
    mean = np.where(np.isnan(total), np.nan, np.nansum(weights * each.mean, axis=1))
    excess = (
        np.nansum(precision * (each.mean - mean[:, None]) ** 2, axis=1)
        - np.sum(precision > 0, axis=1)
        + 1
    )
    between = np.maximum(excess, 0) / np.maximum(total * (1 - np.sum(weights**2, axis=1)), 1e-12)
    between = np.where(np.sum(precision > 0, axis=1) > 1, between, 0)
    return LogOdds(mean, 1 / total + between * (1 + np.sum(weights**2, axis=1))), weights
