"""Who may see stored patients: whoever sits at this machine, or a listed account that signed in."""

import os
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

import streamlit as st

from tandem.engine.errors import StoreError
from tandem.engine.store.audit import local_account
from tandem.engine.store.database import FileStore, store_path


def is_demo_only() -> bool:
    return os.environ.get("TANDEM_DEMO_ONLY", "").lower() not in ("", "0", "false", "no")


def needs_login() -> bool:
    return not is_demo_only() and st.secrets.load_if_toml_exists() and "auth" in st.secrets


def public_host() -> str | None:
    """The name under which people sign in."""
    return urlsplit(st.secrets["auth"].get("redirect_uri", "")).hostname


def is_allowed(user: Mapping[str, Any]) -> bool:
    listed = st.secrets.get("tandem", {}).get("allowed_accounts", [])
    allowed = {account.casefold() for account in ([listed] if isinstance(listed, str) else listed)}
    # Some providers let people enter any address, and then say that it is not verified.
    is_verified = str(user.get("email_verified", True)).lower() == "true"
    return (
        bool(user.get("is_logged_in"))
        and is_verified
        and str(user.get("email", "")).casefold() in allowed
    )


def admit() -> bool:
    """Draws the way in for anyone who may not go on."""
    if not needs_login() or is_allowed(st.user):
        return True
    if st.user.get("is_logged_in"):
        st.error("This account is not on the clinic’s list.")
        st.button("Sign out", on_click=st.logout)
    else:
        st.header("Sign in to see the clinic’s records", anchor=False)
        st.button("Sign in", type="primary", on_click=st.login)
    return False


def user_store() -> FileStore:
    """The one way from a page to the store."""
    if is_demo_only():
        raise StoreError("This server shows the demo only.")
    return FileStore(store_path(), _account)


def _account() -> str:
    if not needs_login():
        return local_account()
    # A button's callback runs before the gate does, so each write checks again.
    if not is_allowed(st.user):
        raise StoreError("This account is not on the clinic’s list.")
    return str(st.user["email"])
