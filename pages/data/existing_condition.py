"""The questions that map a table onto a condition that exists."""

import streamlit as st

from tandem.engine.conditions import EMPTY_LIST, OPTION, OTHER, PATIENT, Condition, parse_condition
from tandem.engine.io import (
    NEW_OPTION,
    NOT_KNOWN,
    Column,
    mapped_source,
    options_mentioned,
    proposed_keys,
    proposed_roles,
    saved_meanings,
    unmatched_values,
)
from tandem.engine.records import field_label
from tandem.pages.markup import plain


def ask(
    key: str, columns: dict[str, Column], missing: list[str], source: str
) -> tuple[str, dict[str, str]] | None:
    """The condition file and the headers in use, once every question has its answer."""
    condition = parse_condition(source)
    st.subheader("Which column is which?", anchor=False)
    labels = {"": "Ignore"} | {
        field: field_label(condition, field) for field in condition.column_keys
    }
    proposed = proposed_keys(condition, columns, proposed_roles(columns))
    with st.grid(5, min_column_width=190):
        chosen = {
            header: st.selectbox(
                plain(header),
                list(labels),
                list(labels).index(proposed.get(header, "")),
                labels.__getitem__,
                key=f"{key}:column:{header}",
            )
            for header in columns
        }
    keys = {header: field for header, field in chosen.items() if field}
    if not {PATIENT, *([OPTION] if condition.options else [])} <= set(keys.values()):
        st.info("Choose the patient’s column and the treatment’s.")
        return None
    for header, field in keys.items():
        if saved := saved_meanings(condition, field, columns[header]):
            pairs = ", ".join(
                f"{code} as {meaning or 'not known'}" for code, meaning in saved.items()
            )
            st.caption(plain(f"In “{header}”, the condition reads {pairs}."))
    if condition.rules and len(keys) < len(columns):
        st.caption("The rules cannot see an ignored column. They ask at the visit instead.")
    asked = {
        field: _meanings(key, condition, field, columns[header]) for header, field in keys.items()
    }
    meanings = {field: answers for field, answers in asked.items() if answers is not None}
    if len(meanings) < len(asked):
        st.info("Say what each of these values means.")
        return None
    return mapped_source(source, condition, missing, keys, meanings), keys


def _meanings(key: str, condition: Condition, field: str, column: Column) -> dict[str, str] | None:
    values = unmatched_values(condition, field, column)
    if not values:
        return {}
    if field == OPTION:
        st.subheader("Treatments that the condition lacks", anchor=False)
        if condition.rules:
            st.caption(
                "A new option is marked “Check first”, as the rules were written without it."
            )
        choices = {OTHER: "Count as history only", NEW_OPTION: "Add as a new option"}
        choices |= {name: f"It is {option.label}" for name, option in condition.options.items()}
    else:
        st.subheader(plain(f"Values of “{column.header}” that the condition lacks"), anchor=False)
        variable = condition.variables[field]
        states = [*variable.states, *([EMPTY_LIST] if variable.type == "list" else [])]
        choices = {state: state for state in states}
        choices |= {} if variable.type == "list" else {NOT_KNOWN: "Not known"}

    def hint(value: str) -> str | None:
        mentioned = options_mentioned(condition, value) if field == OPTION else []
        return f"Is it {condition.option_label(mentioned[0])}?" if mentioned else None

    with st.grid(4, min_column_width=220):
        answers = {
            value: st.selectbox(
                plain(value),
                list(choices),
                None,
                choices.__getitem__,
                key=f"{key}:{field}:{value}",
                placeholder=hint(value),
            )
            for value in values
        }
    given = {value: meaning for value, meaning in answers.items() if meaning is not None}
    return given if len(given) == len(values) else None
