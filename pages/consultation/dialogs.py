"""Closer looks that open over the ranking."""

import streamlit as st

from tandem.engine.conditions import CATEGORY_LABELS, SOURCE_LABELS
from tandem.engine.records import Mark
from tandem.engine.therapy import Comparison, Neighbourhood, PatientOptions, figures
from tandem.pages import markup
from tandem.pages.consultation.session import ConsultationSession
from tandem.pages.markup import plain


def open_option(
    session: ConsultationSession,
    patient_options: PatientOptions,
    comparison: Comparison,
    key: str,
    simulated: bool,
) -> None:
    @st.dialog(plain(comparison.choice(key).label), width="large")
    def dialog() -> None:
        with st.container(horizontal=True, vertical_alignment="center"):
            is_free = comparison.choice(key).mark is not Mark.EXCLUDED
            if is_free and st.button("Choose this option", type="primary"):
                session.start_deciding(key)
                st.rerun()
            markup.simulated_badge(simulated)
        markup.draw(
            "option",
            choice=comparison.choice(key),
            comparison=comparison,
            option=patient_options.condition.options[key],
            neighbours=Neighbourhood(patient_options.recommender, patient_options.question, key),
            categories=CATEGORY_LABELS,
            sources=SOURCE_LABELS,
            provenance=patient_options.condition.provenance,
        )

    dialog()


@st.dialog("Side by side", width="large")
def side_by_side(
    session: ConsultationSession,
    patient_options: PatientOptions,
    comparison: Comparison,
    simulated: bool,
) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        keys, labels = _choose_options(comparison), patient_options.comparable
        if comparison.versus:
            others = list(labels)
            versus = st.selectbox(
                "Compare with",
                others,
                others.index(comparison.versus),
                lambda key: f"Compared with {labels[key]}",
                label_visibility="collapsed",
                width=300,
            )
            comparison = patient_options.compare(session.weights, versus)
        markup.simulated_badge(simulated)
    markup.draw("side_by_side", choices=list(map(comparison.choice, keys)), comparison=comparison)


@st.dialog("One outcome, every option", width="large")
def one_outcome(
    session: ConsultationSession,
    patient_options: PatientOptions,
    comparison: Comparison,
    simulated: bool,
) -> None:
    aspects = patient_options.recommender.training.aspects
    with st.container(horizontal=True, vertical_alignment="bottom"):
        key = st.selectbox(
            "Outcome", list(aspects), format_func=lambda name: aspects[name].label, width=240
        )
        values = {band.label: band for band in aspects[key].bands}
        label = st.segmented_control(
            "Value",
            list(values),
            default=list(values)[-1],
            required=True,
            format_func=plain,
            key=session.key(f"band:{key}"),
        )
        markup.simulated_badge(simulated)
    band = values[str(label)]
    with st.spinner("Learning from the records…"):
        shares = figures(patient_options.recommender, patient_options.question, key, band)
    choices = [choice for choice in comparison.choices if choice.mark is not Mark.EXCLUDED]
    markup.draw(
        "one_outcome",
        heading=f"{aspects[key].heading(band)}, {aspects[key].when}",
        choices=sorted(
            choices, key=lambda choice: -shares[choice.key].value if choice.key in shares else 1
        ),
        shares=shares,
        spreads={
            option: Neighbourhood(
                patient_options.recommender, patient_options.question, option
            ).spread(key)
            for option in shares
        },
        labels=list(values),
        excluded=comparison.excluded,
    )


@st.dialog("Over time", width="large")
def over_time(comparison: Comparison, simulated: bool) -> None:
    events = {item.key: item for item in comparison.criteria if item.axis}
    with st.container(horizontal=True, vertical_alignment="center"):
        keys, event = _choose_options(comparison), next(iter(events))
        if len(events) > 1:
            event = st.selectbox(
                "Outcome",
                list(events),
                0,
                lambda key: events[key].label,
                label_visibility="collapsed",
                width=240,
            )
        markup.simulated_badge(simulated)
    choices = list(map(comparison.choice, keys))
    markup.draw("over_time", item=events[event], choices=choices, comparison=comparison)


def _choose_options(comparison: Comparison) -> list[str]:
    free = (choice for choice in comparison.choices if choice.mark is not Mark.EXCLUDED)
    labels = {choice.key: choice.label for choice in free}
    return st.multiselect(
        "Two or three options",
        list(labels),
        default=list(labels)[:3],
        format_func=labels.__getitem__,
        max_selections=3,
        label_visibility="collapsed",
        placeholder="Choose two or three options",
    )
