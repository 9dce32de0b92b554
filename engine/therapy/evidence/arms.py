"""Published results on the scale that they are pooled on: log odds, log hazards or means."""

import numpy as np
import pandas as pd
from scipy.special import logit

from tandem.engine.conditions.aspects import Aspect, EventAspect
from tandem.engine.conditions.measures import RATIOS, RISK_RATIO
from tandem.engine.conditions.schema import OPTION
from tandem.engine.store.trials import STUDY

Z_95 = 1.959964
# The arm that effects are measured against gets this share of the smallest one's variance. So
# little leaves a study's effects independent, which overstates no contrast between them.
SHARED = 0.01
COLUMNS = [STUDY, OPTION, "level", "value", "variance", "n", "trials"]


def arm_values(rows: pd.DataFrame, aspect: Aspect) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row per study and arm, to compare arms by, and the rows that tell a study's level.

    The second has a row for each level of an ordinal, and the `share` that was seen.
    """
    rows = rows.assign(level=rows["level"].fillna(""), trials=rows["trials"].fillna(1))
    is_effect = rows["versus"].notna()
    own, effects = _own_results(rows[~is_effect], aspect), rows[is_effect]
    compared = _over_levels(own) if aspect.likelihood == "fractional" else own
    levels = pd.concat([own, _stated_levels(effects, aspect)], ignore_index=True)
    share = (levels["events"] / levels["n"]).fillna(levels["versus_percent"] / 100)
    levels = levels[COLUMNS].assign(share=1 - (1 - share) ** _stretch(levels, aspect))
    arms = pd.concat([compared[COLUMNS], _effects(effects)[COLUMNS]], ignore_index=True)
    numbers = dict.fromkeys(COLUMNS[3:], float)
    return arms.astype(numbers), levels.astype(numbers)


def _own_results(rows: pd.DataFrame, aspect: Aspect) -> pd.DataFrame:
    if aspect.likelihood == "gaussian":
        return rows.assign(value=rows["mean"], variance=rows["sd"] ** 2 / rows["n"])
    is_empty_cell = (rows["events"] == 0) | (rows["events"] == rows["n"])
    added = 0.5 * is_empty_cell.groupby([rows[STUDY], rows["level"]]).transform("any")
    size = rows["n"] + 2 * added
    share = (rows["events"] + added) / size
    variance = 1 / (size * share * (1 - share))
    if isinstance(aspect, EventAspect):
        variance = share / (size * (1 - share) * np.log1p(-share) ** 2)
    return rows.assign(value=_linear(share, rows, aspect), variance=variance, share=share)


def _linear(share: pd.Series, rows: pd.DataFrame, aspect: Aspect) -> pd.Series:
    """For an event, the log of the hazard summed over the period, if that hazard is steady."""
    if not isinstance(aspect, EventAspect):
        return logit(share)
    return np.log(-np.log1p(-share) * _stretch(rows, aspect))


def _stretch(rows: pd.DataFrame, aspect: Aspect) -> pd.Series | int:
    is_event = isinstance(aspect, EventAspect)
    return (aspect.period_days / (7 * rows["weeks"])).fillna(1) if is_event else 1


def _over_levels(rows: pd.DataFrame) -> pd.DataFrame:
    """Each arm's log odds, averaged over the levels with the same weights for a study's arms."""
    weight = 1 / rows.groupby([STUDY, "level"])["variance"].transform("sum")
    arm = [rows[STUDY], rows[OPTION]]
    rows = rows.assign(weight=weight / weight.groupby(arm).transform("sum"))
    pairs = rows.merge(rows, on=[STUDY, OPTION])
    low, high = np.sort(pairs[["share_x", "share_y"]].to_numpy(), axis=1).T
    # The levels count the same patients, so their log odds are correlated.
    correlation = np.sqrt(low * (1 - high) / (high * (1 - low)))
    parts = pairs["weight_x"] * pairs["weight_y"] * correlation
    parts *= np.sqrt(pairs["variance_x"] * pairs["variance_y"])
    first = rows.groupby([STUDY, OPTION])[["level", "n", "trials"]].first()
    return first.assign(
        value=(rows["weight"] * rows["value"]).groupby(arm).sum(),
        variance=parts.groupby([pairs[STUDY], pairs[OPTION]]).sum(),
    ).reset_index()


def _effects(rows: pd.DataFrame) -> pd.DataFrame:
    """As arms, beside one with the value 0 that they are measured against."""
    is_ratio, ends = rows["measure"].isin(RATIOS), rows[["effect", "low", "high"]]
    ends = ends.mask(is_ratio, np.log(ends.where(ends > 0)), axis=0)
    value, error = ends["effect"], (ends["high"] - ends["low"]) / (2 * Z_95)
    is_risk, usual = rows["measure"] == RISK_RATIO, rows["versus_percent"] / 100
    share = (usual * rows["effect"]).where(is_risk)
    value = value.mask(is_risk, logit(share) - logit(usual))
    # The delta method, with both arms' errors: var(log RR) is to var(log OR) as these sums are.
    widening = (1 / (share * (1 - share)) + 1 / (usual * (1 - usual))) / (1 / share + 1 / usual - 2)
    rows = rows.assign(value=value, variance=error**2 * widening.fillna(1))
    shared = SHARED * rows.groupby(STUDY)["variance"].transform("min")
    against = rows.assign(option=rows["versus"], value=0.0, variance=shared, n=np.nan)
    against["trials"] = rows.groupby(STUDY)["trials"].transform("max")
    treated = rows.assign(variance=rows["variance"] - shared)
    return pd.concat([treated, against.drop_duplicates(STUDY)])


def _stated_levels(rows: pd.DataFrame, aspect: Aspect) -> pd.DataFrame:
    """How the other arm did, where an effect comes with that. It is given the effect's variance."""
    is_number = aspect.likelihood == "gaussian"
    value = (
        rows["versus_mean"] if is_number else _linear(rows["versus_percent"] / 100, rows, aspect)
    )
    variance = _effects(rows)["variance"].iloc[: len(rows)] / 2
    rows = rows.assign(option=rows["versus"], value=value, variance=variance)
    return rows.dropna(subset="value").drop_duplicates([STUDY, "level"])
