"""Edits to a stored condition, each of which becomes a version."""

from collections.abc import Mapping
from typing import Any

from tandem.engine.common.errors import InputError
from tandem.engine.conditions.editing import Changes, Place, differences, edited, value_at
from tandem.engine.conditions.loading import built_in_content, parse_condition, whole_content
from tandem.engine.store.audit import Event
from tandem.engine.store.conditions import Version, save_condition, stored_condition
from tandem.engine.store.database import Store

MAY_BE_EMPTY = {
    *("about", "decision", "provenance", "responsible", "indication", "mechanism", "route"),
    *("dosing", "monitoring", "side_effects", "daily_life", "unit"),
}


def changed_source(source: str, changes: Changes) -> str:
    """What a built-in condition holds can be emptied or replaced, but not removed."""
    base, writable = built_in_content(source), {}
    for place, value in changes.items():
        inherited = value_at(base, place)
        if value is None and inherited is not None:
            is_text = place[-1] in MAY_BE_EMPTY and isinstance(inherited, str)
            if not (is_text or (isinstance(inherited, list) and "when" not in place)):
                raise InputError(
                    f"{_name(place)} is part of the built-in condition, so it cannot be removed."
                )
            value = type(inherited)()
        writable[place] = value
    parse_condition(source := edited(source, writable))
    return source


def change_condition(store: Store, name: str, changes: Changes, seen: Mapping[str, Any]) -> None:
    """`seen` is the content as the form showed it. What others changed elsewhere in it stays."""
    with store.writing(Event("edited the condition", name)) as connection:
        source = stored_condition(connection, name).source
        content = whole_content(source)
        if any(value_at(content, place) != value_at(seen, place) for place in changes):
            raise InputError(
                "Someone else changed this while you had it open, so nothing was saved. "
                "Choose it again to see how it stands."
            )
        save_condition(connection, changed_source(source, changes), store.account())


def replace_condition(store: Store, name: str, source: str) -> None:
    """With an edited file or an earlier version, exactly as it is."""
    if (given := parse_condition(source).name) != name:
        raise InputError(f"This file is for the condition {given!r}, not for {name!r}.")
    with store.writing(Event("replaced the condition file", name)) as connection:
        stored_condition(connection, name)
        save_condition(connection, source, store.account())


def changes_in_words(before: Version | None, after: Version) -> list[str]:
    if before is None:
        return ["The first version"]
    old, new = whole_content(before.source), whole_content(after.source)
    lines = []
    for place, value in differences(old, new).items():
        earlier = value_at(old, place)
        if value is None:
            lines.append(f"Removed {_name(place)}")
        elif earlier is None:
            lines.append(f"Added {_name(place)}: {_text(value)}")
        else:
            lines.append(f"Changed {_name(place)} from {_text(earlier)} to {_text(value)}")
    return lines or ["No change but to comments or layout"]


def _name(place: Place) -> str:
    return " / ".join(place)


def _text(value: Any) -> str:
    if isinstance(value, Mapping):
        return "; ".join(f"{key}: {_text(inner)}" for key, inner in value.items())
    return ", ".join(map(str, value)) if isinstance(value, list) else f"“{value}”"
