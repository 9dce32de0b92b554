"""The Risk page: what each hospital's model says about this patient, and the answer."""

from datetime import date
from functools import partial

import streamlit as st

from tandem.engine.conditions import OwnWords, Value
from tandem.engine.records import variable_problems
from tandem.engine.risk import Pool, RiskEstimate, Strategy, interval_note, likely, risk_sheet
from tandem.engine.store import RISK
from tandem.engine.text import ENGLISH, language_of
from tandem.pages import finder, markup
from tandem.pages.binding import bound
from tandem.pages.language_choice import choose_language
from tandem.pages.patient_form import value_input
from tandem.pages.records_choice import choose_tool_workspace
from tandem.pages.risk import evaluation, library, validation
from tandem.pages.risk.workspace import (
    DEMO,
    EVALUATION,
    LIBRARY,
    PATIENT,
    VALIDATION,
    RiskSession,
    RiskWorkspace,
)

STRATEGIES: dict[Strategy, str] = {
    "pooled": "All cards, pooled (default)",
    "adapt": "The paper’s ADAPT",
}


def render() -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        workspace = choose_tool_workspace(RiskWorkspace, RISK, DEMO)
        cards = finder.top_bar(workspace)
    pools, pool = cards.pools, workspace.pool
    with st.container(horizontal=True, vertical_alignment="center"):
        is_patient = workspace.view == PATIENT and workspace.patient is not None
        notes = filter(None, [workspace.examples.get(workspace.patient or "")] * is_patient)
        name = (workspace.patient or "New patient") if is_patient else workspace.view
        markup.draw("patient", name=name, notes=notes, simulated=workspace.simulated)
        if len(pools) > 1:
            chosen = workspace.outcome if workspace.outcome in pools else next(iter(pools))
            titles = {name: pool.outcome.title for name, pool in pools.items()}
            for name, title in dict(titles).items():
                # An older library can hold two outcomes that differ only in their keys.
                if sum(pool.outcome.title == title for pool in pools.values()) > 1:
                    titles[name] = f"{title} ({pools[name].outcome.key})"
            st.selectbox(
                "Outcome",
                list(pools),
                format_func=titles.__getitem__,
                label_visibility="collapsed",
                width=300,
                **bound("risk:outcome", chosen, workspace.choose_outcome, list(pools)),
            )
        strategy = markup.method_choice("risk", STRATEGIES)
        workspace.choose_view([PATIENT, LIBRARY, VALIDATION, EVALUATION])
    if workspace.view == LIBRARY:
        library.render(workspace)
    elif workspace.view == EVALUATION:
        evaluation.render(workspace)
    elif pool is None:
        st.info("There is no model card yet. Upload, fit or type one in the Library.")
    elif workspace.view == VALIDATION:
        validation.render(workspace, pool)
    elif workspace.session is None:
        finder.matches(workspace, workspace.ids(cards))
    else:
        _patient(workspace, workspace.session, pool, strategy)


def _patient(
    workspace: RiskWorkspace, session: RiskSession, pool: Pool, strategy: Strategy
) -> None:
    def write(key: str, value: Value | None) -> None:
        session.typed[key] = pool.variables[key], value

    values = workspace.values(session, pool)
    form, answer = st.columns([2, 3], gap="large")
    problems = variable_problems(pool.variables, values)
    with form:
        with st.grid(2, min_column_width=225):
            for key, variable in pool.variables.items():
                name = session.key(f"{workspace.outcome}:{key}")
                value_input(variable, name, values.get(key), partial(write, key))
        st.caption("What you type here is not saved.")
    with answer:
        if problems:
            markup.error(" ".join(problems.values()))
            return
        estimate = RiskEstimate.about(pool, values, strategy)
        english = language_of(ENGLISH)
        cards = [row for _, row in estimate.each.iterrows()]
        markup.draw(
            "risk",
            estimate=estimate,
            cards=cards,
            likely=partial(likely, language=english),
            english=english,
            note=interval_note(english),
        )
        if estimate.has_answer:
            records = workspace.patient_records()
            with st.container(horizontal=True):
                words = OwnWords(records.condition if records else None, choose_language(session))
                about = workspace.patient or "", date.today(), workspace.simulated
                markup.print_button(partial(risk_sheet, estimate, words, *about), "risk.pdf")
