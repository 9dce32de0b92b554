"""What the decisions are associated with, and how well the methods name them."""

import altair as alt
import pandas as pd
import streamlit as st

from tandem.engine.cases import Board, Selection
from tandem.pages import charts, markup, score_charts

HEADINGS = {
    "method": "Method",
    "right": "First choice right",
    "coverage": "Coverage",
    "brier": "Brier score",
}


def attributes(board: Board, selection: Selection) -> None:
    with st.spinner("Measuring the associations…"):
        table = board.association_table(selection)
    left, right = st.columns(2, gap="large")
    left.subheader("Each attribute’s ϕK with the decision", anchor=False)
    left.altair_chart(_phik_chart(table, selection), alt="ϕK by attribute")
    right.subheader("How much two states differ", anchor=False)
    by_strength = sorted(board.associations, key=lambda association: -association.phik)
    place = right.selectbox(
        "Attribute",
        range(len(by_strength)),
        format_func=lambda index: by_strength[index].attribute.label,
    )
    right.altair_chart(
        charts.heat_map(by_strength[place].weight_table(), "ϕK"), alt="ϕK between states"
    )
    right.caption(
        "0: cases in the two states got the same decisions. 1: quite different ones. "
        "A state with under five cases takes the attribute’s own ϕK."
    )


def accuracy(board: Board, selection: Selection) -> None:
    with markup.progress("Testing on held-out cases") as advance:
        table, groups = board.accuracy(selection, advance)
        score = board.paper_score(selection)
    left, right = st.columns([2, 1], gap="large")
    with left:
        st.subheader("On held-out cases, in four folds", anchor=False)
        markup.table(table.rename(columns=HEADINGS))
        st.caption("A case with no answer counts as wrong. The Brier score is over those with one.")
        st.subheader("The paper’s own score", anchor=False)
        st.text(str(score))
    right.altair_chart(
        score_charts.calibration(groups, "The vote’s shares"), width="content", alt="Calibration"
    )


def _phik_chart(table: pd.DataFrame, selection: Selection) -> alt.LayerChart:
    marks = table["selected"].map({"yes": "✓ ", "no": ""})
    notes = marks + table["phik"].map("{:.2f}".format) + table["z"].map(" (Z {:.1f})".format)
    base = alt.Chart(table.assign(note=notes)).encode(
        alt.X("phik:Q", title="ϕK; ✓ is selected").scale(domain=[0, 1.25]).axis(values=[0, 0.5, 1]),
        alt.Y("attribute:N", sort=list(table["attribute"]), title=None).axis(labelLimit=260),
    )
    colour = (
        alt.when(alt.datum.selected == "yes")
        .then(alt.value(charts.TEAL))
        .otherwise(alt.value(charts.PALE))
    )
    limit = (
        alt.Chart(table[:1])
        .mark_rule(aria=False, strokeDash=[4, 4], color=charts.SLATE)
        .encode(x=alt.datum(selection.least_phik))
    )
    layers = [
        limit,
        base.mark_bar().encode(color=colour),
        base.mark_text(align="left", dx=4).encode(text="note:N"),
    ]
    return alt.LayerChart(layer=layers, height=alt.Step(24))
