"""The full table: priorities on the left, and the ranking that follows them on the right."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import streamlit as st

from tandem.engine.conditions import CATEGORY_LABELS, SOURCE_LABELS
from tandem.engine.records import RecordCache, Records
from tandem.engine.text import ENGLISH, language_of, wording
from tandem.engine.therapy import (
    Choice,
    Comparison,
    Criterion,
    PatientOptions,
    Words,
    cautions,
    times_to_choose,
)
from tandem.pages import markup, receipts, refresh, self_check
from tandem.pages.binding import bound, bound_in_popover
from tandem.pages.consultation import checklist, dialogs, priorities
from tandem.pages.consultation.session import ConsultationSession
from tandem.pages.markup import plain

RANKING = "ranking"
ORDERS: dict[str, Callable[[Choice], str]] = {
    "Fit": lambda choice: "",
    "Name": lambda choice: choice.label.casefold(),
    "Mechanism": lambda choice: choice.drug_class.casefold() or "~",
}
FILTERS: dict[str, tuple[str, Mapping[Any, str]]] = {
    "categories": ("Show cautions about", CATEGORY_LABELS),
    "sources": ("Show cautions from", SOURCE_LABELS),
}


def render(
    cache: RecordCache[Records],
    records: Records,
    session: ConsultationSession,
    patient_options: PatientOptions,
) -> None:
    # Streamlit's own tables cannot hold a bar and three lines in a cell, and a row of widgets
    # per option repaints too slowly. The markup comes from an autoescaping template.
    table = st.components.v2.component(
        "ranking", js=(markup.ASSETS / "ranking.js").read_text(), isolate_styles=False
    )
    _panel(cache, records, session, patient_options, table)


@st.fragment
@receipts.at_end
def _panel(
    cache: RecordCache[Records],
    records: Records,
    session: ConsultationSession,
    patient_options: PatientOptions,
    table: Callable,
) -> None:
    """Weighing reruns only this, which neither reads the store nor fits anything."""
    condition = patient_options.condition
    comparison = patient_options.compare(session.weights, session.versus)
    with st.container(horizontal=True, gap="medium", key="options"):
        can_weigh = len(comparison.criteria) > 1
        if can_weigh or condition.events:
            with st.container(width=300, key="priorities"):
                if can_weigh:
                    words = Words(condition, language_of(ENGLISH))
                    priorities.tap(session, words)
                    priorities.sliders(session, comparison.criteria, words, _with_scale, RANKING)
                if condition.events:
                    _time(session, patient_options)
        with st.container(key="ranking", gap="xsmall"):
            with st.container(horizontal=True, gap="xsmall", width="content", key="tools"):
                _tools(cache, session, patient_options, comparison)
            _ranking(cache, session, patient_options, table)
            self_check.follow(cache, records, partial(_notes, comparison))


def _with_scale(criterion: Criterion) -> str:
    return plain(f"{criterion.label}: {criterion.scale}")


def _time(session: ConsultationSession, patient_options: PatientOptions) -> None:
    events = patient_options.condition.events.values()
    usual = wording.listed(list(dict.fromkeys(event.period for event in events)))
    times = [
        "",
        *(time for time in times_to_choose(patient_options.recommender.training) if time != usual),
    ]

    def choose(time: str) -> None:
        session.at = time or None
        st.rerun()  # the whole page, as the figures change

    st.selectbox(
        plain(f"{wording.listed([event.label for event in events])}: within"),
        times,
        format_func=lambda time: time or f"{usual} (usual)",
        **bound(session.key("at"), session.at or "", choose, times),
    )


def _notes(comparison: Comparison, records: Records) -> None:
    warning, unchecked = cautions(records)
    notes = [comparison.records_note, comparison.not_counted, unchecked]
    notes += [records.condition.provenance, wording.RULES_NOTE]
    markup.draw("ranking_notes", warning=warning, notes=notes)


@st.fragment(key=RANKING)
def _ranking(
    cache: RecordCache[Records],
    session: ConsultationSession,
    patient_options: PatientOptions,
    table: Callable,
) -> None:
    refresh.if_stale()
    condition, view = patient_options.condition, session.inputs
    comparison = patient_options.compare(session.weights, session.versus)
    choices = [
        choice.filtered(condition, view["categories"], view["sources"])
        for choice in sorted(comparison.choices, key=ORDERS[view["order"]])
    ]
    content = markup.html(
        "ranking", comparison=comparison, choices=choices, by_class=view["order"] == "Mechanism"
    )
    opened = table(data=content, key=session.key("table"), on_opened_change=lambda: None).opened
    if opened in condition.options:
        dialogs.open_option(session, patient_options, comparison, opened, cache.store.is_simulated)


def _tools(
    cache: RecordCache[Records],
    session: ConsultationSession,
    patient_options: PatientOptions,
    comparison: Comparison,
) -> None:
    words = Words(patient_options.condition, language_of(ENGLISH))
    first = patient_options.open_inputs(session.shortlist(comparison))
    checklist.offer(cache, session, first, patient_options.open_inputs(), words)
    if st.button("Side by side"):
        dialogs.side_by_side(session, patient_options, comparison, cache.store.is_simulated)
    if patient_options.condition.events and st.button("Over time", key="curves"):
        dialogs.over_time(comparison, cache.store.is_simulated)
    if st.button("One outcome"):
        dialogs.one_outcome(session, patient_options, comparison, cache.store.is_simulated)
    with st.popover("View"):
        if comparison.versus:
            labels = patient_options.comparable
            st.selectbox(
                "Compare with",
                list(labels),
                format_func=labels.__getitem__,
                **bound_in_popover(
                    session.key("versus"),
                    comparison.versus,
                    partial(setattr, session, "versus"),
                    list(labels),
                ),
            )
        st.segmented_control(
            "Sort by", list(ORDERS), required=True, **session.input("order", "Fit", "default")
        )
        for name, (label, known) in FILTERS.items():
            binding = session.input(name, list(known), "default")
            if patient_options.condition.rules:
                st.pills(
                    label,
                    list(known),
                    selection_mode="multi",
                    format_func=known.__getitem__,
                    wrap=True,
                    **binding,
                )
        if patient_options.condition.rules:
            st.caption("What is ruled out always shows.")
