"""The Goals page: a therapist and a family choose what the child works on next."""

from datetime import date
from functools import partial

import streamlit as st

from tandem.engine.goals import (
    GoalRecords,
    MethodName,
    goal_recommender,
    plan_sheet,
    profile,
    progress,
)
from tandem.engine.store import GOALS
from tandem.pages import charts, finder, markup
from tandem.pages.goals import assessment, comparison, evaluation, plan
from tandem.pages.goals.workspace import (
    ASSESSMENT,
    COMPARE,
    DEMO,
    EVALUATION,
    PLAN,
    PROGRESS,
    GoalsWorkspace,
)
from tandem.pages.language_choice import choose_language
from tandem.pages.records_choice import choose_tool_workspace

METHODS: dict[MethodName, str] = {
    "next": "What came next for children like this (default)",
    "similar": "The paper’s three most similar children",
    "als": "The paper’s ALS",
    "popular": "The most common goals",
}


def render() -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        workspace = choose_tool_workspace(GoalsWorkspace, GOALS, DEMO)
        records = finder.top_bar(workspace)
    recommender, session = goal_recommender(records), workspace.session
    is_new = bool(session and session.visit.is_new)
    child = workspace.patient if workspace.view != EVALUATION and not is_new else None
    with st.container(horizontal=True, vertical_alignment="center"):
        name = child or ("New child" if is_new and workspace.view != EVALUATION else "Goals")
        markup.draw(
            "patient",
            name=name,
            notes=filter(None, [workspace.examples.get(child or "")]),
            simulated=workspace.simulated,
        )
        if child and session:
            language = choose_language(session)
            sheet = partial(plan_sheet, records, child, date.today(), workspace.simulated, language)
            markup.print_button(sheet, "plan.pdf")
        method = markup.method_choice("goals", METHODS)
        workspace.choose_view([PLAN, PROGRESS, ASSESSMENT, COMPARE, EVALUATION])
    if child:
        workspace.note_view("a patient", child)
    if workspace.view == EVALUATION:
        evaluation.render(recommender)
    elif session is None:
        finder.matches(workspace, records.ids)
    elif workspace.view == ASSESSMENT or not child:
        assessment.render(workspace, records, session)
    elif workspace.view == PROGRESS:
        _progress(records, child)
    elif workspace.view == COMPARE:
        comparison.render(workspace, recommender, child)
    else:
        plan.render(workspace, recommender, child, method)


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
