"""Attribute weights by the paper's Relief (equation 4).

w_d is the mean, over the targets, of ρ_d to the nearest hits less ρ_d to the nearest misses.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from tandem.engine.measures.distance import blocks
from tandem.engine.therapy.methods.published.features import Features
from tandem.engine.therapy.methods.published.matrix import OutcomeMatrix
from tandem.engine.therapy.methods.published.pairs import closest, groups, strangers

HITS = 15


def relief_weights(matrix: OutcomeMatrix, features: Features, hits: int = HITS) -> np.ndarray:
    total, targets = np.zeros(len(features.keys)), 0
    for group in groups(matrix):
        to_hits, to_misses = (
            _likeness(matrix, features, group.targets, others, hits)
            for others in (group.similar, group.dissimilar)
        )
        total += np.nansum(to_hits - to_misses, axis=0)
        targets += len(group.targets)
    return total / max(targets, 1)


def _likeness(
    matrix: OutcomeMatrix, features: Features, targets: np.ndarray, others: np.ndarray, count: int
) -> np.ndarray:
    """By target and attribute, the mean ρ to the nearest of the others that have a value."""
    gower = replace(features.gower(), columns=features.columns[:, others])
    distances = gower(features.columns[:, targets].T)
    target, other = np.nonzero(closest(distances, strangers(matrix, targets, others), count))
    total, known = np.zeros((2, len(targets), len(features.keys)))
    for block in blocks(len(target), len(features.keys)):
        likeness = features.likeness(targets[target[block]], others[other[block]]).T
        by_target = sparse.eye_array(len(targets), format="csc")[:, target[block]]
        total += by_target @ np.nan_to_num(likeness)
        known += by_target @ ~np.isnan(likeness)
    return total / np.where(known > 0, known, np.nan)
