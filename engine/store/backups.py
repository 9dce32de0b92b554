"""Backing up and restoring the whole store."""

import shutil
from pathlib import Path

import duckdb

from tandem.engine.errors import InputError
from tandem.engine.store import audit, files, migrations
from tandem.engine.store.audit import Event
from tandem.engine.store.database import FileStore
from tandem.engine.store.models import discard_models
from tandem.engine.store.sql import now


def back_up(store: FileStore, target: Path) -> None:
    if not store.path.exists():
        raise InputError(f"There is no store at {store.path}.")
    if target.exists() or target.resolve() == files.beside(store.path, "wal"):
        raise InputError(f"{target} exists or is reserved. Choose another name for the backup.")
    if not target.parent.is_dir():
        raise InputError(f"There is no folder {target.parent}.")
    with files.turn_at(store.path), store.open_for_writing() as connection:
        files.write_copy(connection, target)
        audit.record(connection, store.account(), Event("backed up the store"))


def restore(store: FileStore, backup: Path, overwrite: bool) -> Path | None:
    """Returns where the store that was replaced is kept."""
    if not backup.is_file() or backup.resolve() == store.path:
        raise InputError(f"{backup} is not a backup file.")
    with files.turn_at(store.path):
        if store.path.exists() and not overwrite:
            raise InputError(
                f"There is a store at {store.path}. Add --yes to replace all that it holds, "
                "or restore to another place with --db."
            )
        with files.staged(store.path) as draft:
            _copy_backup(backup, draft)
            with files.connect(draft) as restored:
                migrations.migrate(restored)
                audit.record(restored, store.account(), Event("restored the store from a backup"))
            discard_models(store.path)
            return _set_aside(store.path) if store.path.exists() else None


def _copy_backup(backup: Path, draft: Path) -> None:
    try:
        source = files.connect(backup, read_only=True)
    except duckdb.Error:
        raise InputError(f"{backup} is not a backup file, or it is damaged.") from None
    with source:
        if migrations.pending(source) == list(migrations.MIGRATIONS):
            raise InputError(f"{backup} is empty, not a backup.")
        files.copy_database(source, draft)


def _set_aside(path: Path) -> Path:
    """Byte for byte with its log, because the store may be too damaged to open."""
    kept = files.beside(path, f"before-restore-{now():%Y%m%d-%H%M%S-%f}.backup")
    shutil.copyfile(path, kept)
    if files.beside(path, "wal").exists():
        shutil.copyfile(files.beside(path, "wal"), files.beside(kept, "wal"))
    return kept
