"""The form for an examination's measurements."""

from functools import partial

import streamlit as st

from tandem.engine.errors import TandemError
from tandem.engine.hearing.measurements import (
    EARS,
    FREQUENCIES,
    MEASUREMENTS,
    NO_RESPONSE,
    THRESHOLDS,
    threshold_key,
)
from tandem.engine.hearing.records import HearingRecords
from tandem.engine.hearing.review import Review
from tandem.pages import markup
from tandem.pages.hearing.desk import REVIEW, HearingDesk
from tandem.pages.patient_form import id_input, value_input


def render(desk: HearingDesk, records: HearingRecords, review: Review) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if review.is_new:
            id_input(f"{review.id}:id", review.patient, partial(setattr, review, "patient"))
        st.caption("Levels in dB HL. Type NR for no response, and leave empty what was not tested.")
        is_saving = bool(review.patient)
        is_done = st.button("Save and review" if is_saving else "Review", type="primary")
    with st.container():
        for problem in review.problems:
            markup.error(problem)
        if is_done and not review.problems:
            try:
                if is_saving:
                    review.save_tests(desk.live.store)
            except TandemError as error:
                report(error, desk, review)
            else:
                desk.view = REVIEW
                st.rerun()
    _audiogram(review)
    for group in dict.fromkeys(
        own.group for key, own in MEASUREMENTS.items() if key not in THRESHOLDS
    ):
        st.subheader(group, anchor=False)
        with st.grid(6, min_column_width=180):
            for key in (key for key, own in MEASUREMENTS.items() if own.group == group):
                write = partial(review.measure, key)
                value_input(MEASUREMENTS[key], f"{review.id}:{key}", review.measurement(key), write)


def report(error: TandemError, desk: HearingDesk, review: Review) -> None:
    markup.error(error)
    if not review.is_new:
        st.button("Load the stored tests", on_click=lambda: review.reload(desk.live.records()))


def _audiogram(review: Review) -> None:
    widths = [1.4, *[1] * len(FREQUENCIES["air"])]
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
                                f"{review.id}:{key}",
                                "NR" if value == NO_RESPONSE else value,
                                partial(review.measure, key),
                                hint="–",
                                in_grid=True,
                            )
