"""The questions about a column's values that the condition does not know."""

import streamlit as st

from tandem.engine.conditions import EMPTY_LIST, OPTION, Condition
from tandem.engine.io import (
    HISTORY_ONLY,
    NEW,
    NOT_KNOWN,
    SAME_AS,
    Column,
    levels_in_rules,
    new_combinations,
    options_mentioned,
    unmatched_values,
)
from tandem.pages.data.upload_state import choose, kept
from tandem.pages.markup import plain

MOST_ASKED_SINGLY = 12


def ask(key: str, condition: Condition, field: str, column: Column) -> dict[str, str] | None:
    """What each means. None until all are answered."""
    key = f"{key}:{field}"
    values = unmatched_values(condition, field, column)
    if field == OPTION:
        return _treatments(key, condition, values, list(new_combinations(condition, column)))
    if not values:
        return {}
    st.subheader(plain(f"Values of “{column.header}” that the condition lacks"), anchor=False)
    variable = condition.variables[field]
    choices = {state: f"It is {state}" for state in variable.states}
    if variable.type in ("category", "list"):
        choices = {NEW: "Add as a new level"} | choices
    elif variable.type == "ordinal":
        st.caption("A new level needs its place in the order, so add that under Conditions.")
    is_list = variable.type == "list"
    choices |= {EMPTY_LIST: "Leave it out"} if is_list else {NOT_KNOWN: "Not known"}
    if len(values) > MOST_ASKED_SINGLY:
        return _in_one_step(key, values, choices, levels_in_rules(condition, field))
    return _singly(key, values, choices, {})


def _treatments(
    key: str, condition: Condition, values: list[str], combinations: list[str]
) -> dict[str, str] | None:
    if not (values or combinations):
        return {}
    st.subheader("Treatments that the condition lacks", anchor=False)
    if values and condition.rules:
        st.caption("A new option is marked “Check first”, as the rules were written without it.")
    choices = {HISTORY_ONLY: "Count as history only", NEW: "Add as a new option"}
    choices |= {name: f"It is {option.label}" for name, option in condition.options.items()}
    choices |= {name: f"It is {label}" for name, label in condition.history_only.items()}
    hints = {
        value: f"Is it {condition.option_label(mentioned[0])}?"
        for value in values
        if (mentioned := options_mentioned(condition, value))
    }
    answers = _singly(key, values, choices, hints)
    ranked = (
        st.multiselect(
            "Combinations to rank as options of their own",
            combinations,
            placeholder=f"{len(combinations)} found. The others count as history only.",
            select_all=False,
            **kept(f"{key}:combinations"),
        )
        if combinations
        else []
    )
    return None if answers is None else answers | dict.fromkeys(ranked, NEW)


def _singly(
    key: str, values: list[str], choices: dict[str, str], hints: dict[str, str]
) -> dict[str, str] | None:
    answers = {}
    with st.grid(4, min_column_width=220):
        for value in values:
            others = [other for other in values if other != value and NEW in choices]
            own = choices | {SAME_AS + other: f"Same as {other}" for other in others}
            answers[value] = choose(
                plain(value), own, None, f"{key}:{value}", placeholder=hints.get(value)
            )
    return None if None in answers.values() else answers


def _in_one_step(
    key: str, values: list[str], choices: dict[str, str], in_rules: list[str]
) -> dict[str, str] | None:
    """The user picks out those that matter, and settles the others together."""
    st.text(f"There are {len(values):,}: {', '.join(values[:400])}")
    if in_rules:
        st.caption(plain(f"The rules look for: {', '.join(in_rules)}."))
    picked = st.multiselect(
        "Those that a rule looks for, or that need a meaning of their own",
        values,
        select_all=False,
        **kept(f"{key}:picked"),
    )
    answers = _singly(key, picked, choices, {})
    harmless = {state: text for state, text in choices.items() if state not in in_rules}
    rest = choose(
        f"The other {len(values) - len(picked):,}", harmless, None, f"{key}:rest", width=330
    )
    return None if answers is None or rest is None else dict.fromkeys(values, rest) | answers
