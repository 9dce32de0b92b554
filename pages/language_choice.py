"""The language of one patient's visit, alike in every tool that prints for them."""

from functools import partial

import streamlit as st

from tandem.engine.text import Language, languages
from tandem.pages.binding import bound
from tandem.pages.patient_session import PatientSession


def choose_language(session: PatientSession) -> Language:
    codes = list(languages())
    st.selectbox(
        "Language",
        codes,
        format_func=lambda code: languages()[code].name,
        label_visibility="collapsed",
        width=120,
        **bound(
            session.key("language"), session.language, partial(setattr, session, "language"), codes
        ),
    )
    return languages()[session.language]
