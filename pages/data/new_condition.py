"""The questions that turn a table into a new condition."""

from typing import Any

import pandas as pd
import streamlit as st

from tandem.engine.conditions import (
    DATE,
    OPTION,
    OTHER,
    PATIENT,
    SITE,
    duration_problem,
    whole_days,
)
from tandem.engine.io import (
    Column,
    EventColumns,
    concern,
    event_label,
    is_death,
    new_source,
    proposed_events,
    proposed_outcomes,
    proposed_roles,
    proposed_treatments,
    treatments_in,
    typed_number,
)
from tandem.engine.text import wording
from tandem.pages.data import event_questions
from tandem.pages.markup import plain

ROLES = {PATIENT: "Patient id", DATE: "Date of the visit", OPTION: "Treatment", SITE: "Site"}
TYPES = {
    "number": "Number",
    "flag": "Yes or no",
    "ordinal": "Ordered levels",
    "category": "Unordered levels",
}
SEPARATOR = " | "


def ask(
    key: str, columns: dict[str, Column], missing: list[str], taken: list[str]
) -> tuple[str, dict[str, str]] | None:
    """The condition file and the headers in use, once every question has its answer."""
    st.subheader("Which column is which?", anchor=False)
    headers, proposed = list(columns), proposed_roles(columns)
    with st.grid(5, min_column_width=170):
        title = st.text_input("Name of the condition", key=f"{key}:title").strip()
        roles = {
            role: _role(f"{key}:{role}", label, headers, proposed[role])
            for role, label in ROLES.items()
        }
    rest = [header for header in headers if header not in roles.values()]
    events = proposed_events(columns, [header for header in headers if header not in rest])
    besides = [event.beside for event in events.values()]
    proposals = dict.fromkeys([*events, *proposed_outcomes(columns)])
    default = [header for header in proposals if header in rest and header not in besides]
    outcomes = st.multiselect(
        "Outcomes: what happened after the treatment",
        rest,
        default,
        key=f"{key}:outcomes",
        select_all=False,
    )
    others = {header: columns[header] for header in rest if header not in outcomes}
    aspects = {
        header: _aspect(f"{key}:aspect:{header}", columns[header], others, events.get(header))
        for header in outcomes
    }
    timed = {header: aspect for header, aspect in aspects.items() if aspect and "beside" in aspect}
    _ask_about_death(key, timed, columns)
    times = [event["beside"] for event in timed.values()]
    patient, option = roles[PATIENT], roles[OPTION]
    if not (patient and option and outcomes):
        st.info("Choose the patient’s column, the treatment’s, and at least one outcome.")
        return None
    if columns[patient].looks_like_names:
        st.warning(plain(f"“{patient}” seems to hold names. They would be stored as the ids."))
    treatments = _treatments(f"{key}:treatment", treatments_in(columns[option]))
    ranked = [name for name, same in treatments.items() if name == same]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        reference = st.selectbox(
            "Usual care or placebo, to compare with",
            ranked,
            None,
            placeholder="None of them",
            key=f"{key}:reference",
            width=330,
        )
        randomised = st.checkbox("Treatment was randomised", key=f"{key}:randomised")
    barred = {*times, *(events[header].beside for header in outcomes if header in events)}
    candidates = [column for header, column in others.items() if header not in barred]
    attributes = _attributes(
        key,
        candidates,
        [columns[outcome] for outcome in outcomes],
        len(columns[patient].values),
        [*events, *besides],
    )
    complete = {header: aspect for header, aspect in aspects.items() if aspect}
    needed = [] if title else ["a name for the condition"]
    needed += [] if ranked else ["a treatment to rank"]
    needed += [
        f"“{same}” to be ranked itself" for same in set(treatments.values()) - {*ranked, OTHER}
    ]
    needed += [
        f"a length of time such as “18 months” in place of “{period}”"
        for period in (aspect["period"] for aspect in complete.values())
        if duration_problem(period) or (roles[DATE] and not whole_days(period))
    ]
    needed += [f"the details of “{header}”" for header in outcomes if header not in complete]
    if needed:
        st.info(plain(f"Still needed: {wording.listed(needed, most=6)}."))
        return None
    source = new_source(
        title, taken, missing, roles, treatments, attributes, complete, reference, randomised
    )
    used = dict.fromkeys([*attributes, *outcomes, *times], "") | {
        column: role for role, column in roles.items() if column
    }
    return source, used


def _role(key: str, label: str, headers: list[str], proposed: str | None) -> str | None:
    choices = ["", *headers]
    return (
        st.selectbox(
            label, choices, choices.index(proposed or ""), lambda header: header or "None", key=key
        )
        or None
    )


def _treatments(key: str, names: list[str]) -> dict[str, str]:
    st.subheader("Treatments", anchor=False)
    chosen = {}
    with st.grid(5, min_column_width=190):
        for name, proposed in proposed_treatments(names).items():
            choices = {name: "Rank it", OTHER: "Count as history only"}
            choices |= {other: f"Same as {other}" for other in names if other not in choices}
            place = list(choices).index(proposed)
            chosen[name] = st.selectbox(
                plain(name), list(choices), place, choices.__getitem__, key=f"{key}:{name}"
            )
    return chosen


