"""For the therapist alone: the methods' lists side by side, and the most similar children."""

import pandas as pd
import streamlit as st

from tandem.engine.goals import (
    DOMAIN,
    MASTERED,
    STARTED,
    TARGET,
    GoalRecommender,
    MethodName,
    profile,
)
from tandem.engine.text import wording
from tandem.pages import markup
from tandem.pages.goals.plan import SUGGESTED
from tandem.pages.goals.workspace import GoalsWorkspace

TITLES: dict[MethodName, str] = {
    "next": "The default",
    "similar": "The paper’s similar children",
    "als": "The paper’s ALS",
}


def render(workspace: GoalsWorkspace, recommender: GoalRecommender, child: str) -> None:
    if recommender.lacking_data:
        st.info(str(recommender.lacking_data))
        return
    with st.spinner("Learning from the programmes…"):
        lists = {
            title: recommender.suggest(*recommender.records.of(child), name, SUGGESTED)
            for name, title in TITLES.items()
        }
    listings = pd.concat(lists.values()).value_counts([DOMAIN, TARGET])
    for column, (title, rows) in zip(st.columns(len(lists)), lists.items(), strict=True):
        with column, st.container(gap="xsmall"):
            st.subheader(title, anchor=False)
            if rows.empty:
                st.text("It has nothing to go by for this child.")
            else:
                shown = rows[[TARGET, DOMAIN]].join(listings, on=[DOMAIN, TARGET])
                markup.table(shown.set_axis(["Goal", "Area", "Lists with it"], axis=1))
    # The family may be at the screen, so other children's records open only on request.
    if st.toggle(
        "Show the most similar children’s plans (staff only)", key=f"{workspace.form}:others"
    ):
        _plans(workspace, recommender, child)


def _plans(workspace: GoalsWorkspace, recommender: GoalRecommender, child: str) -> None:
    records, similar = recommender.records, recommender.similar_children(child)
    if similar.empty:
        st.text("No other child’s assessment is like this one’s.")
        return
    own = set(records.of(child)[1][[DOMAIN, TARGET]].itertuples(index=False, name=None))
    for column, (other, cosine) in zip(st.columns(len(similar)), similar.items(), strict=True):
        workspace.note_view("a patient", other)
        plan = records.of(other)[1].dropna(subset=STARTED).sort_values(STARTED, kind="stable")
        rows = [
            (
                f"{row[TARGET]} ({row[DOMAIN]}){' ✓' * ((row[DOMAIN], row[TARGET]) in own)}",
                wording.day(row[STARTED]),
                "not yet" if pd.isna(row[MASTERED]) else wording.day(row[MASTERED]),
            )
            for _, row in plan.iterrows()
        ]
        with column:
            lines = [
                f"Similarity {cosine:.2f}, at their closest assessment",
                *profile(records, other),
            ]
            st.text("\n".join([other, *lines]))
            markup.table(pd.DataFrame(rows, columns=["Goal", "Started", "Mastered"]))
    st.caption("✓ marks a goal that this child has had too.")
