"""Whether what was predicted came about."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc, stdtrit

MOST_GROUPS, FEWEST_PER_GROUP = 10, 20


def calibration(predicted: np.ndarray, observed: np.ndarray) -> pd.DataFrame:
    """By equal groups of rising prediction: both means, and the observed one's 95% interval."""
    pairs = pd.DataFrame({"predicted": predicted, "observed": observed}).dropna()
    groups = pairs.groupby(rising_groups(pairs["predicted"]))
    table = groups.mean().assign(n=groups.size()).reset_index(drop=True)
    mean, size = table["observed"].to_numpy(), table["n"].to_numpy()
    if pairs["observed"].isin([0, 1]).all():
        low, high = wilson(mean, size)
    else:
        margin = stdtrit(np.asarray(size - 1), 0.975) * groups["observed"].sem().to_numpy()
        low, high = mean - margin, mean + margin
    return table.assign(low=low, high=high)


def rising_groups(predicted: pd.Series) -> pd.Series:
    count = np.clip(len(predicted) // FEWEST_PER_GROUP, 1, MOST_GROUPS)
    return np.ceil(count * predicted.rank(pct=True))


def hosmer_lemeshow(predicted: np.ndarray, observed: np.ndarray) -> float:
    """The p-value over ten groups of rising risk. NaN for too few patients."""
    if len(predicted) < 2 * MOST_GROUPS:
        return np.nan
    group = np.ceil(MOST_GROUPS * pd.Series(predicted).rank(pct=True)).to_numpy(int)
    size, expected, events = (
        np.bincount(group, weights)[np.unique(group)] for weights in (None, predicted, observed)
    )
    statistic = np.sum(
        (events - expected) ** 2 / np.maximum(expected * (1 - expected / size), 1e-12)
    )
    # The risks were not fitted to these patients, so no degree of freedom is used up.
    return float(chdtrc(len(size), statistic))


def wilson(share: np.ndarray, size: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The 95% interval of a share. `size` may be an effective number of people."""
    from statsmodels.stats.proportion import proportion_confint  # slow to import

    low, high = proportion_confint(np.clip(share, 0, 1) * size, size, method="wilson")
    return np.minimum(low, share), np.maximum(high, share)
