"""Tells a value that a slow browser only repeats from one that the user has entered.

Every click carries the values of all widgets, as the browser has them. So a run that replaces a
widget's value ends by counting up a hidden field, whose count then comes back with them.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

P = ParamSpec("P")
PREFIX = "receipt:"


class Replaced:
    """Widgets' old values by key, for each count that the browser has yet to send back."""

    def __init__(self) -> None:
        self.count = 0
        self.by_count: dict[int, dict[str, list[object]]] = {}
        self.uncounted: dict[str, list[object]] = defaultdict(list)


def replaced() -> Replaced:
    return st.session_state.setdefault("replaced", Replaced())


def draw(name: str, counts: bool = True) -> None:
    state, key = replaced(), PREFIX + name
    if counts:
        if state.uncounted:
            state.count += 1
            state.by_count[state.count], state.uncounted = state.uncounted, defaultdict(list)
        st.session_state[key] = str(state.count)
    st.text_input("Receipt", key=key)


def at_end(fragment: Callable[P, None]) -> Callable[P, None]:
    """For each fragment or dialog that can replace values."""

    @wraps(fragment)
    def run(*args: P.args, **kwargs: P.kwargs) -> None:
        fragment(*args, **kwargs)
        # After a full run, the browser may not have this field yet. The page's own one counts.
        draw(fragment.__module__, counts=is_fragment_run())

    return run


def read() -> None:
    """In a callback or a poll, where the fields hold what the browser has just sent."""
    state, keys = replaced(), [key for key in st.session_state if str(key).startswith(PREFIX)]
    shown = max((int(st.session_state[key] or 0) for key in keys), default=0)
    state.by_count = {count: old for count, old in state.by_count.items() if count > shown}


def still_shown(key: str) -> list[object]:
    """In a callback: the replaced values that the browser may still show in this widget."""
    read()
    runs = (*replaced().by_count.values(), replaced().uncounted)
    return [value for old in runs for value in old.get(key, [])]


def is_fragment_run() -> bool:
    context = get_script_run_ctx()
    return bool(context and context.fragment_ids_this_run)
