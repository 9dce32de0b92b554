"""Starting a condition that has no records: described here, or from a condition file."""

from typing import Any

import streamlit as st

from tandem.engine.common import InputError, decoded
from tandem.engine.conditions import parse_condition
from tandem.engine.io import (
    Conventions,
    described_source,
    import_trials,
    known_sources,
    outline_of_trials,
    parse_trials,
    start_condition,
    trials_table,
)
from tandem.pages import markup
from tandem.pages.access import user_store
from tandem.pages.condition_workspace import THERAPY, stored_by_name
from tandem.pages.data.upload_state import FILE_TYPES
from tandem.pages.evidence import adding

DESCRIBE, FILE = "Describe it here", "Use a condition file"
KINDS = {
    "flag": "Yes or no",
    "number": "A number",
    "ordinal": "Ordered levels",
    "event": "Time to an event",
}
MOST_OUTCOMES = 12


def render() -> None:
    st.subheader("Start a condition with no records", anchor=False)
    st.text("It ranks from published trials at once, and learns from your patients as they come.")
    if st.radio("How", [DESCRIBE, FILE], horizontal=True, label_visibility="collapsed") == FILE:
        _from_file()
    else:
        _described()


def _from_file() -> None:
    file = st.file_uploader("A condition file", type="toml")
    stored, known = stored_by_name(), known_sources(user_store())
    unused = {parse_condition(source).title: source for source in known.values()}
    unused = {title: s for title, s in unused.items() if parse_condition(s).name not in stored}
    if file:
        source = decoded(file.getvalue())
    else:
        titles = [title for title in unused if THERAPY.serves(parse_condition(unused[title]))]
        source = unused.get(st.selectbox("Or a built-in one", titles, None, width=380) or "", "")
    if not source:
        return
    condition = parse_condition(source)
    if condition.name in stored:
        raise InputError(f"The condition {condition.name!r} is stored already.")
    if not THERAPY.serves(condition):
        raise InputError("This file needs options and aspects to rank treatments.")
    if st.button(markup.plain(f"Start “{condition.title}”"), type="primary"):
        _start(source, source if file else None)
        st.rerun()


def _described() -> None:
    file = st.file_uploader("A table of trials to start from, if you have one", type=FILE_TYPES)
    table, key = file and trials_table(file), file.file_id if file else "new"
    arms, proposed = outline_of_trials(table) if table else ([], {})
    with st.container(horizontal=True):
        title = st.text_input("Name of the condition", width=300)
        options = st.multiselect(
            "Options to rank (leave out an arm that nobody here would be given)",
            arms,
            arms,
            key=f"{key}:options",
            accept_new_options=True,
            placeholder="Type each option and press Enter",
        )
    if proposed:
        names = st.multiselect("Outcomes", list(proposed), list(proposed), key=f"{key}:outcomes")
    else:
        names = [""] * st.number_input("Outcomes", 1, MOST_OUTCOMES, 2, width=150)
    aspects = [
        (name, _outcome(f"{key}:{name or place}", place + 1, name, proposed.get(name, {})))
        for place, name in enumerate(names)
    ]
    if not st.button("Start this condition", type="primary"):
        return
    named = [(name or aspect["label"], aspect) for name, aspect in aspects]
    source = described_source(title, known_sources(user_store()), options, named)
    condition = parse_condition(source)
    read = table and parse_trials(table, condition, Conventions())  # first, as it may be refused
    _start(source)
    if read:
        adding.announce(import_trials(user_store(), condition, read))
    st.rerun()


def _outcome(key: str, number: int, name: str, proposed: dict[str, str]) -> dict[str, Any]:
    def ask(label: str, value: str = "", width: int = 220, hint: str = "") -> str:
        where = f"{key}:{label.split()[0]}"
        return st.text_input(label, value, key=where, width=width, placeholder=hint).strip()

    with st.container(horizontal=True):
        aspect: dict[str, Any] = {"label": ask(f"Outcome {number}", name)}
        kind = aspect["type"] = st.selectbox(
            f"Kind of outcome {number}",
            list(KINDS),
            list(KINDS).index(proposed.get("type", "flag")),
            KINDS.__getitem__,
            f"{key}:kind",
            width=190,
        )
        aspect["period"] = ask(
            f"Period of outcome {number}", proposed.get("period", ""), 170, "such as 8 weeks"
        )
        if kind == "number":
            for end in ("worst", "best"):
                aspect[end] = st.number_input(
                    f"{end.capitalize()} value",
                    value=None,
                    format="%g",
                    key=f"{key}:{end}",
                    width=150,
                )
            if unit := ask("Unit", width=110):
                aspect["unit"] = unit
        elif kind == "ordinal":
            levels = ask("Levels from worst to best, with ; between", width=380).split(";")
            aspect["levels"] = [level.strip() for level in levels if level.strip()]
        else:
            aspect["better"] = st.segmented_control(
                f"Outcome {number} is",
                ["yes", "no"],
                format_func={"yes": "Good", "no": "Bad"}.__getitem__,
                key=f"{key}:better",
            )
    return aspect


def _start(source: str, file: str | None = None) -> None:
    start_condition(user_store(), source, file)
    st.session_state[f"records:{THERAPY.name}"] = parse_condition(source).name
    st.session_state["evidence:next"] = "Add trials"
