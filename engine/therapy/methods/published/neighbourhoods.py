"""Equation 1: an option's outcome is the similarity-weighted mean among the nearest who had it."""

from collections.abc import Iterator

import numpy as np

from tandem.engine.measures.distance import TIE, blocks, radii
from tandem.engine.therapy.methods.published.averages import WeightedMeans
from tandem.engine.therapy.methods.published.matrix import OutcomeMatrix, Profiles
from tandem.engine.therapy.methods.published.similarities import Similarity


class Neighbourhoods:
    """Where some but under `fewest` neighbours had an option, the next nearest on it join them."""

    def __init__(self, matrix: OutcomeMatrix, similarity: Similarity, fewest: int) -> None:
        self._matrix, self._similarity, self._fewest = matrix, similarity, fewest
        self._had = [np.flatnonzero(sources >= 0) for sources in matrix.sources.T]

    def search(
        self, queries: Profiles, sizes: np.ndarray
    ) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """A few queries at a time: their distances, and a radius per size. Never to themselves."""
        for block in blocks(len(queries), len(self._matrix)):
            asked = queries.take(block)
            distances = self._similarity.distances(asked)
            for query in np.flatnonzero(asked.person >= 0):
                distances[query, self._matrix.profiles.person == asked.person[query]] = np.inf
            yield block, distances, radii(distances, sizes)

    def tally(self, option: int, distances: np.ndarray, radius: np.ndarray) -> WeightedMeans:
        """A cell per query and radius."""
        had = self._had[option]
        distances, sources = distances[:, had], self._matrix.sources[had, option]
        is_near = distances.min(axis=1, initial=np.inf)[:, None] <= radius
        reach = np.maximum(radius, self._to_enough_people(distances, sources)[:, None])
        reach = np.where(is_near, reach, -np.inf)
        query, place = np.nonzero(distances <= reach.max(axis=1, keepdims=True))
        near = distances[query, place]
        vote, size = np.nonzero(near[:, None] <= reach[query])
        weights = self._similarity.from_distances(near)[vote]
        cell = query[vote] * radius.shape[1] + size
        return WeightedMeans(self._matrix, radius.size, cell, sources[place[vote]], weights)

    def _to_enough_people(self, distances: np.ndarray, sources: np.ndarray) -> np.ndarray:
        """The distance within which each aspect is known for enough people, if it ever is."""
        needed = np.zeros(len(distances))
        if self._fewest == 1:
            return needed
        for known in ~np.isnan(self._matrix.outcomes[sources]).T:
            firsts = np.flatnonzero(
                np.diff(self._matrix.profiles.person[sources[known]], prepend=-1)
            )
            if len(firsts) >= self._fewest:
                by_person = np.minimum.reduceat(distances[:, known], firsts, axis=1)
                last = np.partition(by_person, self._fewest - 1)[:, self._fewest - 1]
                needed = np.maximum(needed, np.where(np.isfinite(last), last + TIE, 0))
        return needed
