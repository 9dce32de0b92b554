"""The Consultation page: the patient, and the step of the visit that they are at."""

import streamlit as st

from tandem.engine.common import TandemError
from tandem.engine.records import Records, value_problems
from tandem.pages import markup, patient_form, visit_form
from tandem.pages.binding import bound
from tandem.pages.condition_workspace import THERAPY, ConditionWorkspace, choose_patient
from tandem.pages.consultation import decision, options, record
from tandem.pages.consultation.session import PATIENTS_STEPS, ConsultationSession, Step
from tandem.pages.conversation import steps
from tandem.pages.language_choice import choose_language


def render() -> None:
    workspace, records, session = choose_patient(THERAPY)
    if session is None:
        return
    problem = None
    # Moving on from the record must not leave an assessment behind.
    for draft in session.outcomes.values():
        if draft.edits and session.step is not Step.RECORD:
            try:
                draft.save(workspace.store, records.condition, records.today)
            except TandemError as error:
                session.step, problem = Step.RECORD, error
            else:
                st.toast("Outcome saved.")
            records = workspace.records()
            workspace.follow(records)
    with st.container():
        _heading(workspace, session)
        patient_form.updates(session.visit)
        for alert in filter(
            None,
            [
                problem,
                *records.condition_warnings,
                *session.alerts(records),
            ],
        ):
            markup.error(alert)
    if session.step is Step.RECORD:
        record.render(workspace, records, session)
    elif problems := value_problems(records.condition, session.visit.values):
        markup.error(f"Correct the record first. {' '.join(problems.values())}")
    else:
        _with_estimates(workspace, records, session)


def _with_estimates(
    workspace: ConditionWorkspace, records: Records, session: ConsultationSession
) -> None:
    with st.spinner("Learning from the records…"):
        patient_options = session.patient_options(records)
    if session.step in (Step.TABLE, *PATIENTS_STEPS[:3]):
        st.session_state["prefers_table"] = session.step is Step.TABLE
    if session.step in PATIENTS_STEPS[:3]:
        steps.render(workspace.cache, session.figures_from, session, patient_options)
    elif session.step is Step.TABLE:
        options.render(workspace.cache, session.figures_from, session, patient_options)
    elif session.step is Step.DECISION:
        decision.render(workspace.cache, records, session, patient_options)
    else:
        from tandem.pages.consultation import clinician  # its charts are slow to import

        clinician.render(workspace, session, patient_options)


def _heading(workspace: ConditionWorkspace, session: ConsultationSession) -> None:
    _ = session.words.gettext
    is_vague = session.visit.unknown_share > 0.5 and session.step is not Step.RECORD
    remark = _("few details known, so the numbers are for an average patient") * is_vague
    names = {
        Step.CHOICE: _("The choice"),
        Step.PRIORITIES: _("What matters"),
        Step.OPTIONS: _("Options"),
        Step.DECISION: _("Decision"),
    }
    with st.container(horizontal=True, vertical_alignment="center", key="heading"):
        visit_form.heading(workspace, session, remark)
        if session.step in PATIENTS_STEPS:
            choose_language(session)
        st.segmented_control(
            "Step",
            list(Step),
            format_func=lambda step: names.get(step, step),
            required=True,
            label_visibility="collapsed",
            **bound(
                session.key(f"step:{session.language}"),
                session.step,
                lambda step: setattr(session, "step", Step(step)),
                "default",
            ),
        )
