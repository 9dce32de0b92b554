"""The form for an examination's measurements."""

from functools import partial

import streamlit as st

from tandem.engine.common import TandemError
from tandem.engine.hearing import (
    EARS,
    FREQUENCIES,
    MEASUREMENTS,
    NO_RESPONSE,
    THRESHOLDS,
    HearingRecords,
    threshold_key,
)
from tandem.pages import markup, visit_dates
from tandem.pages.hearing.workspace import REVIEW, HearingSession, HearingWorkspace
from tandem.pages.patient_form import id_input, value_input


def render(workspace: HearingWorkspace, records: HearingRecords, session: HearingSession) -> None:
    review, visit = session.review, session.visit
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if visit.is_new:
            id_input(session.key("id"), visit.patient, partial(setattr, visit, "patient"))
        visit_dates.button(workspace, records, session)
        st.caption("Levels in dB HL. Type NR for no response, and leave empty what was not tested.")
        is_saving = bool(visit.patient) and (review.has_tests or visit.saved is not None)
        is_done = st.button("Save and review" if is_saving else "Review", type="primary")
    with st.container():
        for problem in review.problems:
            markup.error(problem)
        if is_done and not review.problems:
            try:
                if is_saving:
                    review.save_tests(workspace.store)
            except TandemError as error:
                markup.error(error)
            else:
                workspace.view = REVIEW
                st.rerun()
    _audiogram(session)
    for group in dict.fromkeys(
        attribute.group for key, attribute in MEASUREMENTS.items() if key not in THRESHOLDS
    ):
        st.subheader(group, anchor=False)
        with st.grid(6, min_column_width=180):
            for key in (key for key, attribute in MEASUREMENTS.items() if attribute.group == group):
                write = partial(review.measure, key)
                value_input(MEASUREMENTS[key], session.key(key), review.measurement(key), write)


def _audiogram(session: HearingSession) -> None:
    review = session.review
    widths = [1.4, *[1] * len(FREQUENCIES["air"])]
    st.html(markup.ASSETS / "thresholds.css")
    with st.container(gap="xsmall", key="thresholds"):
        for cell, hertz in zip(
            st.columns(widths, gap="xsmall")[1:], FREQUENCIES["air"], strict=True
        ):
            cell.caption(f"{hertz} Hz")
        for route in FREQUENCIES:
            for ear in EARS:
                first, *cells = st.columns(widths, gap="xsmall", vertical_alignment="center")
                first.text(f"{route.capitalize()}, {ear}")
                for cell, hertz in zip(cells, FREQUENCIES["air"], strict=True):
                    if (key := threshold_key(route, ear, hertz)) in THRESHOLDS:
                        value = review.measurement(key)
                        with cell:
                            value_input(
                                THRESHOLDS[key],
                                session.key(key),
                                "NR" if value == NO_RESPONSE else value,
                                partial(review.measure, key),
                                hint="–",
                                in_grid=True,
                            )
