"""Backing up and restoring the whole store."""

from pathlib import Path

from tandem.engine.errors import InputError
from tandem.engine.store import audit, files, migrations
from tandem.engine.store.audit import Event
from tandem.engine.store.database import FileStore


def back_up(store: FileStore, target: Path) -> None:
    if not store.path.exists():
        raise InputError(f"There is no store at {store.path}.")
    if target.exists():
        raise InputError(f"{target} exists. Choose another name for the backup.")
    with files.turn_at(store.path), store.open_for_writing() as connection:
        files.write_copy(connection, target)
        audit.record(connection, store.account(), Event("backed up the store"))


def restore(store: FileStore, backup: Path, overwrite: bool) -> None:
    if not backup.is_file() or backup.resolve() == store.path:
        raise InputError(f"{backup} is not a backup file.")
    with files.turn_at(store.path):
        if store.path.exists() and not overwrite:
            raise InputError(
                f"There is a store at {store.path}. Add --yes to replace all that it holds, "
                "or restore to another place with --db."
            )
        with files.staged(store.path) as draft:
            with files.connect(backup, read_only=True) as connection:
                if migrations.pending(connection) == list(migrations.MIGRATIONS):
                    raise InputError(f"{backup} is empty, not a backup.")
                files.copy_database(connection, draft)
            with files.connect(draft) as restored:
                migrations.migrate(restored)
                audit.record(restored, store.account(), Event("restored the store from a backup"))
