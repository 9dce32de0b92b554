"""The Record step: the patient today, the running treatment, and the past."""

from datetime import date
from functools import partial

import streamlit as st

from tandem.engine.clinic import Clinic, Records
from tandem.engine.conditions.schema import SITE
from tandem.engine.errors import TandemError
from tandem.pages import visit_form
from tandem.pages.binding import bound
from tandem.pages.consultation import past
from tandem.pages.sitting import Sitting, Step


def render(clinic: Clinic, records: Records, sitting: Sitting) -> None:
    left, right = st.columns([3, 2], gap="medium")
    with left:
        _toolbar(clinic, records, sitting)
        visit_form.cards(records, sitting)
    with right:
        past.render(clinic, records, sitting)


def _toolbar(clinic: Clinic, records: Records, sitting: Sitting) -> None:
    visit = sitting.visit

    def write_site(site: str) -> None:
        visit.values[SITE] = site or None

    with st.container(horizontal=True, vertical_alignment="bottom"):
        visit_form.id_input(sitting)
        st.date_input(
            "Visit",
            min_value=date(1900, 1, 1),
            max_value=records.today,
            width=130,
            **bound(sitting.key("day"), visit.day, partial(sitting.move_to, records)),
        )
        if records.sites:
            sites = ["", *records.sites]
            binding = bound(sitting.key(SITE), visit.values[SITE] or "", write_site, sites)
            st.selectbox(
                "Site", sites, format_func=lambda own: own or "not known", width=150, **binding
            )
        st.space("stretch")
        is_saving = not visit.is_new or bool(visit.patient)
        label = "Confirm and see options" if is_saving else "See options"
        clicked = st.button(label, type="primary", key=sitting.key("confirm"))
    if clicked:
        try:
            if is_saving:
                visit.save(clinic.store)
        except TandemError as error:
            visit_form.report(error, records, sitting)
        else:
            sitting.step = Step.OPTIONS
            st.rerun()
