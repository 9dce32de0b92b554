"""Maps a table onto a condition that exists, and adds to it what the table has newly brought."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

from tandem.engine.common.errors import InputError
from tandem.engine.common.names import folded
from tandem.engine.conditions.editing import Changes, edited
from tandem.engine.conditions.rules import tested_states
from tandem.engine.conditions.schema import LAST_SEEN, OPTION, OTHER, PATIENT, Condition
from tandem.engine.io.onboarding.columns import Column
from tandem.engine.io.onboarding.drafting import declared_columns, fresh_key, treatments_in
from tandem.engine.io.tables.cells import LIST_MARKS, state_meaning
from tandem.engine.io.tables.headers import OWN_ROW, header_meanings
from tandem.engine.io.tables.table import Table, header_form
from tandem.engine.io.tables.treatments import option_meaning, part_marks

# What a value can mean, beside one of the condition's own. SAME_AS goes before another new value.
NEW, HISTORY_ONLY, SAME_AS, NOT_KNOWN = "@new", "@history", "@same ", ""


def matching_condition(headers: Collection[str], conditions: Mapping[str, Condition]) -> str | None:
    """The condition that already knows most of these headers."""
    forms = {header_form(header.removesuffix(OWN_ROW)) for header in headers}

    def known(condition: Condition) -> int:
        count = len(
            forms & {*header_meanings(condition), header_form(condition.reading.visit or "")}
        )
        own = len({PATIENT, OPTION, *condition.columns, *condition.attributes, *condition.aspects})
        return count * (count >= max(4, 0.7 * min(len(forms), own)))

    best = max(conditions, key=lambda name: known(conditions[name]), default=None)
    return best if best and known(conditions[best]) else None


def saved_meanings(condition: Condition, key: str, column: Column) -> dict[str, str]:
    """The column's values that the condition's codes will read as something else."""
    if not condition.codes.get(key):
        return {}
    present = {
        folded(part) for value in column.values for part in (value, *re.split(LIST_MARKS, value))
    }
    return {
        code: meaning
        for code, meaning in condition.codes.get(key, {}).items()
        if folded(code) in present
    }


def proposed_keys(
    condition: Condition, columns: Mapping[str, Column], roles: Mapping[str, str | None]
) -> dict[str, str]:
    """Which of the condition's keys each header seems to be."""
    meanings = header_meanings(condition)
    found = {
        header: min(keys)
        for header in columns
        if len(keys := meanings.get(header_form(header.removesuffix(OWN_ROW)), ())) == 1
    }
    for header, column in columns.items():
        keys = meanings.get(header_form(column.definition.label), ())
        if len(keys) == 1 and header not in found and min(keys) not in found.values():
            found[header] = min(keys)
    guessed = {
        column: role for role, column in roles.items() if column and role not in found.values()
    }
    return guessed | found


def unmatched_values(condition: Condition, key: str, column: Column) -> list[str]:
    """The column's values that the condition has no meaning for."""
    variable = condition.variables.get(key)
    if key != OPTION and (variable is None or variable.type == "number"):
        return []
    meaning = state_meaning(variable) if variable else option_meaning(condition)
    coded = {*map(folded, condition.codes.get(key, {}))}
    values = treatments_in(column) if key == OPTION else column.values
    unmatched = [value for value in values if folded(value) not in coded and meaning(value) is None]
    if marks := part_marks(condition, key):
        parts = {
            folded(part): part.strip() for value in unmatched for part in re.split(marks, value)
        }
        unmatched = [
            spelling
            for form, spelling in parts.items()
            if form and form not in coded and meaning(spelling) is None
        ]
    return unmatched


def options_mentioned(condition: Condition, text: str) -> list[str]:
    """The options whose key, label or brand stands in a longer text, as in "Metoject 15 mg"."""
    meaning, words = option_meaning(condition), re.findall(r"[^\W\d]+", text)
    found = (meaning(phrase) for phrase in (*words, *map(" ".join, pairwise(words))))
    return [key for key in dict.fromkeys(found) if key and key in condition.options]


