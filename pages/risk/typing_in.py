"""The form for a card from a publication's coefficients and standard errors."""

from collections.abc import Callable

import streamlit as st

from tandem.engine.risk.card import MAX_NAME_LENGTH, Card
from tandem.engine.risk.pool import Pool
from tandem.engine.risk.published import TypedTerm, typed_card

MOST_ROWS = 40


def ask(pool: Pool | None) -> Callable[[], Card]:
    with st.grid(3):
        name = st.text_input("Name", max_chars=MAX_NAME_LENGTH)
        origin = st.text_input("Publication")
        patients = st.text_input("Patients in the study")
        label = st.text_input("The outcome", pool.outcome.label if pool else "")
        period = st.text_input("Its period", pool.outcome.period if pool else "")
        count = st.number_input("Rows of its table, less the intercept", 0, MOST_ROWS, 2)
    with st.grid(3):
        intercept = TypedTerm(
            "Intercept", st.text_input("Intercept"), st.text_input("Its standard error")
        )
    st.caption(
        "Coefficients are log odds, not odds ratios, and for values that are not centred. For a "
        "number, give the unit and the study’s range and mean. Write a level as “Sex: male, not "
        "female”. Anything else is read as yes against no."
    )
    terms = []
    for row in range(count):
        cells = zip(
            st.columns([3, 2, 2, 2, 2, 2, 2], gap="xsmall"),
            ("Attribute", "Coef.", "Error", "Unit", "Lowest", "Highest", "Mean"),
            strict=True,
        )
        texts = [
            cell.text_input(f"{title} {row + 1}", placeholder=title, label_visibility="collapsed")
            for cell, title in cells
        ]
        terms.append(TypedTerm(*texts))
    return lambda: typed_card(name, origin, patients, (label, period), intercept, terms, pool)
