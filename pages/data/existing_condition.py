"""The questions that map a table onto a condition that exists."""

import streamlit as st

from tandem.engine.conditions import DATE, OPTION, PATIENT, Condition, parse_condition
from tandem.engine.io import (
    Column,
    Context,
    Table,
    columns_of,
    is_export,
    mapped_source,
    only_columns,
    proposed_events,
    proposed_keys,
    proposed_roles,
    saved_meanings,
    shaped_for,
)
from tandem.engine.records import field_label
from tandem.engine.text import wording
from tandem.pages.data import attribute_questions, outcome_questions, value_questions
from tandem.pages.data.upload_state import Draft, Upload, any_limits, choose
from tandem.pages.markup import plain

NEW_ATTRIBUTE, NEW_OUTCOME = "@attribute", "@outcome"


def ask(upload: Upload, key: str, table: Table, missing: list[str], source: str) -> Draft | None:
    """None until every question has its answer."""
    condition, given = parse_condition(source), table
    # REDCap's events are put side by side only if no column turns out to hold their dates.
    if given.parts is None or condition.reading.visit:
        table = upload.once("shaped", (given, source), lambda: shaped_for(given, condition))
    unknown = [*missing, *condition.missing]
    columns = upload.once("columns", (table, unknown), lambda: columns_of(table, unknown))
    chosen = _choose_keys(upload, key, condition, columns)
    keys = {header: field for header, field in chosen.items() if field in condition.column_keys}
    by_key = {field: columns[header] for header, field in keys.items()}
    is_numbered = condition.reading.ids == "rows"
    if not {*[PATIENT] * (not is_numbered), *[OPTION] * bool(condition.options)} <= by_key.keys():
        st.info("Choose the patient’s column and the treatment’s.")
        return None
    _tell_what_is_saved(condition, by_key)
    if condition.rules and not all(chosen.values()):
        st.caption("The rules cannot see an ignored column. They ask at the visit instead.")
    asked = {
        field: value_questions.ask(key, condition, field, column)
        for field, column in by_key.items()
    }
    outcomes, new, free = (
        {header: columns[header] for header, field in chosen.items() if field == choice}
        for choice in (NEW_OUTCOME, NEW_ATTRIBUTE, "")
    )
    events = proposed_events(outcomes | free, []) if outcomes else {}
    aspects = outcome_questions.ask(key, list(outcomes.values()), free, events, [])
    results = [column for field, column in by_key.items() if field in condition.aspects]
    context = Context([*results, *outcomes.values()], len(table.cells), by_key.get(OPTION))
    attributes = attribute_questions.ask(upload, key, list(new.values()), context, all_chosen=True)
    needed = [
        f"what the values of “{by_key[field].header}” mean"
        for field in asked
        if asked[field] is None
    ]
    needed += outcome_questions.still_needed(aspects, DATE in by_key)
    needed += ["your word on what was known before the choice"] * (attributes is None)
    if needed:
        st.info(plain(f"Still needed: {wording.listed(needed, most=6)}."))
        return None
    meanings = {field: answers for field, answers in asked.items() if answers}
    complete = {header: aspect for header, aspect in aspects.items() if aspect}
    used = [*keys, *new, *outcomes, *outcome_questions.besides(aspects)]
    on_rows = bool(outcomes or by_key.keys() & condition.untimed_aspects.keys())
    return Draft(
        mapped_source(source, condition, missing, keys, meanings, attributes, complete),
        only_columns(table, used),
        [header for header in columns if header not in used],
        any_limits(columns, used),
        on_rows and DATE in by_key and not table.has_events and not is_export(table),
    )


def _choose_keys(
    upload: Upload, key: str, condition: Condition, columns: dict[str, Column]
) -> dict[str, str]:
    st.subheader("Which column is which?", anchor=False)
    labels = {
        "": "Ignore",
        NEW_ATTRIBUTE: "Add: known before the choice",
        NEW_OUTCOME: "Add: an outcome",
    } | {field: field_label(condition, field) for field in condition.column_keys}
    proposed = proposed_keys(
        condition, columns, upload.once("roles", columns, lambda: proposed_roles(columns))
    )
    with st.grid(5, min_column_width=190):
        return {
            header: choose(
                plain(header), labels, proposed.get(header, ""), f"{key}:column:{header}"
            )
            for header in columns
        }


def _tell_what_is_saved(condition: Condition, columns: dict[str, Column]) -> None:
    for field, column in columns.items():
        saved = saved_meanings(condition, field, column).items()
        if pairs := [
            f"{code} as {meaning or 'not known'}" for code, meaning in saved if code != meaning
        ]:
            st.caption(
                plain(
                    f"In “{column.header}”, the condition reads {wording.listed(pairs, most=12)}."
                )
            )
