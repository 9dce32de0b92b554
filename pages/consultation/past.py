"""Beside the record: the running treatment, scores over time, and what was changed."""

import streamlit as st

from tandem.engine.clinic import Records
from tandem.engine.draft import Visit
from tandem.engine.editing import corrections
from tandem.engine.therapy.follow_up import courses_of
from tandem.engine.therapy.timeline import scores_over_time, treatments_over_time
from tandem.pages import charts, markup
from tandem.pages.outcome_form import outcome_form
from tandem.pages.workspace import Workspace


def render(workspace: Workspace, records: Records, visit: Visit) -> None:
    if visit.is_new:
        st.caption("Fill in what you know. What is left empty counts as not known, never as “no”.")
        return
    condition = records.condition
    visits = visit.with_history(records.visits_of(visit.patient))
    courses = courses_of(condition, visits, records.today)
    if courses:
        latest = courses[-1]
        with st.card("Last treatment" if latest.ended else "Running treatment", height="content"):
            markup.draw("course", course=latest, condition=condition)
            outcome_form(workspace, records, latest)
    scores = scores_over_time(condition, visits)
    if len(scores):
        chart = charts.timeline(scores, treatments_over_time(condition, courses, visit.day))
        st.altair_chart(chart, alt="The patient’s scores over time, with the treatments marked")
    if courses[:-1]:
        with st.expander(f"Earlier treatments ({len(courses) - 1})"):
            for course in reversed(courses[:-1]):
                markup.draw("course", course=course, condition=condition)
                with st.popover(
                    "Correct", type="tertiary", key=f"correct:{visit.patient}:{course.started}"
                ):
                    outcome_form(workspace, records, course)
    changed = corrections(workspace.clinic.store, condition, visit.patient)
    if len(changed):
        with st.expander(f"Corrections ({len(changed)})"):
            markup.draw("table", table=changed)
