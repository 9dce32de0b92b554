"""The last step of an upload: how its values are read, a rehearsal, and the button that stores."""

from dataclasses import replace
from datetime import date
from typing import Any

import streamlit as st

from tandem.engine.conditions import ReadingSettings, parse_condition
from tandem.engine.io import (
    Consultations,
    Conventions,
    DoubtError,
    FarOut,
    ImportAnswers,
    Report,
    import_table,
    read_with_answers,
)
from tandem.engine.store import revision_of
from tandem.pages.access import user_store
from tandem.pages.data.page_words import in_page_words
from tandem.pages.data.upload_state import Draft, Upload, choose, kept
from tandem.pages.markup import download, plain

COMPARING = "Comparing with the stored records…"
MARKS = {".": "Point: 1.5", ",": "Comma: 1,5"}
ORDERS = {"day-first": "Day first", "month-first": "Month first"}
RESULTS = {
    "own-row": "On the row of the visit that chose the treatment",
    "next-row": "On the next visit’s row",
    "later-rows": "On the row of the follow-up nearest the period’s end",
}
LIMITS = {
    "limit": "The limit: <5 is 5",
    "half": "Half the limit: <5 is 2.5",
    "unknown": "Not known",
}
ZEROS = {"ignore": "417 and 00417 are the same patient", "keep": "They are different people"}
IDS = {"per-site": "Each site has ids of its own", "shared": "These are the same people"}
FOLLOWING = {
    True: "Follow the file: correct or remove them",
    False: "Keep them, and only add and update",
}


def check_and_store(upload: Upload, key: str, draft: Draft) -> None:
    st.subheader("Check and store", anchor=False)
    condition = parse_condition(draft.source)
    answers = _answers(upload, key, draft, condition.reading)
    if answers is None:
        return
    with user_store().reading() as connection:
        revision = revision_of(connection, condition.name)
    inputs = key, draft.source, draft.table.headers, answers, revision
    try:
        source, rows = upload.once(
            "rows",
            inputs,
            lambda: read_with_answers(
                user_store(), draft.source, draft.table, answers, date.today()
            ),
            "Checking every row…",
        )
        added = upload.once("added", inputs, lambda: _rehearsal(source, rows, False), COMPARING)
    except DoubtError as doubt:
        if doubt.topic != "replace":
            _raise_or_ask(upload, doubt)
        added = Report("", [], str(doubt))
    follows = _ask_about_absent_rows(key, added, is_stored=revision is not None)
    if follows is None:
        return
    report = added
    if follows or not added.summary:
        report = upload.once(
            "followed", (inputs, follows), lambda: _rehearsal(source, rows, follows), COMPARING
        )
    st.info(plain(f"To be stored: {report.summary}"))
    for note in [f"Ignored: {', '.join(draft.ignored)}"] * bool(draft.ignored) + report.notes:
        st.warning(in_page_words(note))
    with st.container(horizontal=True):
        if st.button("Store these records", type="primary"):
            with st.spinner("Storing…", show_time=True):
                upload.stored = source, import_table(user_store(), source, rows, replace=follows)
            st.rerun()
        download("Condition file", source, f"{condition.name}.toml")


def _rehearsal(source: str, rows: Consultations, follows: bool) -> Report:
    return import_table(user_store(), source, rows, rehearse=True, replace=follows)


def _raise_or_ask(upload: Upload, doubt: DoubtError) -> None:
    """A new doubt gets its control, and the message then stands under that."""
    known = upload.doubts.setdefault(doubt.topic, {})
    asked: dict = {(found.key, found.value): found for found in doubt.far_out} or {(): doubt}
    if asked.keys() - known.keys():
        known |= asked
        st.rerun()
    raise doubt


def _ask_about_absent_rows(key: str, added: Report, is_stored: bool) -> bool | None:
    if added.no_longer_has:
        st.warning(in_page_words(added.no_longer_has))
    if not is_stored:
        return False
    return st.radio(
        "Stored rows that the file lacks",
        list(FOLLOWING),
        None if added.no_longer_has else 1,
        FOLLOWING.__getitem__,
        help="Follow the file only if it is the whole sheet. Entries made in the app always stay.",
        **kept(f"{key}:follows:{bool(added.no_longer_has)}"),
    )


def _answers(
    upload: Upload, key: str, draft: Draft, usual: ReadingSettings
) -> ImportAnswers | None:
    results: Any = None
    if draft.asks_where_results_are:
        results = st.radio(
            "Where does the file put a treatment’s result?",
            list(RESULTS),
            list(RESULTS).index(usual.results) if usual.results else None,
            RESULTS.__getitem__,
            **kept(f"{key}:results"),
        )
    with st.container(horizontal=True):
        conventions = number_and_date_conventions(key, usual)
        limits = None
        if draft.has_limits:
            limits = choose(
                "Values beyond a limit", LIMITS, usual.limits, f"{key}:limits", width=260
            )
        ids, zeros = (
            choose(label, choices, None, f"{key}:{topic}", width=320)
            if topic in upload.doubts
            else None
            for topic, label, choices in (
                ("ids", "Ids at several sites", IDS),
                ("leading_zeros", "Leading zeros", ZEROS),
            )
        )
    missing, real = _far_out(key, list(upload.doubts.get("far_out", {}).values()))
    if (draft.asks_where_results_are and not results) or (draft.has_limits and not limits):
        st.info("Answer the questions above.")
        return None
    conventions = replace(conventions, results=results, limits=limits)
    return ImportAnswers(conventions, missing, real, draft.ids or ids, zeros, draft.visit)


def _far_out(key: str, found: list[FarOut]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    if found:
        st.markdown("**What these values mean**")
    answers = {
        f"{item.key}={item.value}": st.segmented_control(
            plain(item), ["Not known", "A real value"], **kept(f"{key}:{item.key}:{item.value}")
        )
        for item in found
    }
    missing, real = (
        tuple(name for name, answer in answers.items() if answer == meaning)
        for meaning in ("Not known", "A real value")
    )
    return missing, real


def number_and_date_conventions(key: str, usual: ReadingSettings | None = None) -> Conventions:
    def ask(label: str, choices: dict[str, str], earlier: str | None) -> Any:
        first = (
            f"As before ({choices[earlier].split(':')[0].lower()})"
            if earlier
            else "As the file shows"
        )
        return choose(label, {None: first, **choices}, None, f"{key}:{label}", width=220)

    with st.container(horizontal=True, width="content"):
        return Conventions(
            ask("Decimal mark", MARKS, usual.decimal if usual else None),
            ask("Date order", ORDERS, usual.date_order if usual else None),
        )
