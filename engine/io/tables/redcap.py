"""REDCap's exports, raw or labelled, and its data dictionary."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import pandas as pd
from bs4 import BeautifulSoup

from tandem.engine.common.errors import InputError
from tandem.engine.common.names import folded
from tandem.engine.io.tables.table import Definition, Table, header_form

# As the website and as the API spell them.
DICTIONARY_COLUMNS = {
    "name": ("Variable / Field Name", "field_name"),
    "form": ("Form Name", "form_name"),
    "type": ("Field Type", "field_type"),
    "label": ("Field Label", "field_label"),
    "choices": ("Choices, Calculations, OR Slider Labels", "select_choices_or_calculations"),
    "validation": (
        "Text Validation Type OR Show Slider Number",
        "text_validation_type_or_show_slider_number",
    ),
    "identifier": ("Identifier?", "identifier"),
}
DICTIONARY_HEADERS = [header for pair in DICTIONARY_COLUMNS.values() for header in pair]
EVENT, FORM, INSTANCE = "redcap_event_name", "redcap_repeat_instrument", "redcap_repeat_instance"
SITE_GROUP, SURVEY_ID = "redcap_data_access_group", "redcap_survey_identifier"
OWN_COLUMNS = {
    "Event Name": EVENT,
    "Repeat Instrument": FORM,
    "Repeat Instance": INSTANCE,
    "Data Access Group": SITE_GROUP,
    "Survey Identifier": SURVEY_ID,
}
FORM_STATUS = re.compile(r"\w+_complete|Complete\?")
STATUSES = {"", "0", "1", "2", "incomplete", "unverified", "complete"}
CHECKBOX = re.compile(r".+___\w+|.*\(choice=.*\)", re.DOTALL)
TIMESTAMP = re.compile(r"\w+_timestamp|Survey Timestamp")
IDENTIFYING_VALIDATIONS = re.compile(r"email|phone|ssn|mrn|zipcode|postalcode")


@dataclass(frozen=True)
class _Field:
    header: str
    label: str  # its header in a labelled export
    definition: Definition
    is_identifier: bool
    has_decimal_comma: bool


def understood(table: Table, dictionary: Table | None) -> Table:
    """Any other table comes back as it is."""
    if dictionary is not None:
        table = _defined(table, list(_fields(dictionary)), dictionary.name)
    own = {OWN_COLUMNS.get(header, header): place for place, header in enumerate(table.headers)}
    statuses = [
        place
        for place, header in enumerate(table.headers)
        if FORM_STATUS.fullmatch(header) and {*map(folded, table.cells[place].unique())} <= STATUSES
    ]
    is_long = EVENT in own or FORM in own
    if not (statuses or is_long):
        return _without_identifiers(table, dictionary)
    cells = _without_unopened_forms(table, statuses)
    bookkeeping = [own[name] for name in (EVENT, FORM, INSTANCE) if name in own] + statuses
    bookkeeping += [place for name, place in own.items() if TIMESTAMP.fullmatch(name)]
    table = replace(
        table,
        headers=_numbered(table.headers),
        cells=cells,
        definitions=table.definitions | dict.fromkeys(bookkeeping, Definition(is_bookkeeping=True)),
    )
    if is_long:
        event, form, instance = (
            cells[own[name]] if name in own else pd.Series("", cells.index, dtype="str")
            for name in (EVENT, FORM, INSTANCE)
        )
        # The arms of a study share their events' names.
        event = event.str.replace(r"_arm_\d+[a-z]?$| \(Arm \d+:.*\)$", "", regex=True)
        parts = {"event": event, "instance": (form + " " + instance).str.strip()}
        table = replace(table, parts=pd.DataFrame(parts))
    return _without_identifiers(table, dictionary)


def _fields(dictionary: Table) -> Iterator[_Field]:
    """One per column of an export."""
    places = {header_form(header): place for place, header in enumerate(dictionary.headers)}
    columns = {}
    for name, spellings in DICTIONARY_COLUMNS.items():
        if not (found := places.keys() & set(map(header_form, spellings))):
            raise InputError(
                f"{dictionary.name} is not a REDCap data dictionary: it has no column "
                f"{spellings[0]!r}."
            )
        columns[name] = dictionary.cells[places[found.pop()]]
    for number, row in enumerate(pd.DataFrame(columns).itertuples()):
        label, is_id = _plain(row.label) or row.name, number == 0
        pairs = (choice.partition(",") for choice in row.choices.split("|"))
        choices = {code.strip(): _plain(text) for code, _, text in pairs if text.strip()}
        is_identifier = not is_id and bool(
            folded(row.identifier) == "y" or IDENTIFYING_VALIDATIONS.match(row.validation)
        )
        if row.type == "checkbox":
            for code, text in choices.items():
                header = f"{row.name}___{re.sub(r'[^a-z0-9]', '_', code.lower())}"
                definition = Definition(
                    f"{label}: {text}", "flag", {text: "1"} if text != "0" else {}
                )
                yield _Field(header, f"{label} (choice={text})", definition, is_identifier, False)
        elif row.type != "descriptive":
            kind = "text" if is_id else _type_of(row.type, row.validation)
            definition = Definition(label, kind, choices if kind == "category" else {})
            is_comma = "comma_decimal" in row.validation
            yield _Field(row.name, label, definition, is_identifier, is_comma)


def _type_of(kind: str, validation: str) -> str:
    if kind in ("yesno", "truefalse"):
        return "flag"
    if kind in ("radio", "dropdown"):
        return "category"
    if kind in ("calc", "slider") or validation.startswith(("number", "integer", "int", "float")):
        return "number"
    if validation.startswith("date"):
        return "date"
    return "" if kind in ("text", "sql") else "text"


def _plain(html: str) -> str:
    text = BeautifulSoup(html, "html.parser").get_text(" ") if "</" in html else html
    return " ".join(text.split())


def _defined(table: Table, fields: list[_Field], dictionary_name: str) -> Table:
    """Under the fields' names. Columns that share a label take their fields in order."""
    by_name = {field.header: field for field in fields}
    by_label: dict[str, list[_Field]] = {}
    for field in fields:
        by_label.setdefault(_label_form(field.label), []).append(field)
    if fields[0].header not in table.headers:
        by_name = {}
    counts = Counter(map(_label_form, table.headers))
    headers, definitions, cells = list(table.headers), dict(table.definitions), table.cells.copy()
    numbers = set(table.number_columns)
    for place, header in enumerate(table.headers):
        form = _label_form(header)
        labelled = [] if by_name else by_label.get(form, [])
        if len(labelled) > counts[form]:
            raise InputError(
                f"{table.name}: several fields have the label {header!r}, and the export has only "
                "some of them. Export it raw instead."
            )
        counts[form] -= 1
        if found := by_name.get(header) or (labelled.pop(0) if labelled else None):
            headers[place], definitions[place] = found.header, found.definition
            if not by_name and found.definition.type == "category":
                definitions[place] = replace(found.definition, choices={})
            if found.has_decimal_comma:
                cells[place] = cells[place].str.replace(",", ".")
            if found.definition.type == "number" and not cells[place].str.contains(",").any():
                numbers.add(place)
    if fields[0].header not in headers:
        raise InputError(
            f"{dictionary_name} is not the dictionary of {table.name}, which lacks its first "
            f"field, {fields[0].header!r}."
        )
    table = replace(table, number_columns=frozenset(numbers))
    return replace(table, headers=headers, cells=cells, definitions=definitions)


