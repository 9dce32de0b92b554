"""How patients did in the trials that have the comparison arm: the level for a clinic with none."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy  # it imports a subpackage only when that is used
from scipy.special import expit, ndtri

from tandem.engine.conditions.aspects import Aspect, EventAspect
from tandem.engine.conditions.schema import OPTION
from tandem.engine.store.trials import STUDY

# The usual spread of trials' levels, in the outcome's standard deviations, and how many trials'
# worth of weight it has beside the spread that is found.
USUAL_SPREAD, USUAL_TRIALS = 0.2, 2
# A number's trial tells no level if it lies this many typical distances from the others, as a mean
# change does among final values.
APART = 9
UNSTATED_SIZE = 200  # of an arm
QUANTILES = ndtri((np.arange(50) + 0.5) / 50)


@dataclass(frozen=True)
class TrialLevel:
    # Of an arm with the effect 0. An ordinal has one for each level above the lowest, rising.
    values: np.ndarray
    spread: float  # the variance between trials
    variance: float  # of one more trial's level
    anchor: pd.Series  # by arm, its weight in that level
    studies: int


def trial_level(
    rows: pd.DataFrame, effects: pd.Series, comparison: str, aspect: Aspect, unit: float
) -> TrialLevel | None:
    """`rows` are one piece's. Each arm counts less its effect, so no difference is averaged."""
    if aspect.likelihood == "gaussian":
        rows = _on_the_scale(rows, aspect, unit)
    wanted = list(aspect.levels[1:]) or [""]
    with_it = rows[rows[STUDY].isin(rows.loc[rows[OPTION] == comparison, STUDY])]
    rows = with_it if set(with_it["level"]) == set(wanted) else rows
    if set(rows["level"]) != set(wanted):
        return None
    weight, groups = 1 / rows["variance"], [rows[STUDY], rows["level"]]
    totals = weight.groupby(groups).sum()
    levels = ((rows["value"] - rows[OPTION].map(effects)) * weight).groupby(groups).sum() / totals
    spread = _spread(levels, totals, (USUAL_SPREAD * unit) ** 2)
    # Generalised least squares with a random level per study, and a mean per level of an ordinal.
    table = totals.unstack(fill_value=0)[wanted]
    weights, found = table.to_numpy(), levels.unstack(fill_value=0)[wanted].to_numpy()
    shares = weights / (weights.sum(axis=1, keepdims=True) + 1 / spread)
    covariance = np.linalg.inv(np.diag(weights.sum(axis=0)) - weights.T @ shares)
    values = covariance @ (weights * (found - (shares * found).sum(axis=1)[:, None])).sum(axis=0)
    if aspect.likelihood != "gaussian":
        by_level = (rows[rows["level"] == level] for level in wanted)
        values = np.array([_as_seen(part, effects, spread, aspect) for part in by_level])
    if (np.diff(values) >= 0).any():
        return None
    by_study = 1 / (1 / table.sum(axis=1) + spread)
    anchor = weight * rows[STUDY].map(by_study / table.sum(axis=1)) / by_study.sum()
    return TrialLevel(
        values,
        spread,
        spread + covariance.diagonal().mean(),
        anchor.groupby(rows[OPTION]).sum(),
        len(table),
    )


def _as_seen(rows: pd.DataFrame, effects: pd.Series, spread: float, aspect: Aspect) -> float:
    """The level at which as many events are expected as were seen.

    An average of log odds overstates a rare outcome, as arms with more events weigh more in it.
    """
    sizes = rows["n"].fillna(UNSTATED_SIZE)
    overall = np.average(rows["share"], weights=sizes)
    weights = sizes / (
        1 + sizes.groupby(rows[STUDY]).transform("sum") * spread * overall * (1 - overall)
    )
    seen = np.clip(
        np.average(rows["share"], weights=weights), 0.5 / sizes.sum(), 1 - 0.5 / sizes.sum()
    )
    scores = rows[OPTION].map(effects).to_numpy()[:, None] + np.sqrt(spread) * QUANTILES

    def excess(level: float) -> float:
        at = np.minimum(scores + level, 30)
        shares = -np.expm1(-np.exp(at)) if isinstance(aspect, EventAspect) else expit(at)
        return np.average(shares.mean(axis=1), weights=weights) - seen

    reach = 40 + np.abs(scores).max()
    return scipy.optimize.brentq(excess, -reach, reach, xtol=1e-8)


def _spread(levels: pd.Series, weights: pd.Series, usual: float) -> float:
    """DerSimonian and Laird's variance between studies, at the level that most of them report."""
    commonest = levels.index.get_level_values("level").value_counts().idxmax()
    values, weights = (part.xs(commonest, level="level") for part in (levels, weights))
    if not (freedom := len(values) - 1):
        return usual
    excess = weights @ (values - np.average(values, weights=weights)) ** 2 - freedom
    found = max(excess, 0) / (weights.sum() - weights @ weights / weights.sum())
    return (freedom * found + USUAL_TRIALS * usual) / (freedom + USUAL_TRIALS)


def _on_the_scale(rows: pd.DataFrame, aspect: Aspect, unit: float) -> pd.DataFrame:
    """A difference is the same for changes and for final values, but a level is not."""
    means = rows.groupby(STUDY)["value"].mean()
    low, high = min(aspect.ends) - aspect.width / 4, max(aspect.ends) + aspect.width / 4
    means = means[means.between(max(low, aspect.possible[0]), min(high, aspect.possible[1]))]
    if len(means) > 2:
        distances = (means - means.median()).abs()
        means = means[distances <= APART * max(distances.median(), unit / 3)]
    return rows[rows[STUDY].isin(means.index)]
