"""Brings a store to this release's format."""

from tandem.engine.common.errors import StoreError
from tandem.engine.store.sql import SQL_FOLDER, Connection, now, run
from tandem.engine.store.views import make_views

MIGRATIONS = {
    int(path.name.split("_")[0]): f"migrations/{path.stem}"
    for path in sorted((SQL_FOLDER / "migrations").glob("*.sql"))
}


def pending(connection: Connection) -> list[int]:
    """The migrations that the store lacks. Refuses a store that this release must not touch."""
    tables = {name for (name,) in run(connection, "select_tables").fetchall()}
    if tables and not {"migrations", "conditions"} <= tables:
        raise StoreError("This DuckDB file is not a Tandem store. It was left as it is.")
    version = run(connection, "select_version").fetchall()[0][0] if tables else 0
    if version > max(MIGRATIONS):
        raise StoreError(
            f"This store has format {version}, from a newer Tandem; this one knows formats up to "
            f"{max(MIGRATIONS)}. Upgrade Tandem to open it. The store was left as it is."
        )
    return [number for number in MIGRATIONS if number > version]


def migrate(connection: Connection) -> None:
    for number in (numbers := pending(connection)):
        run(connection, MIGRATIONS[number])
        run(connection, "insert_migration", version=number, now=now())
    if numbers:
        make_views(connection)
