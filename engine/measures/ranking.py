"""The quality of ranked lists. `hits` has a row per list, marking which of its first k are right.

`relevant` counts each list's right items, found or not, and must be at least 1.
"""

import numpy as np
import pandas as pd


def top_hits(scores: np.ndarray, is_right: np.ndarray, count: int) -> np.ndarray:
    """The hits of lists by falling score. An item with no positive score is not listed."""
    best = np.argsort(-scores, axis=1, stable=True)[:, :count]
    return np.take_along_axis(is_right & (scores > 0), best, axis=1)


def ndcg(hits: np.ndarray, relevant: np.ndarray) -> np.ndarray:
    gains = 1 / np.log2(np.arange(hits.shape[1]) + 2)
    return hits @ gains / gains.cumsum()[np.minimum(relevant, hits.shape[1]) - 1]


def average_precision(hits: np.ndarray, relevant: np.ndarray) -> np.ndarray:
    precisions = hits.cumsum(axis=1) / np.arange(1, hits.shape[1] + 1)
    return (precisions * hits).sum(axis=1) / np.minimum(relevant, hits.shape[1])


def auc(scores: np.ndarray, is_right: np.ndarray) -> float:
    """The chance that a right item outscores a wrong one. NaN unless there are both."""
    right = int(is_right.sum())
    pairs = right * (len(scores) - right)
    return (
        float((pd.Series(scores).rank() @ is_right - right * (right + 1) / 2) / pairs)
        if pairs
        else np.nan
    )
