"""One short checklist for all that the rules need to know."""

from functools import partial

import streamlit as st

from tandem.engine.common import TandemError
from tandem.engine.conditions import YES, Value
from tandem.engine.records import RecordCache, Records, value_problems
from tandem.pages import markup
from tandem.pages.consultation.session import ConsultationSession, Step
from tandem.pages.markup import plain
from tandem.pages.patient_form import value_input


@st.dialog("Safety questions", width="large")
def ask(cache: RecordCache[Records], session: ConsultationSession, keys: list[str]) -> None:
    visit = session.visit
    attributes = visit.condition.attributes
    answers: dict[str, Value | None] = session.inputs.setdefault("answers", {})

    def inputs(names: list[str]) -> None:
        with st.grid(4, min_column_width=225):
            for key in names:
                write = partial(answers.__setitem__, key)
                value_input(attributes[key], session.key(f"answer:{key}"), answers.get(key), write)

    values = [key for key in keys if not attributes[key].absent]
    inputs(values)
    yes_or_no = [key for key in keys if key not in values]
    ticked = _ticks(session, yes_or_no)
    graded = [key for key in ticked if attributes[key].type != "flag"]
    inputs(graded)
    label = "These, and none of the others" if ticked else "None of these" if yes_or_no else "Done"
    if st.button(label, type="primary", key=session.key("checked")):
        given: dict[str, Value | None] = {
            key: YES if key in ticked else attributes[key].absent for key in yes_or_no
        }
        given |= {key: answers.get(key) for key in (*values, *graded)}
        if problems := value_problems(visit.condition, given):
            markup.error(" ".join(problems.values()))
        else:
            _submit(cache, session, given)


def _ticks(session: ConsultationSession, keys: list[str]) -> list[str]:
    attributes, ticked = session.visit.condition.attributes, []
    if keys:
        st.markdown("**Tap what applies today.**")
    for group in dict.fromkeys(attributes[key].group for key in keys):
        ticked += st.pills(
            plain(group),
            [key for key in keys if attributes[key].group == group],
            selection_mode="multi",
            format_func=lambda key: plain(attributes[key].label),
            wrap=True,
            key=session.key(f"checklist:{group}"),
            persist_state="session",
        )
    return ticked


def _submit(
    cache: RecordCache[Records], session: ConsultationSession, given: dict[str, Value | None]
) -> None:
    visit = session.visit
    visit.values.update(given)
    del session.inputs["answers"]
    try:
        if not visit.is_new:
            visit.save(cache.store)
    except TandemError as error:
        st.session_state["problem"] = str(error)
        session.step = Step.RECORD
    st.rerun()
