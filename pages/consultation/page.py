"""The Consultation page: the patient, and the step of the visit that they are at."""

import streamlit as st

from tandem.engine import wording
from tandem.engine.clinic import Records
from tandem.engine.editing import value_problems
from tandem.engine.errors import TandemError
from tandem.engine.therapy.follow_up import treatment_alerts
from tandem.pages import finder, markup
from tandem.pages.binding import bound
from tandem.pages.consultation import clinician, decision, options, record
from tandem.pages.sitting import Sitting, Step
from tandem.pages.workspace import Workspace, choose_workspace


def render() -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        workspace = choose_workspace()
        records = workspace.records()
        finder.search_bar(workspace, records.ids)
        if unsaved := workspace.unsaved_new:
            st.button("Back to the unsaved patient", on_click=workspace.resume, args=[unsaved])
        finder.examples(workspace)
    sitting = workspace.sitting
    if sitting is None:
        markup.simulated_badge(workspace.clinic.simulated)
        finder.matches(workspace, records.ids)
        return
    if sitting.visit.condition != records.condition:
        sitting.catch_up(records)
    if not sitting.visit.is_new:
        workspace.note_view("a patient", sitting.visit.patient)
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
    visit = sitting.visit
    state = "" if visit.is_saved else "not saved yet"
    if visit.saved is None and visit.carried_from and not visit.changes:
        state = f"details from {visit.carried_from}, to be confirmed"
    notes = [workspace.examples.get(visit.patient, ""), wording.day(visit.day), state]
    if visit.unknown_share > 0.5 and sitting.step is not Step.RECORD:
        notes.append("few details known, so the figures are those of an average patient")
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
                sitting.key("step"),
                sitting.step,
                lambda step: setattr(sitting, "step", Step(step)),
                "default",
            ),
        )
