"""The Follow-up page: whose outcome is awaited. It lists patients, so it is for staff alone."""

import streamlit as st

from tandem.engine import wording
from tandem.engine.therapy.courses import Status
from tandem.engine.therapy.follow_up import STATUS_WORDS, awaited, courses_of
from tandem.pages import markup
from tandem.pages.markup import plain
from tandem.pages.outcome_form import outcome_form
from tandem.pages.sitting import Step
from tandem.pages.workspace import choose_for_staff

LISTS = (Status.DUE, Status.LOST, Status.NOT_YET_DUE)
MOST_LISTED = 1000


def render() -> None:
    workspace = choose_for_staff("this page lists patients.")
    records = workspace.records()
    condition = records.condition
    workspace.note_view("the follow-up list")
    tables = {
        status: awaited(records.recommender.past.courses, condition, status) for status in LISTS
    }
    status = st.segmented_control(
        "Outcomes",
        LISTS,
        default=Status.DUE,
        required=True,
        format_func=lambda own: f"{STATUS_WORDS[own].capitalize()} ({len(tables[own]):,})",
        label_visibility="collapsed",
        key="follow-up:list",
    )
    table = tables[status or Status.DUE]
    if len(table) > MOST_LISTED:
        st.caption(f"The latest {MOST_LISTED:,}. Find any other patient on the Consultation page.")
        table = table.tail(MOST_LISTED)
    if table.empty:
        st.info("Nobody is on this list.")
        return
    left, right = st.columns([3, 2], gap="medium")
    dates = dict.fromkeys(["Started", "Due"], st.column_config.DateColumn(format="D MMM YYYY"))
    names = {
        (row["Patient"], row["Course"]): f"{row['Patient']} · {row['Treatment']}"
        for row in table.reset_index().to_dict("records")
    }
    key = f"follow-up:{id(workspace)}:{status}"

    def pick_row() -> None:
        for row in st.session_state[f"{key}:rows"].selection.rows:
            st.session_state[key] = list(names)[row]

    left.dataframe(
        table,
        hide_index=True,
        column_config=dates,
        height=520,
        on_select=pick_row,
        selection_mode="single-row",
        key=f"{key}:rows",
    )
    with right:
        chosen = st.selectbox(
            "Record an outcome for",
            list(names),
            index=None,
            format_func=names.__getitem__,
            placeholder="Type or choose a patient",
            key=key,
        )
        if chosen:
            patient, number = chosen
            workspace.note_view("a patient", patient)
            course = courses_of(condition, records.visits_of(patient), records.today)[number]
            markup.draw("course", course=course, condition=condition)
            if st.session_state.get("follow-up:whose") != (key, chosen):
                st.session_state.update({"follow-up:whose": (key, chosen), "follow-up:drafts": {}})
            outcome_form(workspace.clinic, records, course, st.session_state["follow-up:drafts"])
            if derived := [own.label for own in condition.aspects.values() if own.derived]:
                st.caption(plain(f"{wording.listed(derived)} follows from the score at a visit."))
            if st.button("Open this patient’s record", type="tertiary"):
                workspace.open(patient, Step.RECORD)
                markup.go_to("consultation")
