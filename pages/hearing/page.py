"""The Hearing page: an examination under review, the queue, and the evaluation."""

from dataclasses import replace
from datetime import date
from functools import partial

import pandas as pd
import streamlit as st

from tandem.engine.hearing import HearingRecords, queue, unranked_queue
from tandem.engine.store import HEARING
from tandem.engine.text import wording
from tandem.pages import finder, markup, patient_form, refresh
from tandem.pages.binding import bound, bound_in_popover
from tandem.pages.hearing import evaluation, review, tests_form
from tandem.pages.hearing.workspace import DEMO, EVALUATION, QUEUE, REVIEW, TESTS, HearingWorkspace
from tandem.pages.markup import plain
from tandem.pages.records_choice import choose_tool_workspace

MOST_LISTED = 15
KEPT = "They are not ranked since your last label, and show only the audiogram’s alerts."
CHOICES: dict[str, tuple[str, dict[str, str]]] = {
    "regression": (
        "Predict CAFPAs by",
        {"elastic_net": "Elastic net", "lasso": "Lasso", "random_forest": "Random forest"},
    ),
    "method": ("Classifier", {"calibrated": "Calibrated (default)", "paper": "The paper’s"}),
    "weights": (
        "The paper’s weights",
        {name: name for name in ("uniform", "rel-model", "rel-all")},
    ),
}


def render() -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        workspace = choose_tool_workspace(HearingWorkspace, HEARING, DEMO)
        records = finder.top_bar(workspace)
    is_about_one = workspace.view in (REVIEW, TESTS)
    with st.container(horizontal=True, vertical_alignment="center"):
        _heading(workspace, records, is_about_one)
        _settings(workspace)
        workspace.choose_view([TESTS, REVIEW, QUEUE, EVALUATION])
    with st.spinner("Learning from the labels…"):
        if not is_about_one:
            (_queue if workspace.view == QUEUE else evaluation.render)(workspace, records)
        elif (session := workspace.session) is None:
            finder.matches(workspace, records.ids)
        else:
            if not session.visit.is_new:
                workspace.note_view("a patient", session.patient)
            patient_form.updates(session.visit)
            (review if workspace.view == REVIEW else tests_form).render(workspace, records, session)


def _heading(workspace: HearingWorkspace, records: HearingRecords, is_about_one: bool) -> None:
    session = workspace.session if is_about_one else None
    name, notes = workspace.view if not is_about_one else "Hearing", []
    if session:
        name = session.patient or "New patient"
        notes = [
            workspace.examples.get(session.patient),
            wording.day(session.day),
            "tests not saved yet" * (not session.visit.is_saved),
        ]
    markup.draw("patient", name=name, notes=filter(None, notes), simulated=workspace.simulated)
    if session and not session.visit.is_new:
        days = list(dict.fromkeys([*records.days_of(session.patient), session.day, date.today()]))
        if len(days) > 1:
            st.selectbox(
                "Examination",
                days,
                format_func=lambda day: "Today" if day == date.today() else wording.day(day),
                label_visibility="collapsed",
                width=150,
                **bound(
                    session.key("day"),
                    session.day,
                    partial(workspace.open_day, session.patient),
                    days,
                ),
            )


def _settings(workspace: HearingWorkspace) -> None:
    def choose(name: str, value: str) -> None:
        workspace.settings = replace(workspace.settings, **{name: value})  # type: ignore[arg-type]

    with st.popover("Method"):
        for name, (label, labels) in CHOICES.items():
            st.radio(
                label,
                list(labels),
                format_func=labels.__getitem__,
                disabled=name == "weights" and workspace.settings.method != "paper",
                **bound_in_popover(
                    f"hearing:{name}",
                    getattr(workspace.settings, name),
                    partial(choose, name),
                    list(labels),
                ),
            )


def _certainty(certainty: float) -> str:
    return f"certainty {wording.in_100(certainty)}" if certainty >= 0 else "no opinion yet"


def _queue(workspace: HearingWorkspace, records: HearingRecords) -> None:
    if workspace.is_order_kept:
        waiting = unranked_queue(records, workspace.order)
    else:
        waiting = records.derived(queue, workspace.settings)
        workspace.order = list(waiting["patient"])
    if waiting.empty:
        st.info("No examination waits for a label. Add a new patient, or a file on the Data page.")
        return
    workspace.note_view("the queue")
    if not workspace.simulated:
        refresh.watch([HEARING], None)
    unfinished = {(session.stored_as, session.day) for session in workspace.unsaved}
    with st.container(horizontal=True, vertical_alignment="center"):
        how = KEPT if workspace.is_order_kept else "The least certain come first."
        st.text(f"{len(waiting):,} examinations have no label. {how}")
        if workspace.is_order_kept:
            st.button(
                "Rank by certainty", on_click=setattr, args=[workspace, "is_order_kept", False]
            )
        if st.toggle("Only those with an alert", key="hearing:alerts", persist_state="session"):
            waiting = waiting[waiting["alerts"].map(bool)]
        pages = -(-len(waiting) // MOST_LISTED)
        page = st.pagination(pages, key=f"hearing:page:{pages}") if pages > 1 else 1
    for row in waiting[(page - 1) * MOST_LISTED : page * MOST_LISTED].itertuples():
        day = None if pd.isna(row.day) else row.day
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button(
                plain(row.patient),
                key=f"queue:{row.Index}",
                on_click=workspace.open_day,
                args=[row.patient, day],
                width=200,
            )
            sure = [] if workspace.is_order_kept else [_certainty(row.certainty)]
            unsaved = ["unsaved changes"] * ((row.patient, day) in unfinished)
            changed = ["tests changed since its label"] * row.was_labelled
            st.text(
                " · ".join([wording.day(day), *sure, *unsaved, *changed, *map(str, row.alerts)]),
                width="stretch",
            )
