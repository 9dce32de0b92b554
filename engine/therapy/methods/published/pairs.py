"""Which consultations are known to be alike (appendix 1.3).

Two are similar if the other patient had this one's therapy with the same kind of result, good or
bad, and dissimilar if with the other kind. About any other pair, nothing is known.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tandem.engine.measures.distance import nearest
from tandem.engine.measures.folds import at_most
from tandem.engine.therapy.methods.published.matrix import OutcomeMatrix
from tandem.engine.therapy.ranking.weights import is_good

# Learning looks at a sample of a larger store, so that its cost stays bounded.
MOST_TARGETS, MOST_OTHERS = 1000, 1000


@dataclass(frozen=True)
class Group:
    """The consultations on one therapy with one kind of result, and those to compare them with."""

    targets: np.ndarray
    similar: np.ndarray
    dissimilar: np.ndarray


def groups(matrix: OutcomeMatrix) -> Iterator[Group]:
    results = matrix.affinities(partly=True)
    targets = at_most(np.flatnonzero(~np.isnan(results)), MOST_TARGETS)
    for option in np.unique(matrix.given[targets]):
        experience = matrix.experience[:, option]
        others = at_most(np.flatnonzero(~np.isnan(experience)), MOST_OTHERS, seed=1)
        for good in (True, False):
            alike = targets[(matrix.given[targets] == option) & (is_good(results[targets]) == good)]
            agrees = is_good(experience[others]) == good
            if len(alike) and agrees.any():
                yield Group(alike, others[agrees], others[~agrees])


def strangers(matrix: OutcomeMatrix, targets: np.ndarray, others: np.ndarray) -> np.ndarray:
    """A patient's own visits are alike for other reasons, so they never make a pair."""
    return matrix.profiles.person[targets, None] != matrix.profiles.person[others]


def closest(distances: np.ndarray, allowed: np.ndarray, count: int) -> np.ndarray:
    return nearest(np.where(allowed, distances, np.inf), count)
