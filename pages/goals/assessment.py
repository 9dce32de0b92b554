"""The form for today's assessment."""

from datetime import date
from functools import partial

import streamlit as st

from tandem.engine.editing import variable_problems
from tandem.engine.errors import TandemError
from tandem.engine.goals.planning import MAX_NAME_LENGTH, assessment_form
from tandem.engine.goals.records import GoalRecords
from tandem.pages import markup
from tandem.pages.goals.desk import GoalsDesk
from tandem.pages.patient_form import id_input, value_input


def render(desk: GoalsDesk, records: GoalRecords) -> None:
    child, today = "" if desk.is_new else desk.patient or "", date.today()
    typed = desk.typed.setdefault(child, {})
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if desk.is_new:
            id_input(f"{desk.form}:id", desk.patient or "", partial(setattr, desk, "patient"))
        further = st.text_input(
            "A score that is not listed", "", MAX_NAME_LENGTH, placeholder="Its name", width=260
        )
        st.space("stretch")
        is_saving = st.button("Save today’s assessment", type="primary")
    variables, start, seen = assessment_form(records, child, today, [*typed, further])
    values = start | typed
    with st.grid(4, min_column_width=230):
        for key, variable in variables.items():
            value_input(
                variable, f"{desk.form}:{key}", values.get(key), partial(typed.__setitem__, key)
            )
    for problem in variable_problems(variables, values).values():
        markup.error(problem)
    if is_saving:
        try:
            desk.plan.assess(today, values, seen, desk.is_new)
        except TandemError as error:
            markup.error(error)
        else:
            del desk.typed[child]
            desk.open(desk.patient)
            st.rerun()
