"""The chance of an event over time: the one drawing for screen and paper."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, StrictUndefined

COLOURS = ("#0b6b68", "#a8480f", "#2b5fb3", "#4b2e91")
DASHES = ("none", "7 4", "2 4", "9 3 2 3")
TOPS = (5, 10, 20, 40, 60, 80, 100)
_template = Environment(autoescape=True, undefined=StrictUndefined).from_string(
    Path(__file__).with_name("curves.svg").read_text(encoding="utf-8")
)


@dataclass(frozen=True)
class TimeAxis:
    unit: str
    ticks: list[str]  # evenly spaced, from 0 to the period
    steps: int  # of a whole curve
    scale: str = "in 100"
    followed: str = "Patients still followed"


@dataclass(frozen=True)
class Curve:
    """At each step of the axis, for as long as enough patients were followed."""

    values: list[float]
    low: list[float]
    high: list[float]
    followed: list[str]  # by tick


def curves_drawing(axis: TimeAxis, curves: Sequence[tuple[str, Curve]], width: int = 720) -> str:
    """SVG of up to four named curves, which differ without colour too."""
    highest = 100 * max(max(curve.high) for _, curve in curves)
    top = next(top for top in TOPS if top >= highest - 1e-9)
    left, right, floor = (150 if width > 500 else 64), width - 24, (200 if width > 500 else 130)

    def points(shares: list[float]) -> list[str]:
        return [
            f"{left + (right - left) * step / axis.steps:.1f},"
            f"{floor - (floor - 22) * 100 * share / top:.1f}"
            for step, share in enumerate(shares)
        ]

    lines = [
        {
            "name": name,
            "colour": colour,
            "dash": dash,
            "line": " ".join(points(curve.values)),
            "band": " ".join([*points(curve.high), *points(curve.low)[::-1]]),
            "followed": curve.followed,
        }
        for (name, curve), colour, dash in zip(curves, COLOURS, DASHES, strict=False)
    ]
    return _template.render(
        axis=axis, lines=lines, top=top, width=width, left=left, right=right, floor=floor
    )
