"""What a consultation takes over from the patient's earlier ones, on a screen or in a command."""

import numpy as np
import pandas as pd

from tandem.engine.common.names import folded
from tandem.engine.conditions.durations import UNITS, YEAR
from tandem.engine.conditions.schema import DATE, PATIENT, SITE, Condition
from tandem.engine.conditions.variables import Attribute

# A calendar year can be this many days shorter than the mean year.
LEAP_SLACK = 0.75


def carried_forward(visits: pd.DataFrame, condition: Condition) -> pd.DataFrame:
    """The visits, with the gaps in each patient's latest row filled from their earlier rows."""
    is_latest = ~visits.duplicated(PATIENT, keep="last")
    if is_latest.all():
        return visits
    latest = visits[is_latest]
    carried = carried_values(visits[~is_latest], latest.set_index(PATIENT)[DATE], condition)
    carried = carried.set_axis(latest.index)
    return visits.assign(**{key: visits[key].fillna(carried[key]) for key in carried})


def carried_values(earlier: pd.DataFrame, days: pd.Series, condition: Condition) -> pd.DataFrame:
    """By patient: the values of the `earlier` rows that still hold on that patient's day."""
    # An old score passed off as today's would become a result: no change at all.
    measured = {aspect.derived.attribute for aspect in condition.aspects.values() if aspect.derived}
    attributes = {
        key: attribute
        for key, attribute in condition.attributes.items()
        if key not in measured and attribute.carry != "never"
    }
    keys = [key for key in (SITE, *attributes) if key in earlier]
    values = earlier.groupby(PATIENT)[keys].last().reindex(days.index)
    for key in attributes.keys() & set(keys):
        attribute = attributes[key]
        if attribute.carry == "ask":
            # "Not pregnant" lapses, but "pregnant" must hold until somebody says otherwise.
            holds = (values[key] != attribute.absent) & (attribute.absent is not None)
            values[key] = values[key].where(holds)
        elif condition.advances(key):
            values[key] = _advanced(earlier.dropna(subset=key), key, days, attribute)
    return values


def _advanced(rows: pd.DataFrame, key: str, days: pd.Series, attribute: Attribute) -> pd.Series:
    """An age in completed years (or in its own unit of time), so it is never overstated.

    It counts from the earliest entry that agrees with the latest. Counting from the latest alone
    would lose a part of a year at every visit.
    """
    unit = UNITS.get(folded(attribute.unit), YEAR)

    def value_on(dates: pd.Series) -> pd.Series:
        return rows[key] + ((dates - rows[DATE]).dt.days + LEAP_SLACK).fillna(0) / unit

    by_patient = rows.groupby(PATIENT)
    last, last_day = by_patient[key].transform("last"), by_patient[DATE].transform("last")
    steps_per_unit = np.where(last % 1 == 0, 1, 100)
    agrees = (value_on(last_day) - last) * steps_per_unit < 1
    agrees |= ~rows.duplicated(PATIENT, keep="last")
    now = value_on(days.reindex(rows[PATIENT]).set_axis(rows.index))
    completed = np.maximum(np.floor(now * steps_per_unit) / steps_per_unit, last)
    ages = completed[agrees].groupby(rows[PATIENT]).max().reindex(days.index)
    return ages.clip(upper=attribute.range[1] if attribute.range else None)
