"""Who may see stored patients: whoever sits at this machine, or a listed account that signed in."""

import os
from datetime import date

import streamlit as st

from tandem.engine.common import StoreError
from tandem.engine.store import Event, FileStore, Store, local_account, store_path
from tandem.pages.login_settings import Login, LoginError, login_settings


def is_demo_only() -> bool:
    return os.environ.get("TANDEM_DEMO_ONLY", "").lower() not in ("", "0", "false", "no")


def login() -> Login | None:
    return None if is_demo_only() else login_settings()


def needs_login() -> bool:
    return login() is not None


def is_admitted() -> bool:
    try:
        settings = login()
    except LoginError:
        return False
    return settings is None or settings.admits(st.user)


def admit() -> bool:
    """Draws the way in for anyone who may not go on."""
    try:
        settings = login()
    except LoginError as error:
        st.error(str(error))
        return False
    if settings is None or settings.admits(st.user):
        return True
    if settings.is_current(st.user):
        is_vouched_for = settings.vouches_for(st.user)
        cause = "" if is_vouched_for else ", or the provider has not verified its address"
        st.error(f"This account is not on the clinic’s list{cause}.")
        st.button("Sign out", on_click=st.logout)
    else:
        st.header("Sign in to see the clinic’s records", anchor=False)
        if st.user.get("is_logged_in"):
            st.text("Your sign-in has ended. Unsaved entries are kept for your account.")
        st.button("Sign in", type="primary", on_click=st.login)
    return False


def user_store() -> FileStore:
    """The one way from a page to the store."""
    if is_demo_only():
        raise StoreError("This server shows the demo only.")
    return FileStore(store_path(), account)


def account() -> str:
    if not needs_login():
        return local_account()
    # A button's callback runs before the gate does, so each write checks again.
    if not is_admitted():
        raise StoreError("Nothing was saved. Sign in again with an account on the clinic’s list.")
    return str(st.user["email"])


def note_once(store: Store, event: Event) -> None:
    """Puts a view on the audit trail, but not again for each rerun while it stays in view."""
    noted = st.session_state.setdefault("noted", {})
    if noted.get(event.action) != (event, date.today()):
        store.note(event)
        noted[event.action] = event, date.today()
