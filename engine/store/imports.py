"""The list of a condition's imports, and taking the last one back."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta

import pandas as pd

from tandem.engine.common.errors import InputError, listing
from tandem.engine.conditions.schema import DATE, PATIENT
from tandem.engine.store.audit import Event
from tandem.engine.store.conditions import save_condition, stored_condition, versions
from tandem.engine.store.consultations import ID
from tandem.engine.store.database import Store
from tandem.engine.store.deletion import holds_records, remove_condition
from tandem.engine.store.revisions import renew
from tandem.engine.store.sql import Connection, changed_rows, now, run
from tandem.engine.text import wording


@dataclass(frozen=True)
class PastImport:
    moment: datetime
    first_new: int | None
    last_new: int | None
    version_before: int  # 0 where it brought the condition
    version_after: int
    account: str
    file: str | None
    action: str

    def __str__(self) -> str:
        return (
            f"{self.file or 'A file'}, {wording.moment(self.moment)}: {self.account} {self.action}"
        )


def last_import(connection: Connection, name: str) -> PastImport | None:
    rows = run(connection, "select_last_import", condition=name).fetchall()
    return PastImport(*rows[0]) if rows else None


def import_moment(connection: Connection, name: str) -> datetime:
    """It tells this import's values from all others, even if the clock was set back."""
    last = last_import(connection, name)
    return max(now(), last.moment + timedelta(microseconds=1)) if last else now()


def change_keys(connection: Connection, rows: pd.DataFrame, moment: datetime, drop: bool) -> None:
    """Gives the consultations, by their id, the patient and date of `rows`, or drops them."""
    if len(rows):
        connection.register("incoming", rows[[ID, PATIENT, DATE]].rename(columns={ID: "id"}))
        run(connection, "insert_earlier_keys", now=moment)
        run(connection, "delete_consultations" if drop else "update_keys")


def undoable(store: Store, name: str) -> PastImport:
    with store.reading() as connection:
        stored_condition(connection, name)
        if (last := last_import(connection, name)) is None:
            raise InputError(f"No import of {name!r} is left to take back.")
    return last


def undo_import(store: Store, name: str, shown: PastImport) -> tuple[str, list[str]]:
    """`shown` is the one that the user agreed to. Returns a summary and notes."""
    with store.writing(Event("took back an import", name, file=shown.file)) as connection:
        if (last := last_import(connection, name)) is None or last.moment != shown.moment:
            raise InputError("That is no longer the last import, so nothing was taken back.")
        this = {"condition": name, "moment": last.moment}
        added = {"condition": name, "first": last.first_new, "last": last.last_new}
        removed = changed_rows(connection, "undo/delete_values", **this)
        rows = changed_rows(connection, "undo/delete_added", **added)
        kept = run(connection, "undo/select_kept", **added).fetchall()
        run(connection, "undo/stage_keys", **this)
        run(connection, "undo/restore_keys")
        run(connection, "undo/stage_corrections", **this)
        restored = changed_rows(connection, "undo/insert_restored")
        run(connection, "undo/delete_restored")
        run(connection, "undo/delete_import", **this)
        renew(connection, name)
        notes = _kept_notes(kept) + _restore_condition(connection, name, last, store.account())
    summary = (
        f"Consultations removed: {rows:,}. Values removed: {removed:,}. Put back: {restored:,}."
    )
    return summary, notes


def _kept_notes(kept: list[tuple[str, date | None]]) -> list[str]:
    heading = "These consultations stay, with only what was entered in the app:"
    return [listing(heading, [f"{patient}, {day or 'undated'}" for patient, day in kept])] * bool(
        kept
    )


def _restore_condition(
    connection: Connection, name: str, last: PastImport, account: str
) -> list[str]:
    sources = ["", *(version.source for version in versions(connection, name))]
    before, after = sources[last.version_before], sources[last.version_after]
    if before == after:
        return []
    if sources[-1] == after:
        if not before and not holds_records(connection, name):
            remove_condition(connection, name)
            return ["The condition came with that import, and has gone with it."]
        with suppress(InputError):  # it no longer fits what has been entered since
            if before:
                save_condition(connection, before, account)
                return ["The condition is as it was before that import."]
    return ["The condition stays as it is, as it has been edited or used since."]
