"""Deleting a condition with all its records."""

from pathlib import Path

from tandem.engine.store import files
from tandem.engine.store.audit import Event
from tandem.engine.store.conditions import stored_condition
from tandem.engine.store.database import FileStore
from tandem.engine.store.files import quoted
from tandem.engine.store.models import discard_models
from tandem.engine.store.sql import Connection, now, run, table_columns
from tandem.engine.store.views import drop_views

OUTLAST_A_CONDITION = {"audit", "erasures"}
ABOUT_A_CONDITION = {"condition_versions", "imports", "verdicts"}


def delete_condition(store: FileStore, name: str) -> Path:
    """Returns the copy of the store from before, which an erasure clears like the store itself."""
    copy = files.beside(store.path, f"before-deletion-{now():%Y%m%d-%H%M%S-%f}.backup")
    with files.turn_at(store.path), store.open_for_writing() as connection:
        stored_condition(connection, name)
        files.write_copy(connection, copy)
    with store.writing(Event("deleted a condition and its records", name)) as connection:
        remove_condition(connection, name)
        discard_models(store.path)
    return copy


def holds_records(connection: Connection, name: str) -> bool:
    return any(
        connection.execute(f"FROM {quoted(table)} WHERE condition = ? LIMIT 1", [name]).fetchall()
        for table in _own_tables(connection) - ABOUT_A_CONDITION
    )


def remove_condition(connection: Connection, name: str) -> None:
    """Tables are found by their columns, as in an erasure."""
    tables, own = table_columns(connection), _own_tables(connection)
    ids = " UNION ".join(
        f"SELECT id FROM {table} WHERE condition = $1"
        for table in ("consultations", "removed_consultations", "earlier_keys")
    )
    for table in (table for table, columns in tables.items() if "consultation" in columns):
        connection.execute(f"DELETE FROM {quoted(table)} WHERE consultation IN ({ids})", [name])
    for table in own:
        connection.execute(f"DELETE FROM {quoted(table)} WHERE condition = ?", [name])
    run(connection, "delete_condition", condition=name)
    drop_views(connection, name)


def _own_tables(connection: Connection) -> set[str]:
    tables = table_columns(connection).items()
    return {table for table, columns in tables if "condition" in columns} - OUTLAST_A_CONDITION
