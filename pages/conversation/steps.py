"""The conversation's first three steps. The decision is the fourth."""

from dataclasses import replace
from functools import partial

import streamlit as st

from tandem.engine.records import RecordCache, Records
from tandem.engine.therapy import (
    PatientOptions,
    cautions,
    introduction,
    reading_notes,
    ruled_out,
    sources,
)
from tandem.pages import markup, self_check
from tandem.pages.consultation.session import PATIENTS_STEPS, ConsultationSession, Step
from tandem.pages.conversation import concerns, weighing


def render(
    cache: RecordCache[Records],
    records: Records,
    session: ConsultationSession,
    patient_options: PatientOptions,
) -> None:
    with st.container(key="conversation", gap="small"):
        if session.step is Step.CHOICE:
            _choice(session, patient_options)
        elif session.step is Step.PRIORITIES:
            weighing.render(cache, session, patient_options)
        else:
            concerns.render(cache, session, patient_options)
        with st.container(horizontal=True, vertical_alignment="center", key="onward"):
            _buttons(session)
            if session.step is not Step.CHOICE:
                self_check.follow(cache, records, partial(_notes, session, patient_options))


def _choice(session: ConsultationSession, patient_options: PatientOptions) -> None:
    words, comparison = session.words, patient_options.compare(session.weights)
    markup.draw(
        "choice",
        words=words,
        lines=introduction(comparison, words),
        ruled_out=ruled_out(comparison, words),
        sources=sources(patient_options, comparison, [], words),
    )


def _notes(session: ConsultationSession, patient_options: PatientOptions, records: Records) -> None:
    warning, unchecked = cautions(records)
    comparison = replace(
        patient_options.compare(session.weights), not_personal=warning, unchecked=unchecked
    )
    markup.draw(
        "reading_notes", words=session.words, lines=reading_notes(comparison, session.words)
    )


def _buttons(session: ConsultationSession) -> None:
    _, place = session.words.gettext, PATIENTS_STEPS.index(session.step)
    onward = [_("Next: what matters to you"), _("Next: your options"), _("Next: decide")][place]
    if place:
        st.button(_("Back"), on_click=setattr, args=[session, "step", PATIENTS_STEPS[place - 1]])
    st.button(
        onward, type="primary", on_click=setattr, args=[session, "step", PATIENTS_STEPS[place + 1]]
    )
