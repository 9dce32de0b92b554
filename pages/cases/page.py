"""The Similar cases page, for a board's projector."""

from functools import partial

import streamlit as st

from tandem.engine.cases import CaseMethod, CaseReview, Selection, board_of, case_sheet
from tandem.engine.records import treatment_alerts, value_problems
from tandem.engine.text import say
from tandem.pages import markup, patient_form, visit_dates, visit_form
from tandem.pages.cases import decision, evidence
from tandem.pages.condition_workspace import CASES, choose_patient

CASE, SIMILAR, ATTRIBUTES, ACCURACY = "The case", "Similar cases", "What matters", "Accuracy"
METHODS: dict[CaseMethod, str] = {
    "vote": "A vote of the nearest (default)",
    "paper": "The paper’s matching rule",
}


def render() -> None:
    workspace, records, session = choose_patient(CASES)
    if session is None:
        return
    visit, whole = session.visit, board_of(workspace.store, records)
    board = whole.before(visit)
    with st.container(horizontal=True, vertical_alignment="center"):
        visit_form.heading(workspace, session)
        method, selection = _settings()
        view = st.segmented_control(
            "View",
            [CASE, SIMILAR, ATTRIBUTES, ACCURACY],
            required=True,
            label_visibility="collapsed",
            **session.input("cases", CASE if visit.is_new else SIMILAR, "default"),
        )
    with st.container():
        patient_form.updates(visit)
        visits = visit.with_history(visit.stored_in(records))
        for alert in treatment_alerts(records.condition, visits, records.today):
            markup.error(alert)
        sheet = partial(
            case_sheet,
            whole,
            records,
            method=method,
            selection=selection,
            simulated=workspace.simulated,
        )
        decision.other_days(workspace, records, session, whole, sheet)
    if view == CASE:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            visit_form.id_input(session)
            visit_dates.button(workspace, records, session)
            st.space("stretch")
            st.button(
                "See similar cases",
                type="primary",
                on_click=session.inputs.update,
                args=[{"cases": SIMILAR}],
            )
        visit_form.cards(records, session, columns=4, all_open=True)
    elif problems := value_problems(records.condition, visit.values):
        markup.error(f"Correct the case first. {' '.join(problems.values())}")
    elif board.lacking_data:
        st.info(str(board.lacking_data))
        decision.form(workspace, records, session, whole, sheet)
    elif view == ATTRIBUTES:
        evidence.attributes(board, selection)
    elif view == ACCURACY:
        evidence.accuracy(board, selection)
    else:
        with st.spinner("Learning from the decisions…"):
            review = CaseReview(board, records, visit, method, selection)
            score = board.paper_score(selection) if method == "paper" else ""
            values, closest = review.closest()
        markup.draw("board_shares", review=review, note=say("cases.practice"), score=score)
        decision.form(workspace, records, session, whole, sheet)
        markup.draw(
            "closest_cases",
            values=values,
            closest=closest,
            condition=records.condition,
            method=method,
        )


def _settings() -> tuple[CaseMethod, Selection]:
    usual = Selection()
    with st.popover("Method"):
        method = markup.method_radio("cases", METHODS)
        phik = st.slider(
            "Select from a ϕK of",
            0.0,
            1.0,
            usual.least_phik,
            0.05,
            key="cases:phik",
            persist_state="session",
        )
        z = st.slider(
            "and a Z of", 0.0, 10.0, usual.least_z, 0.5, key="cases:z", persist_state="session"
        )
        st.caption("The selection is the paper’s. The vote uses every attribute.")
    return method, Selection(phik, z)
