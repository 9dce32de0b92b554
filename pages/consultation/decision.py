"""The Decision step: record what was chosen, and take it home."""

from functools import partial

import streamlit as st

from tandem.engine.common import TandemError
from tandem.engine.conditions import OTHER
from tandem.engine.records import NEEDS_REASON, Mark, RecordCache, Records
from tandem.engine.text import joined
from tandem.engine.therapy import (
    MAX_TEXT_LENGTH,
    Choice,
    Comparison,
    Decision,
    PatientOptions,
    current_handout,
    decision_on,
    decisions_of,
    later_warnings,
    record_decision,
)
from tandem.pages import markup
from tandem.pages.consultation.session import ConsultationSession
from tandem.pages.visit_form import id_input

NONE_YET = "@none"
MARK_WORDS = {Mark.EXCLUDED: "ruled out", Mark.CHECK: "check first", Mark.CAUTION: "caution"}


def render(
    cache: RecordCache[Records],
    records: Records,
    session: ConsultationSession,
    patient_options: PatientOptions,
) -> None:
    visit = session.visit
    decisions = [] if visit.is_new else decisions_of(cache, visit.patient)
    standing = decision_on(decisions, visit.day)
    left, right = st.columns([2, 3], gap="medium")
    with left:
        # Once open, the form stays, or somebody else's decision could pass for the one made here.
        session.inputs["deciding"] = session.inputs.get("deciding") or not standing
        if standing and not session.inputs["deciding"]:
            _recorded(cache, session, standing)
        else:
            _form(
                cache,
                records,
                session,
                patient_options.compare(session.weights, session.versus),
                standing,
            )
    with right:
        for place, decision in enumerate(decisions):
            is_replaced = decision is not decision_on(decisions, decision.day)
            title = markup.plain(decision.title_line + " (replaced)" * is_replaced)
            with st.expander(title, expanded=decision.day == visit.day and place == 0):
                markup.draw("decision", decision=decision)
                if not is_replaced:
                    _download(cache, session, decision, str(place))
    with left:
        if standing and (warnings := later_warnings(records, standing, visit)):
            markup.error(joined(["Since this was decided:", *warnings], "\n"))


def _recorded(
    cache: RecordCache[Records], session: ConsultationSession, standing: Decision
) -> None:
    session.seen_decision = standing.id
    if session.recorded in (None, standing.id):
        st.success(markup.plain(f"The decision is recorded: {standing.option_label}."))
        _download(cache, session, standing, "today")
    else:
        st.warning(
            markup.plain(f"Someone else has replaced your decision with: {standing.option_label}.")
        )
    st.button("Record a different decision", on_click=session.start_deciding, args=[None])


def _form(
    cache: RecordCache[Records],
    records: Records,
    session: ConsultationSession,
    comparison: Comparison,
    standing: Decision | None,
) -> None:
    visit = session.visit
    labels = {choice.key: _label(choice) for choice in comparison.choices}
    labels = {NONE_YET: "No decision yet", **labels, OTHER: labels.get(OTHER, "Another treatment")}
    st.subheader("What did you decide together?", anchor=False)
    id_input(session)
    key = st.selectbox(
        "Decision",
        list(labels),
        format_func=labels.__getitem__,
        **session.input("option", None, list(labels)),
    )
    reason = ""
    if key in records.condition.options:
        choice = comparison.choice(key)
        markup.draw("marks", choice=choice)
        if choice.mark in NEEDS_REASON:
            reason = st.text_area(
                "Why is it chosen even so? (required, and printed)",
                max_chars=MAX_TEXT_LENGTH,
                **session.input(f"reason:{key}", ""),
            )
    elif key == OTHER and records.condition.rules:
        st.caption("The rules do not cover another treatment. Check it yourself.")
    note = st.text_area(
        "Note, printed for the patient", max_chars=MAX_TEXT_LENGTH, **session.input("note", "")
    )
    if not visit.is_saved:
        st.caption("This also saves the visit’s details as they stand under Record.")
    replaces = session.seen_decision
    with st.container():
        if standing and standing.id not in (replaces, session.decision_id):
            st.warning(
                markup.plain(f"A decision is recorded for this day: {standing.option_label}.")
            )
            if st.checkbox("Replace it with this one", key=session.key(f"replace:{standing.id}")):
                replaces = standing.id
    # What the last run drew is what the two of them saw when they clicked.
    shown = session.inputs.get("shown", (records, comparison))
    session.inputs["shown"] = records, comparison
    if st.button("Record decision", session.key("record"), type="primary", disabled=key is None):
        try:
            option = None if key == NONE_YET else key
            record_decision(
                cache.store,
                shown[0],
                visit,
                shown[1],
                form_id=session.decision_id,
                replaces=replaces,
                option=option,
                note=note,
                reason=reason,
            )
        except TandemError as error:
            markup.error(error)
        else:
            session.inputs["deciding"], session.recorded = False, session.decision_id
            st.rerun()


def _label(choice: Choice) -> str:
    notes = filter(None, [MARK_WORDS.get(choice.mark), choice.tried.lower()])
    place = f"{choice.standing.rank}. " if choice.standing else ""
    return place + " · ".join([choice.label, *notes])


def _download(
    cache: RecordCache[Records], session: ConsultationSession, decision: Decision, name: str
) -> None:
    file, make = (
        f"decision-{decision.day}.pdf",
        partial(current_handout, cache, decision, session.visit),
    )
    markup.print_button(make, file, "Take-home page", f"handout:{name}", primary=name == "today")
