"""The board's decision for a case: record it, print it, correct it, and say what was given."""

from collections.abc import Callable
from datetime import date
from functools import partial

import streamlit as st

from tandem.engine.cases import (
    Board,
    BoardDecision,
    decision_text,
    record_board_decision,
    record_treatment_given,
)
from tandem.engine.common import TandemError
from tandem.engine.records import Records, Visit
from tandem.engine.text import wording
from tandem.pages import markup, visit_form
from tandem.pages.condition_workspace import THERAPY, ConditionWorkspace, go_to_consultation
from tandem.pages.consultation.session import ConsultationSession, Step

NOTHING = "@none"
CaseSheet = Callable[[Visit], bytes]


def other_days(
    workspace: ConditionWorkspace,
    records: Records,
    session: ConsultationSession,
    board: Board,
    sheet: CaseSheet,
) -> None:
    visit = session.visit
    for decision in board.decisions_for(visit):
        if decision.day == visit.day:
            continue
        with st.container(horizontal=True, vertical_alignment="center"):
            text = decision_text(records.condition, decision)
            st.text(f"Decided for this patient ({wording.day(decision.day)}): {text}")
            make = partial(_reprint, sheet, records, visit.patient, decision.day)
            markup.print_button(make, "case.pdf", "Reprint", f"reprint:{decision.day}")
            st.button(
                "Open to correct",
                f"open:{decision.day}",
                on_click=workspace.open_day,
                args=[visit.patient, decision.day],
            )
    if visit.day != date.today() and not visit.is_new:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(f"This is the case as it stood then ({wording.day(visit.day)}).")
            today = [visit.patient, date.today()]
            st.button("Back to today", on_click=workspace.open_day, args=today)


def form(
    workspace: ConditionWorkspace,
    records: Records,
    session: ConsultationSession,
    board: Board,
    sheet: CaseSheet,
) -> None:
    visit, condition = session.visit, records.condition
    standing, options = board.decision_at(visit), list(condition.options)
    # What the last run drew is what the board saw when it clicked.
    seen = session.inputs.get(f"decided:{visit.day}", standing)
    session.inputs[f"decided:{visit.day}"] = standing
    advised, change = standing and standing.advised, None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        visit_form.id_input(session)
        option = st.selectbox(
            "The board’s decision",
            options,
            format_func=condition.option_label,
            placeholder="Choose",
            width=380,
            **session.input("board", advised if advised in options else None, options),
        )
        action = "Replace the decision" if advised and option != advised else "Record the decision"
        if st.button(action, type="primary", disabled=option is None) and option:
            change = partial(record_board_decision, workspace.store, records, visit, option, seen)
        markup.print_button(_printed(records, visit, board, sheet), "case.pdf")
        if THERAPY.serves(condition) and st.button("Expected outcomes", icon=":material/east:"):
            session.step = Step.OPTIONS
            go_to_consultation(workspace)
    with st.container(horizontal=True, vertical_alignment="center"):
        if standing:
            text = decision_text(condition, standing)
            changed = "" if visit.is_saved else ". The details have changed since."
            st.text(f"✓ Recorded for {wording.day(visit.day)}: {text}{changed}")
            change = _treatment_given(workspace, records, session, standing, seen) or change
    with st.container():
        if change:
            try:
                change()
            except TandemError as error:
                markup.error(error)
            else:
                st.rerun()


def _treatment_given(
    workspace: ConditionWorkspace,
    records: Records,
    session: ConsultationSession,
    standing: BoardDecision,
    seen: BoardDecision | None,
) -> partial[None] | None:
    labels = {key: records.condition.option_label(key) for key in records.condition.options}
    labels[NOTHING] = "No treatment"
    current = standing.given or NOTHING
    with st.popover("What was then given?", type="tertiary"):
        given = st.selectbox(
            "The treatment given",
            list(labels),
            format_func=labels.__getitem__,
            **session.input(f"given:{current}", current if current in labels else None, [*labels]),
        )
        st.caption("It is taken to be as advised until you say otherwise. Outcomes count for it.")
        if not st.button("Record the treatment", disabled=given in (None, current)):
            return None
    option = None if given == NOTHING else given
    return partial(
        record_treatment_given, workspace.store, records, session.visit, option, seen or standing
    )


def _printed(records: Records, visit: Visit, board: Board, sheet: CaseSheet) -> Callable[[], bytes]:
    """With nothing entered for this day, there is no new case, and the last decision stands."""
    decisions = board.decisions_for(visit)
    if decisions and visit.saved is None and not visit.changes:
        return partial(_reprint, sheet, records, visit.patient, decisions[-1].day)
    return partial(sheet, visit)


def _reprint(sheet: CaseSheet, records: Records, patient: str, day: date | None) -> bytes:
    return sheet(Visit.of(records, patient, day))
