"""The Follow-up page: whose outcome is awaited. It lists patients, so it is for staff alone."""

from datetime import date

import pandas as pd
import streamlit as st

from tandem.engine.conditions import day_of
from tandem.engine.records import (
    STATUS_WORDS,
    Records,
    Status,
    Visit,
    awaited,
    courses_of,
    treatment_alerts,
)
from tandem.engine.text import wording
from tandem.engine.therapy import recommender_of
from tandem.pages import finder, markup, refresh
from tandem.pages.binding import bound
from tandem.pages.condition_workspace import ConditionWorkspace, choose_for_staff
from tandem.pages.consultation.session import Step
from tandem.pages.markup import plain
from tandem.pages.outcome_form import outcome_form

LISTS = (Status.DUE, Status.LOST, Status.NOT_YET_DUE, Status.NO_BASELINE)
MOST_LISTED = 1000
# A patient, and the day on which the course began.
CourseKey = tuple[str, date | None]
Selection = dict[str, dict[str, list[int]]]


def render() -> None:
    workspace = choose_for_staff("this page lists patients.")
    records = finder.current_records(workspace)
    if not workspace.simulated:
        refresh.watch([workspace.name], None)
    workspace.note_view("the follow-up list")
    status, table = _choose_list(records)
    listed = [(row.Patient, day_of(row.Started)) for row in table.itertuples()]
    unsaved = {
        (session.patient, started): records.condition.option_label(draft.course.option)
        for session in workspace.unsaved
        for started, draft in session.outcomes.items()
        if draft.edits
    }
    treatments = unsaved | dict(zip(listed, table["Treatment"], strict=True))
    names = {
        key: f"{key[0]} · {treatment}, {wording.day(key[1])}"
        for key, treatment in treatments.items()
    }
    key = f"follow-up:{id(workspace)}:{status}"
    chosen = st.session_state.get(key) if st.session_state.get(key) in names else None

    def choose(course: CourseKey | None) -> None:
        st.session_state[key] = course

    left, right = st.columns([3, 2], gap="medium")
    with left:
        if listed:
            _table(table, listed, chosen, key)
        else:
            st.info("Nobody is on this list.")
        st.caption(plain(recommender_of(records).training.notes))
    with right:
        if names:
            st.selectbox(
                "Record an outcome for",
                list(names),
                format_func=names.__getitem__,
                placeholder="Type or choose a patient",
                **bound(f"{key}:choice", chosen, choose, list(names)),
            )
        with st.container():
            if chosen:
                _course(workspace, records, *chosen)
        for course in (course for course in unsaved if course != chosen):
            label = plain(f"Not saved yet: {names[course]}")
            st.button(label, icon=":material/edit_note:", on_click=choose, args=[course])


def _choose_list(records: Records) -> tuple[Status, pd.DataFrame]:
    courses = records.courses
    tables = {status: awaited(courses, records.condition, status) for status in LISTS}
    status = (
        st.segmented_control(
            "Outcomes",
            [status for status in LISTS if status is not Status.NO_BASELINE or len(tables[status])],
            default=Status.DUE,
            required=True,
            format_func=lambda state: (
                f"{STATUS_WORDS[state].capitalize()} ({len(tables[state]):,})"
            ),
            label_visibility="collapsed",
            key="follow-up:list",
        )
        or Status.DUE
    )
    with st.container():
        if status is Status.NO_BASELINE:
            st.caption(
                "A change needs the score from the day the treatment began. If you have it, open "
                "the patient’s record, choose that visit’s date, and enter it."
            )
        if len(tables[status]) > MOST_LISTED:
            st.caption(f"The latest {MOST_LISTED:,}. Find any other on the Consultation page.")
    return status, tables[status].tail(MOST_LISTED)


def _table(
    table: pd.DataFrame, listed: list[CourseKey], chosen: CourseKey | None, key: str
) -> None:
    def selecting(rows: list[int]) -> Selection:
        return {"selection": {"rows": list(rows)}}

    def pick_row(state: Selection) -> None:
        st.session_state[key] = next((listed[row] for row in state["selection"]["rows"]), None)

    # The browser keeps the tick by row number, which is somebody else's once the list changes.
    ticked = selecting([listed.index(chosen)] if chosen in listed else [])
    binding = bound(
        f"{key}:rows", ticked, pick_row, None, lambda state: selecting(state["selection"]["rows"])
    )
    st.dataframe(
        table,
        hide_index=True,
        column_config=dict.fromkeys(
            ["Started", "Due"], st.column_config.DateColumn(format="D MMM YYYY")
        ),
        height=500,
        on_select=binding["on_change"],
        selection_mode="single-row",
        key=binding["key"],
    )


def _course(
    workspace: ConditionWorkspace, records: Records, patient: str, started: date | None
) -> None:
    condition, visits = records.condition, records.visits_of(patient)
    workspace.note_view("a patient", patient)
    session = workspace.session_of(patient)
    courses = {course.started: course for course in courses_of(condition, visits, records.today)}
    course = courses.get(started) or session.outcomes[started].course
    markup.draw("course", course=course, condition=condition)
    today = Visit.of(records, patient, records.today).with_history(visits)
    with st.container():
        for alert in treatment_alerts(condition, today, records.today):
            markup.error(alert)
    outcome_form(workspace.cache, records, course, session.outcomes)
    if derived := [aspect.label for aspect in condition.aspects.values() if aspect.derived]:
        st.caption(plain(f"{wording.listed(derived)} follows from the score at a visit."))
    if st.button("Open this patient’s record", type="tertiary"):
        workspace.resume(session)
        session.step = Step.RECORD
        markup.go_to("consultation")
