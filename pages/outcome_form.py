"""Recording how a treatment went, in the visit or from the follow-up list."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from tandem.engine import wording
from tandem.engine.clinic import Records
from tandem.engine.conditions.schema import STOP_DATE, STOP_REASON
from tandem.engine.errors import TandemError
from tandem.engine.therapy.follow_up import Course, OutcomeDraft
from tandem.pages import markup
from tandem.pages.binding import bound
from tandem.pages.patient_form import value_input
from tandem.pages.workspace import Workspace


def outcome_form(workspace: Workspace, records: Records, course: Course) -> None:
    condition = records.condition
    draft = workspace.outcomes.get((course.patient, course.started))
    if draft is None or not draft.edits:
        draft = workspace.outcomes[course.patient, course.started] = OutcomeDraft(course)
    name = f"outcome:{id(workspace)}:{course.patient}:{course.started}"
    values = draft.values

    def writer(key: str) -> Callable[[object], None]:
        return partial(draft.edit, key)

    with st.grid(2, min_column_width=170):
        for key, aspect in condition.aspects.items():
            if not aspect.derived:
                label = f"{aspect.label}, {aspect.period}"
                if due_on := course.results[key].due_on:
                    label += f" ({wording.day(due_on)})"
                value_input(aspect, f"{name}:{key}", values.get(key), writer(key), label)
    if course.started:
        with st.grid(2, min_column_width=170):
            binding = bound(f"{name}:stop", values.get(STOP_DATE), writer(STOP_DATE))
            st.date_input("Stopped on", None, course.started, records.today, **binding)
            reasons, reason = condition.variables[STOP_REASON], values.get(STOP_REASON)
            value_input(reasons, f"{name}:reason", reason, writer(STOP_REASON), hint="Not stopped")
    with st.container(horizontal=True, vertical_alignment="center"):
        clicked = st.button("Save outcome", key=f"{name}:save")
        if draft.edits:
            st.caption("Not saved yet")
    if clicked and draft.edits:
        try:
            draft.save(workspace.clinic.store, condition, records.today)
        except TandemError as error:
            markup.error(error)
        else:
            st.session_state["notice"] = "Outcome saved."
            st.rerun()
