"""The questions about each column that is an outcome."""

from typing import Any

import streamlit as st

from tandem.engine.conditions import duration_problem, whole_days
from tandem.engine.io import Column, EventColumns, event_label, is_death, typed_number
from tandem.pages.data import event_questions
from tandem.pages.data.attribute_questions import TYPES
from tandem.pages.data.upload_state import choose, kept
from tandem.pages.markup import plain

KINDS = {kind: TYPES[kind] for kind in ("flag", "number", "ordinal")} | {
    "event": "Time to an event"
}
Answer = dict[str, Any] | None


def ask(
    key: str,
    outcomes: list[Column],
    others: dict[str, Column],
    events: dict[str, EventColumns],
    repeated: list[str],
) -> dict[str, Answer]:
    """`repeated` are the headers that seem to be measured at every visit."""
    aspects = {
        column.header: _aspect(
            f"{key}:aspect:{column.header}",
            column,
            others,
            events.get(column.header),
            column.header in repeated,
        )
        for column in outcomes
    }
    timed = {header: aspect for header, aspect in aspects.items() if aspect and "beside" in aspect}
    if death := next((c.header for c in outcomes if c.header in timed and is_death(c)), None):
        for header in (header for header in timed if header != death):
            label = plain(f"“{header}” cannot happen after “{death}”")
            if st.checkbox(label, True, **kept(f"{key}:ends:{header}")):
                timed[header]["ended_by"] = death
    return aspects


def still_needed(aspects: dict[str, Answer], is_dated: bool) -> list[str]:
    periods = (aspect["period"] for aspect in aspects.values() if aspect)
    return [
        f"a length of time such as “18 months” in place of “{period}”"
        for period in periods
        if duration_problem(period) or (is_dated and not whole_days(period))
    ] + [f"the details of “{header}”" for header, aspect in aspects.items() if not aspect]


def besides(aspects: dict[str, Answer]) -> list[str]:
    """The headers of the events' times and dates."""
    return [aspect["beside"] for aspect in aspects.values() if aspect and "beside" in aspect]


def _aspect(
    key: str,
    column: Column,
    others: dict[str, Column],
    event: EventColumns | None,
    is_repeated: bool,
) -> Answer:
    header = plain(column.header)
    with st.container(border=True, horizontal=True, vertical_alignment="bottom"):
        label = st.text_input(
            f"{header}: shown as", event_label(column), width=230, **kept(f"{key}:label")
        )
        usual = column.type if column.type in KINDS else "ordinal"
        usual = "event" if event or column.type == "date" else usual
        kind = choose(f"{header}: type", KINDS, usual, f"{key}:type", width=170)
        period = st.text_input(
            f"{header}: period", placeholder="such as 6 months", width=190, **kept(f"{key}:period")
        )
        if kind == "event":
            scale = event_questions.ask(key, column, others, event.beside if event else None)
        else:
            scale = _levels(key, column) if kind == "ordinal" else _direction(key, column, kind)
        question = f"{header} is measured at each visit, so take its value at the period’s end"
        if is_repeated and kind != "event" and st.checkbox(question, True, **kept(f"{key}:each")):
            scale = scale and scale | {"derived": True}
    if not (label.strip() and period.strip() and scale):
        return None
    return {"label": label, "type": kind, "period": period} | scale


def _levels(key: str, column: Column) -> dict[str, Any] | None:
    proposed = column.levels if column.has_known_order else []
    levels = st.multiselect(
        plain(f"{column.header}: all levels, from worst to best"),
        column.levels,
        proposed,
        **kept(f"{key}:levels"),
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
        **kept(f"{key}:{kind}"),
    )
    if kind == "flag":
        return None if up is None else {"better": words[up].lower()}
    low, high = (
        typed_number(st.text_input(label, f"{end:.10g}", **kept(f"{key}:{label}"), width=100), "")
        for label, end in zip(("Scale from", "Scale to"), column.usual_range, strict=True)
    )
    unit = "%" if column.has_percent_signs else ""
    unit = st.text_input("Unit", unit, **kept(f"{key}:unit"), width=100)
    if up is None or not (isinstance(low, float) and isinstance(high, float) and low < high):
        return None
    return {"worst": low if up else high, "best": high if up else low, "unit": unit.strip()}
