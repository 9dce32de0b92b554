"""The Hearing page's own drawings."""

import altair as alt
import pandas as pd

from tandem.engine.hearing import CAFPAS
from tandem.pages import markup
from tandem.pages.charts import RUST, SERIES, SLATE, TEAL


def audiogram(points: pd.DataFrame) -> str:
    """An SVG. Altair lacks the standard symbols, so a template draws it."""
    return markup.html("audiogram", points=points.to_dict("records"))


def quartiles(table: pd.DataFrame, title: str, ends: tuple[float, float]) -> alt.LayerChart:
    """`table` has the row, the source, and the first, median and third quartile."""
    sources = list(dict.fromkeys(table["source"]))
    legend = alt.Legend(orient="top", labelLimit=200, columns=2)
    base = alt.Chart(table).encode(
        alt.Y("row:N", sort=list(dict.fromkeys(table["row"])), title=None).axis(labelLimit=200),
        alt.YOffset("source:N", sort=sources),
        alt.Color("source:N", title=None, legend=legend).scale(domain=sources, range=SERIES),
    )
    scale = alt.Scale(domain=ends, clamp=True)
    bars = base.mark_rule(strokeWidth=3).encode(
        alt.X("first:Q", title=title, scale=scale), x2="third:Q"
    )
    medians = base.mark_point(filled=True, size=90, opacity=1).encode(
        alt.X("median:Q"),
        alt.Shape("source:N", title=None, legend=legend).scale(domain=sources),
        tooltip=[alt.Tooltip(f"{name}:Q", format=".2f") for name in ("first", "median", "third")],
    )
    zero = alt.Chart(table[:1]).mark_rule(aria=False, color=SLATE).encode(x=alt.datum(0))
    return alt.LayerChart(layer=[bars, medians, zero], height=380)


def between(curves: pd.DataFrame) -> alt.FacetChart:
    order = list(dict.fromkeys(curves["category"]))
    legend = alt.Legend(orient="top", symbolType="stroke", labelLimit=300)
    lines = (
        alt.Chart()
        .mark_line()
        .encode(
            alt.X("value:Q", title=None).scale(domain=[0, 1]).axis(values=[0, 0.5, 1]),
            alt.Y("density:Q", axis=None),
            alt.Color("category:N", title=None, legend=legend).scale(
                domain=order, range=[TEAL, RUST]
            ),
            alt.StrokeDash("category:N", title=None, legend=legend).scale(domain=order),
        )
    )
    patient = alt.Chart().mark_rule(color="black", strokeWidth=2).encode(x="max(patient):Q")
    layers = alt.LayerChart(data=curves, layer=[lines, patient], width=200, height=80)
    return layers.facet(alt.Facet("cafpa:N", sort=list(CAFPAS), title=None), columns=5)


def youden(indices: pd.DataFrame) -> alt.FacetChart:
    scale = alt.Scale(domain=[-0.2, 1], clamp=True)
    near = alt.datum["near the best"]
    points = (
        alt.Chart()
        .mark_point(filled=True, size=14)
        .encode(
            alt.X("experts:Q", title="Experts’ CAFPAs", scale=scale),
            alt.Y("model:Q", title="Predicted CAFPAs", scale=scale),
            color=alt.when(near).then(alt.value(RUST)).otherwise(alt.value(TEAL)),
            shape=alt.when(near).then(alt.value("triangle")).otherwise(alt.value("circle")),
        )
    )
    ends = {"x": alt.datum(-0.2), "y": alt.datum(-0.2), "x2": alt.datum(1), "y2": alt.datum(1)}
    diagonal = (
        alt.Chart()
        .transform_sample(1)
        .mark_rule(aria=False, color=SLATE, strokeDash=[4, 4])
        .encode(**ends)
    )
    layers = alt.LayerChart(data=indices, layer=[points, diagonal], width=205, height=205)
    header = alt.Header(labelExpr="split(replace(datum.value, ' or ', '|or '), '|')")
    return layers.facet(
        alt.Facet(
            "comparison:N", sort=list(indices["comparison"].unique()), title=None, header=header
        ),
        columns=5,
    )
