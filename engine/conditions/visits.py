"""The frame that files, forms and the store all turn into: one row per consultation."""

from datetime import date

import numpy as np
import pandas as pd

from tandem.engine.conditions.schema import DATE, PATIENT, Condition

DAY = "datetime64[s]"


def column_types(condition: Condition) -> dict[str, str]:
    numbers = [key for key, item in condition.variables.items() if item.type == "number"]
    return (
        dict.fromkeys(condition.column_keys, "str")
        | dict.fromkeys(numbers, "float64")
        | dict.fromkeys([DATE, *condition.later_date_keys], DAY)
    )


def as_visits(rows: pd.DataFrame, condition: Condition, in_order: bool = True) -> pd.DataFrame:
    """Every column of the condition, typed, by patient and then by date (undated first)."""
    types = column_types(condition)
    visits = pd.DataFrame(
        {
            key: rows[key].astype(kind) if key in rows else pd.Series(index=rows.index, dtype=kind)
            for key, kind in types.items()
        },
        copy=False,
    )
    if in_order and not _is_in_order(visits):
        visits = visits.sort_values([PATIENT, DATE], na_position="first")
    return visits.reset_index(drop=True)


def _is_in_order(visits: pd.DataFrame) -> bool:
    """Most are, and this costs a fraction of sorting them."""
    patients, days = visits[PATIENT].array, visits[DATE].to_numpy().view(np.int64)  # NaT is least
    is_later = (patients[1:] == patients[:-1]) & (days[1:] >= days[:-1])
    return bool(np.all(is_later | (patients[1:] > patients[:-1])))


def places_among(rows: pd.DataFrame, others: pd.DataFrame) -> np.ndarray:
    """The position among `others` of the visit with each row's patient and date, or -1."""
    both = pd.concat([others[[PATIENT, DATE]], rows[[PATIENT, DATE]]])
    patients, (days, distinct) = pd.factorize(both[PATIENT])[0], pd.factorize(both[DATE])
    keys = patients * (len(distinct) + 1) + days
    return pd.Index(keys[: len(others)]).get_indexer(keys[len(others) :])


def day_numbers(dates: pd.Series) -> np.ndarray:
    """Counted from 1970, with NaN for no date."""
    return (dates - pd.Timestamp(0)).dt.days.to_numpy(dtype=float, na_value=np.nan)


def is_on(rows: pd.DataFrame, day: date | None) -> pd.Series:
    return rows[DATE] == pd.Timestamp(day) if day else rows[DATE].isna()


def day_of(stamp: pd.Timestamp) -> date | None:
    return None if pd.isna(stamp) else stamp.date()
