"""Distances over mixed attributes with gaps, and the nearest rows under them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pandas as pd

# No more distances than this are held at once.
DISTANCES_PER_BLOCK = 2_000_000
ROWS_PER_TILE = 512
# Distances closer than this are equal.
TIE = 1e-10


@dataclass(frozen=True)
class MixedDistance:
    """Σ_d weight_d · min(|a_d − b_d| / range_d, cap_d)^power / Σ_d size_d, where both are known."""

    columns: np.ndarray  # a row per attribute
    ranges: np.ndarray
    caps: np.ndarray
    weights: np.ndarray
    sizes: np.ndarray
    squared: bool

    def __call__(self, queries: np.ndarray) -> np.ndarray:
        """By query and stored row. Infinite where the two share no known value."""
        stored = self.columns.shape[1]
        total, shared = np.zeros((2, len(queries), stored))
        settings = np.column_stack([1 / self.ranges, self.caps, self.weights, self.sizes])
        for chosen, tiles in self._tiles:
            asked = np.ascontiguousarray(queries[:, chosen], float)
            _compiled()(total, shared, asked, tiles, settings[chosen], self.squared)
        return np.divide(total, shared, out=np.full(total.shape, np.inf), where=shared > 0)

    @cached_property
    def _tiles(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """A search is as fast as memory is read: in one stream, and whole numbers at half size."""
        is_short = np.array([_is_short(column) for column in self.columns], bool)
        kinds = ((is_short, np.float32), (~is_short, np.float64))
        chosen = [(np.flatnonzero(marked & (self.weights > 0)), kind) for marked, kind in kinds]
        return [
            (places, _tiled(self.columns, places, kind)) for places, kind in chosen if len(places)
        ]


def _is_short(values: np.ndarray) -> bool:
    return not ((np.abs(values) > 2**24) | (values > np.floor(values))).any()


def _tiled(columns: np.ndarray, chosen: np.ndarray, kind: type) -> np.ndarray:
    starts = range(0, columns.shape[1], ROWS_PER_TILE)
    tiles: np.ndarray = np.empty((len(starts), len(chosen), ROWS_PER_TILE), kind)
    for tile, start in zip(tiles, starts, strict=True):
        part = columns[chosen, start : start + ROWS_PER_TILE]
        tile[:, : part.shape[1]] = part
    return tiles


@cache
def _compiled() -> Callable[..., None]:
    from numba import njit  # slow to import, and most users of this module need none of it

    return njit(nogil=True)(_add_gaps)


def _add_gaps(
    totals: np.ndarray,
    shares: np.ndarray,
    queries: np.ndarray,
    tiles: np.ndarray,
    settings: np.ndarray,
    squared: bool,
) -> None:
    # Compiled, because NumPy would pass over each column five times.
    for tile in range(len(tiles)):
        start, end = tile * tiles.shape[2], (tile + 1) * tiles.shape[2]
        for query in range(len(queries)):
            total, shared = totals[query, start:end], shares[query, start:end]
            for d in range(tiles.shape[1]):
                value, others = queries[query, d], tiles[tile, d]
                scale, cap = settings[d, 0], settings[d, 1]
                weight, size = settings[d, 2], settings[d, 3]
                if np.isnan(value):
                    continue
                for row in range(len(total)):
                    gap = abs(others[row] - value) * scale
                    known = gap == gap
                    gap = gap if gap < cap else cap
                    gap = gap * gap if squared else gap
                    total[row] += weight * gap if known else 0.0
                    shared[row] += size if known else 0.0


def blocks(queries: int, stored: int) -> Iterator[slice]:
    size = max(1, DISTANCES_PER_BLOCK // max(stored, 1))
    return (slice(start, start + size) for start in range(0, queries, size))


def radii(distances: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """By query and size: what takes in that many and all who tie, so that no row order decides."""
    if not distances.shape[1]:
        return np.zeros((len(distances), len(sizes)))
    places = np.minimum(sizes, distances.shape[1]) - 1
    ordered = np.sort(np.partition(distances, places.max())[:, : places.max() + 1])
    return np.minimum(ordered[:, places] + TIE, np.finfo(float).max)


def nearest(distances: np.ndarray, count: int) -> np.ndarray:
    return distances <= radii(distances, np.array([count]))


def far_outside(values: pd.DataFrame, seen: pd.DataFrame) -> pd.DataFrame:
    """Beyond all that was seen in the column, by over a standard deviation."""
    return (values < seen.min() - seen.std()) | (values > seen.max() + seen.std())


def directions(vectors: np.ndarray) -> np.ndarray:
    """Each row at unit length, so that products are cosines. An unknown value counts as 0."""
    vectors = np.nan_to_num(vectors)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
