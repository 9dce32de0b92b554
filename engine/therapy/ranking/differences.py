"""Each option's difference from the one that it is compared with."""

import numpy as np

from tandem.engine.common.errors import InputError, unknown_name
from tandem.engine.conditions.schema import Condition
from tandem.engine.therapy.methods.estimates import Estimates
from tandem.engine.therapy.ranking.certainty import central_interval


def checked_versus(condition: Condition, versus: str | None) -> str | None:
    if versus is not None and versus not in condition.options:
        raise InputError(
            f"Cannot compare with an {unknown_name('option', versus, condition.options)}."
        )
    return versus


def default_versus(
    condition: Condition, figures: np.ndarray, excluded: np.ndarray, patients: np.ndarray
) -> np.ndarray:
    """By patient, a place among the options. No weight enters, so no slider changes it.

    `figures` counts the aspects that have one, and `patients` those on each option.
    """
    is_reference = np.array([key == condition.reference for key in condition.options])
    is_usable = (figures > 0) & ~excluded
    keys = np.broadcast_arrays(-patients, -figures, ~is_reference, ~is_usable)
    return np.lexsort(keys)[:, 0]


def differences(values: np.ndarray, draws: np.ndarray | None, versus: np.ndarray) -> Estimates:
    """By patient and option. Without draws there is no interval."""
    rows = np.arange(len(values))
    value = values - values[rows, versus][:, None]
    if draws is None:
        return Estimates(value, *np.full((2, *value.shape), np.nan))
    low, high = central_interval(draws - draws[:, rows, versus][..., None])
    return Estimates(value, np.minimum(low, value), np.maximum(high, value))
