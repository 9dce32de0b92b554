"""Ties a widget to a value kept elsewhere, so that it outlives the widget and has one owner."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeVar

import streamlit as st

from tandem.pages import receipts

T = TypeVar("T")
# The argument by which a widget takes its first value; for a select box, its options.
Start = Literal["value", "default"] | Sequence[Any] | None


def bound(
    key: str,
    value: object,
    write: Callable[[Any], object],
    start: Start = "value",
    part: Callable[[Any], object] = lambda state: state,
) -> dict[str, Any]:
    """Keyword arguments for a widget that shows `value` and passes each change to `write`.

    `part` picks what counts of the widget's state, in the form of `value`.
    """

    def on_change() -> None:
        nonlocal value
        reported, outdated = part(st.session_state[key]), receipts.still_shown(key)
        if outdated:
            st.session_state[key] = value  # as the browser is about to have it
        # After a click in the middle of a run, widgets that are about to go can all report a
        # change, each to the value that it has already.
        if reported not in (value, *outdated):
            write(value := reported)

    replaced = receipts.replaced().uncounted
    if (old := part(st.session_state.get(key, value))) != value:
        replaced[key].append(old)
    # A run that was cut short may not have sent its values.
    if key not in st.session_state or key in replaced:
        st.session_state[key] = value
    binding: dict[str, Any] = {"key": key, "on_change": on_change}
    # A widget that the browser draws late, as in a popover, starts from its first value and
    # reports that back as a change. So the first value must be the current one too.
    if isinstance(start, str):
        binding[start] = value
    elif start is not None:
        binding["index"] = list(start).index(value) if value in start else None
    return binding


def bound_in_popover(
    key: str, value: object, write: Callable[[Any], object], start: Start = "value"
) -> dict[str, Any]:
    """A closed popover takes no new value and keeps reporting its old one, so this starts anew."""
    starts = in_session("starts in popovers", Counter[str])
    starts[key] += st.session_state.get(f"{key}:{starts[key]}", value) != value
    return bound(f"{key}:{starts[key]}", value, write, start)


def in_session(key: str, make: Callable[[], T]) -> T:
    if key not in st.session_state:
        st.session_state[key] = make()
    return st.session_state[key]
