"""The Similar cases page, for a board's projector."""

import streamlit as st

from tandem.engine.cases import (
    Board,
    CaseMethod,
    CaseReview,
    Selection,
    case_sheet,
    earlier_decisions,
    record_board_decision,
)
from tandem.engine.common import TandemError
from tandem.engine.conditions import OPTION
from tandem.engine.records import Records, treatment_alerts, value_problems
from tandem.engine.text import say, wording
from tandem.pages import markup, patient_form, visit_dates, visit_form
from tandem.pages.cases import evidence
from tandem.pages.condition_workspace import CASES, ConditionWorkspace, choose_patient
from tandem.pages.consultation.session import ConsultationSession

CASE, SIMILAR, ATTRIBUTES, ACCURACY = "The case", "Similar cases", "What matters", "Accuracy"
METHODS: dict[CaseMethod, str] = {
    "vote": "A vote of the nearest (default)",
    "paper": "The paper’s matching rule",
}


def render() -> None:
    workspace, records, session = choose_patient(CASES)
    if session is None:
        return
    visit, board = session.visit, records.derived(Board).before(session.visit)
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
        if earlier := earlier_decisions(records, visit):
            st.text(f"Decided before for this patient: {'; '.join(earlier)}")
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
        _decide(workspace, records, session, None)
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
        _decide(workspace, records, session, review)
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


def _decide(
    workspace: ConditionWorkspace,
    records: Records,
    session: ConsultationSession,
    review: CaseReview | None,
) -> None:
    visit, options = session.visit, records.condition.options
    decided = (visit.saved or {}).get(OPTION)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        visit_form.id_input(session)
        option = st.selectbox(
            "The board’s decision",
            list(options),
            format_func=records.condition.option_label,
            placeholder="Choose",
            width=380,
            **session.input("board", decided if decided in options else None, list(options)),
        )
        action = "Replace the decision" if decided and option != decided else "Record the decision"
        is_asked = st.button(action, type="primary", disabled=option is None)
        if review:
            markup.print_button(lambda: case_sheet(review, visit, workspace.simulated), "case.pdf")
        if decided and visit.is_saved:
            label = records.condition.option_label(str(decided))
            st.text(f"✓ Recorded for {wording.day(visit.day)}: {label}")
    with st.container():
        if is_asked and option:
            try:
                record_board_decision(workspace.store, records, visit, option)
            except TandemError as error:
                markup.error(error)
            else:
                st.rerun()
