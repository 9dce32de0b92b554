"""Unknown values, filled with what the known ones predict under a multivariate normal."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

NUMBERS_PER_BATCH = 200_000


def gap_precision(columns: np.ndarray, caution: float = 2) -> np.ndarray:
    """Correlations are shrunk as by `caution` unrelated rows per column."""
    known = ~np.isnan(columns)
    zeroed, present = np.where(known, columns, 0), known.astype(np.float32)
    together = (present.T @ present).astype(float)
    covariance = (zeroed.T @ zeroed) / np.maximum(together, 1)
    scale = np.sqrt(np.maximum(np.diag(covariance), 1e-6))
    # Few shared rows give a noisy correlation, and pairwise ones need not form a valid matrix.
    correlation = covariance / np.outer(scale, scale) * together / (together + caution * len(scale))
    np.fill_diagonal(correlation, 1)
    values, vectors = np.linalg.eigh(correlation)
    return (vectors / np.maximum(values, 0.02)) @ vectors.T / np.outer(scale, scale)


class GapFiller:
    """For centred columns, with NaN where a value is unknown."""

    def __init__(self, precision: np.ndarray) -> None:
        self._precision = precision

    @cached_property
    def _covariance(self) -> np.ndarray:
        return np.linalg.inv(self._precision)

    def fill(self, columns: np.ndarray) -> np.ndarray:
        unknown = np.isnan(columns)
        filled = np.where(unknown, 0, columns)
        # Either way gives the same. A category of many levels makes the gaps the larger part.
        is_sparse = 2 * unknown.sum(axis=1, keepdims=True) > unknown.shape[1]
        few = unknown & ~is_sparse
        gappy = few.any(axis=0)
        pulls, places = filled @ self._precision[:, gappy], np.cumsum(gappy) - 1
        for rows, gaps, precision in _by_count(few, self._precision):
            pull = pulls[rows[:, None], places[gaps]]
            filled[rows[:, None], gaps] = -np.linalg.solve(precision, pull[..., None])[..., 0]
        if len(sparse := np.flatnonzero(is_sparse)):
            filled[sparse] += unknown[sparse] * self._expected(filled[sparse], ~unknown[sparse])
        return filled

    def _expected(self, values: np.ndarray, is_known: np.ndarray) -> np.ndarray:
        weights = np.zeros(values.shape)
        for rows, known, covariance in _by_count(is_known, self._covariance):
            cells = rows[:, None], known
            weights[cells] = np.linalg.solve(covariance, values[cells][..., None])[..., 0]
        return weights @ self._covariance

    def covariance(self, unknown: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        """Per row, the covariance that gaps leave between the sums columns · coefficients[o]."""
        result = np.zeros((len(unknown), len(coefficients), len(coefficients)))
        for rows, gaps, precision in _by_count(unknown, self._precision):
            loadings = coefficients.T[gaps]
            result[rows] = loadings.transpose(0, 2, 1) @ np.linalg.solve(precision, loadings)
        return result


def _by_count(marked: np.ndarray, matrix: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
    """Rows with equally many marked columns, those columns, and the matrix among them."""
    counts = marked.sum(axis=1)
    for count in np.unique(counts[counts > 0]):
        alike = np.flatnonzero(counts == count)
        size = max(1, NUMBERS_PER_BATCH // count**2)
        for start in range(0, len(alike), size):
            rows = alike[start : start + size]
            columns = np.nonzero(marked[rows])[1].reshape(len(rows), count)
            yield rows, columns, matrix[columns[:, :, None], columns[:, None, :]]
