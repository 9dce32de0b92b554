"""The methods on children that they have not seen."""

from weakref import ref

import pandas as pd
import streamlit as st

from tandem.engine.common import TandemError, Workers
from tandem.engine.goals import (
    GoalRecommender,
    GoalRecords,
    Level,
    Protocol,
    evaluate_goals,
    evaluate_mastery,
    goal_recommender,
)
from tandem.pages import markup, score_charts

PROTOCOLS: dict[Protocol, str] = {"forward": "Forward in time", "masking": "The paper’s masking"}
LEVELS: dict[Level, str] = {"target": "Targets", "domain": "Domains"}
HEADINGS = {
    "method": "Method",
    "precision_at_5": "P@5",
    "map_at_5": "MAP@5",
    "ndcg_at_5": "NDCG@5",
    "auc": "AUC",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "commonality": "Commonality",
    "shown": "Goals shown",
    "effective_1_3": "Mastered in months 1–3",
    "effective_4_6": "4–6",
    "effective_1_6": "1–6",
}
MASTERY_HEADINGS = {
    "chance": "Chance of mastery",
    "children": "Children",
    "brier": "Brier score",
    "gain": "Gain",
    "gain_low": "95%: from",
    "gain_high": "to",
}


def render(recommender: GoalRecommender) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", gap="large"):
        protocol = st.radio(
            "Protocol", list(PROTOCOLS), format_func=PROTOCOLS.__getitem__, horizontal=True
        )
        level = st.radio("Level", list(LEVELS), format_func=LEVELS.__getitem__, horizontal=True)
        is_asked = st.button("Run the evaluation", type="primary")
    question = ref(recommender), protocol, level
    if is_asked:
        caseload = recommender.caseload
        try:
            with markup.progress("Evaluating") as advance:
                workers = Workers(progress=advance)
                found = evaluate_goals(caseload, protocol, level, workers, recommender.curriculum)
        except TandemError as error:
            markup.error(error)
            return
        st.session_state["goals:evaluation"] = question, found
    answered, found = st.session_state.get("goals:evaluation", (None, None))
    if answered != question:
        return
    markup.table(found.summary.rename(columns=HEADINGS))
    st.caption(
        "Five folds of children; “next” is the default. Forward in time, right answers are the "
        "next five targets that the child started. Commonality also counts what neither chose, "
        "so suggesting little scores well on it. A suggestion that the child was never "
        "given counts as not mastered."
    )
    left, right = st.columns(2, gap="large")
    left.altair_chart(score_charts.roc(found.roc), width="content", alt="ROC curves")
    with right, st.spinner("Testing the chance of mastery…"):
        try:
            markup.table(recommender.records.derived(_mastery).rename(columns=MASTERY_HEADINGS))
        except TandemError as error:
            st.text(f"The chance of mastery cannot be tested yet. {error}")


def _mastery(records: GoalRecords) -> pd.DataFrame:
    return evaluate_mastery(goal_recommender(records).caseload)
