"""The form for a card from a publication's coefficients and standard errors."""

from collections.abc import Callable

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tandem.engine.risk import Card, Pool, TypedTerm, typed_card

MOST_ROWS = 40


def ask(pool: Pool | None, pools: list[Pool]) -> Callable[[], Card]:
    with st.grid(3):
        name = _field("Name")
        origin = _field("Publication")
        patients = _field("Patients in the study")
        label = _field("The outcome", pool.outcome.label if pool else "")
        period = _field("Its period", pool.outcome.period if pool else "")
        count = st.number_input(
            "Rows of its table, less the intercept",
            0,
            MOST_ROWS,
            2,
            key="typed:rows",
            persist_state="session",
        )
    with st.grid(3):
        intercept = TypedTerm("Intercept", _field("Intercept"), _field("Its standard error"))
    st.caption(
        "Coefficients are log odds, not odds ratios, and for values that are not centred. For a "
        "number, give the unit and the study’s range and mean. Write a level as “Sex: male, not "
        "female” or “Smokes: yes, not no”."
    )
    terms = []
    for row in range(count):
        cells = zip(
            st.columns([3, 2, 2, 2, 2, 2, 2], gap="xsmall"),
            ("Attribute", "Coef.", "Error", "Unit", "Lowest", "Highest", "Mean"),
            strict=True,
        )
        texts = [_field(f"{title} {row + 1}", hint=title, place=cell) for cell, title in cells]
        terms.append(TypedTerm(*texts))
    return lambda: typed_card(name, origin, patients, (label, period), intercept, terms, pools)


def _field(label: str, start: str = "", hint: str = "", place: DeltaGenerator | None = None) -> str:
    """It keeps its text while another view is open."""
    return (place or st).text_input(
        label,
        start,
        key=f"typed:{label}",
        placeholder=hint,
        label_visibility="collapsed" if hint else "visible",
        persist_state="session",
    )
