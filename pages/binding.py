"""Ties a widget to a value kept elsewhere, so that it outlives the widget and has one owner."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeVar

import streamlit as st

T = TypeVar("T")
# The argument by which a widget takes its first value; for a select box, its options.
Start = Literal["value", "default"] | Sequence[Any] | None


def bound(
    key: str, value: object, write: Callable[[Any], object], start: Start = "value"
) -> dict[str, Any]:
    """Keyword arguments for a widget that shows `value` and passes each change to `write`."""

    def on_change() -> None:
        # After a click in the middle of a run, widgets that are about to go can all report a
        # change, each to the value that it has already.
        nonlocal value
        if st.session_state[key] != value:
            write(value := st.session_state[key])

    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    binding: dict[str, Any] = {"key": key, "on_change": on_change}
    # A widget that the browser draws late, as in a popover, starts from its first value and
    # reports that back as a change. So the first value must be the current one too.
    if isinstance(start, str):
        binding[start] = value
    elif start is not None:
        binding["index"] = list(start).index(value) if value in start else None
    return binding


def in_session(key: str, make: Callable[[], T]) -> T:
    if key not in st.session_state:
        st.session_state[key] = make()
    return st.session_state[key]
