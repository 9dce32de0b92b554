"""An evaluation's tables and charts."""

from typing import TYPE_CHECKING

import streamlit as st

from tandem.engine.records import Records
from tandem.engine.text import wording
from tandem.engine.therapy import METHODS, recommender_of
from tandem.pages import charts, markup, score_charts

if TYPE_CHECKING:
    from tandem.engine.therapy import Evaluation, Measure

MEASURES: "dict[Measure, str]" = {
    "rmse": "RMSE (lower is better)",
    "map_at_3": "MAP@3 (higher is better)",
}
HEADINGS = {
    "method": "Method",
    "rmse": "RMSE",
    "map_at_3": "MAP@3",
    "overlap": "Overlap",
    "coverage": "Coverage",
    "rmse_common": "RMSE in common",
    "map_at_3_common": "MAP@3 in common",
    "k": "K",
}
EVENT_HEADINGS = [
    "Event",
    "Method",
    "Brier score",
    "Concordance",
    "Mean predicted",
    "Kaplan-Meier",
    "Courses",
]
MOST_WEIGHTS = 12


def render(found: "Evaluation", records: Records) -> None:
    tabs = st.tabs(["Methods", "Differences", "Neighbours", "Outcomes", "Attributes", "Options"])
    for tab, draw in zip(
        tabs, (_methods, _differences, _curves, _outcomes, _weights), strict=False
    ):
        with tab:
            draw(found)
    with tabs[-1]:
        options(records)


def options(records: Records) -> None:
    st.subheader("Who had each option", anchor=False)
    markup.table(recommender_of(records).training.head_counts())
    st.caption("The default method adjusts for recorded differences only; the others for none.")


def _methods(found: "Evaluation") -> None:
    table = found.summary[list(HEADINGS)].astype({"k": "Int64"}).rename(columns=HEADINGS)
    table.insert(1, "What it is", [METHODS[name].description for name in table["Method"]])
    markup.table(table)
    st.caption(" ".join([found.basis, *found.remarks]))
    st.caption(
        "RMSE: the error of the predicted fit, on a scale from 0 to 1. MAP@3: how high an option "
        "that was given and went well was ranked, which also rewards copying habit. Overlap: how "
        "often the given option had a figure. Coverage: the share of options with one."
    )


def _differences(found: "Evaluation") -> None:
    for column, (measure, title) in zip(st.columns(2, gap="large"), MEASURES.items(), strict=True):
        pairs = found.tests[found.tests["measure"] == measure]
        column.subheader(title, anchor=False)
        if pairs.empty:
            column.text("Too few patients or methods in common to test.")
            continue
        first = pairs.iloc[0]
        column.altair_chart(
            score_charts.boxes(found.quartiles(measure), "Per patient: quartiles, 5% and 95%"),
            alt=f"Box plots of {title}",
        )
        column.altair_chart(score_charts.p_grid(pairs), alt="P-values for each pair of methods")
        column.caption(
            f"{first['n']:,} patients. Friedman’s test: p {wording.p_value(first['friedman'])}. "
            "The grid has Wilcoxon’s tests after Holm’s correction; ▲ the row’s method is better, "
            "▼ worse. Folds share training data, so take them as a guide."
        )


def _curves(found: "Evaluation") -> None:
    if found.curves.empty:
        st.text("No neighbourhood method had anything to go on.")
        return
    titles = {"rmse": "RMSE in the inner loop", "overlap": "Overlap"}
    for column, (value, title) in zip(st.columns(2, gap="large"), titles.items(), strict=True):
        chart = score_charts.over_sizes(found.curves, value, title)
        column.altair_chart(chart, alt=f"{title} by the number of neighbours")
    st.caption(
        "Each fold takes the K with the lowest error among those with at least 75% overlap. "
        "With less overlap, the error is that of a few easy cases."
    )


def _outcomes(found: "Evaluation") -> None:
    aspects, errors = found.condition.aspects, found.relative_errors
    if errors.empty:
        st.text("No method gave an estimate.")
        return
    method = st.selectbox("Calibration of", list(errors.index), width=220)
    with st.container(horizontal=True, gap="large"):
        for key, aspect in aspects.items():
            st.altair_chart(
                score_charts.calibration(found.calibration(method, key), aspect.label),
                width="content",
                alt=f"Predicted against observed: {aspect.label}",
            )
    st.caption("Each point is a group of held-out patients. On the line, predictions came true.")
    if len(found.events):
        st.subheader("Events, allowing for censoring", anchor=False)
        named = found.events["aspect"].map(lambda key: aspects[key].label)
        markup.table(found.events.assign(aspect=named).set_axis(EVENT_HEADINGS, axis=1))
    st.subheader("RMSE ÷ that of each option’s average", anchor=False)
    labels = [aspect.label for aspect in aspects.values()]
    markup.table(errors.set_axis(labels, axis=1).reset_index(names="Method", allow_duplicates=True))


def _weights(found: "Evaluation") -> None:
    columns = st.columns(2, gap="large")
    for place, (name, table) in enumerate(found.attribute_weights.groupby("method", sort=False)):
        columns[place % 2].subheader(name, anchor=False)
        columns[place % 2].altair_chart(
            charts.bars(table.head(MOST_WEIGHTS), "weight", "Per cent of all weight"),
            alt=f"The attributes that {name} makes most of",
        )
    st.caption("A weight shows what a method uses, not what causes an outcome.")
