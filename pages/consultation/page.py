"""The Consultation page: the patient, and the step of the visit that they are at."""

import streamlit as st

from tandem.engine.clinic import Records
from tandem.engine.editing import value_problems
from tandem.engine.errors import TandemError
from tandem.engine.therapy.follow_up import treatment_alerts
from tandem.pages import markup, visit_form
from tandem.pages.binding import bound
from tandem.pages.consultation import clinician, decision, options, record
from tandem.pages.sitting import Sitting, Step
from tandem.pages.workspace import THERAPY, Workspace, choose_patient


def render() -> None:
    workspace, records, sitting = choose_patient(THERAPY)
    if sitting is None:
        return
    problem = None
    # Moving on from the record must not leave an assessment behind.
    for draft in sitting.outcomes.values():
        if draft.edits and sitting.step is not Step.RECORD:
            try:
                draft.save(workspace.clinic.store, records.condition, records.today)
            except TandemError as error:
                sitting.step, problem = Step.RECORD, error
            records = workspace.records()
    with st.container():
        _heading(workspace, sitting)
        visits = sitting.visit.with_history(sitting.visit.stored_in(records))
        for alert in filter(
            None, [problem, *treatment_alerts(records.condition, visits, records.today)]
        ):
            markup.error(alert)
    if sitting.step is Step.RECORD:
        record.render(workspace.clinic, records, sitting)
    elif problems := value_problems(records.condition, sitting.visit.values):
        markup.error(f"Correct the record first. {' '.join(problems.values())}")
    else:
        _with_outlook(workspace, records, sitting)


def _with_outlook(workspace: Workspace, records: Records, sitting: Sitting) -> None:
    with st.spinner("Learning from the records…"):
        outlook = sitting.outlook(records)
    if sitting.step is Step.OPTIONS:
        options.render(workspace.clinic, sitting, outlook)
    elif sitting.step is Step.DECISION:
        decision.render(workspace.clinic, records, sitting, outlook)
    else:
        clinician.render(workspace, sitting, outlook)


def _heading(workspace: Workspace, sitting: Sitting) -> None:
    is_vague = sitting.visit.unknown_share > 0.5 and sitting.step is not Step.RECORD
    remark = "few details known, so the figures are those of an average patient" * is_vague
    with st.container(horizontal=True, vertical_alignment="center"):
        visit_form.heading(workspace, sitting, remark)
        st.segmented_control(
            "Step",
            list(Step),
            required=True,
            label_visibility="collapsed",
            **bound(
                sitting.key("step"),
                sitting.step,
                lambda step: setattr(sitting, "step", Step(step)),
                "default",
            ),
        )
