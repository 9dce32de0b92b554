"""The Evaluation page: does this beat quoting the average, on our patients?"""

import streamlit as st

from tandem.engine.common import Workers
from tandem.engine.records import Records
from tandem.engine.text import wording
from tandem.engine.therapy import DEFAULT, METHODS, save_self_check, self_check_of
from tandem.pages import markup, self_check
from tandem.pages.condition_workspace import ConditionWorkspace, choose_for_staff
from tandem.pages.evaluation import results

PROTOCOLS = {False: "Five folds of patients", True: "The paper’s: one patient out at a time (slow)"}


def render() -> None:
    workspace = choose_for_staff("how well the methods predict patients that they have not seen.")
    records = workspace.records()
    self_check.follow(workspace.cache, records, _verdict)
    _controls(workspace, records)
    if workspace.evaluation:
        results.render(workspace.evaluation, records)
    else:
        results.options(records)


def _verdict(records: Records) -> None:
    verdict = self_check_of(records)
    if verdict is None:
        st.header("Does this beat quoting the average, on our patients?", anchor=False)
        st.text("The check is running. The answer will show here and on the Consultation page.")
        return
    checked = (
        f"Checked on {wording.day(verdict.day)}, with {verdict.consultations:,} consultations."
    )
    if not verdict.is_current(records):
        checked += " The records have changed since, so it is being run again."
    markup.draw("statements", statements=verdict.statements, advice=verdict.advice, note=checked)


def _controls(workspace: ConditionWorkspace, records: Records) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        is_asked = st.button("Run the evaluation", type="primary")
        with st.popover("Methods and protocol"):
            others = [name for name in METHODS if name != DEFAULT]
            chosen = st.pills(
                f"Compare {DEFAULT} with", others, selection_mode="multi", default=others, wrap=True
            )
            as_published = st.radio("Protocol", list(PROTOCOLS), format_func=PROTOCOLS.__getitem__)
    if not is_asked:
        return
    from tandem.engine.therapy import evaluate  # slow to import

    with markup.progress("Evaluating") as advance:
        methods = [DEFAULT, *(name for name in others if name in chosen)]
        found = evaluate(records, methods, Workers(progress=advance), as_published)
    workspace.evaluation = found
    if found.verdict:
        save_self_check(workspace.store, workspace.name, found.verdict)
    st.rerun()
