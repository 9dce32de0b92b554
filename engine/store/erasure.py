"""Erasing a patient from every table and from the file's bytes.

A deleted row stays in a DuckDB file, so the store is written anew without the patient. Tables are
found by their columns, which covers those of later features too.
"""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import duckdb
import pandas as pd

from tandem.engine.common.errors import InputError, StoreError
from tandem.engine.common.names import folded
from tandem.engine.store import files
from tandem.engine.store.audit import Event
from tandem.engine.store.conditions import stored_conditions
from tandem.engine.store.database import FileStore
from tandem.engine.store.erasure_list import Erasure, add_erasures, id_digest, stored_erasures
from tandem.engine.store.files import quoted
from tandem.engine.store.models import discard_models
from tandem.engine.store.revisions import renew
from tandem.engine.store.sql import Connection, now, run, table_columns

WITHOUT_PATIENTS = {
    "cards",
    "condition_versions",
    "conditions",
    "curriculum",
    "erasures",
    "imports",
    "migrations",
    "tool_revisions",
    "trials",
    "verdicts",
}
# A shorter id, such as 1, says nothing in a file's name.
NAMES_AN_ERASED_ID = (
    "EXISTS (FROM erased AS gone WHERE length(gone.patient) > 2 "
    "AND contains(lower(file), lower(gone.patient)))"
)


@dataclass(frozen=True)
class Whereabouts:
    """Where an id occurs, by the names of conditions and tools."""

    meant: list[str]
    elsewhere: list[str]  # there it may be somebody else's


def locate(store: FileStore, patient: str, name: str | None) -> Whereabouts:
    """Conditions that follow each other have the same patients, so they are meant together."""
    with store.reading() as connection:
        places = _places_of(patient, connection)
        erased = {
            erasure.condition
            for erasure in stored_erasures(connection)
            if erasure.digest == id_digest(erasure.condition, patient)
        }
        families = _families(connection)
        for copy in store.side_copies():
            with suppress(duckdb.Error), files.connect(copy, read_only=True) as older:
                places |= _places_of(patient, older)
    family = families.get(name, {name}) if name else None
    meant = {place for place in places if not family or place in family}
    if not meant and not (erased & family if family else erased):
        raise InputError(f"No patient {patient!r} is stored{f' for {name!r}' if name else ''}.")
    if len({min(families.get(place, {place})) for place in meant}) > 1:
        raise InputError(f"This id occurs in {', '.join(sorted(meant))}. Say which with --from.")
    return Whereabouts(sorted(meant), sorted(places - meant))


def erase(store: FileStore, names: list[str], patient: str) -> list[Path]:
    """Returns the copies beside the store that are too damaged to be cleared."""
    # The trail keeps who did what, under a name that leads back to nobody.
    stand_in, account = f"erased {uuid4().hex[:8]}", store.account()
    erasures = [Erasure(id_digest(name, patient), name, stand_in, now(), account) for name in names]
    with files.turn_at(store.path), files.staged(store.path) as draft:
        discard_models(store.path)
        with store.open_for_writing() as connection:
            # An old sheet would bring them back under the id that was corrected.
            former = run(connection, "select_former_ids").fetchall()
            erasures += [
                Erasure(id_digest(name, old), name, stand_in, now(), account)
                for name, old, new in former
                if name in names and folded(new) == folded(patient)
            ]
            copy_without(connection, draft, erasures)
        with files.connect(draft) as rewritten:
            for name in names:
                renew(rewritten, name)
            add_erasures(rewritten, store.path, erasures)
        # Nobody asked for these copies, so nobody would think to clear them.
        return [copy for copy in store.side_copies() if not _clear(copy, erasures)]


def readmit(store: FileStore, patient: str, name: str) -> None:
    """Lets imports bring an erased id's rows again."""
    with store.writing(Event("readmitted an erased id to imports", name)) as connection:
        digests = {id_digest(member, patient) for member in _families(connection).get(name, {name})}
        if not any(erasure.digest in digests for erasure in stored_erasures(connection)):
            raise InputError(f"No patient {patient!r} has been erased from {name!r}.")
        for digest in digests:
            run(connection, "update_readmitted", digest=digest)
        add_erasures(connection, store.path, [])


