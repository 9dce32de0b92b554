"""The Decision step: record what was chosen, and take it home."""

from functools import partial

import streamlit as st

from tandem.engine.clinic import Clinic, Records
from tandem.engine.conditions.schema import OTHER
from tandem.engine.errors import TandemError
from tandem.engine.therapy.comparison import Choice, Comparison
from tandem.engine.therapy.decisions import (
    MAX_TEXT_LENGTH,
    NEEDS_REASON,
    Decision,
    decisions_of,
    record_decision,
)
from tandem.engine.therapy.handout import handout
from tandem.engine.therapy.outlook import Outlook
from tandem.engine.therapy.safety import Mark
from tandem.pages import markup
from tandem.pages.sitting import Sitting
from tandem.pages.visit_form import id_input, report

NONE_YET = "@none"
MARK_WORDS = {Mark.EXCLUDED: "ruled out", Mark.CHECK: "check first", Mark.CAUTION: "caution"}


def render(clinic: Clinic, records: Records, sitting: Sitting, outlook: Outlook) -> None:
    visit = sitting.visit
    decisions = [] if visit.is_new else decisions_of(clinic, visit.patient)
    todays = [decision for decision in decisions if decision.day == visit.day]
    left, right = st.columns([2, 3], gap="medium")
    with left:
        # Once open, the form stays, or somebody else's decision could pass for the one made here.
        sitting.inputs["deciding"] = sitting.inputs.get("deciding") or not todays
        if not sitting.inputs["deciding"]:
            st.success(markup.plain(f"The decision is recorded: {todays[0].option_label}."))
            _download(todays[0], "today")
            st.button("Record a different decision", on_click=sitting.start_deciding, args=[None])
        else:
            _form(clinic, records, sitting, outlook.compare(sitting.weights))
    with right:
        for place, decision in enumerate(decisions):
            is_replaced = any(later.day == decision.day for later in decisions[:place])
            title = markup.plain(decision.title_line + " (replaced)" * is_replaced)
            with st.expander(title, expanded=decision.day == visit.day and place == 0):
                markup.draw("decision", decision=decision)
                if not is_replaced:
                    _download(decision, str(place))


def _form(clinic: Clinic, records: Records, sitting: Sitting, comparison: Comparison) -> None:
    visit = sitting.visit
    labels = {choice.key: _label(choice) for choice in comparison.choices}
    labels = {NONE_YET: "No decision yet", **labels, OTHER: labels.get(OTHER, "Another treatment")}
    st.subheader("What did you decide together?", anchor=False)
    id_input(sitting)
    key = st.selectbox(
        "Decision",
        list(labels),
        format_func=labels.__getitem__,
        **sitting.input("option", None, list(labels)),
    )
    reason = ""
    if key in records.condition.options:
        choice = comparison.choice(key)
        markup.draw("marks", choice=choice)
        if choice.mark in NEEDS_REASON:
            reason = st.text_area(
                "Why is it chosen even so? (required, and printed)",
                max_chars=MAX_TEXT_LENGTH,
                **sitting.input(f"reason:{key}", ""),
            )
    note = st.text_area(
        "Note, printed for the patient", max_chars=MAX_TEXT_LENGTH, **sitting.input("note", "")
    )
    if not visit.is_saved:
        st.caption("This also saves the visit’s details as they stand under Record.")
    # What the last run drew is what the two of them saw when they clicked.
    shown = sitting.inputs.get("shown", (records, comparison))
    sitting.inputs["shown"] = records, comparison
    if st.button("Record decision", type="primary", disabled=key is None):
        try:
            option = None if key == NONE_YET else key
            record_decision(
                clinic,
                shown[0],
                visit,
                shown[1],
                form_id=sitting.decision_id,
                option=option,
                note=note,
                reason=reason,
            )
        except TandemError as error:
            report(error, records, sitting)
        else:
            sitting.inputs["deciding"] = False
            st.rerun()


def _label(choice: Choice) -> str:
    notes = filter(None, [MARK_WORDS.get(choice.mark), choice.tried.lower()])
    place = f"{choice.standing.rank}. " if choice.standing else ""
    return place + " · ".join([choice.label, *notes])


def _download(decision: Decision, name: str) -> None:
    file, make = f"decision-{decision.day}.pdf", partial(handout, decision)
    markup.print_button(make, file, "Take-home page", f"handout:{name}", primary=name == "today")
