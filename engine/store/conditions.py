"""Conditions in the store."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from tandem.engine.common.errors import InputError, listing, unknown_name
from tandem.engine.common.names import folded
from tandem.engine.conditions.aspects import Aspect
from tandem.engine.conditions.checks import duration_problems
from tandem.engine.conditions.durations import duration_problem
from tandem.engine.conditions.loading import parse_condition
from tandem.engine.conditions.schema import FIXED_COLUMNS, OPTION, OTHER, Condition
from tandem.engine.conditions.variables import Variable, list_items
from tandem.engine.store.consultations import ADVICE
from tandem.engine.store.revisions import TOOLS
from tandem.engine.store.sql import Connection, now, run
from tandem.engine.store.views import make_views


@dataclass(frozen=True)
class StoredCondition:
    name: str
    source: str
    revision: str

    @property
    def condition(self) -> Condition:
        return parse_condition(self.source)


@dataclass(frozen=True)
class Version:
    number: int
    source: str
    saved_at: datetime | None  # None from before versions were kept
    account: str
    is_file: bool


def versions(connection: Connection, name: str) -> list[Version]:
    return [Version(*row) for row in run(connection, "select_versions", condition=name).fetchall()]


def stored_conditions(connection: Connection) -> dict[str, StoredCondition]:
    rows = run(connection, "select_conditions").fetchall()
    return {row[0]: StoredCondition(*row) for row in rows}


def stored_condition(connection: Connection, name: str) -> StoredCondition:
    stored = stored_conditions(connection)
    if not stored:
        raise InputError(f"The store holds no records for {name!r}. Add them with `tandem import`.")
    if name not in stored:
        raise InputError(f"In the store: {unknown_name('condition', name, stored)}.")
    return stored[name]


def save_condition(
    connection: Connection, source: str, account: str = "", file: str | None = None
) -> None:
    """`file` is the text that the user gave, where `source` is that with more added."""
    new = parse_condition(source)
    if new.name in TOOLS:
        raise InputError(f"The name {new.name!r} is that of one of Tandem's tools. Choose another.")
    stored = stored_conditions(connection)
    old = stored.pop(new.name, None)
    known = set(duration_problems(old.condition)) if old else set()
    if problems := [problem for problem in duration_problems(new) if problem not in known]:
        raise InputError(listing("The condition file has problems:", problems))
    if not old or folded(old.condition.title) != folded(new.title):
        for name, other in stored.items():
            if folded(other.condition.title) == folded(new.title):
                raise InputError(
                    f"The condition {name!r} has the title {new.title!r}. Choose another."
                )
    if old and old.source != source and (harms := list(_harms(connection, old.condition, new))):
        heading = f"This change does not fit the values stored for {new.name!r}:"
        advice = "Undo the change, or add a new column, option or condition instead."
        raise InputError(f"{listing(heading, harms)}\n{advice}")
    run(connection, "upsert_condition", condition=new.name, source=source)
    earlier = versions(connection, new.name)
    texts = [(source, False)] * (not old or old.source != source)
    if file and file != next((v.source for v in reversed(earlier) if v.is_file), None):
        texts = [(file, True), *[(source, False)] * (source != file)]
    for text, is_file in texts:
        details = {"source": text, "now": now(), "account": account, "is_file": is_file}
        run(connection, "insert_version", condition=new.name, **details)
    if not old or old.source != source:
        make_views(connection)


def _harms(connection: Connection, old: Condition, new: Condition) -> Iterator[str]:
    """The ways in which the new file would orphan or reinterpret stored values."""
    contents = run(connection, "select_field_contents", condition=new.name).fetchall()
    before, after = old.variables, new.variables
    for key, lowest, highest, texts in contents:
        if key in (OPTION, ADVICE):
            used = {part for text in texts for part in old.parts_of(text)} - {OTHER}
            used |= old.history_only.keys() & {part for text in texts for part in text.split("+")}
            gone = sorted(used - {*new.options, *new.history_only})
            yield from (f"the option {part!r} is gone" for part in gone)
        elif key in after and key in before:
            values = texts or [lowest, highest]
            yield from (f"{key}: {harm}" for harm in _changes(before[key], after[key], values))
        elif key not in (*FIXED_COLUMNS, *new.later_date_keys):
            yield f"{key} is gone"


def _changes(old: Variable, new: Variable, values: list) -> Iterator[str]:
    if isinstance(old, Aspect) != isinstance(new, Aspect):
        yield "it moved between attributes and aspects"
    elif old.type != new.type:
        yield f"its type changed from {old.type} to {new.type}"
    else:
        if old.unit and new.unit and old.unit != new.unit:
            yield f"its unit changed from {old.unit!r} to {new.unit!r}"
        if (
            isinstance(old, Aspect)
            and isinstance(new, Aspect)
            and old.type != "event"
            and old.period_days != new.period_days
            and not duration_problem(old.period)
        ):
            yield f"its period changed from {old.period!r} to {new.period!r}"
        kept = [level for level in new.levels if level in old.levels]
        if old.type == "ordinal" and kept != [level for level in old.levels if level in kept]:
            yield "the order of its levels changed"
        if old.type == "list":
            values = sorted({item for value in values for item in list_items(value)})
        for value in values:
            if not new.admits(value):
                yield f"the stored value {value!r} is no longer allowed"
