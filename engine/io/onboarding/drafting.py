"""Writes the condition file that a person's answers describe."""

import re
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

import tomli_w

from tandem.engine.common.errors import InputError
from tandem.engine.common.names import folded
from tandem.engine.conditions.loading import merged
from tandem.engine.conditions.schema import (
    FIXED_COLUMNS,
    LAST_SEEN,
    OPTION,
    OTHER,
    Condition,
    date_key,
    time_key,
)
from tandem.engine.io.onboarding.columns import MOST_LEVELS, Column
from tandem.engine.io.tables.cells import LIST_MARKS, state_meaning
from tandem.engine.io.tables.consultations import option_meaning, part_marks
from tandem.engine.io.tables.headers import header_meanings
from tandem.engine.io.tables.reader import Table, header_form

MOST_TREATMENTS = 100
NEW_OPTION, NOT_KNOWN = "@new", ""


def fresh_key(text: str, taken: Collection[str]) -> str:
    key = stem = re.sub(r"\W+", "_", folded(text)).strip("_") or "unnamed"
    number = 1
    while key in {*map(folded, taken)}:
        number += 1
        key = f"{stem}_{number}"
    return key


def treatments_in(column: Column) -> list[str]:
    if len(column.values) > MOST_TREATMENTS:
        raise InputError(
            f"{column.header!r} has {len(column.values):,} different values. "
            f"A treatment column can have up to {MOST_TREATMENTS}."
        )
    return column.values


def proposed_treatments(names: list[str]) -> dict[str, str]:
    """Each is ranked under its own name, except a combination that is only written differently."""
    first: dict[frozenset[str], str] = {frozenset([OTHER]): OTHER}
    return {name: first.setdefault(frozenset(map(folded, name.split("+"))), name) for name in names}


def matching_condition(headers: Collection[str], conditions: Mapping[str, Condition]) -> str | None:
    """The condition that already knows most of these headers."""
    forms = {header_form(header) for header in headers}
    known = {
        name: len(forms & header_meanings(condition).keys())
        for name, condition in conditions.items()
    }
    best = max(known, key=known.__getitem__, default=None)
    return best if best and known[best] >= max(4, 0.7 * len(forms)) else None


def saved_meanings(condition: Condition, key: str, column: Column) -> dict[str, str]:
    """The column's values that the condition's codes will read as something else."""
    present = {
        folded(part) for value in column.values for part in (value, *re.split(LIST_MARKS, value))
    }
    return {
        code: meaning
        for code, meaning in condition.codes.get(key, {}).items()
        if folded(code) in present
    }


def new_source(
    title: str,
    taken_names: Collection[str],
    missing: list[str],
    roles: Mapping[str, str | None],
    treatments: Mapping[str, str],
    attributes: Mapping[str, dict[str, Any]],
    aspects: Mapping[str, dict[str, Any]],
    reference: str | None = None,
    randomised: bool = False,
) -> str:
    """`treatments` gives each name the one it is ranked under, or `other`.

    `attributes` and `aspects` go by their header. An event also has `beside`, the header of its
    time, date or last contact, and `codes` for its status; without them its own header is a date's.
    """
    keys = {role: header for role, header in roles.items() if header}
    content: dict[str, Any] = {
        "name": fresh_key(title, taken_names),
        "title": title,
        "missing": missing,
    }
    ranked: dict[str, str] = {}
    # Single drugs first, so that a combination can be keyed by them and count as trying each.
    for name in sorted(
        (treatment for treatment in treatments if treatments[treatment] == treatment),
        key=lambda treatment: "+" in treatment,
    ):
        singles = {
            folded(treatment): ranked[same]
            for treatment, same in treatments.items()
            if same in ranked
        }
        parts = {singles.get(folded(part), "") for part in name.split("+")}
        key = "+".join(sorted(parts)) if "+" in name and all(parts) else ""
        ranked[name] = (
            key
            if key and key not in ranked.values()
            else fresh_key(name, [*ranked.values(), OTHER])
        )
    if reference:
        content["reference"] = ranked[reference]
    if randomised:
        content["randomised"] = True
    # A bare code would make sentences such as "1 fits more closely than 0".
    options = {
        key: {"label": f"{roles[OPTION]} {name}" if name.isdigit() else name}
        for name, key in ranked.items()
    }
    codes = {name: ranked.get(same, OTHER) for name, same in treatments.items() if same != name}
    sections: dict[str, dict[str, Any]] = {"attributes": {}, "aspects": {}}
    for section, variables in (("attributes", attributes), ("aspects", aspects)):
        for header, variable in variables.items():
            # The key of an event that is given by its date must not claim the date's column.
            is_date = variable["type"] == "event" and "codes" not in variable
            taken = [*keys, *FIXED_COLUMNS, *[header_form(header).replace(" ", "_")] * is_date]
            key = fresh_key(variable["label"] if is_date else header, taken)
            keys[key], sections[section][key] = header, variable
    event_codes = _place_events(sections["aspects"], keys)
    content["columns"] = {key: header for key, header in keys.items() if key != header}
    content["codes"] = {OPTION: {name: key for name, key in codes.items() if folded(name) != key}}
    content["codes"] |= event_codes
    return tomli_w.dumps(content | {"options": options} | sections)


