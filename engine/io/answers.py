"""The user's answers about a file, which become part of the condition for the next one."""

from dataclasses import dataclass, field, replace
from datetime import date
from typing import Literal

from tandem.engine.common.errors import listing
from tandem.engine.common.names import folded
from tandem.engine.conditions.editing import Changes, edited
from tandem.engine.conditions.loading import parse_condition
from tandem.engine.conditions.reading import LeadingZeros
from tandem.engine.conditions.schema import Condition
from tandem.engine.io.doubts import DoubtError
from tandem.engine.io.far_out import far_out_values
from tandem.engine.io.tables.cells import Conventions
from tandem.engine.io.tables.consultations import Consultations, parse_records
from tandem.engine.io.tables.headers import header_meanings, is_export
from tandem.engine.io.tables.table import Table, header_form
from tandem.engine.store.consultations import stored_sites
from tandem.engine.store.database import Store

IdAnswer = Literal["per-site", "shared", "rows"]


@dataclass(frozen=True)
class ImportAnswers:
    conventions: Conventions = field(default_factory=Conventions)
    # Values, or `column=value` for one column only.
    missing: tuple[str, ...] = ()
    real: tuple[str, ...] = ()
    ids: IdAnswer | None = None
    leading_zeros: LeadingZeros | None = None
    visit: str | None = None


def read_with_answers(
    store: Store, source: str, table: Table, answers: ImportAnswers, today: date
) -> tuple[str, Consultations]:
    """The condition file with the answers in it, and the table's rows."""
    source = edited(source, _changes(store, parse_condition(source), table, answers))
    condition = parse_condition(source)
    rows = parse_records(table, condition, answers.conventions, today)
    learnt: Changes = {
        ("reading", name): value
        for name, value in rows.shown.items()
        if getattr(condition.reading, name) is None
    }
    learnt |= {
        ("codes", key, code): meant for key in rows.codes for code, meant in rows.codes[key].items()
    }
    real = [_column_and_value(text, condition) for text in answers.real]
    doubtful = []
    for found in far_out_values(rows.visits, condition, rows.marked):
        if (found.key, found.value) in real or (None, found.value) in real:
            learnt["codes", found.key, found.value] = found.value
        else:
            doubtful.append(found)
    if doubtful:
        heading = f'{table.name} has values that look like codes for "not known":'
        example = f"{doubtful[0].key}={doubtful[0].value}"
        advice = f"Say what each one means (--missing {example}, --real {example})."
        lines = listing(heading, list(map(str, doubtful)))
        raise DoubtError("far_out", f"{lines}\n{advice}", tuple(doubtful))
    return edited(source, learnt), replace(rows, are_same_people=answers.ids == "shared")


def _changes(store: Store, condition: Condition, table: Table, answers: ImportAnswers) -> Changes:
    stated = vars(answers.conventions) | {
        "leading_zeros": answers.leading_zeros,
        "visit": answers.visit,
    }
    if is_export(table):
        del stated["results"]  # an export says nothing about the clinic's own files
    if answers.ids != "shared" and answers.ids not in (None, condition.reading.ids):
        stated["ids"] = answers.ids
        if answers.ids == "per-site":
            with store.reading() as connection:
                stated["plain_sites"] = stored_sites(connection, condition) or None
    changes: Changes = {("reading", name): value for name, value in stated.items() if value}
    everywhere = list(condition.missing)
    for key, value in (_column_and_value(text, condition) for text in answers.missing):
        if key:
            changes["codes", key, value] = ""
        elif folded(value) not in map(folded, everywhere):
            everywhere.append(value)
            changes["missing",] = everywhere
    return changes


def _column_and_value(text: str, condition: Condition) -> tuple[str | None, str]:
    column, _, value = text.rpartition("=")
    keys = header_meanings(condition).get(header_form(column), set())
    return (min(keys), value.strip()) if len(keys) == 1 else (None, text.strip())
