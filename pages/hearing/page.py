"""The Hearing page: an examination under review, the queue, and the evaluation."""

from dataclasses import replace
from datetime import date
from functools import partial

import streamlit as st

from tandem.engine import wording
from tandem.engine.hearing.records import HearingRecords
from tandem.engine.store.audit import Event
from tandem.engine.store.revisions import HEARING
from tandem.pages import finder, markup
from tandem.pages.binding import bound
from tandem.pages.desk import choose_desk
from tandem.pages.hearing import evaluation, review, tests_form
from tandem.pages.hearing.desk import EVALUATION, QUEUE, RECORDS, REVIEW, TESTS, HearingDesk
from tandem.pages.markup import plain
from tandem.pages.records_choice import note_once

MOST_LISTED = 15
CHOICES: dict[str, tuple[str, dict[str, str]]] = {
    "regression": (
        "Predict CAFPAs by",
        {"elastic_net": "Elastic net", "lasso": "Lasso", "random_forest": "Random forest"},
    ),
    "method": ("Classifier", {"calibrated": "Calibrated (default)", "paper": "The paper’s"}),
    "weights": ("The paper’s weights", {own: own for own in ("uniform", "rel-model", "rel-all")}),
}


def render() -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        desk = choose_desk(HearingDesk, RECORDS)
        records = desk.records()
        finder.search_bar(desk, records.ids)
        if desk.unsaved_new:
            st.button("Back to the unsaved patient", on_click=desk.resume_new)
        finder.examples(desk)
    is_about_one = desk.view in (REVIEW, TESTS)
    with st.container(horizontal=True, vertical_alignment="center"):
        _heading(desk, records, is_about_one)
        _settings(desk)
        desk.choose_view([TESTS, REVIEW, QUEUE, EVALUATION])
    with st.spinner("Learning from the labels…"):
        if not is_about_one:
            (_queue if desk.view == QUEUE else evaluation.render)(desk, records)
        elif desk.review is None:
            finder.matches(desk, records.ids)
        else:
            if not desk.review.is_new:
                note_once(desk.live.store, Event("viewed a patient", HEARING, desk.review.patient))
            (review if desk.view == REVIEW else tests_form).render(desk, records, desk.review)


def _heading(desk: HearingDesk, records: HearingRecords, is_about_one: bool) -> None:
    own = desk.review if is_about_one else None
    name, notes = desk.view if not is_about_one else "Hearing", []
    if own:
        name = own.patient or "New patient"
        notes = [
            desk.examples.get(own.patient),
            _day(own.day),
            "tests not saved yet" * (not own.is_saved),
        ]
    markup.draw("patient", name=name, notes=filter(None, notes), simulated=desk.simulated)
    if own and not own.is_new:
        days = list(dict.fromkeys([*records.days_of(own.patient), date.today()]))
        if len(days) > 1:
            st.selectbox(
                "Examination",
                days,
                format_func=lambda day: "Today" if day == date.today() else _day(day),
                label_visibility="collapsed",
                width=150,
                **bound(f"{own.id}:day", own.day, partial(desk.open_day, own.patient), days),
            )


def _settings(desk: HearingDesk) -> None:
    def choose(name: str, value: str) -> None:
        desk.settings = replace(desk.settings, **{name: value})  # type: ignore[arg-type]

    with st.popover("Method"):
        for name, (label, labels) in CHOICES.items():
            st.radio(
                label,
                list(labels),
                format_func=labels.__getitem__,
                disabled=name == "weights" and desk.settings.method != "paper",
                **bound(
                    f"hearing:{name}",
                    getattr(desk.settings, name),
                    partial(choose, name),
                    list(labels),
                ),
            )


def _queue(desk: HearingDesk, records: HearingRecords) -> None:
    waiting = review.waiting(records, desk.settings)
    if waiting.empty:
        st.info("No examination waits for a label. Add a new patient, or a file on the Data page.")
        return
    note_once(desk.live.store, Event("viewed the queue", HEARING))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.text(f"{len(waiting):,} examinations have no label. The least certain come first.")
        if st.toggle("Only those with an alert", key="hearing:alerts", persist_state="session"):
            waiting = waiting[waiting["alerts"].map(bool)]
        pages = -(-len(waiting) // MOST_LISTED)
        page = st.pagination(pages, key=f"hearing:page:{pages}") if pages > 1 else 1
    for row in waiting[(page - 1) * MOST_LISTED : page * MOST_LISTED].itertuples():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button(
                plain(row.patient),
                key=f"queue:{row.Index}",
                on_click=desk.open_day,
                args=[row.patient, row.day],
                width=200,
            )
            sure = (
                f"certainty {wording.in_100(row.certainty)}"
                if row.certainty >= 0
                else "no opinion yet"
            )
            unsaved = ["unsaved changes"] * desk.is_unfinished(row.patient, row.day)
            st.text(" · ".join([_day(row.day), sure, *unsaved, *row.alerts]), width="stretch")


def _day(day: date | None) -> str:
    return wording.day(day) if day else "undated"
