"""The form for a patient, made from the condition."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from tandem.engine import wording
from tandem.engine.conditions.variables import (
    EMPTY_LIST,
    Score,
    Value,
    Variable,
    list_items,
    list_value,
)
from tandem.engine.draft import score_total
from tandem.pages.binding import bound
from tandem.pages.markup import plain

Write = Callable[[Value | None], object]


def value_input(
    variable: Variable, key: str, value: Value | None, write: Write, label: str = "", hint: str = ""
) -> None:
    """Every widget can be left empty, which means "not known"."""
    label = plain(label or variable.label + (f" ({variable.unit})" if variable.unit else ""))
    hint = hint or "Not known"
    if variable.type == "number":
        st.number_input(
            label, value=None, step=1.0, format="%g", placeholder=hint, **bound(key, value, write)
        )
    elif variable.type == "list":
        chosen = [] if value is None else list_items(str(value)) or [EMPTY_LIST]
        write_list = partial(_write_list, variable, write)
        st.multiselect(
            label,
            [EMPTY_LIST, *variable.levels],
            placeholder=hint,
            select_all=False,
            **bound(key, chosen, write_list),
        )
    elif len("".join(variable.states)) <= 18:
        st.segmented_control(
            label,
            variable.states,
            format_func=lambda level: plain(wording.state(level)),
            **bound(key, value, write),
        )
    else:
        st.selectbox(
            label,
            variable.states,
            index=None,
            format_func=wording.state,
            placeholder=hint,
            **bound(key, value, write),
        )


def score_calculator(
    label: str, score: Score, remembered: Callable[[str, object], dict[str, Any]], write: Write
) -> None:
    def grade(part: str, name: str, levels: tuple[str, ...]) -> int:
        return st.selectbox(
            plain(f"{part}: {name.lower()}"),
            range(len(levels)),
            format_func=lambda place: f"{place} · {levels[place]}",
            **remembered(f"{label}:{part}:{name}", 0),
        )

    grades, extents = {}, {}
    for part in score.parts:
        with st.grid(len(score.signs) + bool(score.extents), min_column_width=120):
            if score.extents:
                extents[part] = grade(part, "Area", score.extents)
            grades[part] = [grade(part, sign, score.grades) for sign in score.signs]
    total = score_total(score, grades, extents)
    if st.button(plain(f"Use {label} {total:g}"), type="primary"):
        write(total)
        st.rerun()


def _write_list(variable: Variable, write: Write, chosen: list[str]) -> None:
    if not chosen:
        write(None)
    else:
        # "None" and an item contradict each other; the later choice stands.
        write(list_value([] if chosen[-1] == EMPTY_LIST else chosen, variable.levels))
