"""Unknown values, filled with what the known ones predict under a multivariate normal."""

from collections.abc import Iterator

import numpy as np

NUMBERS_PER_BATCH = 4_000_000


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

    def fill(self, columns: np.ndarray) -> np.ndarray:
        filled = np.nan_to_num(columns)
        for rows, gaps, precision in self._by_gap_count(np.isnan(columns)):
            pull = np.take_along_axis(filled[rows] @ self._precision, gaps, axis=1)
            filled[rows[:, None], gaps] = -np.linalg.solve(precision, pull[..., None])[..., 0]
        return filled

    def covariance(self, unknown: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        """Per row, the covariance that gaps leave between the sums columns · coefficients[o]."""
        result = np.zeros((len(unknown), len(coefficients), len(coefficients)))
        for rows, gaps, precision in self._by_gap_count(unknown):
            loadings = coefficients.T[gaps]
            result[rows] = loadings.transpose(0, 2, 1) @ np.linalg.solve(precision, loadings)
        return result

    def _by_gap_count(self, unknown: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
        """Rows with equally many gaps, their gaps' columns, and the precision among those."""
        counts = unknown.sum(axis=1)
        for count in np.unique(counts[counts > 0]):
            alike = np.flatnonzero(counts == count)
            size = max(1, NUMBERS_PER_BATCH // (count * unknown.shape[1]))
            for start in range(0, len(alike), size):
                rows = alike[start : start + size]
                gaps = np.nonzero(unknown[rows])[1].reshape(len(rows), count)
                yield rows, gaps, self._precision[gaps[:, :, None], gaps[:, None, :]]