def _ask_about_death(
    key: str, events: dict[str, dict[str, Any]], columns: dict[str, Column]
) -> None:
    if death := next((header for header in events if is_death(columns[header])), None):
        for header in (header for header in events if header != death):
            if st.checkbox(
                plain(f"“{header}” cannot happen after “{death}”"), True, f"{key}:ends:{header}"
            ):
                events[header]["ended_by"] = death


def _aspect(
    key: str, column: Column, others: dict[str, Column], event: EventColumns | None
) -> dict[str, Any] | None:
    kinds = ["flag", "number", "ordinal", "event"]
    names = TYPES | {"event": "Time to an event"}
    with st.container(border=True, horizontal=True, vertical_alignment="bottom"):
        label = st.text_input(
            plain(f"{column.header}: shown as"), event_label(column), key=f"{key}:label", width=230
        )
        usual = column.type if column.type in kinds else "ordinal"
        place = kinds.index("event" if event or column.type == "date" else usual)
        kind = st.selectbox("Type", kinds, place, names.__getitem__, key=f"{key}:type", width=170)
        period = st.text_input(
            plain(f"{column.header}: period"),
            placeholder="such as 6 months",
            key=f"{key}:period",
            width=190,
        )
        if kind == "event":
            scale = event_questions.ask(key, column, others, event.beside if event else None)
        else:
            scale = _levels(key, column) if kind == "ordinal" else _direction(key, column, kind)
    if not (label.strip() and period.strip() and scale):
        return None
    return {"label": label, "type": kind, "period": period} | scale


def _levels(key: str, column: Column) -> dict[str, Any] | None:
    proposed = column.levels if column.type == "ordinal" else []
    levels = st.multiselect(
        "All levels, from worst to best",
        column.levels,
        proposed,
        key=f"{key}:levels",
        select_all=False,
    )
    return {"levels": levels} if len(levels) == len(column.levels) > 1 else None


def _direction(key: str, column: Column, kind: str) -> dict[str, Any] | None:
    words = {True: "Yes", False: "No"} if kind == "flag" else {True: "Higher", False: "Lower"}
    up = st.segmented_control(
        plain(f"{column.header}: which is better?"),
        list(words),
        default=column.higher_is_better,
        format_func=words.__getitem__,
        key=f"{key}:{kind}",
    )
    if kind == "flag":
        return None if up is None else {"better": words[up].lower()}
    low, high = (
        typed_number(st.text_input(label, f"{end:.10g}", key=f"{key}:{label}", width=100), "")
        for label, end in zip(("Scale from", "Scale to"), column.usual_range, strict=True)
    )
    unit = "%" if column.texts.str.endswith("%").any() else ""
    unit = st.text_input("Unit", unit, key=f"{key}:unit", width=100)
    if up is None or not (isinstance(low, float) and isinstance(high, float) and low < high):
        return None
    return {"worst": low if up else high, "best": high if up else low, "unit": unit.strip()}


def _attributes(
    key: str, columns: list[Column], outcomes: list[Column], patients: int, of_events: list[str]
) -> dict[str, dict[str, Any]]:
    st.subheader("What is known before the choice", anchor=False)
    concerns = {
        column.header: concern(column, outcomes, patients, column.header in of_events)
        for column in columns
    }
    for text in sorted(set(concerns.values()) - {""}):
        named = ", ".join(header for header, found in concerns.items() if found == text)
        st.warning(plain(f"{text}, so left out unless you tick it: {named}"))
    rows = [
        (
            not concerns[column.header],
            column.header,
            column.label,
            TYPES.get(column.type, TYPES["category"]),
            "%" if column.type == "number" and column.texts.str.endswith("%").any() else "",
            SEPARATOR.join(column.levels)
            if column.type != "flag" and (column.type != "number" or len(column.values) < 8)
            else "",
            column.extent,
        )
        for column in columns
    ]
    edited = st.data_editor(
        pd.DataFrame(
            rows,
            columns=[
                "Use",
                "Column",
                "Shown as",
                "Type",
                "Unit",
                "Levels, in order",
                "Lowest to highest",
            ],
        ),
        hide_index=True,
        disabled=["Column", "Lowest to highest"],
        height="content",
        column_config={
            "Type": st.column_config.SelectboxColumn(options=list(TYPES.values()), required=True)
        },
        key=f"{key}:attributes:{hash(tuple(rows))}",
    )
    kinds = {label: kind for kind, label in TYPES.items()}
    attributes: dict[str, dict[str, Any]] = {}
    for use, header, label, kind, unit, levels, _ in edited.fillna("").itertuples(index=False):
        if use:
            attributes[header] = {"label": label or header, "type": kinds[kind]} | (
                {"unit": unit} if unit else {}
            )
            if kinds[kind] in ("ordinal", "category"):
                attributes[header]["levels"] = [level.strip() for level in levels.split("|")]
    return attributes