def copy_without(connection: Connection, target: Path, erasures: Collection[Erasure]) -> int:
    """Returns how many of the erased patients it left out."""
    stand_ins = {erasure.digest: erasure.stand_in for erasure in erasures}
    names = {erasure.condition for erasure in erasures}
    erased = [
        (name, patient, stand_ins[digest])
        for name, patient in _patients(connection)
        if name in names and (digest := id_digest(name, patient)) in stand_ins
    ]
    connection.register(
        "erased", pd.DataFrame(erased, columns=["condition", "patient", "stand_in"], dtype="str")
    )
    files.copy_database(connection, target, schema_only=True)
    tables = table_columns(connection)
    for table in tables:
        connection.execute(f'INSERT INTO "@target".{quoted(table)} {_remaining(table, tables)}')
    return len({stand_in for *_, stand_in in erased})


def _clear(copy: Path, erasures: list[Erasure]) -> bool:
    try:
        with files.staged(copy) as cleared, files.connect(copy, read_only=True) as connection:
            copy_without(connection, cleared, erasures)
    except (duckdb.Error, StoreError) as error:
        if isinstance(error, duckdb.Error) and not files.is_damage(error):
            raise
        return False
    return True


def _families(connection: Connection) -> dict[str, set[str]]:
    families: dict[str, set[str]] = {}
    for name, stored in stored_conditions(connection).items():
        if follows := stored.condition.follows:
            pair = (name, follows.condition)
            family = set(pair).union(*(families.get(member, ()) for member in pair))
            families |= dict.fromkeys(family, family)
    return families


def _places_of(patient: str, connection: Connection) -> set[str]:
    return {name for name, stored in _patients(connection) if folded(stored) == folded(patient)}


def _patients(connection: Connection) -> set[tuple[str, str]]:
    return {
        pair
        for table, columns in table_columns(connection).items()
        for name in ({"patient", "former_id"} & columns if "condition" in columns else ())
        for pair in connection.execute(
            f"SELECT DISTINCT condition, {name} FROM {quoted(table)} WHERE {name} IS NOT NULL"
        ).fetchall()
    }


def _is_erased(column: str) -> str:
    return f"(condition, {column}) IN (SELECT condition, patient FROM erased)"


def _remaining(table: str, tables: dict[str, set[str]]) -> str:
    rows, columns = f"SELECT * FROM {quoted(table)}", tables[table]
    if table == "audit":
        file = f", if({NAMES_AN_ERASED_ID}, NULL, file) AS file" * ("file" in columns)
        return (
            f"SELECT audit.* REPLACE (coalesce(stand_in, audit.patient) AS patient{file}) "
            "FROM audit LEFT JOIN erased USING (condition, patient) ORDER BY audit.rowid"
        )
    if "former_id" in columns:
        return f"{rows} WHERE NOT ({_is_erased('patient')} OR {_is_erased('former_id')})"
    if {"condition", "patient"} <= columns:
        return f"{rows} ANTI JOIN erased USING (condition, patient) ORDER BY rowid"
    if "consultation" in columns:
        theirs = " UNION ".join(
            f"SELECT id FROM {name} SEMI JOIN erased USING (condition, patient)"
            for name in ("consultations", "removed_consultations")
            if name in tables
        )
        if "earlier_keys" in tables:  # a dropped consultation is known only there
            theirs += (
                " UNION SELECT id FROM earlier_keys ANTI JOIN consultations USING (id) "
                f"WHERE {_is_erased('patient')} OR {_is_erased('former_id')}"
            )
        return f"{rows} WHERE NOT coalesce(consultation IN ({theirs}), false)"
    if table in WITHOUT_PATIENTS:
        return rows
    raise StoreError(f"Nothing was erased: the table {table!r} does not say whose its rows are.")
