"""Finding a patient, alike in every tool. No other id is listed while one is on the screen."""

from typing import Any

import streamlit as st

from tandem.engine.common import Ids
from tandem.pages import refresh, unsaved, visit_dates
from tandem.pages.binding import bound
from tandem.pages.markup import plain
from tandem.pages.patient_session import RecordsT
from tandem.pages.workspace import Workspace

MOST_MATCHES = 24


def top_bar(workspace: Workspace[RecordsT, Any]) -> RecordsT:
    """The search, the unsaved entries and the examples. The patient on screen follows the store."""
    records = current_records(workspace)
    if not workspace.simulated:
        refresh.watch(workspace.watched(), workspace.session and workspace.session.stored_as)
    if workspace.follow(records):
        st.rerun()  # drops a click that was aimed at the details as they were
    _search_bar(workspace, workspace.ids(records))
    unsaved.offer(workspace)
    _examples(workspace)
    return records


def current_records(workspace: Workspace[RecordsT, Any]) -> RecordsT:
    unsaved.take_over(workspace)
    return workspace.records()


def _search_bar(workspace: Workspace, ids: Ids) -> None:
    person = workspace.person

    def search(text: str) -> None:
        # Only the whole id opens a record: a part of one may be a new patient's id.
        if patient := ids.matching(text):
            workspace.open(patient)
        elif text.strip():
            workspace.close()
        workspace.search = text if workspace.patient is None else ""

    st.text_input(
        f"Find a {person}",
        placeholder=f"Find a {person} by id",
        icon=":material/search:",
        label_visibility="collapsed",
        autocomplete="off",
        width=200,
        **bound("search", workspace.search, search),
    )
    st.button(f"New {person}", icon=":material/person_add:", on_click=workspace.open, args=[None])


def _examples(workspace: Workspace) -> None:
    def turn_to(name: str | None) -> None:
        if name:
            workspace.open(name)

    if not workspace.examples:
        return
    shown = workspace.patient if workspace.patient in workspace.examples else None
    st.space("stretch")
    with st.container(horizontal=True, vertical_alignment="center", width="content"):
        st.caption("Try", width="content")
        st.pills(
            "Examples",
            list(workspace.examples),
            label_visibility="collapsed",
            **bound(f"example:{id(workspace)}", shown, turn_to, "default"),
        )


def matches(workspace: Workspace, ids: Ids) -> None:
    person = workspace.person
    st.header(f"Who is the {person}?", anchor=False)
    found = ids.containing(workspace.search)
    if not workspace.search.strip():
        st.text(f"Search the {len(found):,} records by id above, or start with a new {person}.")
    elif not found:
        st.info(plain(f"No {person}’s id contains “{workspace.search}”."))
        visit_dates.removed_visits(workspace, workspace.search.strip())
    if not found:
        return
    with st.expander("Ids (for staff)", expanded=bool(workspace.search.strip())):
        with st.container(horizontal=True):
            for patient in found[:MOST_MATCHES]:
                st.button(
                    plain(patient), key=f"match:{patient}", on_click=workspace.open, args=[patient]
                )
        if len(found) > MOST_MATCHES:
            st.caption(
                f"{len(found) - MOST_MATCHES:,} more. Type more of the id to narrow the list."
            )
