"""The Risk page: what each hospital's model says about this patient, and the answer."""

from datetime import date
from functools import partial

import streamlit as st

from tandem.engine.editing import variable_problems
from tandem.engine.risk.combining import Strategy
from tandem.engine.risk.enquiry import RISK_NOTE, WHY, Enquiry, likely, risk_sheet
from tandem.engine.risk.pool import Pool
from tandem.pages import finder, markup
from tandem.pages.binding import bound
from tandem.pages.desk import choose_desk
from tandem.pages.patient_form import value_input
from tandem.pages.risk import evaluation, library
from tandem.pages.risk.desk import EVALUATION, LIBRARY, PATIENT, RECORDS, RiskDesk

STRATEGIES: dict[Strategy, str] = {
    "pooled": "All cards, pooled (default)",
    "adapt": "The paper’s ADAPT",
}


def render() -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        desk = choose_desk(RiskDesk, RECORDS)
        ids = desk.ids()
        finder.search_bar(desk, ids)
        finder.examples(desk)
    pools, pool = desk.live.records().pools, desk.pool
    with st.container(horizontal=True, vertical_alignment="center"):
        is_patient = desk.view == PATIENT and desk.patient is not None
        notes = filter(None, [desk.examples.get(desk.patient or "")] * is_patient)
        name = (desk.patient or "New patient") if is_patient else desk.view
        markup.draw("patient", name=name, notes=notes, simulated=desk.simulated)
        if len(pools) > 1:
            chosen = desk.outcome if desk.outcome in pools else next(iter(pools))
            st.selectbox(
                "Outcome",
                list(pools),
                format_func=lambda own: pools[own].outcome.title,
                label_visibility="collapsed",
                width=300,
                **bound("risk:outcome", chosen, desk.choose_outcome, list(pools)),
            )
        strategy = markup.method_choice("risk", STRATEGIES)
        desk.choose_view([PATIENT, LIBRARY, EVALUATION])
    if desk.view == LIBRARY:
        library.render(desk)
    elif desk.view == EVALUATION:
        evaluation.render(desk)
    elif pool is None:
        st.info("There is no model card yet. Upload, fit or type one in the Library.")
    elif desk.patient is None:
        finder.matches(desk, ids)
    else:
        _patient(desk, pool, strategy)


def _patient(desk: RiskDesk, pool: Pool, strategy: Strategy) -> None:
    form, answer = st.columns([2, 3], gap="large")
    problems = variable_problems(pool.variables, desk.values)
    with form:
        with st.grid(2, min_column_width=225):
            for key, variable in pool.variables.items():
                write = partial(desk.values.__setitem__, key)
                value_input(variable, f"{desk.form}:{key}", desk.values.get(key), write)
        st.caption("What you type here is not saved.")
    with answer:
        if problems:
            markup.error(" ".join(problems.values()))
            return
        enquiry = Enquiry.about(pool, desk.values, strategy)
        cards = [own for _, own in enquiry.each.iterrows()]
        markup.draw(
            "risk", enquiry=enquiry, cards=cards, likely=likely, why=WHY[strategy], note=RISK_NOTE
        )
        if enquiry.has_answer:
            sheet = partial(risk_sheet, enquiry, desk.patient or "", date.today(), desk.simulated)
            markup.print_button(sheet, "risk.pdf")
