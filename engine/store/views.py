"""Each condition's views, which an analyst can query."""

import duckdb

from tandem.engine.conditions.loading import parse_condition
from tandem.engine.conditions.schema import DATE, PATIENT, Condition
from tandem.engine.conditions.visits import column_types
from tandem.engine.store.files import quoted
from tandem.engine.store.sql import Connection, run, statement_text

KINDS = ("consultations", "outcomes", "decisions")


def make_views(connection: Connection) -> None:
    for name, source, _ in run(connection, "select_conditions").fetchall():
        for kind in KINDS:
            query = _query(kind, parse_condition(source))
            connection.execute(f"CREATE OR REPLACE VIEW {_view(kind, name)} AS {query}")


def drop_views(connection: Connection, name: str) -> None:
    for kind in KINDS:
        connection.execute(f"DROP VIEW {_view(kind, name)}")


def _view(kind: str, name: str) -> str:
    # SQL names ignore letter case, and those of conditions do not.
    spelled = "".join(f"^{letter}" if letter != letter.lower() else letter for letter in name)
    return f"condition_views.{quoted(f'{spelled}_{kind}')}"


def _query(kind: str, condition: Condition) -> str:
    fields = [
        f'"@".{"numbers" if dtype == "float64" else "texts"}'
        f'[list_position("@".fields, {_literal(key)})]'
        f"{'::DATE' * (key in condition.later_date_keys)} AS {quoted(key)}"
        for key, dtype in column_types(condition).items()
        if key not in (PATIENT, DATE)
    ]
    return statement_text(f"views/{kind}").format(
        name=_literal(condition.name),
        consultations=_view(KINDS[0], condition.name),
        fields=", ".join(fields),
        attributes=", ".join(f"visit.{quoted(key)}" for key in condition.attributes),
        aspects=", ".join(map(_literal, condition.result_keys)) or "NULL",
    )


def _literal(text: str) -> str:
    """A view takes no parameters."""
    return str(duckdb.ConstantExpression(text))
