"""Recording how a treatment went, in the visit or from the follow-up list."""

from datetime import date
from functools import partial
from typing import Any

import streamlit as st

from tandem.engine import wording
from tandem.engine.clinic import Clinic, Records
from tandem.engine.conditions.schema import STOP_DATE, STOP_REASON
from tandem.engine.editing import ConflictError
from tandem.engine.errors import TandemError
from tandem.engine.therapy.follow_up import Course, record_outcome
from tandem.pages import markup
from tandem.pages.binding import bound
from tandem.pages.patient_form import value_input


def outcome_form(clinic: Clinic, records: Records, course: Course) -> None:
    condition = records.condition
    name = f"outcome:{clinic.simulated}:{clinic.name}:{course.patient}:{course.started}"
    # Edits are kept with the course as it was when they began, so that a clash is noticed.
    opened, edits = st.session_state.get(name, (course, {}))
    opened = opened if edits else course
    st.session_state[name] = opened, edits
    values: dict[str, Any] = {**opened.stored, **edits}

    with st.grid(2, min_column_width=170):
        for key, aspect in condition.aspects.items():
            if not aspect.derived:
                due_on = course.results[key].due_on
                label = f"{aspect.label}, {aspect.period}" + (
                    f" ({wording.day(due_on)})" if due_on else ""
                )
                value_input(
                    aspect, f"{name}:{key}", values.get(key), partial(edits.__setitem__, key), label
                )
    if course.started:
        with st.grid(2, min_column_width=170):
            st.date_input(
                "Stopped on",
                value=None,
                min_value=course.started,
                max_value=date.today(),
                **bound(
                    f"{name}:stop", values.get(STOP_DATE), partial(edits.__setitem__, STOP_DATE)
                ),
            )
            reason, write = (
                condition.variables[STOP_REASON],
                partial(edits.__setitem__, STOP_REASON),
            )
            value_input(
                reason, f"{name}:reason", values.get(STOP_REASON), write, hint="Not stopped"
            )
    if st.button("Save outcome", key=f"{name}:save") and edits:
        try:
            record_outcome(clinic.store, condition, opened, edits, records.today)
        except ConflictError as conflict:
            # Now that they know, a second click is a deliberate correction.
            st.session_state[name] = course, edits
            markup.error(f"{conflict} Save again to replace it with yours.")
        except TandemError as error:
            markup.error(error)
        else:
            del st.session_state[name]
            st.session_state["notice"] = "Outcome saved."
            st.rerun()
