"""Condition files by their name or path, joined with what the store has learnt since."""

from dataclasses import dataclass
from pathlib import Path

from tandem.engine.common.errors import InputError, listing, unknown_name
from tandem.engine.conditions.editing import with_changes_since
from tandem.engine.conditions.loading import (
    built_in_names,
    built_in_source,
    parse_condition,
    read_source,
)
from tandem.engine.store.conditions import stored_conditions, versions
from tandem.engine.store.database import Store


@dataclass(frozen=True)
class GivenCondition:
    source: str
    file: str | None = None  # the text as it was given
    note: str = ""


def known_sources(store: Store) -> dict[str, str]:
    """The condition files that go by a name: the stored ones, then the built-in ones."""
    with store.reading() as connection:
        stored = {name: saved.source for name, saved in stored_conditions(connection).items()}
    return stored | {name: built_in_source(name) for name in built_in_names() if name not in stored}


def condition_source(store: Store, file_or_name: str) -> str:
    return given_condition(store, file_or_name).source


def given_condition(store: Store, file_or_name: str) -> GivenCondition:
    """A script's file knows nothing of a rule that was written in the app, and must not drop it."""
    if not file_or_name.lower().endswith(".toml"):
        known = known_sources(store)
        if file_or_name not in known:
            problem = unknown_name("condition", file_or_name, known)
            raise InputError(f"Give a .toml file or a known name: {problem}.")
        return GivenCondition(known[file_or_name])
    file = read_source(Path(file_or_name))
    with store.reading() as connection:
        history = versions(connection, parse_condition(file).name)
    if not history:
        return GivenCondition(file, file)
    base = next((version.source for version in reversed(history) if version.is_file), "")
    source, kept = with_changes_since(file, base, history[-1].source)
    heading = "Not in the condition file, and kept from the store (change them on the Data page):"
    places = [".".join(place) for place in kept if place[0] != "reading"]
    return GivenCondition(source, file, listing(heading, places) * bool(places))
