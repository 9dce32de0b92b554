"""Writes the condition file that a person's answers describe."""

import re
from collections.abc import Collection, Mapping
from difflib import SequenceMatcher
from itertools import combinations
from typing import Any

import tomlkit

from tandem.engine.common.errors import InputError
from tandem.engine.common.names import folded
from tandem.engine.conditions.durations import whole_days
from tandem.engine.conditions.schema import (
    FIXED_COLUMNS,
    LAST_SEEN,
    OPTION,
    OTHER,
    date_key,
    time_key,
)
from tandem.engine.io.onboarding.columns import Column
from tandem.engine.io.tables.table import header_form

MOST_TREATMENTS = 100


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


def near_spellings(names: list[str]) -> list[tuple[str, str]]:
    """Pairs that may be one drug with a slip of the pen. Doses, with their digits, are not."""
    return [
        (one, other)
        for one, other in combinations(names, 2)
        if not re.search(r"[\d+]", one + other) and min(len(one), len(other)) > 6
        if SequenceMatcher(None, folded(one), folded(other)).ratio() > 0.9
    ]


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
    An aspect with `derived` set is measured at every visit.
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
    history: dict[str, str] = {}
    for name in [name for name, same in treatments.items() if same == OTHER != folded(name)]:
        history[key := fresh_key(name, [*options, *history, OTHER])] = name
        codes[name] = key
    content |= {"history_only": history, "options": options}
    declared = declared_columns(attributes, aspects, [*FIXED_COLUMNS, LAST_SEEN])
    declared["columns"] = {
        role: header for role, header in keys.items() if role != header
    } | declared["columns"]
    declared["codes"][OPTION] = {
        name: key for name, key in codes.items() if folded(name) != key and key not in history
    }
    declared["codes"] = {key: table for key, table in declared["codes"].items() if table}
    content = content | {"columns": {}, "codes": {}} | declared
    return tomlkit.dumps({key: value for key, value in content.items() if value})


def declared_columns(
    attributes: Mapping[str, dict[str, Any]],
    aspects: Mapping[str, dict[str, Any]],
    taken: list[str],
) -> dict[str, dict[str, Any]]:
    """The tables of a condition file for these headers. `new_source` says what they hold."""
    headers: dict[str, str] = {}
    sections: dict[str, dict[str, Any]] = {"attributes": {}, "aspects": {}}
    for section, variables in (("attributes", attributes), ("aspects", aspects)):
        for header, variable in variables.items():
            # The key of an event that is given by its date must not claim the date's column.
            is_date = variable["type"] == "event" and "codes" not in variable
            used = [
                *headers,
                *sections["aspects"],
                *taken,
                *[header_form(header).replace(" ", "_")] * is_date,
            ]
            key = fresh_key(variable["label"] if is_date else header, used)
            headers[key] = header
            if variable.get("derived"):
                sections["attributes"][key], variable = _measured_and_derived(key, variable)
                key = fresh_key(f"{key} result", [*used, key])
            sections[section][key] = variable
    codes = _place_events(sections["aspects"], headers)
    columns = {key: header for key, header in headers.items() if key != header}
    return {"columns": columns, "codes": codes, **sections}


def _measured_and_derived(
    key: str, aspect: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """For a column that every visit has: its value near the period's end is the outcome."""
    attribute: dict[str, Any] = {
        name: aspect[name] for name in ("label", "type", "unit", "levels") if name in aspect
    }
    window = f"{max(1, whole_days(aspect['period']) // 4)} days"
    return attribute, aspect | {"derived": {"attribute": key, "measure": "value"}, "window": window}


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
