"""Records out of the store, in the form that an import takes back."""

import re

import pandas as pd

from tandem.engine.common.names import folded
from tandem.engine.conditions.schema import DATE, PATIENT, UNDATED, Condition
from tandem.engine.conditions.visits import as_visits
from tandem.engine.io.tables.cells import LIST_MARKS, LITERAL, code_forms, each
from tandem.engine.io.tables.events import without_repeats
from tandem.engine.io.tables.headers import OWN_ROW
from tandem.engine.io.tables.numbers import unmistakable
from tandem.engine.io.tables.sheet import ID_PROBLEMS
from tandem.engine.io.tables.writer import as_text, csv_of
from tandem.engine.store.audit import Event
from tandem.engine.store.conditions import stored_condition
from tandem.engine.store.consultations import load_visits
from tandem.engine.store.database import Store


def exported(store: Store, name: str) -> tuple[Condition, pd.DataFrame]:
    """The condition and its visits, with dates as text."""
    with store.reading() as connection:
        condition = stored_condition(connection, name).condition
        visits = without_repeats(load_visits(connection, condition), condition)
    store.note(Event("exported all records", name))
    dates = {key: visits[key].dt.strftime("%Y-%m-%d") for key in (DATE, *condition.later_date_keys)}
    dates[DATE] = dates[DATE].mask(
        dates[DATE].isna() & visits.duplicated(PATIENT, keep=False), UNDATED
    )
    return condition, visits.assign(**dates)


def as_import_table(condition: Condition, visits: pd.DataFrame) -> pd.DataFrame:
    """Under the clinic's own headers, with no value that its codes would read differently."""
    table = visits.copy()
    for key, texts in as_text(visits).items():
        if (clashes := _clashes(condition, key, texts)).any():
            table[key] = visits[key].astype(object).mask(clashes, LITERAL + texts)
    return table.rename(columns=_headers(condition))


def as_import_file(condition: Condition, visits: pd.DataFrame) -> str:
    cells = as_text(visits)
    for key, texts in cells.items():
        if condition.reading.decimal == "," and visits[key].dtype == float:
            texts = each(texts, unmistakable)
        clashes = _clashes(condition, key, texts)
        cells[key] = texts.mask(clashes, LITERAL + texts) if clashes.any() else texts
    names = _headers(condition) if len(visits) else condition.columns
    headers = as_text(pd.DataFrame({"header": [names.get(key, key) for key in cells]}))
    return csv_of(cells, headers["header"])


def _headers(condition: Condition) -> dict[str, str]:
    if condition.reading.results in (None, "own-row"):
        return condition.columns
    own = {key: condition.columns.get(key, key) + OWN_ROW for key in condition.untimed_aspects}
    return condition.columns | own


def _clashes(condition: Condition, key: str, texts: pd.Series) -> pd.Series:
    missing = condition.missing if key != PATIENT else ()
    meanings = dict.fromkeys(missing, "") | condition.codes.get(key, {})
    changed = [code for code, meant in meanings.items() if folded(code) != folded(meant)]
    reserved = {form for code in changed for form in code_forms(code)}
    forms = {
        text: [*code_forms(text), *map(folded, re.split(LIST_MARKS, text))]
        for text in (texts.dropna().unique() if reserved else ())
    }
    clashes = texts.isin([text for text in forms if reserved.intersection(forms[text])])
    if key == PATIENT and condition.reading.ids == "per-site":
        return texts.notna()
    if key == PATIENT:
        return clashes | texts.str.fullmatch("|".join(ID_PROBLEMS.values()), case=False)
    return clashes


def template(condition: Condition) -> str:
    return as_import_file(condition, as_visits(pd.DataFrame(), condition))
