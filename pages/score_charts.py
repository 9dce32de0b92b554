"""Charts of how well methods did."""

import altair as alt
import pandas as pd

from tandem.engine.text import wording
from tandem.pages.charts import PALE, SERIES, SLATE, TEAL

SIGNIFICANT = 0.05


def boxes(quartiles: pd.DataFrame, title: str) -> alt.LayerChart:
    base = alt.Chart(quartiles).encode(alt.Y("method:N", sort=None, title=None))
    whiskers = base.mark_rule(color=SLATE).encode(alt.X("low:Q", title=title), x2="high:Q")
    box = base.mark_bar(color=PALE, stroke=TEAL, size=14).encode(x="first:Q", x2="third:Q")
    median = base.mark_tick(color=TEAL, thickness=3, size=14).encode(x="median:Q")
    return alt.LayerChart(layer=[whiskers, box, median], height=alt.Step(22))


def p_grid(pairs: pd.DataFrame) -> alt.LayerChart:
    """`pairs` has one, other, better and p."""
    order = list(dict.fromkeys([*pairs["one"], *pairs["other"]]))
    differs = pairs["p"] < SIGNIFICANT
    arrows = (pairs["better"] == pairs["one"]).map({True: "▲", False: "▼"}).where(differs, "")
    texts = pairs["p"].map(wording.p_value).str.replace(r"[= ]|(?<!\d)0(?=\.)", "", regex=True)
    base = alt.Chart(pairs.assign(differs=differs, text=arrows + texts)).encode(
        alt.X("other:N", sort=order, title=None).axis(labelAngle=-30, labelOverlap=False),
        alt.Y("one:N", sort=order, title=None),
    )
    cells = base.mark_rect(stroke="white").encode(
        color=alt.when(alt.datum.differs).then(alt.value(PALE)).otherwise(alt.value("#f3f4f5"))
    )
    labels = base.mark_text(fontSize=11).encode(text="text:N")
    return alt.LayerChart(layer=[cells, labels], height=alt.Step(26))


def over_sizes(curves: pd.DataFrame, value: str, title: str) -> alt.Chart:
    return (
        alt.Chart(curves, height=340)
        .mark_line(point=alt.OverlayMarkDef(size=45))
        .encode(
            alt.X("size:Q", title="Neighbours (K)").scale(type="log", nice=False),
            alt.Y(f"{value}:Q", title=title).scale(zero=False),
            alt.Color("method:N", title=None).scale(range=SERIES),
            alt.Shape("method:N", title=None),
            tooltip=["method:N", "size:Q", alt.Tooltip(f"{value}:Q", format=".3f")],
        )
    )


def calibration(groups: pd.DataFrame, title: str, size: int = 290) -> alt.LayerChart:
    """`groups` has predicted, observed, low and high."""
    values = groups[["predicted", "low", "high"]].stack().dropna()
    ends = [values.min(), values.max()] if len(values) else [0, 1]
    scale = alt.Scale(domain=ends, zero=False)
    x, y = (
        alt.X("predicted:Q", title="Predicted", scale=scale),
        alt.Y(title="Observed", scale=scale),
    )
    ideal = alt.Chart(pd.DataFrame({"predicted": ends})).mark_line(color=SLATE, strokeDash=[4, 4])
    points = alt.Chart(groups).encode(x)
    layers = [
        ideal.encode(x, y.field("predicted").type("quantitative")),
        points.mark_rule(color=TEAL).encode(y="low:Q", y2="high:Q"),
        points.mark_circle(color=TEAL, size=60, opacity=1).encode(
            y="observed:Q", tooltip=["predicted:Q", "observed:Q", "n:Q"]
        ),
    ]
    return alt.LayerChart(layer=layers, title=title, width=size, height=size)


def roc(curves: pd.DataFrame) -> alt.Chart:
    """`curves` has method, and the false and true positive rates."""
    legend = alt.Legend(symbolType="stroke")
    return (
        alt.Chart(curves, width=480, height=340)
        .mark_line()
        .encode(
            alt.X("false_rate:Q", title="False positive rate"),
            alt.Y("true_rate:Q", title="True positive rate"),
            alt.Color("method:N", title=None, sort=None, legend=legend).scale(range=SERIES),
            alt.StrokeDash("method:N", title=None, sort=None, legend=legend),
        )
    )
