"""Altair charts."""

import altair as alt
import pandas as pd

TEAL, RUST, SLATE, PALE = "#0b6b68", "#a8480f", "#4d5860", "#bcd9d7"
MID_TEAL = "#6fb3af"
WRAPPED = "split(replace(datum.label, /(.{5,}?) /g, '$1\\n'), '\\n')"
SERIES = [TEAL, RUST, SLATE, "#2b5fb3", "#8a3f9e", "#8a6d00", "#c2356b"]


def timeline(scores: pd.DataFrame, treatments: pd.DataFrame) -> alt.LayerChart:
    """`scores` has date, score and value; `treatments` has start, end and treatment."""
    highest = 1.35 * scores["value"].max()  # leaves room for the treatments' names
    lines = (
        alt.Chart(scores)
        .mark_line(point=alt.OverlayMarkDef(size=70))
        .encode(
            alt.X("date:T", title=None).axis(format="%-d %b %y", tickCount=4).scale(type="utc"),
            alt.Y("value:Q", title=None).scale(zero=True, domainMax=max(highest, 1)),
            alt.Color("score:N", title=None).scale(range=SERIES).legend(orient="right"),
            alt.Shape("score:N", title=None).legend(orient="right"),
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
    return alt.LayerChart(layer=[shading, names, lines], height=210)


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


def heat_map(
    table: pd.DataFrame, title: str, diverging: bool = False, decimals: int = 2
) -> alt.LayerChart:
    """A grid in the table's order, with the number in each cell."""
    cells = (
        table.rename_axis(index="row", columns="column").stack().dropna().reset_index(name="value")
    )
    cells = cells.assign(value=cells["value"].astype(float).round(decimals) + 0.0)
    top = max(cells["value"].abs().max(), 10.0**-decimals) if len(cells) else 1
    scale = (
        alt.Scale(domain=[-top, 0, top], range=[MID_TEAL, "white", "#e9a578"], interpolate="rgb")
        if diverging
        else alt.Scale(domain=[0, top], range=["white", MID_TEAL], interpolate="rgb")
    )
    # Vega hangs a label's further lines below its first, so each is lifted by as many.
    across = alt.Axis(
        orient="top",
        labelAngle=0,
        labelOverlap=False,
        labelLimit=0,
        labelExpr=WRAPPED,
        labelBaseline="top",
        labelFlush=False,
        labelPadding=alt.ExprRef(f"4 + 14 * length({WRAPPED})"),
    )
    base = alt.Chart(cells).encode(
        alt.X("column:N", sort=list(table.columns), title=None, axis=across),
        alt.Y("row:N", sort=list(table.index), title=None).axis(
            labelLimit=300, labelOverlap=False, labelFlush=False
        ),
    )
    colours = base.mark_rect(stroke="#dde4e7").encode(
        alt.Color("value:Q", title=title, legend=None, scale=scale)
    )
    numbers = base.mark_text(color="#10201f").encode(alt.Text("value:Q", format=f".{decimals}f"))
    return alt.LayerChart(layer=[colours, numbers], height=alt.Step(26))


def over_time(lines: pd.DataFrame) -> alt.Chart:
    """`lines` has date, line and value."""
    legend = alt.Legend(orient="bottom", columns=2, labelLimit=260)
    return (
        alt.Chart(lines, height=380)
        .mark_line(point=alt.OverlayMarkDef(size=70))
        .encode(
            alt.X("date:T", title=None).axis(format="%-d %b %y", tickCount=4).scale(type="utc"),
            alt.Y("value:Q", title=None),
            alt.Color("line:N", title=None, legend=legend).scale(range=SERIES),
            alt.Shape("line:N", title=None, legend=legend),
            tooltip=["line:N", "value:Q"],
        )
    )
