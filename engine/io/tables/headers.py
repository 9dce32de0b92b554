"""Which of a table's columns is which of the ones that are expected."""

from dataclasses import dataclass, field

from tandem.engine.common.errors import InputError
from tandem.engine.conditions.reading import ReadingSettings
from tandem.engine.conditions.schema import DATE, OPTION, PATIENT, SITE, Condition
from tandem.engine.conditions.variables import Variable
from tandem.engine.io.tables.table import Table, header_form


@dataclass(frozen=True)
class Form:
    """What a condition says about its files, for a file that belongs to none."""

    fixed: list[str]
    variables: dict[str, Variable]
    columns: dict[str, str] = field(default_factory=dict)
    codes: dict[str, dict[str, str]] = field(default_factory=dict)
    missing: tuple[str, ...] = ()
    reading: ReadingSettings = field(default_factory=ReadingSettings)

    @property
    def column_keys(self) -> list[str]:
        return [*self.fixed, *self.variables]


Layout = Condition | Form
# After an outcome's header in an export, where the clinic's own files have it on another row.
OWN_ROW = " (own row)"
# Where the table has no column under the key itself.
USUAL_HEADERS = {
    "record id": PATIENT,
    "visit date": DATE,
    "treatment": OPTION,
    "redcap data access group": SITE,
    "data access group": SITE,
}


def header_meanings(layout: Layout) -> dict[str, set[str]]:
    """The keys each header could mean. A stated header outranks a key, and a key a label."""
    meanings: dict[str, set[str]] = {}
    for key, variable in layout.variables.items():
        for label in {variable.label, f"{variable.label} ({variable.unit})"}:
            meanings.setdefault(header_form(label), set()).add(key)
    meanings |= {header_form(key): {key} for key in layout.column_keys}
    return meanings | {header_form(header): {key} for key, header in layout.columns.items()}


def is_export(table: Table) -> bool:
    return any(header.endswith(OWN_ROW) for header in table.headers)


def recognised(header: str, layout: Layout) -> bool:
    return header_form(header.removesuffix(OWN_ROW)) in header_meanings(layout)


def match_columns(table: Table, layout: Layout, required: list[str]) -> dict[str, int]:
    """The position of each key that the table holds."""
    meanings = header_meanings(layout)
    forms = [header_form(header.removesuffix(OWN_ROW)) for header in table.headers]
    stated = {key: header_form(header) for key, header in layout.columns.items()}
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
    for position, form in enumerate(forms):
        definition = table.definition(position)
        keys = sorted(meanings.get(header_form(definition.label), ())) if form else []
        if definition.is_unnamed and position == 0 and form:
            keys = [PATIENT]
        elif form in USUAL_HEADERS:
            keys = [USUAL_HEADERS[form]]
        is_free = position not in columns.values()
        if len(keys) == 1 and is_free and keys[0] in {*layout.column_keys} - stated.keys():
            columns.setdefault(keys[0], position)
    for key in required:
        if key not in columns:
            advice = f', or add {key} = "your header" under [columns] in the condition or mapping'
            raise InputError(
                f"{table.name} has no column {layout.columns.get(key, key)!r}. Rename the "
                f"header{advice * (isinstance(layout, Condition) or bool(layout.columns))}."
            )
    return columns
