"""The Record step: the patient today, the running treatment, and the past."""

from datetime import date

import streamlit as st

from tandem.engine.common import TandemError
from tandem.engine.conditions import SITE
from tandem.engine.records import Records, values_on
from tandem.pages import markup, visit_dates, visit_form
from tandem.pages.binding import bound
from tandem.pages.condition_workspace import ConditionWorkspace
from tandem.pages.consultation import history
from tandem.pages.consultation.session import ConsultationSession, Step, first_step


def render(workspace: ConditionWorkspace, records: Records, session: ConsultationSession) -> None:
    left, right = st.columns([3, 2], gap="medium")
    with left:
        _toolbar(workspace, records, session)
        visit_form.cards(records, session)
    with right:
        history.render(workspace.cache, records, session)


def _toolbar(workspace: ConditionWorkspace, records: Records, session: ConsultationSession) -> None:
    visit = session.visit

    def write_site(site: str) -> None:
        visit.values[SITE] = site or None

    def change_day(day: date | None) -> None:
        # A browser can report the field once more after a save, when `records` are out of date.
        if day is None or day == session.visit.day:
            return
        current = workspace.load()
        if visit.changes and values_on(visit.stored_in(current), day) is not None:
            workspace.open_day(visit.patient, day)  # the changes stay behind, as unsaved entries
            if workspace.session:
                workspace.session.step = Step.RECORD
        else:
            session.move_to(current, day)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        visit_form.id_input(session)
        st.date_input(
            "Visit",
            min_value=date(1900, 1, 1),
            max_value=records.today,
            width=130,
            **bound(session.key("day"), visit.day, change_day),
        )
        if records.sites:
            sites = ["", *records.sites]
            binding = bound(session.key(SITE), visit.values[SITE] or "", write_site, sites)
            st.selectbox(
                "Site", sites, format_func=lambda site: site or "not known", width=150, **binding
            )
        visit_dates.button(workspace, records, session)
        st.space("stretch")
        is_saving = not visit.is_new or bool(visit.patient)
        label = "Confirm and see options" if is_saving else "See options"
        clicked = st.button(label, type="primary", key=session.key("confirm"))
    if clicked:
        try:
            if is_saving:
                visit.save(workspace.store)
        except TandemError as error:
            markup.error(error)
        else:
            session.step = first_step()
            st.rerun()
