"""From a clinic's file into the store, all or nothing."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tandem.engine.common.errors import InputError, unknown_name
from tandem.engine.conditions.loading import (
    built_in_names,
    built_in_source,
    parse_condition,
    read_source,
)
from tandem.engine.conditions.schema import PATIENT
from tandem.engine.io.tables.consultations import Consultations
from tandem.engine.records.courses import unused_outcomes
from tandem.engine.records.editing import field_label
from tandem.engine.store.audit import Event
from tandem.engine.store.conditions import save_condition, stored_conditions
from tandem.engine.store.consultations import (
    consultation_days,
    on_visits_before,
    save_visits,
)
from tandem.engine.store.database import FileStore, Store
from tandem.engine.store.origins import kept_out_notes
from tandem.engine.store.removal import importable


@dataclass(frozen=True)
class Report:
    summary: str
    notes: list[str]


def known_sources(store: Store) -> dict[str, str]:
    """The condition files that go by a name: the stored ones, then the built-in ones."""
    with store.reading() as connection:
        stored = {name: saved.source for name, saved in stored_conditions(connection).items()}
    return stored | {name: built_in_source(name) for name in built_in_names() if name not in stored}


def condition_source(store: Store, file_or_name: str) -> str:
    if file_or_name.lower().endswith(".toml"):
        return read_source(Path(file_or_name))
    known = known_sources(store)
    if file_or_name not in known:
        problem = unknown_name("condition", file_or_name, known)
        raise InputError(f"Give a .toml file or a known name: {problem}.")
    return known[file_or_name]


def import_visits(store: Store, visits: dict[str, pd.DataFrame]) -> None:
    """Rows that need no reading, such as a demo's, by their condition's source."""
    with store.writing(Event("imported simulated records")) as connection:
        for source, rows in visits.items():
            save_condition(connection, source)
            save_visits(connection, parse_condition(source), rows, "import")


def start_condition(store: Store, source: str) -> None:
    with store.writing(Event("started a condition", parse_condition(source).name)) as connection:
        save_condition(connection, source)


def import_table(
    store: FileStore, source: str, table: Consultations, rehearse: bool = False
) -> Report:
    """With `rehearse`, tells what an import would do and stores nothing."""
    condition = parse_condition(source)
    event = Event(f"imported {len(table.visits):,} consultations", condition.name)
    with store.rehearsing() if rehearse else store.writing(event) as connection:
        save_condition(connection, source)
        allowed, left_out = importable(connection, condition.name, table.visits)
        visits, notes = table.visits[allowed], [*table.notes, *left_out]
        if (results := table.earlier_results) is not None and len(results):
            placed = on_visits_before(results, consultation_days(connection, condition), condition)
            visits = pd.concat([visits, placed], ignore_index=True)
            if lost := len(results) - len(placed):
                notes.append(f"Results left out, as the patient has no visit before them: {lost:,}")
        saved = save_visits(connection, condition, visits, "import")
    notes += kept_out_notes(saved.kept_out)
    if saved.replaced:
        counts = (
            f"{field_label(condition, key)} {count:,}"
            for key, count in sorted(saved.replaced.items())
        )
        notes.append(f"Changed, with the earlier value kept as a correction: {', '.join(counts)}")
    replaced = sum(saved.replaced.values())
    if unused := unused_outcomes(table.visits, condition):
        notes.append(
            f"Courses with an outcome on a later row only: {unused:,}. An outcome is read from the "
            "row that started the option, so these count as unknown."
        )
    return Report(
        f"{len(table.visits):,} consultations of {table.visits[PATIENT].nunique():,} patients. "
        f"New consultations: {saved.new_consultations:,}. "
        f"Stored values changed: {replaced:,}. Values added: {saved.written_values - replaced:,}.",
        notes,
    )
