"""The quality of ranked lists. `hits` has a row per list, marking which of its first k are right.

`relevant` counts each list's right items, found or not, and must be at least 1.
"""

import numpy as np


def top_hits(scores: np.ndarray, is_right: np.ndarray, count: int) -> np.ndarray:
    """The hits of lists by falling score. An item with no positive score is not listed."""
    best = np.argsort(-scores, axis=1, stable=True)[:, :count]
    return np.take_along_axis(is_right & (scores > 0), best, axis=1)


def ndcg(hits: np.ndarray, relevant: np.ndarray) -> np.ndarray:
    """Per list. scikit-learn's gives only their mean, and credits items that are not listed."""
    gains = 1 / np.log2(np.arange(hits.shape[1]) + 2)
    return hits @ gains / gains.cumsum()[np.minimum(relevant, hits.shape[1]) - 1]


def average_precision(hits: np.ndarray, relevant: np.ndarray) -> np.ndarray:
    precisions = hits.cumsum(axis=1) / np.arange(1, hits.shape[1] + 1)
    return (precisions * hits).sum(axis=1) / np.minimum(relevant, hits.shape[1])


def auc(scores: np.ndarray, is_right: np.ndarray) -> float:
    """The chance that a right item outscores a wrong one. NaN unless there are both."""
    from sklearn.metrics import roc_auc_score  # slow to import

    return float(roc_auc_score(is_right, scores)) if 0 < is_right.sum() < len(scores) else np.nan


def ranks(fit: np.ndarray, excluded: np.ndarray, keys: list[str]) -> np.ndarray:
    """1 for the highest fit, along the last axis. NaN for an option that is out of the running."""
    contender = np.where(excluded, np.nan, fit.round(12))
    by_key = np.broadcast_to(np.argsort(np.argsort(keys)), fit.shape)
    places = np.argsort(np.lexsort((by_key, -contender)), axis=-1) + 1
    return np.where(np.isnan(contender), np.nan, places)
