"""Changes to a condition file that leave the rest of it, and its comments, as they are."""

from collections.abc import Iterator, Mapping, MutableMapping
from copy import deepcopy
from typing import Any

import tomlkit

from tandem.engine.conditions.toml import parse_toml

Place = tuple[str, ...]
# The new value at each place. None removes what is there.
Changes = dict[Place, Any]
# From this depth on, a new table is written on one line.
INLINE_DEPTH = 3


def content_of(source: str) -> dict[str, Any]:
    return parse_toml(source, "The condition file")


def value_at(content: Any, place: Place) -> Any:
    for key in place:
        content = content.get(key) if isinstance(content, Mapping) else None
    return content


def differences(old: Any, new: Any, place: Place = ()) -> Changes:
    """The smallest changes that turn one content into the other."""
    if not (isinstance(old, Mapping) and isinstance(new, Mapping)):
        return {} if old == new else {place: new}
    return {
        inner: value
        for key in {**old, **new}
        for inner, value in differences(old.get(key), new.get(key), (*place, key)).items()
    }


def edited(source: str, changes: Mapping[Place, Any]) -> str:
    old = content_of(source)
    new = deepcopy(old)
    for place, value in changes.items():
        _put(new, place, deepcopy(value))
    if not (needed := differences(old, new)):
        return source
    document = tomlkit.parse(source)
    for place, value in needed.items():
        _put(document, place, _as_item(value, len(place)))
        # A table with no header of its own would vanish with its last entry.
        if (outer := place[:-1]) and value_at(new, outer) == {}:
            _put(document, outer, None)
            _put(document, outer, _as_item({}, len(outer)))
    text = tomlkit.dumps(document)
    if content_of(text) != new:
        raise ValueError("The edited condition file does not hold what it should.")
    return text


def with_changes_since(given: str, base: str, current: str) -> tuple[str, list[Place]]:
    """A three-way merge: `given` with what `current` changed in `base`. `given` wins a clash."""
    ours, before = content_of(given), content_of(base)
    theirs = differences(before, content_of(current))
    changes = {
        place: value
        for outer, change in theirs.items()
        for place, value in _leaves(outer, change)
        if value_at(ours, place) == value_at(before, place) != value
        # What `given` has removed does not come back in part.
        and all(
            value_at(ours, place[:depth]) is not None or value_at(before, place[:depth]) is None
            for depth in range(1, len(place))
        )
    }
    return current if given == base else edited(given, changes), list(changes)


def _leaves(place: Place, value: Any) -> Iterator[tuple[Place, Any]]:
    """An option or a rule is taken whole; only the tables that hold them are opened."""
    if isinstance(value, Mapping) and len(place) < (
        3 if place[0] in ("codes", "translations") else 2
    ):
        for key, inner in value.items():
            yield from _leaves((*place, key), inner)
    else:
        yield place, value


def _put(content: MutableMapping[str, Any], place: Place, value: Any) -> None:
    *outer, last = place
    if value is None and value_at(content, place) is None:
        return
    for key in outer:
        content.setdefault(key, {})
        content = content[key]
    if value is None:
        del content[last]
    else:
        content[last] = value


def _as_item(value: Any, depth: int) -> Any:
    if not isinstance(value, Mapping):
        return value
    table = tomlkit.inline_table() if depth >= INLINE_DEPTH else tomlkit.table()
    table.update({key: _as_item(inner, depth + 1) for key, inner in value.items()})
    return table
