"""The form for today's assessment."""

from functools import partial

import streamlit as st

from tandem.engine.common import TandemError
from tandem.engine.goals import MAX_NAME_LENGTH, GoalRecords
from tandem.engine.records import value_problems
from tandem.pages import markup, visit_dates
from tandem.pages.binding import bound
from tandem.pages.goals.workspace import GoalsSession, GoalsWorkspace
from tandem.pages.patient_form import id_input, updates, value_input


def render(workspace: GoalsWorkspace, records: GoalRecords, session: GoalsSession) -> None:
    def add_field(name: str) -> None:
        session.inputs["further"] = name
        session.follow(records)

    visit = session.visit
    updates(visit)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if visit.is_new:
            id_input(session.key("id"), visit.patient, partial(setattr, visit, "patient"))
        st.text_input(
            "A score that is not listed",
            max_chars=MAX_NAME_LENGTH,
            placeholder="Its name",
            width=260,
            **bound(session.key("further"), session.inputs.get("further", ""), add_field),
        )
        visit_dates.button(workspace, records, session)
        st.space("stretch")
        is_saving = st.button("Save today’s assessment", type="primary")
    with st.grid(4, min_column_width=230):
        for key, attribute in visit.condition.attributes.items():
            write = partial(visit.values.__setitem__, key)
            value_input(attribute, session.key(f"value:{key}"), visit.values[key], write)
    for problem in value_problems(visit.condition, visit.values).values():
        markup.error(problem)
    if is_saving:
        try:
            workspace.plan.assess(visit)
        except TandemError as error:
            markup.error(error)
        else:
            session.inputs["further"] = ""
            workspace.open(visit.patient)
            st.rerun()
