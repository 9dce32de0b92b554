"""Runs the statements kept in sql/."""

from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from duckdb import DuckDBPyConnection as Connection

SQL_FOLDER = Path(__file__).parents[2] / "sql"


def run(connection: Connection, statement: str, /, **parameters: object) -> Connection:
    return connection.execute(statement_text(statement), parameters)


def changed_rows(connection: Connection, statement: str, /, **parameters: object) -> int:
    return int(run(connection, statement, **parameters).fetchall()[0][0])


def table_columns(connection: Connection) -> dict[str, set[str]]:
    return {table: set(columns) for table, columns in run(connection, "select_columns").fetchall()}


def now() -> datetime:
    """Times are stored in UTC, without a zone."""
    return datetime.now(UTC).replace(tzinfo=None)


@cache
def statement_text(statement: str) -> str:
    return (SQL_FOLDER / f"{statement}.sql").read_text(encoding="utf-8")
