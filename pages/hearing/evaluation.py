"""How well the hearing chain does on this store's labels."""

from typing import get_args

import pandas as pd
import streamlit as st

from tandem.engine.hearing import (
    CAFPAS,
    DISPLAY_ROWS,
    EXPERTS,
    SETS,
    TREES,
    HearingEvaluation,
    HearingMethod,
    HearingRecords,
    Weighting,
    set_title,
)
from tandem.engine.text import wording
from tandem.pages import charts, markup, score_charts
from tandem.pages.hearing import drawings
from tandem.pages.hearing.workspace import HearingWorkspace

VIEWS = [
    "Calibration",
    "Thresholds",
    "Youden’s index",
    "Weights",
    "Confusions",
    "Distances",
    "Patterns",
    "Certainty",
    "Prediction",
    "Experts",
]


def render(workspace: HearingWorkspace, records: HearingRecords) -> None:
    for line in records.classifiers.lacking_data.values():
        st.info(line)
    if not records.classifiers.densities:
        return
    found, method = records.derived(HearingEvaluation), workspace.settings.method
    with st.container(horizontal=True, vertical_alignment="bottom"):
        sources = [*found.models, EXPERTS]
        source = st.selectbox("CAFPAs from", sources, format_func=wording.state, width=230)
        view = st.segmented_control("Show", VIEWS, default=VIEWS[0], required=True)
    if view == "Calibration":
        _calibration(found, records, source, method)
    elif view == "Confusions":
        _confusions(found, source, method)
    elif view == "Patterns":
        _patterns(found, source, method)
    elif view == "Experts":
        _agreement(found)
    elif view == "Thresholds":
        _thresholds(found)
    elif view == "Certainty":
        _certainty(found, method)
    elif source == EXPERTS:
        st.text(
            "This compares predicted CAFPAs with the experts’. Choose a model, once there is one."
        )
    elif view == "Prediction":
        st.subheader("Mean distance from the experts’ CAFPAs, on held-out patients", anchor=False)
        markup.table(found.prediction_errors)
    elif view == "Weights":
        _weights(found, source)
    elif view == "Distances":
        _distances(found, list(records.classifiers.densities), source)
    else:
        _youden(found, source)


def _calibration(
    found: HearingEvaluation, records: HearingRecords, source: str, method: HearingMethod
) -> None:
    st.subheader("Brier score ÷ the base rate’s (under 1 is better than guessing it)", anchor=False)
    markup.table(
        found.brier(source).rename(columns={"calibrated": "Calibrated", "paper": "The paper’s"})
    )
    with st.container(horizontal=True):
        for name in records.classifiers.densities:
            chart = score_charts.calibration(
                found.calibration(source, method, name), name.capitalize(), 245
            )
            st.altair_chart(chart, width="content", alt=f"Calibration: {set_title(name)}")
    st.caption("Five folds by patient, for the classifier chosen under Method.")


def _thresholds(found: HearingEvaluation) -> None:
    table, falling = found.thresholds
    st.subheader("Where each CAFPA alone changes the category", anchor=False)
    st.altair_chart(charts.heat_map(table, "Threshold"), alt="The decision thresholds")
    st.caption(
        "The paper’s classifier, from the experts’ CAFPAs. A value above the threshold speaks for "
        "the second category."
        + f" It is the other way round for {'; '.join(falling)}."
        * bool(falling)
    )


def _weights(found: HearingEvaluation, source: str) -> None:
    titles: dict[Weighting, str] = {"rel-model": "this model", "rel-all": "all models"}
    for weighting, title in titles.items():
        st.subheader(f"The weights for {title} ({weighting})", anchor=False)
        chart = charts.heat_map(found.weights(source, weighting), "Weight")
        st.altair_chart(chart, alt=f"The {weighting} weights")
    st.caption("How often each CAFPA is in the combinations that are within 90% of the best.")


def _distances(found: HearingEvaluation, names: list[str], source: str) -> None:
    name = st.selectbox("Comparison", names, format_func=set_title, width=420)
    for side, column in enumerate(st.columns(2, gap="large")):
        table, count = found.distances(source, name, side)
        one, other = SETS[name][side].label, SETS[name][1 - side].label
        column.text(f"“{one}” by the experts’ CAFPAs, “{other}” by the model’s. Patients: {count}")
        if count:
            chart = drawings.quartiles(table, "CAFPA − its threshold", (-0.8, 0.8))
            column.altair_chart(chart, alt=f"Distances from the thresholds: {one}")
    st.caption("Medians and quartiles, under the paper’s classifier with uniform weights.")


def _certainty(found: HearingEvaluation, method: HearingMethod) -> None:
    grid = st.grid(len(TREES), min_column_width=380)
    for key, tree in TREES.items():
        chart = drawings.quartiles(found.certainty_quartiles(method, key), "Certainty", (0, 1))
        grid.altair_chart(chart.properties(title=tree.title), alt=f"Certainty: {tree.title}")
    st.caption("Medians and quartiles on held-out patients, by the category that they were put in.")


def _youden(found: HearingEvaluation, source: str) -> None:
    st.altair_chart(drawings.youden(found.youden(source)), width="content", alt="Youden’s index")
    st.caption(
        "The paper’s classifier, with a point for each of the 1,023 combinations of CAFPAs. "
        "Triangles are within 90% of the best for both."
    )
    st.subheader("How often both lead to the same category", anchor=False)
    same = pd.DataFrame(
        {weighting: found.same_category(source, weighting) for weighting in get_args(Weighting)}
    )
    markup.table(same.rename(lambda tree: TREES[tree].title).reset_index(names="Tree"))


def _confusions(found: HearingEvaluation, source: str, method: HearingMethod) -> None:
    for against_ticks in (True, False)[: 1 if source == EXPERTS else 2]:
        basis = "ticks" if against_ticks else "CAFPAs"
        st.subheader(f"Found (across) against the experts’ {basis} (down)", anchor=False)
        grid = st.grid(len(TREES), min_column_width=420)
        for key, tree in TREES.items():
            counts = found.confusion(source, method, key, against_ticks)
            chart = charts.heat_map(counts, "Labels", decimals=0).properties(title=tree.title)
            grid.altair_chart(chart, alt=f"Confusion matrix: {tree.title}")


def _patterns(found: HearingEvaluation, source: str, method: HearingMethod) -> None:
    for key, tree in TREES.items():
        st.subheader(tree.title, anchor=False)
        patterns = found.patterns(source, method, key)
        markup.draw("cafpa_patterns", patterns=patterns, rows=DISPLAY_ROWS, names=CAFPAS)


def _agreement(found: HearingEvaluation) -> None:
    sets, gaps = found.agreement
    if gaps.isna().all(axis=None):
        st.text("No examination has two experts’ labels yet.")
        return
    st.subheader("Two experts on one examination", anchor=False)
    markup.table(sets)
    st.subheader("Mean distance between their CAFPAs", anchor=False)
    markup.table(gaps)
