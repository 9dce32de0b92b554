"""The network, forest plots, and trials beside records."""

import altair as alt
import pandas as pd

from tandem.pages.charts import MID_TEAL, RUST, SLATE, TEAL

SOURCES = {"trials": "Trials alone", "records": "Our records alone", "both": "Joined"}
LABELS = alt.Axis(labelLimit=220, labelOverlap=False, labelFlush=False, ticks=False, domain=False)


def network(nodes: pd.DataFrame, edges: pd.DataFrame) -> alt.LayerChart:
    x = alt.X("x:Q", axis=None, scale=alt.Scale(domain=[-2.1, 2.1], nice=False))
    y = alt.Y("y:Q", axis=None, scale=alt.Scale(domain=[-1.25, 1.25], nice=False))
    widths = alt.Scale(type="sqrt", domain=[1, max(9, edges["studies"].max())], range=[1, 8])
    lines = (
        alt.Chart(edges)
        .mark_rule(color=MID_TEAL)
        .encode(
            x,
            y,
            alt.X2("x2:Q"),
            alt.Y2("y2:Q"),
            alt.StrokeWidth("studies:Q", legend=None, scale=widths),
            tooltip=["arm:N", alt.Tooltip("arm2:N", title="against"), "studies:Q"],
        )
    )
    kinds = ["Option", "Only links the trials"]
    dots = (
        alt.Chart(nodes)
        .mark_point(filled=True, opacity=1)
        .encode(
            x,
            y,
            alt.Size("trials:Q", legend=None).scale(range=[50, 520]),
            alt.Color("kind:N", legend=None).scale(domain=kinds, range=[TEAL, SLATE]),
            alt.Shape("kind:N", legend=None).scale(domain=kinds, range=["circle", "square"]),
            tooltip=["arm:N", "kind:N", "trials:Q"],
        )
    )
    align = alt.ExprRef("abs(datum.x) < 0.05 ? 'center' : datum.x > 0 ? 'left' : 'right'")
    names = (
        alt.Chart(nodes.assign(x=1.12 * nodes["x"], y=nodes["y"] * (1.02 + 0.15 * nodes["y"] ** 8)))
        .mark_text(align=align, limit=135, fontSize=12, color="#10201f")
        .encode(x, y, text="arm:N")
    )
    return alt.LayerChart(layer=[lines, dots, names], height=380)


def forest(rows: pd.DataFrame, title: str, is_ratio: bool) -> alt.LayerChart:
    """`rows` has label, value, low, high and text."""
    neutral = int(is_ratio)
    ends = [min(rows["low"].min(), neutral), max(rows["high"].max(), neutral)]
    scale = alt.Scale(type="log" if is_ratio else "linear", domain=ends, nice=False, padding=8)
    base = alt.Chart(rows[["label", "value", "low", "high", "text"]]).encode(
        alt.Y("label:N", sort=None, title=None, axis=LABELS)
    )
    axis = alt.Axis(
        title=title, orient="top", tickCount=5, format="~g", labelOverlap=True, grid=False
    )
    layers = [
        alt.Chart(pd.DataFrame({"value": [neutral]}))
        .mark_rule(color=SLATE, strokeDash=[3, 3])
        .encode(alt.X("value:Q", scale=scale, axis=axis)),
        base.mark_rule(color=TEAL, strokeWidth=2).encode(x="low:Q", x2="high:Q"),
        base.mark_square(color=TEAL, size=70, opacity=1).encode(x="value:Q"),
        base.mark_text(align="left", dx=8, color="#10201f").encode(
            x=alt.XValue("width"), text="text:N"
        ),
    ]
    return alt.LayerChart(layer=layers, height=alt.Step(24 if len(rows) > 12 else 30))


def sources(rows: pd.DataFrame, title: str) -> alt.LayerChart:
    """`rows` has option, source, value, low and high."""
    shown = [label for source, label in SOURCES.items() if source in set(rows["source"])]
    colours = dict(zip(SOURCES.values(), [SLATE, RUST, TEAL], strict=True))
    shapes = dict(zip(SOURCES.values(), ["square", "triangle-up", "circle"], strict=True))
    legend = alt.Legend(orient="top", title=None)
    base = alt.Chart(rows.assign(source=rows["source"].map(SOURCES))).encode(
        alt.Y("option:N", sort=None, title=None, axis=LABELS).scale(paddingInner=0.4),
        alt.YOffset("source:N").scale(domain=shown),
        alt.Color("source:N", legend=legend).scale(domain=shown, range=[colours[s] for s in shown]),
        tooltip=[
            "option:N",
            "source:N",
            *(alt.Tooltip(f"{key}:Q", format=".3~r") for key in ("value", "low", "high")),
        ],
    )
    x = alt.X("low:Q", title=title).scale(zero=False).axis(orient="top", grid=True)
    dots = base.mark_point(filled=True, size=70, opacity=1).encode(
        alt.X("value:Q", title=title),
        alt.Shape("source:N", legend=legend).scale(domain=shown, range=[shapes[s] for s in shown]),
    )
    bars = base.mark_rule(strokeWidth=2).encode(x, x2="high:Q")
    height = rows["option"].nunique() * (14 + 11 * len(shown)) + 130
    return alt.LayerChart(layer=[bars, dots], height=height)
