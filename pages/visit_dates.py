"""Moving or removing a stored visit, alike in every tool that has visits."""

from collections.abc import Callable
from datetime import date
from functools import partial

import streamlit as st

from tandem.engine.common import TandemError
from tandem.engine.conditions import DATE, day_of
from tandem.engine.records import PatientRecords
from tandem.engine.store import move_visit, put_back, removals, remove_visit
from tandem.engine.text import wording
from tandem.pages import markup
from tandem.pages.patient_session import VisitSession
from tandem.pages.workspace import Workspace


def button(workspace: Workspace, records: PatientRecords, session: VisitSession) -> None:
    if not session.visit.is_new and st.button("Move or remove", icon=":material/edit_calendar:"):
        _dialog(workspace, records, session)


def removed_visits(workspace: Workspace, patient: str) -> None:
    for place, removal in enumerate(removals(workspace.store, workspace.name, patient)):
        fate = f"moved to {wording.day(removal.moved_to)}" if removal.moved_to else "removed"
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(f"{wording.day(removal.day)}: {fate} on {wording.moment(removal.removed_at)}")
            if not removal.moved_to and st.button("Put it back", key=f"put back:{place}"):
                _apply(
                    workspace,
                    partial(put_back, workspace.store, workspace.name, removal),
                    "put back",
                )


@st.dialog("Move or remove a visit")
def _dialog(workspace: Workspace, records: PatientRecords, session: VisitSession) -> None:
    days = list(map(day_of, records.visits_of(session.patient)[DATE]))[::-1]
    if days:
        place = st.selectbox(
            "The visit of",
            range(len(days)),
            days.index(session.day) if session.day in days else 0,
            lambda place: wording.day(days[place]),
        )
        visit = workspace.store, records.condition, session.patient, days[place]
        with st.container(horizontal=True, vertical_alignment="bottom"):
            to = st.date_input("Its right date", None, date(1900, 1, 1), date.today())
            is_moving = st.button("Move it", type="primary", disabled=to is None)
        if is_moving and to:
            _apply(workspace, partial(move_visit, *visit, to, date.today()), "moved")
        if st.button("Remove it, with all that was recorded at it"):
            _apply(workspace, partial(remove_visit, *visit), "removed")
        st.caption("Both go on the audit trail. A removed visit can be put back here.")
    removed_visits(workspace, session.patient)


def _apply(workspace: Workspace, change: Callable[[], None], done: str) -> None:
    try:
        change()
    except TandemError as error:
        markup.error(error)
        return
    st.session_state["notice"] = f"The visit is {done}."
    if session := workspace.session:
        if workspace.ids(workspace.load()).matching(session.patient):
            workspace.catch_up(session, workspace.load())
            workspace.open(session.patient)
        else:
            # It was their only visit. The search then offers to put it back.
            workspace.discard(session)
            workspace.search = session.patient
    st.rerun()
