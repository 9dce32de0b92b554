"""Information-theoretic metric learning, by metric-learn, on the paper's pairs."""

import warnings

import numpy as np
from metric_learn import ITML
from scipy.spatial.distance import pdist

from tandem.engine.measures.folds import at_most
from tandem.engine.therapy.methods.published.lmnn import TARGET_NEIGHBOURS, nearest_others
from tandem.engine.therapy.methods.published.matrix import OutcomeMatrix
from tandem.engine.therapy.methods.published.pairs import groups

# ITML visits every pair in every sweep, one by one.
PAIRS_OF_A_KIND, MOST_SWEEPS = 300, 30
BOUND_PERCENTILES = (5, 95)


def itml_transform(matrix: OutcomeMatrix, points: np.ndarray) -> np.ndarray:
    similar, dissimilar = labelled_pairs(matrix, points)
    if not (len(similar) and len(dissimilar)):
        return np.eye(points.shape[1])
    pairs = points[np.vstack([similar, dissimilar])]
    # The bounds are compared with squared distances; the library's default gives plain ones.
    spread = pdist(np.unique(np.vstack(pairs), axis=0), "sqeuclidean")
    labels = np.repeat([1, -1], [len(similar), len(dissimilar)])
    bounds = np.percentile(spread, BOUND_PERCENTILES)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'force_all_finite' was renamed", FutureWarning)
        return ITML(max_iter=MOST_SWEEPS).fit(pairs, labels, bounds).components_


def labelled_pairs(matrix: OutcomeMatrix, points: np.ndarray) -> list[np.ndarray]:
    """Samples of the targets' nearest similar and nearest dissimilar rows."""
    kinds = [np.empty((0, 2), int)] * 2
    for group in groups(matrix):
        for kind, others in enumerate((group.similar, group.dissimilar)):
            places = nearest_others(matrix, points, group, others, TARGET_NEIGHBOURS)
            target, _ = np.nonzero(places >= 0)
            pairs = np.column_stack([group.targets[target], others[places[places >= 0]]])
            # No metric can part two equal rows, and ITML would divide by their distance.
            apart = ~np.isclose(points[pairs[:, 0]], points[pairs[:, 1]]).all(axis=1)
            kinds[kind] = np.vstack([kinds[kind], pairs[apart]])
    return [pairs[at_most(np.arange(len(pairs)), PAIRS_OF_A_KIND)] for pairs in kinds]
