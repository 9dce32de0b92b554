"""The library of cards: download, remove, upload, fit, or type in from a publication."""

import re
from collections.abc import Callable

import streamlit as st

from tandem.engine.common import TandemError
from tandem.engine.risk import (
    MAX_NAME_LENGTH,
    Card,
    Cohort,
    add_card,
    fit_card,
    flag_aspects,
    parse_card,
    remove_card,
)
from tandem.engine.store import RISK
from tandem.pages import markup
from tandem.pages.access import is_demo_only
from tandem.pages.markup import plain
from tandem.pages.records_choice import CLINIC, DEMO, workspace_on
from tandem.pages.risk import typing_in
from tandem.pages.risk.workspace import LIBRARY, RiskWorkspace

DEMO_ONLY = "This is the demo. What you add to its library is gone when you reload the page."


def render(workspace: RiskWorkspace) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        cards = workspace.load().cards
        if not cards:
            st.info("The library is empty.")
        for key, card in cards.items():
            with st.container(border=True, horizontal=True, vertical_alignment="center"):
                st.text(f"{card.name}: {card.outcome.title}\n{card.summary}", width="stretch")
                markup.download(
                    "Download",
                    card.with_recalibration(None).as_json(),  # it would not hold elsewhere
                    re.sub(r"\W+", "-", card.name) + ".json",
                    key=f"card:{key}",
                )
                with st.popover("Remove", key=f"remove:{key}"):
                    label = plain(f"Remove {card.name} for good")
                    st.button(
                        label,
                        key=f"sure:{key}",
                        on_click=remove_card,
                        args=[workspace.store, key],
                    )
    with right:
        if workspace.simulated:
            st.caption(DEMO_ONLY)
        upload, fit, typed = st.tabs(["Upload a card", "Fit one to our records", "Type one in"])
        with upload:
            _upload(workspace)
        with fit:
            _fit(workspace)
        with typed:
            make = typing_in.ask(workspace.pool, list(workspace.load().pools.values()))
            if st.button("Add this card", type="primary"):
                _add(workspace, lambda: (make(), []))


def _upload(workspace: RiskWorkspace) -> None:
    if is_demo_only():
        st.text("This server shows the demo only, and takes no files.")
        return
    file = st.file_uploader("A model card", type="json", max_upload_size=5)
    if not file:
        return
    try:
        card = parse_card(file.getvalue(), file.name)
    except TandemError as error:
        markup.error(error)
        return
    if card.simulated or not workspace.simulated:
        if st.button("Add it to the library", type="primary"):
            _add(workspace, lambda: (card, []))
    elif st.button("Add it to this clinic’s library", type="primary"):
        _add(workspace_on(RiskWorkspace, RISK), lambda: (card, []))


def _fit(workspace: RiskWorkspace) -> None:
    if not (chosen := choose_cohort(workspace, "fit")):
        return
    cohort, attributes = chosen
    with st.grid(2):
        site = st.selectbox("Site", list(cohort.sites), None, placeholder="All sites")
        name = st.text_input("The card’s name", site or "Our patients", MAX_NAME_LENGTH)
    if st.button("Fit the card", type="primary"):
        fitted = cohort.at(site) if site else cohort
        origin = "Simulated: " * workspace.simulated + fitted.title
        _add(workspace, lambda: fit_card(fitted, name, origin, attributes))


def choose_cohort(workspace: RiskWorkspace, key: str) -> tuple[Cohort, list[str]] | None:
    if not (titles := workspace.sources()):
        st.text("This needs stored records with a yes-or-no outcome. Import them on the Data page.")
        return None
    with st.grid(2):
        records = workspace.records_of(
            st.selectbox("Condition", list(titles), 0, titles.__getitem__, f"{key}:name")
        )
        condition, key = records.condition, f"{key}:{records.condition.name}"
        aspects = flag_aspects(condition)
        aspect = st.selectbox(
            "Outcome", aspects, 0, lambda name: condition.aspects[name].label, f"{key}:aspect"
        )
    attributes = st.multiselect(
        "Attributes",
        list(condition.predictors),
        format_func=lambda name: condition.attributes[name].label,
        placeholder="Those that most patients have",
        key=f"{key}:attributes",
    )
    with st.spinner("Reading the outcomes…"):
        return Cohort.stored(workspace.store, records, aspect), attributes


def _add(workspace: RiskWorkspace, make: Callable[[], tuple[Card, list[str]]]) -> None:
    try:
        with st.spinner("Making the card…"):
            card, notes = make()
        outcome = add_card(workspace.store, card, workspace.simulated)
    except TandemError as error:
        markup.error(error)
    else:
        workspace.choose_outcome(outcome)
        workspace.view = LIBRARY
        st.session_state[f"records:{RISK}"] = DEMO if workspace.simulated else CLINIC
        added = f"Added {card.name}{' to the demo only' * workspace.simulated}."
        st.session_state["notice"] = plain(" ".join([added, *notes]))
        st.rerun()
