"""Unsaved entries outlast their browser tab: a reload, a long sleep or a new sign-in.

They stay in the server's memory, for the account that made them. A restart loses them, and the tab
that held some then says so.
"""

import threading
from collections import defaultdict
from uuid import uuid4

import streamlit as st
from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from tandem.engine.text import wording
from tandem.pages import closed_tabs, markup
from tandem.pages.access import account
from tandem.pages.workspace import Workspace

KEPT = "The page started afresh before your entries were saved. They are kept under “Unsaved”."
LOST = (
    "Tandem was restarted or the connection was lost, and the entries that you had not saved are "
    "gone. Nothing of them was stored. Please enter them again."
)
# In the address while a tab has unsaved entries. It names the process that holds them.
PARAMETER, THIS_PROCESS, DEMO_ONLY = "unsaved", uuid4().hex[:8], "demo"

# By account and records, and then by Streamlit's session.
_workspaces: dict[tuple[str, str], dict[str, Workspace]] = defaultdict(dict)
_lock = threading.Lock()


def take_over(workspace: Workspace) -> None:
    """Adds the unsaved entries of this account's tabs that are no longer connected."""
    context = get_script_run_ctx()
    if workspace.simulated or context is None or not Runtime.exists():
        return
    with _lock:
        tabs = _workspaces[account(), workspace.name]
        tabs[context.session_id] = workspace
        for tab, other in list(tabs.items()):
            if not Runtime.instance().is_active_session(tab):
                workspace.sessions[:0] = [s for s in other.unsaved if s not in workspace.sessions]
                if not other.unsaved:
                    del tabs[tab]


def offer(workspace: Workspace) -> None:
    """Other patients' ids show only in the list, once that is opened."""
    if not (others := [s for s in workspace.unsaved if s is not workspace.session]):
        return
    label = f"Back to the unsaved {workspace.person}"
    st.button(label, icon=":material/edit_note:", on_click=workspace.resume, args=others[-1:])
    with st.popover(
        f"Unsaved ({len(others)})", type="tertiary", key=f"unsaved:{id(workspace.session)}"
    ):
        for session in reversed(others):
            name = session.patient or f"a new {workspace.person}"
            with st.container(horizontal=True):
                st.button(
                    markup.plain(f"Back to {name}, {wording.day(session.day)}"),
                    session.key("resume"),
                    on_click=workspace.resume,
                    args=[session],
                )
                st.button(
                    "Discard",
                    session.key("discard"),
                    on_click=workspace.discard,
                    args=[session],
                    type="tertiary",
                )


def report_lost_session() -> None:
    if "is_connected" not in st.session_state and PARAMETER in st.query_params:
        st.session_state["interrupted"] = (
            KEPT if st.query_params[PARAMETER] == THIS_PROCESS else LOST
        )
    st.session_state["is_connected"] = True
    # It stays until it is dismissed, because a page may run again by itself.
    if message := st.session_state.get("interrupted"):
        with st.container(horizontal=True, vertical_alignment="center"):
            (st.warning if message == KEPT else st.error)(message)
            st.button("OK", on_click=st.session_state.pop, args=["interrupted", None])


def mark_address() -> None:
    workspaces = (value for value in st.session_state.values() if isinstance(value, Workspace))
    kinds = {workspace.simulated for workspace in workspaces if workspace.unsaved}
    mark = THIS_PROCESS if False in kinds else DEMO_ONLY if kinds else None
    closed_tabs.note_run(has_unsaved=False in kinds)
    if mark is None:
        if PARAMETER in st.query_params:
            del st.query_params[PARAMETER]
    elif st.query_params.get(PARAMETER) != mark:
        st.query_params[PARAMETER] = mark
