"""The demo with trials: one clinic on its first day, and as its records grow."""

from functools import partial
from typing import TYPE_CHECKING

import streamlit as st

from tandem.data.psoriasis import demo, trials
from tandem.pages.binding import bound
from tandem.pages.records_choice import DEMO, Demo, workspace_on

if TYPE_CHECKING:
    from tandem.pages.condition_workspace import ConditionWorkspace

STAGED, TITLE = f"{DEMO}:psoriasis-trials", "Demo: psoriasis with trials (simulated)"
STAGES = {
    label: Demo(TITLE, partial(trials.fill, patients), demo.NOTES, variant=label)
    for label, patients in trials.STAGES.items()
}


def choose_stage(kind: type["ConditionWorkspace"]) -> "ConditionWorkspace":
    state = st.session_state
    stage = state.setdefault("stage", next(iter(STAGES)))
    st.segmented_control(
        "Age of the clinic",
        list(STAGES),
        required=True,
        label_visibility="collapsed",
        **bound("stage:choice", stage, lambda new: state.update(stage=new), "default"),
    )
    workspace = workspace_on(kind, "psoriasis", STAGES[stage])
    before, state["stage:shown"] = state.get("stage:shown", stage), stage
    if before != stage:
        _bring_along(workspace_on(kind, "psoriasis", STAGES[before]), workspace)
    return workspace


def _bring_along(old: "ConditionWorkspace", new: "ConditionWorkspace") -> None:
    """The patient on the screen stays there, with their details and priorities."""
    session = old.session
    if session is None or not (session.visit.is_new or session.patient in old.examples):
        return
    if new.session and new.session.visit.is_new:
        new.discard(new.session)
    new.open(None if session.visit.is_new else session.patient)
    if new.session:
        new.session.visit.values |= session.visit.values
        new.session.weights, new.session.versus = dict(session.weights), session.versus
        new.session.step, new.session.language = session.step, session.language
