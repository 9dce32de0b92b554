"""Ties a widget to a value kept elsewhere, so that it outlives the widget and has one owner."""

from collections.abc import Callable
from typing import Any

import streamlit as st


def bound(key: str, value: object, write: Callable[[Any], object]) -> dict[str, Any]:
    """Keyword arguments for a widget that shows `value` and passes each change to `write`."""
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    return {"key": key, "on_change": lambda: write(st.session_state[key])}
