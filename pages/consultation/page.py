"""The Consultation page: the patient, and the step of the visit that they are at."""

import streamlit as st

from tandem.engine import wording
from tandem.engine.clinic import Records
from tandem.engine.editing import value_problems
from tandem.engine.errors import TandemError
from tandem.pages import markup
from tandem.pages.binding import bound
from tandem.pages.consultation import clinician, decision, finder, options, record
from tandem.pages.sitting import Sitting, Step
from tandem.pages.workspace import Workspace, choose_workspace


def render() -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        workspace = choose_workspace()
        records = workspace.records()
        finder.search_bar(workspace, records)
    sitting = workspace.sitting
    if sitting is None:
        finder.matches(workspace, records)
        return
    if sitting.visit.condition != records.condition:
        sitting.catch_up(records)
    problem = None
    try:
        # Moving on from the record must not leave an assessment behind.
        if sitting.step is not Step.RECORD and workspace.save_outcomes(
            records, sitting.visit.patient
        ):
            records = workspace.records()
    except TandemError as error:
        sitting.step, problem = Step.RECORD, error
    _heading(workspace, sitting)
    if problem:
        markup.error(problem)
    if sitting.step is Step.RECORD:
        record.render(workspace, records, sitting)
    elif problems := value_problems(records.condition, sitting.visit.values):
        markup.error(f"Correct the record first. {' '.join(problems.values())}")
    else:
        _with_outlook(workspace, records, sitting)


def _with_outlook(workspace: Workspace, records: Records, sitting: Sitting) -> None:
    with st.spinner("Learning from the records…"):
        outlook = sitting.outlook(records)
    if sitting.step is Step.OPTIONS:
        options.render(sitting, outlook, workspace.clinic.simulated)
    elif sitting.step is Step.DECISION:
        decision.render(workspace.clinic, records, sitting, outlook)
    else:
        clinician.render(sitting, outlook)


def _heading(workspace: Workspace, sitting: Sitting) -> None:
    visit = sitting.visit
    state = "" if visit.is_saved else "not saved yet"
    if visit.saved is None and visit.carried_from:
        state = f"details from {visit.carried_from}, to be confirmed"
    notes = [workspace.examples.get(visit.patient, ""), wording.day(visit.day), state]
    with st.container(horizontal=True, vertical_alignment="center"):
        markup.draw(
            "patient",
            name=visit.patient or "New patient",
            notes=filter(None, notes),
            simulated=workspace.clinic.simulated,
        )
        st.segmented_control(
            "Step",
            list(Step),
            required=True,
            label_visibility="collapsed",
            **bound(
                sitting.key("step"), sitting.step, lambda step: setattr(sitting, "step", Step(step))
            ),
        )
