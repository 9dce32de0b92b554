"""The choice between the clinic's records and a demo, and the audit trail of what was viewed."""

from collections.abc import Callable
from datetime import date
from typing import TypeVar

import streamlit as st

from tandem.engine.store.audit import Event
from tandem.engine.store.database import Store
from tandem.pages.binding import bound

DEMO = "@demo"
T = TypeVar("T")


def choose_records(key: str, titles: dict[str, str]) -> str:
    """The first title is the default. `key` holds the choice in the session."""
    state = st.session_state
    if state.get(key) not in titles:
        asked = st.query_params.get("records")
        state[key] = asked if asked in titles else next(iter(titles))
    name = st.selectbox(
        "Records",
        list(titles),
        format_func=titles.__getitem__,
        label_visibility="collapsed",
        width=310,
        **bound(f"{key}:choice", state[key], lambda new: state.update({key: new}), list(titles)),
    )
    if len(titles) > 1 and st.query_params.get("records") != name:
        st.query_params["records"] = name  # so that a reload stays with these records
    return name


def in_session(key: str, make: Callable[[], T]) -> T:
    if key not in st.session_state:
        st.session_state[key] = make()
    return st.session_state[key]


def note_once(store: Store, event: Event) -> None:
    """Puts a view on the audit trail, but not again for each rerun while it stays in view."""
    noted = st.session_state.setdefault("noted", {})
    if noted.get(event.action) != (event, date.today()):
        store.note(event)
        noted[event.action] = event, date.today()
