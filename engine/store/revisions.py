"""A condition, or a tool's own records, gets a new revision with every write."""

from tandem.engine.store.sql import Connection, run

HEARING, GOALS, RISK = "hearing", "goals", "risk"
# Where a condition's name is asked for, these stand for the tools' own records.
TOOLS = (HEARING, GOALS, RISK)


def renew(connection: Connection, name: str) -> None:
    run(connection, "upsert_tool_revision" if name in TOOLS else "update_revision", condition=name)


def revision_of(connection: Connection, name: str) -> str | None:
    rows = run(connection, "select_revision", condition=name).fetchall()
    return str(rows[0][0]) if rows else None
