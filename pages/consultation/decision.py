"""The Decision step: record what was chosen, and take it home."""

from functools import partial

import streamlit as st

from tandem.engine.common import TandemError
from tandem.engine.conditions import OTHER
from tandem.engine.records import RecordCache, Records
from tandem.engine.text import joined
from tandem.engine.therapy import (
    MAX_TEXT_LENGTH,
    Decision,
    Entry,
    PatientOptions,
    concluded,
    current_handout,
    decision_on,
    decisions_of,
    entry,
    later_warnings,
    record_decision,
)
from tandem.pages import markup
from tandem.pages.binding import bound
from tandem.pages.consultation import checklist
from tandem.pages.consultation.session import ConsultationSession
from tandem.pages.visit_form import id_input

NONE_YET = "@none"


def render(
    cache: RecordCache[Records],
    records: Records,
    session: ConsultationSession,
    patient_options: PatientOptions,
) -> None:
    visit = session.visit
    decisions = [] if visit.is_new else decisions_of(cache, visit.patient)
    standing = decision_on(decisions, visit.day)
    left, right = st.columns([3, 2], gap="medium")
    with left:
        # Once open, the form stays, or somebody else's decision could pass for the one made here.
        session.inputs["deciding"] = session.inputs.get("deciding") or not standing
        if standing and not session.inputs["deciding"]:
            _recorded(cache, session, standing)
        else:
            _form(cache, records, session, patient_options, standing)
    with right:
        if decisions:
            st.caption("For staff: each decision as it was recorded")
        for place, decision in enumerate(decisions):
            is_replaced = decision is not decision_on(decisions, decision.day)
            title = markup.plain(decision.title_line + " (replaced)" * is_replaced)
            with st.expander(title, expanded=False):
                markup.draw("decision", decision=decision)
                if not is_replaced:
                    _download(cache, session, decision, str(place))
    with left:
        if standing and (warnings := later_warnings(records, standing, visit)):
            lines = map(session.words.warning, warnings)
            markup.error(joined([session.words.gettext("Since this was decided:"), *lines], "\n"))


def _recorded(
    cache: RecordCache[Records], session: ConsultationSession, standing: Decision
) -> None:
    _, shown = session.words.gettext, standing.conversation
    label = shown.conclusion.decision if shown else standing.option_label
    session.seen_decision = standing.id
    if session.recorded not in (None, standing.id):
        st.warning(markup.plain(f"Someone else has replaced your decision with: {label}."))
    else:
        st.success(markup.plain(_("The decision is recorded: {option}.", option=label)))
        if shown:
            markup.draw("conclusion", shown=shown, decision=standing, _=_)
        _download(cache, session, standing, "today")
        if shown:
            with st.expander(_("Note for the health record")):
                lines = [shown.conclusion.health_record_note, standing.reason, standing.note]
                st.code(joined(lines, "\n"), language=None, wrap_lines=True)
    st.button(_("Record a different decision"), on_click=session.start_deciding, args=[None])


def _form(
    cache: RecordCache[Records],
    records: Records,
    session: ConsultationSession,
    patient_options: PatientOptions,
    standing: Decision | None,
) -> None:
    visit, words = session.visit, session.words
    _, comparison = words.gettext, patient_options.compare(session.weights, session.versus)
    in_view = session.shortlist(comparison)
    choices = sorted(comparison.choices, key=lambda choice: choice.key not in in_view)
    entries = {choice.key: entry(comparison, choice, words) for choice in choices}
    labels = {key: _label(item) for key, item in entries.items()}
    labels = {NONE_YET: words.option(None), **labels, OTHER: labels.get(OTHER, words.option(OTHER))}
    st.subheader(_("What did you decide together?"), anchor=False)
    id_input(session)
    key = st.selectbox(
        _("Decision"),
        list(labels),
        format_func=labels.__getitem__,
        placeholder=_("Choose one"),
        **bound(
            # The browser knows its choice by the label, which a safety answer can change.
            session.key(f"option:{hash(tuple(labels.values()))}"),
            session.inputs.setdefault("option", None),
            partial(session.inputs.__setitem__, "option"),
            list(labels),
        ),
    )
    reason, unasked = "", set()
    if key in entries:
        markup.draw("warnings", entry=entries[key], words=words)
        questions = patient_options.open_inputs([key])
        checklist.offer(cache, session, questions, [], words)
        if unasked := set(questions) - session.asked:
            st.caption(_("Answer the safety questions for this option first."))
        elif comparison.choice(key).needs_reason:
            reason = st.text_area(
                _("Why is it chosen even so? (required, and printed)"),
                max_chars=MAX_TEXT_LENGTH,
                **session.input(f"reason:{key}", ""),
            )
    elif key == OTHER and records.condition.rules:
        st.caption(_("The safety rules do not cover other treatments."))
    note = st.text_area(
        _("Note, printed for the patient"), max_chars=MAX_TEXT_LENGTH, **session.input("note", "")
    )
    if not visit.is_saved:
        st.caption(_("This also saves the details of today’s visit."))
    replaces = session.seen_decision
    with st.container():
        if standing and standing.id not in (replaces, session.decision_id):
            st.warning(
                markup.plain(f"A decision is recorded for this day: {standing.option_label}.")
            )
            if st.checkbox("Replace it with this one", key=session.key(f"replace:{standing.id}")):
                replaces = standing.id
    # What the last run drew is what the two of them saw when they clicked.
    shown = session.inputs.get("shown", (records, comparison, patient_options))
    session.inputs["shown"] = records, comparison, patient_options
    is_open = key is None or bool(unasked)
    if st.button(_("Record decision"), session.key("record"), type="primary", disabled=is_open):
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
                conversation=concluded(
                    shown[2],
                    shown[1],
                    session.shortlist(shown[1]),
                    words,
                    option,
                    visit.day or records.today,
                ),
            )
        except TandemError as error:
            markup.error(error)
        else:
            session.inputs["deciding"], session.recorded = False, session.decision_id
            st.rerun()


def _label(item: Entry) -> str:
    return (f"{item.rank}. " if item.rank else "") + " · ".join([item.label, *item.badges.values()])


def _download(
    cache: RecordCache[Records], session: ConsultationSession, decision: Decision, name: str
) -> None:
    file, make = (
        f"decision-{decision.day}.pdf",
        partial(current_handout, cache, decision, session.visit),
    )
    label = session.words.gettext("Take-home page")
    markup.print_button(make, file, label, f"handout:{name}", primary=name == "today")
