"""Which of a table's columns is which of the condition's."""

from tandem.engine.conditions.schema import Condition
from tandem.engine.errors import InputError
from tandem.engine.tables.reader import Table, header_form


def header_meanings(condition: Condition) -> dict[str, set[str]]:
    """The keys each header could mean. A stated header outranks a key, and a key a label."""
    meanings: dict[str, set[str]] = {}
    for key, variable in condition.variables.items():
        for label in {variable.label, f"{variable.label} ({variable.unit})"}:
            meanings.setdefault(header_form(label), set()).add(key)
    meanings |= {header_form(key): {key} for key in condition.column_keys}
    return meanings | {header_form(header): {key} for key, header in condition.columns.items()}


def match_columns(table: Table, condition: Condition, required: list[str]) -> dict[str, int]:
    """The position of each key that the table holds."""
    meanings = header_meanings(condition)
    forms = [header_form(header) for header in table.headers]
    stated = {key: header_form(header) for key, header in condition.columns.items()}
    columns: dict[str, int] = {}
    for position, form in enumerate(forms):
        keys = sorted(meanings.get(form, ()))
        if len(keys) > 1:
            raise InputError(
                f"{table.name}: the header {table.headers[position]!r} is the label of "
                f"{' and '.join(keys)}. Use the key as the header."
            )
        for key in keys:
            if stated.get(key, form) != form and stated[key] in forms:
                continue
            if key in columns:
                raise InputError(
                    f"{table.name}: columns {columns[key] + 1} ({table.headers[columns[key]]!r}) "
                    f"and {position + 1} ({table.headers[position]!r}) are both headed as "
                    f"{key!r}. Remove or rename one."
                )
            columns[key] = position
    for key in required:
        if key not in columns:
            raise InputError(
                f"{table.name} has no column {condition.columns.get(key, key)!r}. Rename the "
                f'header, or add {key} = "your header" under [columns] in the condition file.'
            )
    return columns
