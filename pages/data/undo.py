"""Taking back a condition's last import."""

import streamlit as st

from tandem.engine.common import TandemError
from tandem.engine.store import PastImport, last_import, undo_import
from tandem.pages.access import user_store
from tandem.pages.markup import plain


def offer(name: str) -> None:
    with user_store().reading() as connection:
        last = last_import(connection, name)
    if last:
        with st.popover("Undo the last import", key=f"undo:{last.moment}"):
            st.text(str(last), width=520)
            st.caption("What was entered in the app stays, and nobody who was erased comes back.")
            st.button("Take it back", type="primary", on_click=_undo, args=[name, last])


def report() -> None:
    if undone := st.session_state.pop("undone", None):
        st.success(plain(f"Taken back. {undone[0]}"))
        st.text("\n".join(undone[1]))


def _undo(name: str, last: PastImport) -> None:
    try:
        with st.spinner("Taking the import back…", show_time=True):
            st.session_state["undone"] = undo_import(user_store(), name, last)
    except TandemError as error:
        st.session_state["problem"] = error
        return
    if upload := st.session_state.get("upload"):
        upload.stored = None  # so that the answers can be put right, and the file stored again
