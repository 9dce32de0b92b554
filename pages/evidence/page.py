"""The Evidence page: the published trials that the estimates start from."""

from functools import partial

import streamlit as st

from tandem.engine.therapy import evidence_of
from tandem.pages import markup, refresh
from tandem.pages.access import is_demo_only
from tandem.pages.binding import bound
from tandem.pages.condition_workspace import THERAPY, choose_for_staff
from tandem.pages.evidence import adding, results, starting, studies
from tandem.pages.staged_demo import STAGED

VIEW = "evidence:view"
VIEWS = TRIALS, BESIDE, STUDIES, ADD, NEW = (
    "Trials",
    "Beside our records",
    "Studies",
    "Add trials",
    "New condition",
)


def render() -> None:
    state = st.session_state
    views = [view for view in VIEWS if view not in (ADD, NEW) or not is_demo_only()]
    view = state[VIEW] = state.pop("evidence:next", state.get(VIEW, TRIALS))
    binding = bound(f"{VIEW}:choice", view, partial(_show, None), "default")
    st.segmented_control("View", views, required=True, label_visibility="collapsed", **binding)
    if view == NEW:
        starting.render()
        return
    workspace = choose_for_staff("the published trials that the figures start from.")
    records = workspace.records()
    if not workspace.simulated:
        refresh.watch([workspace.name], None)
    if report := state.get("evidence:report"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.success(markup.plain_lines("\n".join([f"Stored: {report.summary}", *report.notes])))
            st.button("OK", on_click=state.pop, args=["evidence:report", None])
    evidence = evidence_of(records)
    if view == ADD and not workspace.simulated:
        adding.render(workspace.store, records)
    elif view == ADD or evidence is None:
        _no_trials(workspace.simulated, view == ADD)
    elif view == STUDIES:
        studies.render(workspace, evidence)
    else:
        results.render(records, evidence, view == BESIDE)


def _show(records: str | None, view: str) -> None:
    st.session_state[VIEW] = view
    st.session_state.pop("evidence:report", None)
    if records:
        st.session_state[f"records:{THERAPY.name}"] = records


def _no_trials(simulated: bool, is_adding: bool) -> None:
    heading = "A demo takes no further trials" if is_adding else "No trials are stored here"
    st.subheader(heading, anchor=False)
    st.text(
        "With published trials, Tandem gives figures from the first day, and your own records "
        "take over as they grow."
    )
    with st.container(horizontal=True):
        if not simulated:
            st.button("Add the first trials", type="primary", on_click=_show, args=[None, ADD])
        elif not is_demo_only():
            st.button("Start a condition", type="primary", on_click=_show, args=[None, NEW])
        st.button("See simulated trials", on_click=_show, args=[STAGED, TRIALS])
