"""The Follow-up page: whose outcome is awaited. It lists patients, so it is for staff alone."""

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from tandem.engine import wording
from tandem.engine.therapy.courses import Status
from tandem.engine.therapy.follow_up import STATUS_WORDS, awaited, courses_of
from tandem.pages import markup
from tandem.pages.markup import plain
from tandem.pages.outcome_form import outcome_form
from tandem.pages.sitting import Step
from tandem.pages.workspace import choose_workspace

LISTS = (Status.DUE, Status.LOST, Status.NOT_YET_DUE)
MOST_LISTED = 1000


def render(consultation: StreamlitPage) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        workspace = choose_workspace()
        markup.simulated_badge(workspace.clinic.simulated)
        st.caption("For staff: this page lists patients.")
    records = workspace.records()
    condition = records.condition
    tables = {status: awaited(records.recommender.courses, condition, status) for status in LISTS}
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
    if table.empty:
        st.info("Nobody is on this list.")
        return
    left, right = st.columns([3, 2], gap="medium")
    dates = dict.fromkeys(["Started", "Due"], st.column_config.DateColumn(format="D MMM YYYY"))
    left.dataframe(table, hide_index=True, column_config=dates, height=520)
    names = {
        (row["Patient"], row["Course"]): f"{row['Patient']} · {row['Treatment']}"
        for row in table.reset_index().head(MOST_LISTED).to_dict("records")
    }
    with right:
        chosen = st.selectbox(
            "Record an outcome for",
            list(names),
            index=None,
            format_func=names.__getitem__,
            placeholder="Type or choose a patient",
            key=f"follow-up:{workspace.clinic.simulated}:{condition.name}:{status}",
        )
        if chosen:
            patient, number = chosen
            course = courses_of(condition, records.visits_of(patient), records.today)[number]
            markup.draw("course", course=course, condition=condition)
            outcome_form(workspace, records, course)
            if derived := [own.label for own in condition.aspects.values() if own.derived]:
                st.caption(plain(f"{wording.listed(derived)} follows from the score at a visit."))
            if st.button("Open this patient’s record", type="tertiary"):
                workspace.open(patient, Step.RECORD)
                st.switch_page(consultation)