def new_combinations(condition: Condition, column: Column) -> dict[str, str]:
    """The key of each combination of known options that is not an option itself, by its name."""
    meaning, found = option_meaning(condition), {}
    for value in column.values:
        key = meaning(value) or ""
        if (
            key not in condition.options
            and "+" in key
            and {*key.split("+")} <= {*condition.options}
        ):
            found[key] = value
    return {value: key for key, value in found.items()}


def levels_in_rules(condition: Condition, key: str) -> list[str]:
    """Those of an attribute that a rule looks for."""
    rules = condition.rules.values()
    if any(rule.named_in == key for rule in rules):
        return list(condition.variables[key].states)
    named = {state for rule in rules for state in tested_states(rule.when.get(key, ()))}
    return [state for state in condition.variables[key].states if state in named]


def mapped_source(
    source: str,
    condition: Condition,
    missing: list[str],
    keys: Mapping[str, str],
    meanings: Mapping[str, Mapping[str, str]],
    attributes: Mapping[str, dict[str, Any]] | None = None,
    aspects: Mapping[str, dict[str, Any]] | None = None,
) -> str:
    """The file with this table's headers (`keys`), spellings (`meanings`) and new columns."""
    if twice := [key for key in keys.values() if list(keys.values()).count(key) > 1]:
        raise InputError(f"Two columns are both set to {twice[0]!r}. Ignore one of them.")
    known = header_meanings(condition)
    changes: Changes = {
        ("columns", key): header
        for header, key in keys.items()
        if known.get(header_form(header.removesuffix(OWN_ROW))) != {key}
    }
    for key, chosen in meanings.items():
        changes |= (
            _treatments(condition, chosen) if key == OPTION else _states(condition, key, chosen)
        )
    if words := [word for word in missing if folded(word) not in map(folded, condition.missing)]:
        changes["missing",] = [*condition.missing, *words]
    taken = [*condition.column_keys, *condition.criteria, LAST_SEEN]
    for section, items in declared_columns(attributes or {}, aspects or {}, taken).items():
        changes |= {(section, key): item for key, item in items.items()}
    return edited(source, changes)


def _treatments(condition: Condition, chosen: Mapping[str, str]) -> Changes:
    changes: Changes = {}
    keys: dict[str, str] = {}
    for value, meaning in chosen.items():
        taken = [
            *condition.options,
            *condition.history_only,
            *condition.groups,
            *keys.values(),
            OTHER,
        ]
        if meaning == NEW and (combination := option_meaning(condition)(value)):
            changes["options", combination] = {"label": condition.option_label(combination)}
        elif meaning == NEW:
            keys[value] = fresh_key(value, taken)
            review = {"reviewed": False} if condition.rules else {}
            changes["options", keys[value]] = {"label": value} | review
        elif meaning == HISTORY_ONLY:
            keys[value] = fresh_key(value, taken)
            changes["history_only", keys[value]] = value
    return changes | _codes(OPTION, chosen, keys)


def _states(condition: Condition, key: str, chosen: Mapping[str, str]) -> Changes:
    added = {value: value for value, meaning in chosen.items() if meaning == NEW}
    changes = _codes(key, chosen, added)
    if added:
        section = "attributes" if key in condition.attributes else "aspects"
        place = (
            (section, key, "levels")
            if key in {*condition.attributes, *condition.aspects}
            else ("stop_reasons",)
        )
        changes[place] = [*condition.variables[key].levels, *added]
    return changes


def _codes(key: str, chosen: Mapping[str, str], added: Mapping[str, str]) -> Changes:
    changes: Changes = {}
    for value, meaning in chosen.items():
        if meaning.startswith(SAME_AS):
            if (first := meaning.removeprefix(SAME_AS)) not in added:
                raise InputError(f"{value!r} is the same as {first!r}, so that must be added.")
            changes["codes", key, value] = added[first]
        elif meaning not in (NEW, HISTORY_ONLY):
            changes["codes", key, value] = meaning
    return changes


def only_columns(table: Table, headers: Collection[str]) -> Table:
    """So that a column set aside is not read after all, because its header happens to match."""
    return replace(table, headers=[header if header in headers else "" for header in table.headers])