def _label_form(label: str) -> str:
    """An export drops a label's quotation marks and line breaks."""
    return re.sub(r"[\s\"']", "", folded(label))


def _without_unopened_forms(table: Table, statuses: list[int]) -> pd.DataFrame:
    """A form that nobody opened exports its boxes as unticked, which would read as "no"."""
    cells = table.cells.copy()
    for previous, status in zip([0, *statuses], statuses, strict=False):
        inside = [
            place
            for place in range(previous + 1, status)
            if OWN_COLUMNS.get(table.headers[place], table.headers[place])
            not in OWN_COLUMNS.values()
            and not TIMESTAMP.fullmatch(table.headers[place])
        ]
        boxes = [place for place in inside if CHECKBOX.fullmatch(table.headers[place])]
        is_blank = cells[inside] == ""
        is_blank[boxes] |= cells[boxes].isin(["0", "Unchecked"])
        unopened = is_blank.all(axis=1) & cells[status].isin(["", "0", "Incomplete"])
        for place in boxes:
            # A labelled export can give the choice's own label for a tick, and nothing otherwise.
            ticks = [*table.definition(place).choices]
            if cells[place].isin(ticks).any():
                cells[place] = cells[place].replace("", "0")
            cells[place] = cells[place].mask(unopened, "")
    return cells


def _without_identifiers(table: Table, dictionary: Table | None) -> Table:
    if dictionary is None:
        return table
    barred = {field.header for field in _fields(dictionary) if field.is_identifier}
    places = [
        place
        for place, header in enumerate(table.headers)
        if header in barred or OWN_COLUMNS.get(header, header) == SURVEY_ID
    ]
    cells = table.cells.copy()
    cells[places] = ""
    names = ", ".join(table.headers[place] for place in places)
    return replace(
        table,
        headers=["" if place in places else name for place, name in enumerate(table.headers)],
        cells=cells,
        notes=table.notes + (f"Not read, as they identify a person: {names}",) * bool(places),
    )


def _numbered(headers: list[str]) -> list[str]:
    """Labels need not differ. One that repeats keeps no plain name, as that could mean either."""
    total, seen = Counter(map(header_form, headers)), Counter[str]()
    numbered = []
    for header in headers:
        seen[form := header_form(header)] += 1
        numbered.append(f"{header} ({seen[form]})" if header and total[form] > 1 else header)
    return numbered
