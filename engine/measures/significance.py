"""Paired tests between methods. `scores` has a column per method and a row per patient."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

FEWEST_PAIRS = 6  # with fewer, no signed-rank test can reach 0.05


def friedman(scores: pd.DataFrame) -> float:
    """The p-value that all methods do alike. NaN where it cannot be tested."""
    scores = scores.round(12)
    if scores.shape[1] < 3 or len(scores) < FEWEST_PAIRS:
        return np.nan
    if (scores.max(axis=1) == scores.min(axis=1)).all():
        return 1.0
    return float(stats.friedmanchisquare(*scores.to_numpy().T).pvalue)


def wilcoxon_holm(scores: pd.DataFrame) -> pd.DataFrame:
    """Per pair: the signed-rank test's p-value after Holm's correction, and the test's leaning.

    `higher` names the method that the ranks favour, which need not have the higher mean.
    """
    from statsmodels.stats.multitest import multipletests  # slow to import

    rows = []
    for one, other in combinations(scores if len(scores) >= FEWEST_PAIRS else [], 2):
        gaps = (scores[one] - scores[other]).round(12).loc[lambda gap: gap != 0]
        leaning = (gaps.abs().rank() * np.sign(gaps)).sum()
        p = stats.wilcoxon(gaps).pvalue if len(gaps) else 1.0
        rows.append((one, other, one if leaning > 0 else other, p))
    table = pd.DataFrame(rows, columns=["one", "other", "higher", "p"])
    return table.assign(p=multipletests(table["p"], method="holm")[1]) if rows else table
