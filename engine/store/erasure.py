"""Erasing a patient from every table and from the file's bytes.

A deleted row stays in a DuckDB file, so the store is written anew without the patient. Tables are
found by their columns, which covers those of later features too.
"""

from pathlib import Path
from uuid import uuid4

from tandem.engine.conditions.base import folded
from tandem.engine.errors import InputError, StoreError
from tandem.engine.store import audit, files
from tandem.engine.store.audit import Event
from tandem.engine.store.database import FileStore
from tandem.engine.store.files import quoted
from tandem.engine.store.migrations import MIGRATIONS
from tandem.engine.store.models import discard_models
from tandem.engine.store.revisions import renew
from tandem.engine.store.sql import Connection, run

WITHOUT_PATIENTS = {"cards", "conditions", "curriculum", "migrations", "tool_revisions", "verdicts"}
IS_THEIRS = "coalesce(condition = $condition AND patient = $patient, false)"


def locate(store: FileStore, patient: str, name: str | None) -> tuple[str, str]:
    """The condition and the stored spelling of the one patient meant."""
    with store.reading() as connection:
        places = {
            (condition, own)
            for table, columns in _tables(connection).items()
            if {"condition", "patient"} <= columns and table != "audit"
            for condition, own in connection.execute(
                f"SELECT DISTINCT condition, patient FROM {quoted(table)}"
            ).fetchall()
            if own and folded(own) == folded(patient) and name in (None, condition)
        }
    if not places:
        raise InputError(f"No patient {patient!r} is stored{f' for {name!r}' if name else ''}.")
    if len(places) > 1:
        names = ", ".join(sorted(condition for condition, _ in places))
        raise InputError(f"This id occurs in {names}. Say which with --from.")
    return places.pop()


def erase(store: FileStore, condition: str, patient: str) -> None:
    # The trail keeps who did what, under a name that leads back to nobody.
    stand_in = f"erased {uuid4().hex[:8]}"
    whose = {"condition": condition, "patient": patient, "stand_in": stand_in}
    with files.turn_at(store.path), files.staged(store.path) as draft:
        discard_models(store.path)
        with store.open_for_writing() as connection:
            _copy_without(connection, draft, whose)
        with files.connect(draft) as rewritten:
            renew(rewritten, condition)
            audit.record(rewritten, store.account(), Event("erased a patient", condition, stand_in))
        # Nobody asked for the copies from before an upgrade, so nobody would think to clear them.
        for copy in filter(Path.exists, map(store.copy_from_before, MIGRATIONS)):
            with files.staged(copy) as cleared, files.connect(copy, read_only=True) as connection:
                _copy_without(connection, cleared, whose)


def _copy_without(connection: Connection, target: Path, whose: dict[str, str]) -> None:
    files.copy_database(connection, target, schema_only=True)
    for table, columns in _tables(connection).items():
        rows = _remaining_rows(table, columns)
        parameters = {key: own for key, own in whose.items() if f"${key}" in rows}
        connection.execute(f'INSERT INTO "@target".{quoted(table)} {rows}', parameters)


def _tables(connection: Connection) -> dict[str, set[str]]:
    return {table: set(columns) for table, columns in run(connection, "select_columns").fetchall()}


def _remaining_rows(table: str, columns: set[str]) -> str:
    rows = f"SELECT * FROM {quoted(table)}"
    if table == "audit":
        return f"SELECT * REPLACE (if({IS_THEIRS}, $stand_in, patient) AS patient) FROM audit"
    if {"condition", "patient"} <= columns:
        return f"{rows} WHERE NOT {IS_THEIRS}"
    if "consultation" in columns:
        theirs = f"SELECT id FROM consultations WHERE {IS_THEIRS}"
        return f"{rows} WHERE NOT coalesce(consultation IN ({theirs}), false)"
    if table in WITHOUT_PATIENTS:
        return rows
    raise StoreError(f"Nothing was erased: the table {table!r} does not say whose its rows are.")
