"""A patient's visit as a form, alike in every tool that works on a condition."""

from functools import partial

import pandas as pd
import streamlit as st

from tandem.engine.conditions import Score
from tandem.engine.records import Records, last_known, value_problems
from tandem.engine.text import ENGLISH, language_of, wording
from tandem.pages import markup, patient_form
from tandem.pages.condition_workspace import ConditionWorkspace
from tandem.pages.consultation.session import PATIENTS_STEPS, ConsultationSession
from tandem.pages.markup import plain
from tandem.pages.patient_form import score_calculator, value_input


def heading(workspace: ConditionWorkspace, session: ConsultationSession, remark: str = "") -> None:
    visit = session.visit
    language = session.words.language if session.step in PATIENTS_STEPS else language_of(ENGLISH)
    _ = language.gettext
    state = "" if visit.is_saved else _("not saved yet")
    if visit.saved is None and visit.carried_from and not visit.changes:
        state = (
            _("details from an earlier visit, to be confirmed")
            if language.code != ENGLISH
            else f"details from {visit.carried_from}, to be confirmed"
        )
    day = (
        language.day(visit.day)
        if visit.day and language.code != ENGLISH
        else wording.day(visit.day)
    )
    notes = [workspace.examples.get(visit.patient, ""), day, state, remark]
    name, simulated = visit.patient or _("New patient"), workspace.simulated
    markup.draw("patient", name=name, notes=filter(None, notes), simulated=simulated, _=_)


def id_input(session: ConsultationSession) -> None:
    """For a new patient only."""
    if session.visit.is_new:
        write = partial(setattr, session.visit, "patient")
        patient_form.id_input(session.key("id"), session.visit.patient, write)


def cards(
    records: Records, session: ConsultationSession, columns: int = 3, all_open: bool = False
) -> None:
    visit = session.visit
    groups: dict[str, list[str]] = {}
    for key, attribute in records.condition.attributes.items():
        if visit.applies(key):
            groups.setdefault(attribute.group, []).append(key)
    earlier = visit.earlier(visit.stored_in(records))
    for group, keys in groups.items():
        attributes = [records.condition.attributes[key] for key in keys]
        is_open = any(
            attribute.chart or (attribute.predictor and (visit.is_new or all_open))
            for attribute in attributes
        )
        label = f"**{plain(group)}**&ensp;{plain(visit.summary(keys))}"
        card = st.expander(
            label, is_open or len(groups) == 1, key=session.key(f"card:{group}:{all_open}")
        )
        with card, st.grid(columns, min_column_width=225):
            for key in keys:
                _field(session, key, earlier)


def _field(session: ConsultationSession, key: str, earlier: pd.DataFrame) -> None:
    visit = session.visit
    attribute, write = visit.condition.attributes[key], partial(visit.values.__setitem__, key)
    last = last_known(earlier, key) if attribute.type == "number" else None
    hint = f"Last time {wording.value_text(last[0], attribute)}" if last else ""
    with st.container(gap=None):
        value_input(attribute, session.key(f"value:{key}"), visit.values[key], write, hint=hint)
        for problem in value_problems(visit.condition, {key: visit.values[key]}).values():
            markup.error(problem)
        if visit.values[key] is None and key in visit.carried:
            st.caption("Saving brings the earlier value back. To withdraw it, correct its visit.")
        title = plain(f"{attribute.label} calculator")
        if attribute.score and st.button(title, icon=":material/calculate:", type="tertiary"):
            st.dialog(title, width="medium")(_calculator)(session, key, attribute.score)


def _calculator(session: ConsultationSession, key: str, score: Score) -> None:
    label = session.visit.condition.attributes[key].label
    score_calculator(label, score, session.input, partial(session.visit.values.__setitem__, key))
