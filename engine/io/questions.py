"""A file's patients as questions, together with what the store knows about them."""

from datetime import date

import pandas as pd

from tandem.engine.common.errors import listing
from tandem.engine.common.names import Ids, respelled
from tandem.engine.conditions.schema import DATE, PATIENT, Condition
from tandem.engine.io.identities import stored_spellings
from tandem.engine.io.tables.cells import Conventions
from tandem.engine.io.tables.consultations import read_questions
from tandem.engine.io.tables.reader import TableSource
from tandem.engine.store.audit import Event
from tandem.engine.store.consultations import on_visits_before, stored_patients, visits_of_patients
from tandem.engine.store.database import Store

KEYS = [PATIENT, DATE]


def with_stored_rows(
    asked: pd.DataFrame, stored: pd.DataFrame, today: date
) -> tuple[pd.DataFrame, list[str]]:
    """The file's rows joined with the same patients' stored ones up to the question, and notes.

    A stored patient's undated question is about today. On a day that both have, the file's values
    stand and the store fills the gaps. The ids keep the file's spelling.
    """
    ids = Ids(asked[PATIENT].unique())
    stored = stored.assign(**{PATIENT: ids.respelled(stored[PATIENT])})
    stored = stored[stored[PATIENT].isin(asked[PATIENT])]
    found = f"Found in the store: {stored[PATIENT].nunique():,} of {asked[PATIENT].nunique():,}"
    if stored.empty:
        return asked, [f"{found} patients."]
    notes = [f"{found} patients. Their stored rows count, unless you ask from the file only."]
    is_question = ~asked.duplicated(PATIENT, keep="last") & asked[PATIENT].isin(stored[PATIENT])
    asked = asked.copy()
    asked.loc[is_question & asked[DATE].isna(), DATE] = pd.Timestamp(today)
    is_later = stored[DATE] > stored[PATIENT].map(asked[is_question].set_index(PATIENT)[DATE])
    if later := list(stored.loc[is_later, PATIENT].unique()):
        notes.append(listing("Asked about an earlier day, so later rows do not count:", later))
    both = pd.concat([asked, stored[~is_later]], ignore_index=True)
    by_day = both.groupby(KEYS, dropna=False)
    differs = by_day.nunique().gt(1).stack()
    if clashes := [f"{patient}: {key}" for patient, _, key in differs.index[differs]]:
        notes.append(listing("The file's value is used in place of the stored one:", clashes))
    joined = by_day.first().reset_index()[both.columns].astype(both.dtypes)
    return joined.sort_values(KEYS, na_position="first", ignore_index=True), notes


def questions_from(
    source: TableSource,
    conventions: Conventions,
    store: Store,
    condition: Condition,
    file_only: bool,
) -> tuple[pd.DataFrame, list[str]]:
    """Using stored rows counts as viewing them, and goes on the audit trail."""
    asked = read_questions(source, condition, conventions)
    if file_only:
        return asked.visits, asked.notes
    ids = asked.visits[PATIENT].drop_duplicates()
    with store.reading() as connection:
        known = stored_patients(connection, condition)
        ignores_zeros = condition.reading.leading_zeros == "ignore"
        spelled = (
            stored_spellings(ids, known, condition) if ignores_zeros else respelled(ids, known)
        )
        stored = visits_of_patients(connection, condition, spelled)
    stored[PATIENT] = stored[PATIENT].map(dict(zip(spelled, ids, strict=True))).astype("str")
    if (results := asked.earlier_results) is not None and len(results):
        results = on_visits_before(results, stored, condition)
        stored = stored.set_index(KEYS).fillna(results.set_index(KEYS)).reset_index()
    visits, notes = with_stored_rows(asked.visits, stored, date.today())
    if visits is not asked.visits:
        store.note(Event("viewed the stored rows of a file's patients", condition.name))
    return visits, [*asked.notes, *notes]
