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
        self.of_fragment: dict[str, int] = {}

    def counted(self) -> int:
        if self.uncounted:
            self.count += 1
            self.by_count[self.count], self.uncounted = self.uncounted, defaultdict(list)
        return self.count


def replaced() -> Replaced:
    return st.session_state.setdefault("replaced", Replaced())


def draw() -> None:
    """At the end of the page."""
    _field("page", replaced().counted())


def at_end(fragment: Callable[P, None]) -> Callable[P, None]:
    """For each fragment or dialog that can replace values."""

    @wraps(fragment)
    def run(*args: P.args, **kwargs: P.kwargs) -> None:
        fragment(*args, **kwargs)
        state, name = replaced(), fragment.__module__
        # A field that the browser does not have yet would seem to have come back at once.
        if PREFIX + name not in st.session_state:
            state.of_fragment[name] = 0
        elif state.uncounted and is_fragment_run():
            state.of_fragment[name] = state.counted()
        _field(name, state.of_fragment[name])

    return run


def read() -> None:
    """In a callback or a poll, where the fields hold what the browser has just sent."""
    if not (state := replaced()).by_count:
        return
    keys = [key for key in st.session_state if str(key).startswith(PREFIX)]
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


def _field(name: str, count: int) -> None:
    st.session_state[PREFIX + name] = str(count)
    st.text_input("Receipt", key=PREFIX + name)
