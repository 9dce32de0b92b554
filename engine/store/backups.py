"""Backing up and restoring the whole store."""

import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pandas as pd

from tandem.engine.common.errors import InputError
from tandem.engine.store import audit, files, migrations
from tandem.engine.store.audit import Event
from tandem.engine.store.database import FileStore
from tandem.engine.store.erasure import copy_without
from tandem.engine.store.erasure_list import Erasure, add_erasures, erasures_beside, stored_erasures
from tandem.engine.store.models import discard_models
from tandem.engine.store.revisions import renew
from tandem.engine.store.sql import Connection, now, run


def back_up(store: FileStore, target: Path) -> None:
    if not store.path.exists():
        raise InputError(f"There is no store at {store.path}.")
    if target.exists() or target.resolve() in [
        files.beside(store.path, end) for end in ("wal", "erasures")
    ]:
        raise InputError(f"{target} exists or is reserved. Choose another name for the backup.")
    if not target.parent.is_dir():
        raise InputError(f"There is no folder {target.parent}.")
    with files.turn_at(store.path), store.open_for_writing() as connection:
        files.write_copy(connection, target)
        audit.record(connection, store.account(), Event("backed up the store"))


@dataclass(frozen=True)
class Restored:
    kept: Path | None  # the store that was replaced
    erased_again: int
    unrepeated: int  # erasures from before the store kept a list of them


def restore(store: FileStore, backup: Path, overwrite: bool) -> Restored:
    """The erasures and the audit trail since the backup stay."""
    if not backup.is_file() or backup.resolve() == store.path:
        raise InputError(f"{backup} is not a backup file.")
    with files.turn_at(store.path):
        if store.path.exists() and not overwrite:
            raise InputError(
                f"There is a store at {store.path}. To replace all that it holds, add --yes "
                "(in Python, overwrite=True). Or restore to another place (--db)."
            )
        erasures, events = _since_backup(store.path)
        with files.staged(store.path) as draft:
            erased_again = _copy_backup(backup, draft, erasures)
            with files.connect(draft) as restored:
                migrations.migrate(restored)
                unrepeated = _add_events(restored, events, erasures)
                add_erasures(restored, store.path, erasures)
                for name in {erasure.condition for erasure in erasures} if erased_again else ():
                    renew(restored, name)
                audit.record(restored, store.account(), Event("restored the store from a backup"))
            discard_models(store.path)
            kept = _set_aside(store.path) if store.path.exists() else None
            return Restored(kept, erased_again, unrepeated)


def _since_backup(path: Path) -> tuple[list[Erasure], pd.DataFrame | None]:
    """As much as can still be read: damage is the usual reason to restore."""
    erasures, events = erasures_beside(path), None
    with suppress(duckdb.Error), files.connect(path, read_only=True) as connection:
        erasures += stored_erasures(connection)
        events = run(connection, "select_events").df()
    return erasures, events


def _add_events(restored: Connection, events: pd.DataFrame | None, erasures: list[Erasure]) -> int:
    """Returns how many of the added events are erasures that the list lacks."""
    if events is None:
        return 0
    repeated = {*audit.trail(restored)["patient"], *(erasure.stand_in for erasure in erasures)}
    restored.register("incoming", events)
    run(restored, "insert_events")
    return len(set(events.loc[events["action"] == "erased a patient", "patient"]) - repeated)


def _copy_backup(backup: Path, draft: Path, erasures: list[Erasure]) -> int:
    damaged = InputError(f"{backup} is not a backup file, or it is damaged.")
    try:
        source = files.connect(backup, read_only=True)
    except duckdb.Error:
        raise damaged from None
    try:
        with source:
            if migrations.pending(source) == list(migrations.MIGRATIONS):
                raise InputError(f"{backup} is empty, not a backup.")
            # A backup that knows an erasure is newer: whoever has the id in it came afterwards.
            known = {erasure.stand_in for erasure in stored_erasures(source)}
            if later := [erasure for erasure in erasures if erasure.stand_in not in known]:
                return copy_without(source, draft, later)
            files.copy_database(source, draft)
            return 0
    except duckdb.Error as error:
        raise (damaged if files.is_damage(error) else error) from None


def _set_aside(path: Path) -> Path:
    """Byte for byte with its log, because the store may be too damaged to open."""
    kept = files.beside(path, f"before-restore-{now():%Y%m%d-%H%M%S-%f}.backup")
    shutil.copyfile(path, kept)
    if files.beside(path, "wal").exists():
        shutil.copyfile(files.beside(path, "wal"), files.beside(kept, "wal"))
    return kept
