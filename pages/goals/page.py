"""The Goals page: a therapist and a family choose what the child works on next."""

from datetime import date
from functools import partial

import streamlit as st

from tandem.engine.goals.adviser import MethodName
from tandem.engine.goals.planning import plan_sheet, profile, progress
from tandem.engine.goals.records import GoalRecords
from tandem.engine.store.audit import Event
from tandem.engine.store.revisions import GOALS
from tandem.pages import charts, finder, markup
from tandem.pages.desk import choose_desk
from tandem.pages.goals import assessment, evaluation, plan
from tandem.pages.goals.desk import ASSESSMENT, EVALUATION, PLAN, PROGRESS, RECORDS, GoalsDesk
from tandem.pages.records_choice import note_once

METHODS: dict[MethodName, str] = {
    "next": "What came next for children like this (default)",
    "similar": "The paper’s three most similar children",
    "als": "The paper’s ALS",
    "popular": "The most common goals",
}


def render() -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        desk = choose_desk(GoalsDesk, RECORDS)
        adviser = desk.adviser()
        records = adviser.records
        finder.search_bar(desk, records.ids, "child")
        finder.examples(desk)
    child = desk.patient if desk.view != EVALUATION and not desk.is_new else None
    with st.container(horizontal=True, vertical_alignment="center"):
        name = child or ("New child" if desk.is_new and desk.view != EVALUATION else "Goals")
        markup.draw(
            "patient",
            name=name,
            notes=filter(None, [desk.examples.get(child or "")]),
            simulated=desk.simulated,
        )
        if child:
            markup.print_button(
                partial(plan_sheet, records, child, date.today(), desk.simulated), "plan.pdf"
            )
        method = markup.method_choice("goals", METHODS)
        desk.choose_view([PLAN, PROGRESS, ASSESSMENT, EVALUATION])
    if child:
        note_once(desk.live.store, Event("viewed a patient", GOALS, child))
    if desk.view == EVALUATION:
        evaluation.render(adviser)
    elif desk.patient is None:
        finder.matches(desk, records.ids, "child")
    elif desk.view == ASSESSMENT or not child:
        assessment.render(desk, records)
    elif desk.view == PROGRESS:
        _progress(records, child)
    else:
        plan.render(desk, adviser, child, method)


def _progress(records: GoalRecords, child: str) -> None:
    st.text("\n".join(profile(records, child)))
    titles = ("Assessment scores", "Goals so far")
    for column, title, lines in zip(
        st.columns(2, gap="large"), titles, progress(records, child), strict=True
    ):
        column.subheader(title, anchor=False)
        if lines.empty:
            column.text("None yet.")
        else:
            column.altair_chart(charts.over_time(lines), alt=f"{title} over time")