def _place_events(
    aspects: dict[str, dict[str, Any]], headers: dict[str, str]
) -> dict[str, dict[str, str]]:
    """Moves what concerns the file's columns out of the events. Returns their codes."""
    keys, codes = {header: key for key, header in headers.items()}, {}
    for key in [key for key, aspect in aspects.items() if aspect["type"] == "event"]:
        event = aspects[key] = dict(aspects[key])
        beside = event.pop("beside")
        if "ended_by" in event:
            event["ended_by"] = keys[event["ended_by"]]
        if "codes" in event:
            codes[key] = event.pop("codes")
            headers[time_key(key) if "time_unit" in event else date_key(key)] = beside
        else:
            headers[date_key(key)], headers[LAST_SEEN] = headers.pop(key), beside
    return codes


def proposed_keys(
    condition: Condition, headers: Collection[str], roles: Mapping[str, str | None]
) -> dict[str, str]:
    """Which of the condition's keys each header seems to be."""
    meanings = header_meanings(condition)
    found = {
        header: min(keys)
        for header in headers
        if len(keys := meanings.get(header_form(header), ())) == 1
    }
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
    return unmatched[: 3 * MOST_LEVELS]


def options_mentioned(condition: Condition, text: str) -> list[str]:
    """The options whose key, label or brand stands in a longer text, as in "Metoject 15 mg"."""
    meaning, words = option_meaning(condition), re.findall(r"[^\W\d]+", text)
    found = (meaning(phrase) for phrase in (*words, *map(" ".join, pairwise(words))))
    return [key for key in dict.fromkeys(found) if key and key in condition.options]


def mapped_source(
    source: str,
    condition: Condition,
    missing: list[str],
    keys: Mapping[str, str],
    meanings: Mapping[str, Mapping[str, str]],
) -> str:
    """An existing file with this table's headers (`keys`) and spellings (`meanings`) added."""
    if twice := [key for key in keys.values() if list(keys.values()).count(key) > 1]:
        raise InputError(f"Two columns are both set to {twice[0]!r}. Ignore one of them.")
    known = header_meanings(condition)
    added: dict[str, Any] = {"columns": {}, "codes": {}, "options": {}}
    for header, key in keys.items():
        if known.get(header_form(header)) != {key}:
            added["columns"][key] = header
    for key, chosen in meanings.items():
        for value, meaning in chosen.items():
            if meaning == NEW_OPTION:
                meaning = fresh_key(
                    value, [*condition.options, *added["options"], *condition.groups, OTHER]
                )
                added["options"][meaning] = {"label": value}
                if condition.rules:
                    added["options"][meaning]["reviewed"] = False
            added["codes"].setdefault(key, {})[value] = meaning
    if new_words := [
        word for word in missing if folded(word) not in map(folded, condition.missing)
    ]:
        added["missing"] = [*condition.missing, *new_words]
    added = {name: content for name, content in added.items() if content}
    return tomli_w.dumps(merged(tomllib.loads(source), added)) if added else source


def only_columns(table: Table, headers: Collection[str]) -> Table:
    """So that a column set aside is not read after all, because its header happens to match."""
    return replace(table, headers=[header if header in headers else "" for header in table.headers])
