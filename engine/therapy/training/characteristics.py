"""Describing a group of patients beside one patient, or beside another group."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tandem.engine.conditions.schema import PATIENT, Condition
from tandem.engine.conditions.variables import Variable
from tandem.engine.records.decision_points import LINE, DecisionPoints
from tandem.engine.text import wording

LINE_LABEL = "Earlier treatments"
# Two groups differ from this standardised difference on, if it is also this many standard errors.
NOTABLE_DIFFERENCE, NOTABLE_ERRORS = 0.3, 3.0
RARE_SHARE = 0.05


@dataclass(frozen=True)
class Characteristic:
    label: str
    one: str
    other: str


def characteristic_rows(points: DecisionPoints) -> pd.DataFrame:
    return points.rows.assign(**{LINE: points.earlier_counts.astype(float)})


def beside(
    condition: Condition, patient: pd.Series, group: pd.DataFrame, keys: Iterable[str]
) -> list[Characteristic]:
    """The patient's values and the group's typical ones."""
    variables = _showable(condition, group)
    return [
        Characteristic(
            variable.label,
            wording.value_text(patient[key], variable),
            _typical(group[key], variable),
        )
        for key in keys
        if (variable := variables.get(key))
    ]


def rare_in(condition: Condition, patient: pd.Series, group: pd.DataFrame) -> list[Characteristic]:
    """Where few in the group are like the patient."""
    keys = []
    for key, variable in _showable(condition, group).items():
        values, value = group[key].dropna(), patient[key]
        sides = (
            (values <= value, values >= value) if variable.type == "number" else (values == value,)
        )
        if not pd.isna(value) and min(side.mean() for side in sides) < RARE_SHARE:
            keys.append(key)
    return beside(condition, patient, group, keys)


def differences(
    condition: Condition, group: pd.DataFrame, rest: pd.DataFrame
) -> list[Characteristic]:
    """The clear differences between two groups, the largest first."""
    found, in_rest = [], _showable(condition, rest)
    for key, variable in _showable(condition, group).items():
        if key not in in_rest:
            continue
        one, other = group[key].dropna(), rest[key].dropna()
        if variable.type == "number":
            size = abs(_standardised(one, other))
            texts = [wording.approximate(side.mean(), variable) for side in (one, other)]
        else:
            size, state = max((_standardised(one == s, other == s), s) for s in variable.states)
            texts = [_share_with(side, state) for side in (one, other)]
        if size >= max(NOTABLE_DIFFERENCE, NOTABLE_ERRORS * np.sqrt(1 / len(one) + 1 / len(other))):
            found.append((size, Characteristic(variable.label, *texts)))
    return [characteristic for _, characteristic in sorted(found, key=lambda pair: -pair[0])]


def _showable(condition: Condition, group: pd.DataFrame) -> dict[str, Variable]:
    """The characteristics that are known for enough people to be shown."""
    variables = {**condition.predictors, LINE: Variable(label=LINE_LABEL, type="number")}
    people = group[list(variables)].notna().groupby(group[PATIENT]).any().sum()
    return {
        key: variable
        for key, variable in variables.items()
        if people[key] >= wording.SMALLEST_GROUP
    }


def _typical(values: pd.Series, variable: Variable) -> str:
    if variable.type == "number":
        return wording.approximate(values.median(), variable)
    return _share_with(values.dropna(), values.mode().iloc[0])


def _share_with(values: pd.Series, state: str) -> str:
    having = int((values == state).sum())
    share = wording.in_100(having / len(values))
    if having < wording.SMALLEST_GROUP:
        share = "few" if having else "none"
    elif len(values) - having < wording.SMALLEST_GROUP:
        share = "most" if having < len(values) else "all"
    return f"{wording.state(state)} ({share})"


def _standardised(one: pd.Series, other: pd.Series) -> float:
    return float((one.mean() - other.mean()) / max(np.sqrt((one.var() + other.var()) / 2), 1e-9))
