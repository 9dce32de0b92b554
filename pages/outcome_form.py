"""Recording how a treatment went, in the visit or from the follow-up list."""

from collections.abc import Callable
from datetime import date
from functools import partial

import streamlit as st

from tandem.engine.common import TandemError
from tandem.engine.conditions import STOP_DATE, STOP_REASON, date_key, time_key
from tandem.engine.records import ConflictError, Course, OutcomeDraft, RecordCache, Records
from tandem.engine.text import wording
from tandem.pages import markup
from tandem.pages.binding import bound
from tandem.pages.markup import plain
from tandem.pages.patient_form import value_input

ENDINGS = {
    "no": "last seen without it",
    "yes": "happened",
    "other": "something else ended follow-up",
    "": "not known",
}


def outcome_form(
    cache: RecordCache[Records],
    records: Records,
    course: Course,
    drafts: dict[date | None, OutcomeDraft],
) -> None:
    """`drafts` holds this patient's unsaved entries, by the day their course began."""
    condition = records.condition
    draft = drafts.setdefault(course.started, OutcomeDraft(course))
    draft.follow(course)
    name = f"outcome:{id(cache)}:{course.patient}:{course.started}"
    values = draft.values

    def writer(key: str) -> Callable[[object], None]:
        return partial(draft.edit, key)

    with st.container(horizontal=True):
        for key, aspect in condition.untimed_aspects.items():
            if not aspect.derived:
                label = f"{aspect.label}, {aspect.period}"
                if due_on := course.results[key].due_on:
                    label += f" ({wording.day(due_on)})"
                value_input(aspect, f"{name}:{key}", values.get(key), writer(key), label)
    for key in condition.recorded_events:
        _event(records, draft, key, f"{name}:{key}")
    if course.started:
        with st.grid(2, min_column_width=170):
            # Only a date field that starts empty can be emptied again.
            binding = bound(f"{name}:stop", values.get(STOP_DATE), writer(STOP_DATE), None)
            st.date_input("Stopped on", None, course.started, records.today, **binding)
            reasons, reason = condition.variables[STOP_REASON], values.get(STOP_REASON)
            value_input(reasons, f"{name}:reason", reason, writer(STOP_REASON), hint="Not stopped")
    with st.container(horizontal=True, vertical_alignment="center"):
        clicked = st.button("Save outcome", key=f"{name}:save")
        if draft.edits:
            st.caption("Not saved yet")
    if clicked and draft.edits:
        try:
            draft.save(cache.store, condition, records.today)
        except ConflictError as conflict:
            st.session_state["problem"] = str(conflict)
            st.rerun()
        except TandemError as error:
            draft.problem = str(error)
        else:
            st.session_state["notice"] = "Outcome saved."
            st.rerun()
    if draft.problem:
        markup.error(draft.problem)


def _event(records: Records, draft: OutcomeDraft, key: str, name: str) -> None:
    values, started, edit = draft.values, draft.course.started, partial(draft.edit_event, key)
    with st.grid(2, min_column_width=170):
        st.selectbox(
            plain(records.condition.aspects[key].label),
            list(ENDINGS),
            format_func=ENDINGS.__getitem__,
            **bound(name, values.get(key) or "", lambda new: edit(key, new or None), list(ENDINGS)),
        )
        if started:
            day = values.get(date_key(key))
            binding = bound(f"{name}:date", day, partial(edit, date_key(key)), None)
            label = plain(f"{records.condition.aspects[key].label}: on")
            st.date_input(label, None, started, records.today, **binding)
        else:
            time, variables = time_key(key), records.condition.variables
            value_input(variables[time], f"{name}:time", values.get(time), partial(edit, time))
