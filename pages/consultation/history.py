"""Beside the record: the running treatment, scores over time, and what was changed."""

import streamlit as st

from tandem.engine.records import (
    RecordCache,
    Records,
    corrections,
    courses_of,
    scores_over_time,
    treatments_over_time,
)
from tandem.pages import markup
from tandem.pages.consultation.session import ConsultationSession
from tandem.pages.outcome_form import outcome_form


def render(cache: RecordCache[Records], records: Records, session: ConsultationSession) -> None:
    visit, condition = session.visit, records.condition
    if visit.is_new:
        st.caption("Fill in what you know. What is left empty counts as not known, never as “no”.")
        return
    visits = visit.with_history(visit.stored_in(records))
    courses = courses_of(condition, visits, records.today)
    earlier = [course for course in courses if course.started != visit.day]
    if len(earlier) < len(courses):
        st.text(f"Chosen at this visit: {condition.option_label(courses[-1].option)}")
        if visit.day in session.outcomes and session.outcomes[visit.day].edits:
            outcome_form(cache, records, courses[-1], session.outcomes)
    if earlier:
        with st.card(
            "Last treatment" if earlier[-1].ended else "Running treatment", height="content"
        ):
            markup.draw("course", course=earlier[-1], condition=condition)
            outcome_form(cache, records, earlier[-1], session.outcomes)
    scores = scores_over_time(condition, visits)
    if len(scores):
        from tandem.pages import charts  # slow to import

        chart = charts.timeline(
            scores, treatments_over_time(condition, earlier, visit.day or records.today)
        )
        st.altair_chart(chart, alt="The patient’s scores over time, with the treatments marked")
    if earlier[:-1]:
        with st.expander(f"Earlier treatments ({len(earlier) - 1})"):
            for course in reversed(earlier[:-1]):
                markup.draw("course", course=course, condition=condition)
                is_edited = (
                    course.started in session.outcomes and session.outcomes[course.started].edits
                )
                if (
                    st.toggle("Correct this", **session.input(f"correct:{course.started}", False))
                    or is_edited
                ):
                    outcome_form(cache, records, course, session.outcomes)
    changed = corrections(cache.store, condition, visit.patient)
    if len(changed):
        with st.expander(f"Corrections ({len(changed)})"):
            markup.draw("table", table=changed)
