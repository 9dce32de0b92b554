"""The methods on children that they have not seen."""

import streamlit as st

from tandem.engine.common import Workers
from tandem.engine.goals import GoalRecommender, Level, Protocol, evaluate_goals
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
    "effective_1_3": "Mastered in months 1–3",
    "effective_4_6": "4–6",
    "effective_1_6": "1–6",
}


def render(recommender: GoalRecommender) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", gap="large"):
        protocol = st.radio(
            "Protocol", list(PROTOCOLS), format_func=PROTOCOLS.__getitem__, horizontal=True
        )
        level = st.radio("Level", list(LEVELS), format_func=LEVELS.__getitem__, horizontal=True)
        is_asked = st.button("Run the evaluation", type="primary")
    question = id(recommender), protocol, level
    if is_asked:
        with markup.progress("Evaluating") as advance:
            found = evaluate_goals(recommender.caseload, protocol, level, Workers(progress=advance))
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
    st.altair_chart(score_charts.roc(found.roc), width="content", alt="ROC curves")
