"""A patient's visit as a form, alike in every tool that works on a condition."""

from functools import partial

import pandas as pd
import streamlit as st

from tandem.engine import wording
from tandem.engine.clinic import Records
from tandem.engine.conditions.variables import Score
from tandem.engine.draft import last_known
from tandem.engine.editing import ConflictError, value_problems
from tandem.engine.errors import TandemError
from tandem.pages import markup, patient_form
from tandem.pages.markup import plain
from tandem.pages.patient_form import score_calculator, value_input
from tandem.pages.sitting import Sitting
from tandem.pages.workspace import Workspace


def heading(workspace: Workspace, sitting: Sitting, remark: str = "") -> None:
    visit = sitting.visit
    state = "" if visit.is_saved else "not saved yet"
    if visit.saved is None and visit.carried_from and not visit.changes:
        state = f"details from {visit.carried_from}, to be confirmed"
    notes = [workspace.examples.get(visit.patient, ""), wording.day(visit.day), state, remark]
    name, simulated = visit.patient or "New patient", workspace.clinic.simulated
    markup.draw("patient", name=name, notes=filter(None, notes), simulated=simulated)


def id_input(sitting: Sitting) -> None:
    """For a new patient only."""
    if sitting.visit.is_new:
        write = partial(setattr, sitting.visit, "patient")
        patient_form.id_input(sitting.key("id"), sitting.visit.patient, write)


def cards(records: Records, sitting: Sitting, columns: int = 3, all_open: bool = False) -> None:
    visit = sitting.visit
    if visit.overruled:
        clashes = " ".join(visit.overruled)
        st.warning(plain(f"You both changed these, and their entry stands. {clashes}"))
    groups: dict[str, list[str]] = {}
    for key, attribute in records.condition.attributes.items():
        if visit.applies(key):
            groups.setdefault(attribute.group, []).append(key)
    earlier = visit.earlier(visit.stored_in(records))
    for group, keys in groups.items():
        attributes = [records.condition.attributes[key] for key in keys]
        is_open = any(
            own.chart or (own.predictor and (visit.is_new or all_open)) for own in attributes
        )
        label = f"**{plain(group)}**&ensp;{plain(visit.summary(keys))}"
        card = st.expander(
            label, is_open or len(groups) == 1, key=sitting.key(f"card:{group}:{all_open}")
        )
        with card, st.grid(columns, min_column_width=225):
            for key in keys:
                _field(sitting, key, earlier)


def report(error: TandemError, records: Records, sitting: Sitting) -> None:
    """Shows why a visit was not saved, and the way on after a clash."""
    markup.error(error)
    if isinstance(error, ConflictError):
        st.button("Load their version and review", on_click=sitting.review_clash, args=[records])


def _field(sitting: Sitting, key: str, earlier: pd.DataFrame) -> None:
    visit = sitting.visit
    attribute, write = visit.condition.attributes[key], partial(visit.values.__setitem__, key)
    last = last_known(earlier, key) if attribute.type == "number" else None
    hint = f"Last time {wording.value_text(last[0], attribute)}" if last else ""
    with st.container(gap=None):
        value_input(attribute, sitting.key(f"value:{key}"), visit.values[key], write, hint=hint)
        for problem in value_problems(visit.condition, {key: visit.values[key]}).values():
            markup.error(problem)
        title = plain(f"{attribute.label} calculator")
        if attribute.score and st.button(title, icon=":material/calculate:", type="tertiary"):
            st.dialog(title, width="medium")(_calculator)(sitting, key, attribute.score)


def _calculator(sitting: Sitting, key: str, score: Score) -> None:
    label = sitting.visit.condition.attributes[key].label
    score_calculator(label, score, sitting.input, partial(sitting.visit.values.__setitem__, key))
