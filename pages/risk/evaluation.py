"""The strategies compared, on the clinic's sites or on the paper's simulation."""

import streamlit as st

from tandem.data.risk import paper
from tandem.engine.common import Workers
from tandem.engine.risk import (
    ALL,
    REPEATS,
    STRATEGIES,
    RiskEvaluation,
    evaluate_strategies,
)
from tandem.pages import charts, markup, score_charts
from tandem.pages.risk.library import choose_cohort
from tandem.pages.risk.workspace import RiskWorkspace

OWN, SIMULATION = "These records, with a card per site", "The paper’s simulation"
HEADINGS = {
    "strategy": "Strategy",
    "auc": "AUC",
    "auc_sd": "Its spread",
    "brier": "Brier score",
    "hosmer_lemeshow_p": "Hosmer-Lemeshow p",
    "calibrated": "Share with p over 0.05",
    "better_than": "Better than",
    "auc_p": "p for AUC",
    "brier_p": "p for Brier",
}


def render(workspace: RiskWorkspace) -> None:
    is_own = st.radio("Evaluate on", [OWN, SIMULATION], horizontal=True) == OWN
    chosen = choose_cohort(workspace, "evaluate") if is_own else None
    if is_own and chosen is None:
        return
    asked = (
        (chosen[0].condition.name, chosen[0].aspect, len(chosen[0].rows), chosen[1])
        if chosen
        else None
    )
    if st.button(f"Run {REPEATS} repeats", type="primary"):
        with markup.progress("Evaluating") as advance:
            draw = (lambda _: chosen[0]) if chosen else paper.draw
            found = evaluate_strategies(
                draw, chosen[1] if chosen else (), Workers(progress=advance)
            )
        st.session_state["risk:evaluation"] = (id(workspace), asked), found
    question, found = st.session_state.get("risk:evaluation", (None, None))
    if question == (id(workspace), asked):
        _results(found)


def _results(found: RiskEvaluation) -> None:
    summary, tests = found.summary, found.tests
    site = st.selectbox("Test patients of", summary["site"].unique(), width=260) or ALL
    left, right = st.columns([3, 2], gap="large")
    with left:
        markup.table(summary[summary["site"] == site].drop(columns="site").rename(columns=HEADINGS))
        st.caption(
            "BEST is the patient’s own site’s card, CROSS another site’s, and RANDOM any. ADAPT is "
            "the paper’s rule, and pooled the default. Each card has 80% of its site’s patients. "
            + found.basis
        )
        st.subheader("How often ADAPT chose each card (across), by site", anchor=False)
        shares = found.chosen.pivot(index="site", columns="card", values="ADAPT")
        st.altair_chart(charts.heat_map(shares, "Share"), alt="How often each card was chosen")
    with right:
        markup.table(tests[tests["site"] == site].drop(columns="site").rename(columns=HEADINGS))
        st.caption("One-tailed paired t tests. Repeats share patients, so take them as a guide.")
    with st.container(horizontal=True):
        for name in STRATEGIES:
            chart = score_charts.calibration(found.calibration(site, name), name, 245)
            st.altair_chart(chart, width="content", alt=f"Calibration of {name}")
