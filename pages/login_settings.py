"""The login as `secrets.toml` sets it up. Settings that are unreadable or unsafe let nobody in."""

import string
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import streamlit as st
from streamlit.errors import StreamlitSecretNotFoundError

from tandem.engine.common import TandemError

LOCAL_NAMES = {"127.0.0.1", "localhost", "::1"}
SHORTEST_SECRET, LONGEST_SESSION_HOURS = 32, 24
LOGIN_KEYS = {"auth", "tandem", "redirect_uri", "cookie_secret", "allowed_accounts"}
# Unicode's case rules would make "weiß" and "weiss" one address.
ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)

_was_set_up = False


class LoginError(TandemError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"Nobody is let in until secrets.toml is corrected: {cause}.")


@dataclass(frozen=True)
class Login:
    host: str
    is_encrypted: bool
    accounts: frozenset[str]
    entra_tenant: str
    session_hours: float | None

    def is_current(self, user: Mapping[str, Any]) -> bool:
        """A sign-in ends with the provider's token, unless the clinic has set its length."""
        issued, expires = user.get("iat"), user.get("exp")
        if not (
            user.get("is_logged_in")
            and isinstance(issued, int | float)
            and isinstance(expires, int | float)
        ):
            return False
        hours = self.session_hours or min((expires - issued) / 3600, LONGEST_SESSION_HOURS)
        return time.time() < issued + 3600 * hours

    def admits(self, user: Mapping[str, Any]) -> bool:
        address = str(user.get("email", "")).translate(ASCII_LOWER)
        return self.is_current(user) and self.vouches_for(user) and address in self.accounts

    def vouches_for(self, user: Mapping[str, Any]) -> bool:
        """Some providers let people enter any address."""
        if "email_verified" in user or not self.entra_tenant:
            return str(user.get("email_verified")).lower() == "true"
        # A tenant's administrators set its members' addresses, but not those of its guests.
        is_member = user.get("idp", user.get("iss")) == user.get("iss")
        return is_member and str(user.get("tid")).lower() == self.entra_tenant


def login_settings() -> Login | None:
    """None only where no login is set up, and none has been since the server started."""
    global _was_set_up
    secrets = _secrets()
    # A misspelt heading leaves the login's own keys under another one.
    tables = [secrets, *(table for table in secrets.values() if isinstance(table, Mapping))]
    if not (_was_set_up or any(LOGIN_KEYS.intersection(table) for table in tables)):
        return None
    _was_set_up = True
    auth, tandem = secrets.get("auth"), secrets.get("tandem", {})
    if not (isinstance(auth, Mapping) and isinstance(tandem, Mapping)):
        raise LoginError("it has no [auth] table. To do without a login, remove it and restart")
    address = urlsplit(str(auth.get("redirect_uri", "")))
    if not address.hostname or not (address.scheme == "https" or address.hostname in LOCAL_NAMES):
        raise LoginError("redirect_uri must be an https address, or one on this machine")
    secret = auth.get("cookie_secret")
    if not isinstance(secret, str) or len(secret) < SHORTEST_SECRET:
        raise LoginError(f"cookie_secret must be at least {SHORTEST_SECRET} random characters")
    hours = tandem.get("session_hours")
    if hours is not None and not (
        isinstance(hours, int | float) and 0 < hours <= LONGEST_SESSION_HOURS
    ):
        raise LoginError(f"session_hours must be a number above 0, up to {LONGEST_SESSION_HOURS}")
    listed = tandem.get("allowed_accounts", [])
    accounts = listed if isinstance(listed, list) else [listed]
    return Login(
        address.hostname,
        address.scheme == "https",
        frozenset(str(account).translate(ASCII_LOWER) for account in accounts) - {""},
        str(tandem.get("entra_tenant", "")).lower(),
        hours,
    )


def _secrets() -> dict[str, Any]:
    # Streamlit's load_if_toml_exists() is False for a file with a typo too.
    try:
        return st.secrets.to_dict()
    except StreamlitSecretNotFoundError as error:
        if error.error_id == "no-secrets-found":
            return {}
        raise LoginError("it is not valid TOML") from None
    except (OSError, ValueError):
        raise LoginError("it cannot be read as UTF-8 text") from None
