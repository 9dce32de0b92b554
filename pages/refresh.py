"""Draws the page again when its record has changed elsewhere, the day has, or the sign-in ends."""

from dataclasses import dataclass, field
from datetime import date, datetime

import streamlit as st

from tandem.engine.store import now
from tandem.pages import access, receipts

POLL_SECONDS = 2


@dataclass
class Drawn:
    """What the last full run drew."""

    since: datetime = field(default_factory=now)
    day: date = field(default_factory=date.today)
    stamp: object = None
    names: list[str] | None = None
    patient: str | None = None


def start() -> None:
    """Before a run reads anything, so that no write can slip between the two."""
    stamp = None if access.is_demo_only() else access.user_store().stamp()
    st.session_state["drawn"] = Drawn(stamp=stamp)
    with st.container(key="poll"):
        _poll()


def watch(names: list[str], patient: str | None) -> None:
    """Erasures under these names count, or all with no name. With no patient, every change does."""
    drawn = st.session_state["drawn"]
    drawn.names, drawn.patient = names, patient


def if_stale() -> None:
    """Cheap enough for every slider move, and it never waits for the store."""
    drawn: Drawn = st.session_state["drawn"]
    if not access.is_admitted() or drawn.day != date.today():
        st.rerun()
    if drawn.names is not None and (stamp := (store := access.user_store()).stamp()) != drawn.stamp:
        has_changed = store.has_changed(drawn.since, drawn.names, drawn.patient)
        if has_changed:
            st.rerun()
        if has_changed is not None:
            drawn.stamp = stamp


@st.fragment(run_every=POLL_SECONDS)
def _poll() -> None:
    if receipts.is_fragment_run():
        receipts.read()  # so that a patient's old values are not kept
    if_stale()
