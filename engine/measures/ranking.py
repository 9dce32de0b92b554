"""The quality of ranked lists. `hits` has a row per list, marking which of its first k are right.

`relevant` counts each list's right items, found or not, and must be at least 1.
"""

import numpy as np
import pandas as pd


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
