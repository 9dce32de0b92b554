"""The questions about an outcome that is a time to an event."""

from typing import Any

import streamlit as st

from tandem.engine.io import Column, proposed_event_values, proposed_time_unit
from tandem.pages.data.upload_state import kept
from tandem.pages.markup import plain

UNITS = ["days", "weeks", "months", "years"]


def ask(
    key: str, column: Column, others: dict[str, Column], proposed: str | None
) -> dict[str, Any] | None:
    """`column` holds the status, or the event's date."""
    is_date, header = column.type == "date", plain(column.header)
    fitting = [
        name
        for name, other in others.items()
        if other.type in ("date", *["number"] * (not is_date))
    ]
    beside = st.selectbox(
        f"{header}: {'date of the last contact' if is_date else 'its time or date'}",
        fitting,
        fitting.index(proposed) if proposed in fitting else None,
        **kept(f"{key}:beside"),
        width=210,
    )
    is_good = st.checkbox(
        f"{header} is a good event, such as healing",
        column.named("heal\\w*"),
        **kept(f"{key}:good"),
    )
    answers: dict[str, Any] = {"beside": beside, "better": "yes" if is_good else "no"}
    if beside and others[beside].type == "number":
        unit = proposed_time_unit(others[beside])
        answers["time_unit"] = st.selectbox(
            plain(f"{beside}: unit"),
            UNITS,
            UNITS.index(unit) if unit else None,
            **kept(f"{key}:{beside}:unit"),
            width=150,
        )
    if not is_date:
        answers["codes"] = _codes(key, column)
    return answers if all(answers.values()) else None


def _codes(key: str, status: Column) -> dict[str, str]:
    def values(label: str, among: list[str], default: list[str]) -> list[str]:
        return st.multiselect(
            plain(f"{status.header}: {label}"),
            among,
            default,
            **kept(f"{key}:{label}"),
            select_all=False,
            width=230,
        )

    happened = values("it happened if", status.levels, proposed_event_values(status))
    rest = [value for value in status.levels if value not in happened]
    competed = values("a competing event if", rest, []) if len(rest) > 1 else []
    codes = dict.fromkeys(rest, "no") | dict.fromkeys(competed, "other")
    return codes | dict.fromkeys(happened, "yes") if happened else {}
