"""One short checklist for all that the rules need to know."""

from functools import partial

import streamlit as st

from tandem.engine.conditions.variables import YES, Value
from tandem.engine.editing import value_problems
from tandem.pages import markup
from tandem.pages.markup import plain
from tandem.pages.patient_form import value_input
from tandem.pages.sitting import Sitting


def ask(sitting: Sitting, keys: list[str]) -> None:
    _dialog(sitting, keys, {})


@st.dialog("Safety questions", width="large")
def _dialog(sitting: Sitting, keys: list[str], answers: dict[str, Value | None]) -> None:
    condition = sitting.visit.condition
    attributes = condition.attributes
    yes_or_no = [key for key in keys if attributes[key].absent]

    def inputs(names: list[str]) -> None:
        with st.grid(4, min_column_width=200) if names else st.empty():
            for key in names:
                write = partial(answers.__setitem__, key)
                value_input(attributes[key], sitting.key(f"answer:{key}"), answers.get(key), write)

    values = [key for key in keys if key not in yes_or_no]
    inputs(values)
    ticked: list[str] = []
    if yes_or_no:
        ticked = st.pills(
            "**Does any of these apply today?**",
            yes_or_no,
            selection_mode="multi",
            format_func=lambda key: plain(attributes[key].label),
            wrap=True,
            key=sitting.key("checklist"),
        )
    graded = [key for key in ticked if attributes[key].type != "flag"]
    inputs(graded)
    label = "These, and none of the others" if ticked else "None of these" if yes_or_no else "Done"
    if st.button(label, type="primary", key=sitting.key("checked")):
        given: dict[str, Value | None] = {
            key: YES if key in ticked else attributes[key].absent for key in yes_or_no
        }
        given |= {key: answers.get(key) for key in (*values, *graded)}
        if problems := value_problems(condition, given):
            markup.error(" ".join(problems.values()))
        else:
            sitting.visit.values.update(given)
            st.rerun()
