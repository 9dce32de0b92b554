"""Numbers that look like codes for "not known", such as 999 and -99."""

import re
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from tandem.engine.conditions.schema import Condition
from tandem.engine.io.doubts import FarOut
from tandem.engine.io.tables.numbers import typed_number

USUAL_CODE = re.compile(r"9+[5-9](\.9+)?|9\.99+|([678])\2+(\.\2+)?|-[1-9]|-9+\d(\.9+)?|-([1-8])\4+")
FEWEST_OTHERS = 5  # distinct values; fewer are doses or grades, whose steps can be large
SPIKE = 5  # times as common as any other value


def far_out_values(
    visits: pd.DataFrame,
    condition: Condition,
    marked: Mapping[str, Mapping[str, str]] | None = None,
) -> Iterator[FarOut]:
    """Those that the condition's codes do not already declare to be real.

    `marked` are values that the file itself labels, by column.
    """
    for key, variable in condition.variables.items():
        if variable.type == "number":
            codes = condition.codes.get(key, {}).values()
            counts = visits[key].value_counts().sort_index()
            counts = counts[~counts.index.isin([typed_number(meant, "") for meant in codes])]
            labels = {float(code): text for code, text in (marked or {}).get(key, {}).items()}
            found = sorted({*_suspects(counts), *counts.index.intersection(list(labels))})
            others = counts.index.difference(found)
            for value in found:
                extent = f"{others.min():g} to {others.max():g}"
                label = (
                    f"{variable.label} (“{labels[value]}”)" if value in labels else variable.label
                )
                yield FarOut(key, label, f"{value:.15g}", int(counts[value]), extent)


def _suspects(counts: pd.Series) -> list[float]:
    """`counts` gives how often each value occurs, from the lowest to the highest."""
    values = counts.index.to_numpy(dtype=float)
    could_be = (values.round(2) == values) & ((values < 0) | (values > 9))
    is_code = np.zeros(len(values), dtype=bool)
    is_code[could_be] = [bool(USUAL_CODE.fullmatch(f"{value:.15g}")) for value in values[could_be]]
    if (is_small := (values < 0) & (values > -9)).sum() > 2:  # a scale that runs below zero
        is_code &= ~is_small
    others = counts[~is_code]
    if others.empty:
        return []
    # Codes that continue the other values, as 95 to 99 do among ages, widen their range.
    low, high, spread = _extent(others)
    for value in sorted(values[is_code], key=lambda value: max(low - value, value - high)):
        if max(low - value, value - high) <= spread / 2 and (value > 0 or low <= 0):
            low, high = min(low, value), max(high, value)
    found = [
        value
        for value, count in counts[is_code].items()
        if _is_code(value, count, low, high, spread, others)
    ]
    others = counts.drop(found)
    for end in (others.index[0], others.index[-1]) if len(others) > FEWEST_OTHERS else ():
        low, high, _ = _extent(others.drop(end))
        if others[end] > 2 and max(low - end, end - high) > high - low:
            found.append(end)
    return sorted(found)


def _is_code(
    value: float, count: int, low: float, high: float, spread: float, others: pd.Series
) -> bool:
    gap = max(low - value, value - high)
    if gap > 3 * max(high - low, abs(low), abs(high)) or (
        value <= -9 and low > 0 and len(others) > 20
    ):
        return True
    if count < 2 or len(others) < 2:
        return False
    if value < 0 and low >= 0:
        return gap > 1.5
    is_spike = abs(value) >= 99 and len(others) > 20 and count > SPIKE * others.max()
    return bool(
        is_spike or (len(others) >= FEWEST_OTHERS and gap > max(2 * spread, (high - low) / 4))
    )


def _extent(counts: pd.Series) -> tuple[float, float, float]:
    """The lowest and highest value, and the interquartile range."""
    values = counts.index.to_numpy(dtype=float)
    quartiles = np.quantile(values, [0.25, 0.75], weights=counts.to_numpy(), method="inverted_cdf")
    return values[0], values[-1], float(quartiles[1] - quartiles[0])
