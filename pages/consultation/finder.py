"""Finding a patient. No other patient's id is listed while one is on the screen."""

import streamlit as st

from tandem.engine.clinic import Records
from tandem.pages import markup
from tandem.pages.binding import bound
from tandem.pages.markup import plain
from tandem.pages.workspace import Workspace

MOST_MATCHES = 24


def search_bar(workspace: Workspace, records: Records) -> None:
    def search(text: str) -> None:
        # Only the whole id opens a record: a part of one may be a new patient's id.
        if patient := records.with_id(text):
            workspace.open(patient)
        elif text.strip():
            workspace.close()
        workspace.search = "" if workspace.sitting else text

    st.text_input(
        "Find a patient",
        placeholder="Find a patient by id",
        icon=":material/search:",
        label_visibility="collapsed",
        autocomplete="off",
        width=220,
        **bound("search", workspace.search, search),
    )
    st.button("New patient", icon=":material/person_add:", on_click=workspace.open, args=[None])
    if unsaved := workspace.unsaved_new:
        st.button("Back to the unsaved patient", on_click=workspace.resume, args=[unsaved])
    if workspace.examples:
        _examples(workspace)


def _examples(workspace: Workspace) -> None:
    def turn_to(name: str | None) -> None:
        if name:
            workspace.open(name)

    patient = workspace.sitting.visit.patient if workspace.sitting else None
    binding = bound(
        "example", patient if patient in workspace.examples else None, turn_to, "default"
    )
    st.space("stretch")
    with st.container(horizontal=True, vertical_alignment="center", width="content"):
        st.caption("Try", width="content")
        st.pills(
            "Example patients", list(workspace.examples), label_visibility="collapsed", **binding
        )


def matches(workspace: Workspace, records: Records) -> None:
    markup.simulated_badge(workspace.clinic.simulated)
    st.header("Who is the patient?")
    found = records.find(workspace.search)
    if not workspace.search.strip():
        st.text(f"Search the {len(found):,} patients by id above, or start with a new patient.")
    elif not found:
        st.info(plain(f"No patient’s id contains “{workspace.search}”."))
        return
    with st.expander("Patients (for staff)", expanded=bool(workspace.search.strip())):
        with st.container(horizontal=True):
            for patient in found[:MOST_MATCHES]:
                st.button(
                    plain(patient), key=f"match:{patient}", on_click=workspace.open, args=[patient]
                )
        if len(found) > MOST_MATCHES:
            st.caption(
                f"{len(found) - MOST_MATCHES:,} more. Type more of the id to narrow the list."
            )
