"""Changing one consultation by hand, without overwriting somebody else's change."""

from collections.abc import Mapping
from datetime import date

import pandas as pd

from tandem.engine.common.errors import InputError, TandemError
from tandem.engine.conditions.schema import (
    DATE,
    LAST_SEEN,
    OPTION,
    PATIENT,
    STOP_DATE,
    Condition,
    date_key,
)
from tandem.engine.conditions.variables import Value, Variable, list_items
from tandem.engine.conditions.visits import as_visits, is_on
from tandem.engine.store.consultations import ADVICE, load_visits, save_visits
from tandem.engine.store.database import Store
from tandem.engine.store.sql import Connection, run
from tandem.engine.text import wording

# A consultation's known values.
Values = dict[str, Value | date]


class ConflictError(TandemError):
    """Somebody else changed the consultation after it was opened."""


def known_values(row: Mapping) -> Values:
    return {
        key: value.date()
        if isinstance(value, pd.Timestamp)
        else float(value)
        if isinstance(value, float)
        else value
        for key, value in row.items()
        if key not in (PATIENT, DATE) and not pd.isna(value)
    }


def values_on(visits: pd.DataFrame, day: date | None) -> Values | None:
    """Of one patient's visits, that day's. None if there is none."""
    rows = visits[is_on(visits, day)]
    return known_values(rows.iloc[0]) if len(rows) else None


def field_label(condition: Condition, key: str) -> str:
    fixed = {OPTION: "Treatment", STOP_DATE: "Stopped on", LAST_SEEN: "Last seen"}
    fixed[ADVICE] = "The board’s decision"
    fixed |= {date_key(name): f"{event.label}: date" for name, event in condition.events.items()}
    variable = condition.variables.get(key)
    return variable.label if variable else fixed.get(key, key.capitalize())


def field_text(condition: Condition, key: str, value: Value | date | None) -> str:
    if isinstance(value, date):
        return wording.day(value)
    if key in condition.variables:
        return wording.value_text(value, condition.variables[key])
    if value is None:
        return "none"
    return condition.option_label(str(value)) if key in (OPTION, ADVICE) else str(value)


def edit_consultation(
    connection: Connection,
    condition: Condition,
    patient: str,
    day: date | None,
    changes: Mapping[str, Value | date | None],
    seen: Values | None,
) -> Values:
    """Stores `changes`, where None clears a value. `seen` is the consultation as it was opened."""
    if problems := value_problems(condition, changes):
        raise InputError(" ".join(problems.values()))
    stored = values_on(load_visits(connection, condition, patient), day)
    result = {
        key: value for key, value in {**(stored or {}), **changes}.items() if value is not None
    }
    if stored == result:
        return result
    if stored is None and seen is not None:
        raise ConflictError("This visit was moved or removed meanwhile, so nothing was saved.")
    if stored != seen:
        raise ConflictError(_what_changed(condition, seen or {}, stored or {}))
    row = as_visits(pd.DataFrame([{PATIENT: patient, DATE: day, **changes}]), condition)
    save_visits(connection, condition, row, "app", clear=frozenset(changes))
    return result


def corrections(store: Store, condition: Condition, patient: str) -> pd.DataFrame:
    """A patient's replaced values, in words."""
    with store.reading() as connection:
        rows = run(
            connection, "select_corrections", condition=condition.name, patient=patient
        ).fetchall()
    return pd.DataFrame(
        [
            (
                wording.day(day),
                field_label(condition, key),
                field_text(condition, key, text or number),
                *map(wording.moment, times),
            )
            for day, key, number, text, *times in rows
        ],
        columns=["Visit", "Field", "Earlier value", "Entered", "Replaced"],
    )


def value_problems(
    condition: Condition, values: Mapping[str, Value | date | None]
) -> dict[str, str]:
    return variable_problems(condition.variables, values)


def variable_problems(
    variables: Mapping[str, Variable], values: Mapping[str, Value | date | None]
) -> dict[str, str]:
    """Per value that is not allowed, what to do about it."""
    problems = {}
    for key, value in values.items():
        if key in variables and isinstance(value, str | float | int):
            variable = variables[key]
            items = list_items(str(value)) if variable.type == "list" else [value]
            if not all(map(variable.admits, items)):
                allowed = (
                    "a number, with no thousands mark"
                    if variable.type == "number"
                    else "another value"
                )
                if variable.range and not isinstance(value, str):
                    allowed = "{:g} to {:g}".format(*variable.range)
                problems[key] = (
                    f"{variable.label} is {wording.value_text(value, variable)}; enter {allowed}."
                )
    return problems


def _what_changed(condition: Condition, seen: Values, stored: Values) -> str:
    changed = [
        f"{field_label(condition, key)} is now {field_text(condition, key, stored.get(key))}"
        for key in condition.column_keys
        if seen.get(key) != stored.get(key)
    ]
    return (
        "Someone else changed this consultation while you had it open, so nothing was saved. "
        f"{wording.listed(changed, most=6) or 'They added it'}."
    )
