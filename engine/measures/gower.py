"""Gower's distance: the weighted mean, over attributes, of min(|a − b| / range, 1).

A category has a range of 1, so that any two states are wholly unlike. A pair with an unknown value
counts as an average pair, so an empty record never passes for a perfect match. The papers' methods
leave such an attribute out instead; `distance.MixedDistance` does that.
"""

import numpy as np
from numpy.typing import ArrayLike


def gower_distances(
    queries: np.ndarray,
    stored: np.ndarray,
    ranges: ArrayLike,
    weights: np.ndarray,
    average: np.ndarray | None = None,
) -> np.ndarray:
    """By query and stored row. Unless it is given, the `average` is each query's to the others."""
    total = np.zeros((len(queries), len(stored)))
    for column, width in enumerate(np.broadcast_to(ranges, len(weights))):
        # Most attributes have few values, and each is compared only once.
        asked, which = np.unique(queries[:, column], return_inverse=True)
        distances = np.minimum(np.abs(asked[:, None] - stored[:, column]) / width, 1)
        if average is None:
            usual = np.ma.masked_invalid(distances).mean(axis=1, keepdims=True).filled(0.5)
        else:
            usual = average[column]
        part = weights[column] / weights.sum() * np.where(np.isnan(distances), usual, distances)
        total += part[which]
    return total
