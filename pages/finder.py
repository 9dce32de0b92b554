"""Finding a patient, alike in every tool. No other id is listed while one is on the screen."""

from typing import Protocol

import streamlit as st

from tandem.engine.ids import Ids
from tandem.pages.binding import bound
from tandem.pages.markup import plain

MOST_MATCHES = 24


class Desk(Protocol):
    """One browser session's work in one tool."""

    search: str
    examples: dict[str, str]

    @property
    def patient(self) -> str | None:
        """Who is on the screen; empty for a new patient with no id yet."""

    def open(self, patient: str | None) -> None:
        """Turns to a stored patient or, with None, to an empty form."""

    def close(self) -> None: ...


def search_bar(desk: Desk, ids: Ids, person: str = "patient") -> None:
    def search(text: str) -> None:
        # Only the whole id opens a record: a part of one may be a new patient's id.
        if patient := ids.matching(text):
            desk.open(patient)
        elif text.strip():
            desk.close()
        desk.search = text if desk.patient is None else ""

    st.text_input(
        f"Find a {person}",
        placeholder=f"Find a {person} by id",
        icon=":material/search:",
        label_visibility="collapsed",
        autocomplete="off",
        width=200,
        **bound("search", desk.search, search),
    )
    st.button(f"New {person}", icon=":material/person_add:", on_click=desk.open, args=[None])


def examples(desk: Desk) -> None:
    def turn_to(name: str | None) -> None:
        if name:
            desk.open(name)

    if not desk.examples:
        return
    shown = desk.patient if desk.patient in desk.examples else None
    st.space("stretch")
    with st.container(horizontal=True, vertical_alignment="center", width="content"):
        st.caption("Try", width="content")
        st.pills(
            "Examples",
            list(desk.examples),
            label_visibility="collapsed",
            **bound(f"example:{id(desk)}", shown, turn_to, "default"),
        )


def matches(desk: Desk, ids: Ids, person: str = "patient") -> None:
    st.header(f"Who is the {person}?", anchor=False)
    found = ids.containing(desk.search)
    if not desk.search.strip():
        st.text(f"Search the {len(found):,} records by id above, or start with a new {person}.")
    elif not found:
        st.info(plain(f"No {person}’s id contains “{desk.search}”."))
    if not found:
        return
    with st.expander("Ids (for staff)", expanded=bool(desk.search.strip())):
        with st.container(horizontal=True):
            for patient in found[:MOST_MATCHES]:
                st.button(
                    plain(patient), key=f"match:{patient}", on_click=desk.open, args=[patient]
                )
        if len(found) > MOST_MATCHES:
            st.caption(
                f"{len(found) - MOST_MATCHES:,} more. Type more of the id to narrow the list."
            )
