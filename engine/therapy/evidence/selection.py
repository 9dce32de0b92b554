"""Which stored results count for an aspect, and why the others do not."""

import numpy as np
import pandas as pd

from tandem.engine.common.names import folded
from tandem.engine.conditions.schema import OPTION, Condition
from tandem.engine.io.tables.treatments import option_meaning
from tandem.engine.store.trials import ASPECT, KIND, STUDY, kinds_of

# A follow-up counts from the period divided by this to the period times this.
FAR = 2


def with_current_arms(rows: pd.DataFrame, condition: Condition) -> pd.DataFrame:
    """An arm that was no option when it was stored may have become one."""
    meaning, spellings = option_meaning(condition), dict[str, str]()
    arms = {
        name: key
        if (key := meaning(name)) in condition.options
        else spellings.setdefault(folded(name), name)
        for name in sorted({*rows[OPTION], *rows["versus"].dropna()})
    }
    return rows.assign(**{key: rows[key].map(arms).astype("str") for key in (OPTION, "versus")})


def selected(
    rows: pd.DataFrame, condition: Condition, key: str
) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    """The rows that count, and by reason the studies that are left out."""
    aspect, rows, left_out = condition.aspects[key], rows[rows[ASPECT] == key], {}

    def keep(is_kept: pd.Series, reason: str) -> pd.DataFrame:
        if gone := sorted(set(rows[STUDY]) - set(rows.loc[is_kept, STUDY])):
            left_out[reason] = gone
        return rows[is_kept]

    def of_study(values: pd.Series, how: str) -> pd.Series:
        return values.groupby([rows[STUDY], rows["weeks"]], dropna=False).transform(how)

    is_known = rows["level"].isna() | rows["level"].isin(aspect.levels[1:])
    rows = keep((rows[KIND] == kinds_of(rows, condition)) & is_known, "changed")
    # Tables often state a study's follow-up on one of its arms only.
    stated = rows.groupby(STUDY)["weeks"]
    only = stated.transform("max").where(stated.transform("nunique") == 1)
    is_repeat = rows.duplicated([STUDY, OPTION, "level"], keep=False)
    rows = rows.assign(weeks=rows["weeks"].fillna(only.mask(is_repeat)))
    is_twice = rows.duplicated([STUDY, "weeks", OPTION, "level"]) | (rows[OPTION] == rows["versus"])
    rows = keep(~of_study(is_twice, "any").astype(bool), "same_arms")
    # An ordinal's arms are compared at the levels that all of them report.
    at_level = rows.groupby([STUDY, "weeks", "level"], dropna=False)[OPTION].transform("nunique")
    arms = of_study(rows[OPTION], "nunique")
    rows = keep(rows["versus"].notna() | ((arms > 1) & (at_level == arms)), "one_arm")
    if aspect.period_days:
        rows = keep(~(_distance(rows, aspect.period_days) > np.log(FAR) + 0.01), "far")
    # Of several follow-ups the nearest counts, and a stated one before one that is not stated.
    order = _distance(rows, aspect.period_days or 1).fillna(np.inf).argsort(stable=True)
    nearest = rows["weeks"].fillna(0).iloc[order].groupby(rows[STUDY]).transform("first")
    return rows[rows["weeks"].fillna(0) == nearest.reindex(rows.index)], left_out


def _distance(rows: pd.DataFrame, days: int) -> pd.Series:
    return np.log(7 * rows["weeks"] / days).abs()
