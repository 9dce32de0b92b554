"""Records out of the store, in the form that an import takes back."""

import re

import pandas as pd

from tandem.engine.common.names import folded
from tandem.engine.conditions.schema import DATE, PATIENT, UNDATED, Condition
from tandem.engine.conditions.visits import as_visits
from tandem.engine.io.tables.cells import LIST_MARKS, LITERAL, code_forms
from tandem.engine.io.tables.events import without_repeats
from tandem.engine.io.tables.writer import as_text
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
    return table.rename(columns=condition.columns)


def as_import_file(condition: Condition, visits: pd.DataFrame) -> str:
    cells = as_text(visits)
    for key, texts in cells.items():
        cells[key] = texts.mask(_clashes(condition, key, texts), LITERAL + texts)
    headers = as_text(pd.DataFrame({"header": [condition.columns.get(key, key) for key in cells]}))
    return cells.to_csv(index=False, header=list(headers["header"]), lineterminator="\r\n")


def _clashes(condition: Condition, key: str, texts: pd.Series) -> pd.Series:
    missing = condition.missing if key != PATIENT else ()
    reserved = set(map(folded, [*condition.codes.get(key, {}), *missing]))
    forms = {
        text: [*code_forms(text), *map(folded, re.split(LIST_MARKS, text))]
        for text in texts.dropna().unique()
    }
    return texts.isin([text for text in forms if reserved.intersection(forms[text])])


def template(condition: Condition) -> str:
    return as_import_file(condition, as_visits(pd.DataFrame(), condition))
