"""The form for a patient, made from the condition."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from tandem.engine.common import MAX_ID_LENGTH
from tandem.engine.conditions import (
    EMPTY_LIST,
    Score,
    Value,
    Variable,
    list_items,
    list_value,
)
from tandem.engine.io import typed_number
from tandem.engine.records import Visit, score_total
from tandem.engine.text import joined, wording
from tandem.pages.binding import Start, bound
from tandem.pages.markup import plain

NOT_KNOWN = "@not known"
MOST_LETTERS_ON_BUTTONS = 15
MOST_UPDATES = 8

Write = Callable[[Value | None], object]


def value_input(
    variable: Variable,
    key: str,
    value: Value | None,
    write: Write,
    label: str = "",
    hint: str = "",
    in_grid: bool = False,
    name_of: Callable[[str], str] = wording.state,
) -> None:
    """Every widget can be left empty, which means "not known"."""
    label = plain(label or variable.label + (f" ({variable.unit})" if variable.unit else ""))
    hint = hint or "Not known"
    if variable.type == "number":
        # A browser's number field would drop the comma of "1,5" and give 15.
        text = f"{value:.10g}" if isinstance(value, float | int) else value or ""
        typing = bound(key, text, lambda typed: write(typed_number(typed, variable.unit)))
        st.text_input(
            label,
            placeholder=hint,
            autocomplete="off",
            label_visibility="collapsed" if in_grid else "visible",
            **typing,
        )
    elif variable.type == "list":
        chosen = [] if value is None else list_items(str(value)) or [EMPTY_LIST]
        write_list = partial(_write_list, variable, write)
        st.multiselect(
            label,
            [EMPTY_LIST, *variable.levels],
            format_func=name_of,
            placeholder=hint,
            select_all=False,
            **bound(key, chosen, write_list, "default"),
        )
    else:
        # "Not known" is a choice of its own, so that a second tap cannot wipe an answer.
        states = [*variable.states, NOT_KNOWN]

        def shown(state: str) -> str:
            return hint.lower() if state == NOT_KNOWN else name_of(state)

        def binding(start: Start) -> dict[str, Any]:
            return bound(
                key, value or NOT_KNOWN, lambda new: write(None if new == NOT_KNOWN else new), start
            )

        if len("".join(variable.states)) <= MOST_LETTERS_ON_BUTTONS:
            st.segmented_control(
                label,
                states,
                required=True,
                format_func=lambda state: plain(shown(state)),
                **binding("default"),
            )
        else:
            st.selectbox(label, states, format_func=shown, **binding(states))


def updates(visit: Visit | None) -> None:
    """What was changed elsewhere. It always takes its place, so that what follows keeps its own."""
    with st.container():
        if visit and visit.updates:
            mine = " Your own changes are not saved yet." * bool(visit.changes)
            news = joined(visit.updates[-MOST_UPDATES:], " ")
            st.warning(
                plain(f"Someone else changed this record while you had it open. {news}{mine}")
            )


def id_input(key: str, patient: str, write: Callable[[str], object]) -> None:
    st.text_input(
        "Patient id",
        max_chars=MAX_ID_LENGTH,
        placeholder="Needed to save",
        autocomplete="off",
        width=170,
        **bound(key, patient, lambda text: write(text.strip())),
    )


def score_calculator(
    label: str,
    score: Score,
    remembered: Callable[[str, object, Start], dict[str, Any]],
    write: Write,
) -> None:
    def grade(part: str, name: str, levels: tuple[str, ...]) -> int:
        return st.selectbox(
            plain(f"{part}: {name.lower()}"),
            range(len(levels)),
            format_func=lambda place: f"{place} · {levels[place]}",
            **remembered(f"{label}:{part}:{name}", 0, range(len(levels))),
        )

    grades, extents = {}, {}
    for part in score.parts:
        with st.grid(len(score.signs) + bool(score.extents), min_column_width=120):
            if score.extents:
                extents[part] = grade(part, "Area", score.extents)
            grades[part] = [grade(part, sign, score.grades) for sign in score.signs]
    if unmeasured := [part for part, extent in extents.items() if not extent and any(grades[part])]:
        st.warning(plain(f"{wording.listed(unmeasured)}: signs count only once an area is chosen."))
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
