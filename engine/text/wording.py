"""How figures are put into words, the same on screen and on paper."""

import math
from collections.abc import Sequence
from datetime import UTC, date, datetime
from typing import Protocol

# No figure on the shared screen or on paper describes fewer people than this.
SMALLEST_GROUP = 5

INTENDED_USE = (
    "Tandem informs a conversation; it does not diagnose or prescribe. "
    "It is not clinically validated and has no regulatory status."
)
RULES_NOTE = "No warning does not mean safe."


class Measured(Protocol):
    @property
    def unit(self) -> str: ...


def count_in_100(share: float) -> str:
    """A rare event is never shown as 0, nor a likely one as certain."""
    if share < 0.01:
        return "under 1"
    return "over 99" if share > 0.99 else str(round(100 * share))


def in_100(share: float) -> str:
    return f"{count_in_100(share)} in 100"


def adding_to_100(shares: Sequence[float]) -> list[int]:
    """Rounded by largest remainder."""
    exact = [100 * share / sum(shares) for share in shares]
    counts = list(map(math.floor, exact))
    by_remainder = sorted(range(len(exact)), key=lambda place: counts[place] - exact[place])
    raised = by_remainder[: 100 - sum(counts)]
    return [count + (place in raised) for place, count in enumerate(counts)]


def span(low: str, high: str) -> str:
    return low if low == high else f"{low} to {high}"


def decimals(scale: float) -> int:
    """As many as show a fiftieth of `scale`."""
    return max(0, -math.floor(math.log10(abs(scale) / 50)))


def rounded(number: float, scale: float) -> str:
    return f"{round(number, decimals(scale)) + 0.0:,.{decimals(scale)}f}".replace("-", "−")


def with_unit(number: str, unit: str) -> str:
    return f"{number}{'' if unit in ('', '%') else ' '}{unit}"


def state(level: str) -> str:
    return level.replace("_", " ")


def value_text(value: float | str | None, variable: Measured) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "not known"
    if isinstance(value, str):
        return state(value)
    digits = f"{value:,.10g}"
    return with_unit(digits.replace("-", "−"), variable.unit)


def approximate(number: float, variable: Measured) -> str:
    """For a computed number, which has more digits than it deserves."""
    return value_text(float(f"{number:.3g}"), variable)


def people(count: int) -> str:
    return f"fewer than {SMALLEST_GROUP}" if 0 < count < SMALLEST_GROUP else f"{count:,}"


def head_count(count: int) -> str:
    return f"{people(count)} patients"


def day(when: date | None) -> str:
    return f"{when.day} {when:%b %Y}" if when else "undated"


def duration(days: float) -> str:
    """In the largest unit of which there are at least two."""
    units = {"years": 365.25, "months": 365.25 / 12}
    unit = next((name for name, length in units.items() if abs(days) >= 2 * length), "days")
    return f"{days / units.get(unit, 1):,.{int(unit == 'years')}f} {unit}"


def moment(utc: datetime) -> str:
    local = utc.replace(tzinfo=UTC).astimezone()
    return f"{day(local)}, {local:%H:%M}"


def listed(names: Sequence[str], most: int = 3, last: str = "and") -> str:
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} others"]
    if any(" and " in name or "," in name for name in names):
        return "; ".join(names)
    return f" {last} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def p_value(p: float) -> str:
    if math.isnan(p):
        return "not known"
    return "< 0.001" if p < 0.001 else f"= {p:.3f}" if p < 0.1 else f"= {p:.2f}"
