"""Moving and removing a consultation, and keeping an import from undoing that or an erasure."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime

import numpy as np
import pandas as pd

from tandem.engine.common.errors import InputError, listing
from tandem.engine.common.names import folded, without_zeros
from tandem.engine.conditions.schema import DATE, PATIENT, STOP_DATE, Condition
from tandem.engine.conditions.visits import day_of, is_on
from tandem.engine.store.audit import Event
from tandem.engine.store.consultations import consultation_days, load_visits
from tandem.engine.store.database import Store
from tandem.engine.store.erasure_list import id_digest, stored_erasures
from tandem.engine.store.revisions import renew
from tandem.engine.store.sql import Connection, now, run
from tandem.engine.text import wording


@dataclass(frozen=True)
class Removal:
    id: int
    patient: str
    day: date | None
    removed_at: datetime
    moved_to: date | None


def move_visit(
    store: Store, condition: Condition, patient: str, day: date | None, to: date, today: date
) -> None:
    """Its values, decisions and labels go along."""
    with store.writing(Event("moved a visit", condition.name, patient)) as connection:
        visit = _consultation_id(connection, condition, patient, day)
        visits = load_visits(connection, condition, patient)
        ends = visits.loc[is_on(visits, day), condition.later_date_keys].iloc[0]
        stop = ends[STOP_DATE]
        if to > today:
            raise InputError("A visit cannot lie in the future.")
        if is_on(visits, to).any():
            raise InputError(f"There is a visit on {wording.day(to)} already.")
        if stop < pd.Timestamp(to):
            raise InputError(f"Its treatment was stopped on {wording.day(stop)}, before that day.")
        if (ends < pd.Timestamp(to)).any():
            raise InputError(f"Its follow-up ended on {wording.day(ends.min())}, before that day.")
        run(connection, "insert_removed", id=visit, now=now(), moved_to=to)
        run(connection, "update_consultation_date", id=visit, date=to)
        renew(connection, condition.name)


def remove_visit(store: Store, condition: Condition, patient: str, day: date | None) -> None:
    with store.writing(Event("removed a visit", condition.name, patient)) as connection:
        visit = _consultation_id(connection, condition, patient, day)
        run(connection, "insert_removed", id=visit, now=now(), moved_to=None)
        run(connection, "delete_consultation", id=visit)
        renew(connection, condition.name)


def put_back(store: Store, name: str, removal: Removal) -> None:
    with store.writing(Event("put a removed visit back", name, removal.patient)) as connection:
        if removal not in _removals(connection, name, removal.patient):
            raise InputError("There is a visit on that day now, so this one cannot be put back.")
        run(connection, "insert_put_back", id=removal.id)
        run(connection, "delete_removed", id=removal.id)
        renew(connection, name)


def removals(store: Store, name: str, patient: str) -> list[Removal]:
    with store.reading() as connection:
        found = _removals(connection, name)
    return [removal for removal in found if folded(removal.patient) == folded(patient)]


def importable(
    connection: Connection, name: str, rows: pd.DataFrame, are_visits: bool = True
) -> tuple[np.ndarray, list[str]]:
    """Which rows an import may store, and notes on the others."""
    removed = {(folded(r.patient), r.day): r for r in _removals(connection, name) if are_visits}
    erased_at = {
        erasure.digest: erasure.erased_at
        for erasure in stored_erasures(connection)
        if erasure.condition == name and not erasure.is_readmitted
    }
    allowed, erased, withdrawn = np.ones(len(rows), dtype=bool), [], []
    touched = {patient for patient, _ in removed}
    ids = rows[PATIENT].unique() if removed or erased_at else []
    moments = _erased_at(connection, name, ids, erased_at) if erased_at else {}
    patients = [patient for patient in ids if folded(patient) in touched or patient in moments]
    for place in np.flatnonzero(rows[PATIENT].isin(patients)):
        patient, stamp = rows[[PATIENT, DATE]].iloc[place]
        day = day_of(stamp)
        if (moment := moments.get(patient)) and not stamp > moment:
            allowed[place] = False
            erased.append(patient)
        elif removal := removed.get((folded(patient), day)):
            fate = f"moved to {removal.moved_to}" if removal.moved_to else "removed"
            allowed[place] = False
            withdrawn.append(f"{patient}, {day or 'undated'}: {fate}")
    headings = {
        "Left out, as these patients were erased (`tandem readmit` lets an id in again):": erased,
        "Left out, as these visits were moved or removed in the app:": withdrawn,
    }
    return allowed, [
        listing(heading, list(dict.fromkeys(lines))) for heading, lines in headings.items() if lines
    ]


def moved_from(connection: Connection, name: str, rows: pd.DataFrame) -> set[int]:
    """The consultations that `rows` still have under the date from before a move in the app."""
    moved = [removal for removal in _removals(connection, name) if removal.moved_to]
    rows = rows[rows[DATE].isin([pd.Timestamp(removal.day) for removal in moved])]
    present = {(folded(patient), day_of(day)) for patient, day in rows[[PATIENT, DATE]].to_numpy()}
    return {removal.id for removal in moved if (folded(removal.patient), removal.day) in present}


def _erased_at(
    connection: Connection, name: str, ids: Iterable[str], by_digest: dict[str, datetime]
) -> dict[str, datetime]:
    """An erased id counts also after a spreadsheet has taken its leading zeros."""
    rows = run(connection, "select_patients", condition=name, form=None, irregular="").fetchall()
    stored = [row[0] for row in rows]
    widths = {0, *(len(patient) for patient in stored if re.fullmatch(r"0\d+", patient))}
    known, moments = set(stored), {}
    for patient in ids:
        is_number = patient not in known and (bare := without_zeros(patient)).isdigit()
        for form in {patient, *(bare.zfill(width) for width in widths if is_number)}:
            if moment := by_digest.get(id_digest(name, form)):
                moments[patient] = moment
    return moments


def _removals(connection: Connection, name: str, patient: str | None = None) -> list[Removal]:
    rows = run(connection, "select_removed", condition=name, patient=patient).fetchall()
    return [Removal(*row) for row in rows]


def _consultation_id(
    connection: Connection, condition: Condition, patient: str, day: date | None
) -> int:
    days = consultation_days(connection, condition, patient)
    if not (is_it := is_on(days, day)).any():
        raise InputError("This visit has been moved or removed meanwhile.")
    return int(days.index[is_it][0])
