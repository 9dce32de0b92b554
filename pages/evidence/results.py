"""What the trials show for one outcome."""

import streamlit as st

from tandem.engine.records import Records
from tandem.engine.text import say
from tandem.engine.therapy import (
    NetworkPlots,
    TrialEvidence,
    conflicts,
    recommender_of,
    side_by_side,
)
from tandem.pages import markup
from tandem.pages.evidence import charts

MOST_WARNINGS, MOST_PAIRS = 3, 8


def render(records: Records, evidence: TrialEvidence, is_beside_records: bool) -> None:
    aspects = records.condition.aspects
    if not is_beside_records:
        _remarks(evidence)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        key = st.selectbox(
            "Outcome",
            sorted(aspects, key=lambda name: name not in evidence.networks),
            format_func=lambda name: aspects[name].label,
            key=f"evidence:{records.condition.name}:aspect",
            width=280,
        )
        plots = NetworkPlots(evidence, key) if key in evidence.networks else None
        if plots and not is_beside_records:
            arms = plots.arms
            versus = st.selectbox("Compared with", list(arms), 0, arms.__getitem__, width=240)
        st.text(evidence.summary(key))
    if is_beside_records:
        _beside_records(records, key)
    elif plots:
        _trials(plots, versus)


def _remarks(evidence: TrialEvidence) -> None:
    """On every outcome, as a swapped arm must not wait for somebody to pick the right one."""
    lines = evidence.remarks
    if len(lines) > MOST_WARNINGS:
        with st.expander(f"{len(lines)} things to check", icon=":material/warning:"):
            markup.draw("remarks", lines=lines)
    elif lines:
        markup.draw("remarks", lines=lines)


def _trials(plots: NetworkPlots, versus: str) -> None:
    left, right = st.columns(2, gap="large")
    forest, arms = plots.forest(versus), plots.arms
    better = "higher" if plots.higher_is_better else "lower"
    title = f"{plots.measure.capitalize()} ({better} is better)"
    with left:
        st.subheader("Which arms were compared", anchor=False)
        st.altair_chart(charts.network(*plots.graph()), alt="The network of trials")
        st.caption("Thicker lines and larger dots have more trials. A square is not an option.")
    with right:
        st.subheader(markup.plain(f"Each arm against {arms[versus]}"), anchor=False)
        st.altair_chart(charts.forest(forest, title, plots.is_ratio), alt="Forest plot of the arms")
        st.caption("From all trials together, with the 95% interval.")
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("Direct against indirect evidence", anchor=False)
        if (pairs := plots.comparisons()).empty:
            st.text("No comparison has both, so they cannot be checked against each other.")
        else:
            markup.table(pairs[:MOST_PAIRS])
            if len(rest := pairs[MOST_PAIRS:]):
                with st.expander(f"The other {len(rest)}"):
                    markup.table(rest)
            st.caption(say("trials.corrected"))
    with right:
        st.subheader("The single trials", anchor=False)
        option = st.selectbox(
            markup.plain(f"Against {arms[versus]}"), list(forest["option"]), 0, arms.__getitem__
        )
        chart = charts.forest(plots.studies(option, versus), title, plots.is_ratio)
        st.altair_chart(chart, alt="Forest plot of the single trials")


def _beside_records(records: Records, key: str) -> None:
    condition, recommender = records.condition, recommender_of(records)
    aspect = condition.aspects[key]
    with st.spinner("Learning from the records…"):
        rows, lines = side_by_side(recommender, key), conflicts(recommender, [key])
    if lines:
        markup.draw("remarks", lines=lines)
    if rows.empty:
        st.text("Neither the trials nor the records give a figure for this outcome yet.")
        return
    best_first = (
        rows.groupby("option")["value"]
        .last()
        .sort_values(ascending=aspect.ends[0] > aspect.ends[1])
    )
    rows = rows.set_index("option").loc[best_first.index].reset_index()
    rows[["value", "low", "high"]] *= aspect.display_factor
    rows["option"] = rows["option"].map(condition.option_label)
    band = aspect.quoted_band
    heading = aspect.label if aspect.likelihood == "binomial" else aspect.heading(band)
    title = f"{heading}, {aspect.when} ({'in 100' if band else aspect.unit})".removesuffix(" ()")
    st.caption(say("trials.beside"))
    st.altair_chart(
        charts.sources(rows, title), width=900, alt="Each option in trials, in records and joined"
    )
