"""From a clinic's file into the store, all or nothing."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

from tandem.engine.conditions.loading import (
    built_in_names,
    built_in_source,
    parse_condition,
    read_source,
)
from tandem.engine.conditions.schema import Condition
from tandem.engine.errors import InputError, unknown_name
from tandem.engine.store.conditions import save_condition, stored_conditions
from tandem.engine.store.consultations import Saved, save_visits
from tandem.engine.store.database import Store
from tandem.engine.tables.cells import Conventions
from tandem.engine.tables.consultations import Consultations, read_records


@dataclass(frozen=True)
class Imported:
    condition: Condition
    table: Consultations
    saved: Saved


def condition_source(store: Store, file_or_name: str) -> str:
    if file_or_name.lower().endswith(".toml"):
        return read_source(Path(file_or_name))
    with store.reading() as connection:
        stored = stored_conditions(connection)
    if file_or_name in stored:
        return stored[file_or_name].source
    if file_or_name in built_in_names():
        return built_in_source(file_or_name)
    known = [*stored, *built_in_names()]
    raise InputError(
        f"Give a .toml file or a known name: {unknown_name('condition', file_or_name, known)}."
    )


def import_file(
    store: Store, source: str, path: Path, conventions: Conventions, today: date
) -> Imported:
    condition = parse_condition(source)
    table = read_records(path, condition, conventions, today)
    with store.writing() as connection:
        save_condition(connection, source)
        saved = save_visits(connection, condition, table.visits, "import")
    return Imported(condition, table, saved)
