"""Altair charts."""

import altair as alt
import pandas as pd

TEAL, RUST, SLATE = "#0b6b68", "#a8480f", "#4d5860"


def timeline(scores: pd.DataFrame, treatments: pd.DataFrame) -> alt.LayerChart:
    """`scores` has date, score and value; `treatments` has start, end and treatment."""
    legend = alt.Legend(title=None, orient="bottom")
    lines = (
        alt.Chart(scores)
        .mark_line(point=alt.OverlayMarkDef(size=60))
        .encode(
            x=alt.X("date:T", title=None, axis=alt.Axis(format="%b %Y", tickCount=5)).scale(
                type="utc"
            ),
            y=alt.Y("value:Q", title=None).scale(
                padding=24, zero=True, domainMin=min(0, *scores["value"], 0)
            ),
            color=alt.Color("score:N", legend=legend).scale(range=[TEAL, RUST, SLATE]),
            strokeDash=alt.StrokeDash("score:N", legend=legend),
            tooltip=["score:N", "value:Q", alt.Tooltip("utcyearmonthdate(date):T", title="date")],
        )
    )
    spans = alt.Chart(treatments).encode(x="start:T")
    shading = spans.mark_rect(color="#dcebea", opacity=0.7, stroke="white", strokeWidth=2).encode(
        x2="end:T"
    )
    names = spans.mark_text(
        align="left", baseline="top", dx=4, dy=4, color=SLATE, limit=110
    ).encode(text="treatment:N", y=alt.YValue(alt.ExprRef("datum.lane * 13")))
    return alt.LayerChart(layer=[shading, names, lines], height=230)


def bars(table: pd.DataFrame, value: str, title: str) -> alt.Chart:
    """Horizontal bars for a table with an `attribute` column, in the table's order."""
    return (
        alt.Chart(table, height=alt.Step(26))
        .mark_bar(color=TEAL)
        .encode(
            x=alt.X(f"{value}:Q", title=title),
            y=alt.Y("attribute:N", sort=None, title=None, axis=alt.Axis(labelLimit=260)),
            tooltip=["attribute:N", alt.Tooltip(f"{value}:Q", format=".2~f")],
        )
    )
