"""All that a patient is shown, as finished sentences. A decision keeps it, so it never changes."""

from dataclasses import dataclass, field

from tandem.engine.text.curves import Curve, TimeAxis


@dataclass(frozen=True)
class Entry:
    """An option, at the head of its column or in the ranking."""

    key: str
    label: str
    place: str = ""
    rank: int | None = None
    fit: float | None = None
    mark: str = "none"
    badges: dict[str, str] = field(default_factory=dict)  # by kind
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class CardCell:
    """What one card says of one option."""

    sentence: str
    figure: str = ""
    difference: str = ""
    details: list[str] = field(default_factory=list)
    share: float | None = None  # for an icon array
    other_share: float | None = None  # from which its difference is marked
    bar: tuple[float, float, float] | None = None  # the value and its interval, from 0 to 1
    curve: Curve | None = None


@dataclass(frozen=True)
class ConcernCard:
    key: str
    title: str
    cells: list[CardCell]  # beside the entries
    when: str = ""
    headline: str = ""
    legend: str = ""  # of the icon arrays
    is_harm: bool = False
    axis: TimeAxis | None = None
    curve_title: str = ""

    def curves(self, entries: list[Entry]) -> list[tuple[str, Curve]]:
        pairs = zip(entries, self.cells, strict=True)
        return [(entry.label, cell.curve) for entry, cell in pairs if cell.curve]


@dataclass(frozen=True)
class Conclusion:
    decision: str
    instructions: list[str]
    warnings: list[str]
    next_steps: list[str]
    health_record_note: str


@dataclass(frozen=True)
class Conversation:
    language: str
    title: str
    introduction: list[str]
    priorities: list[str]
    verdict: list[str]
    entries: list[Entry]
    cards: list[ConcernCard]
    ruled_out: list[str]
    questions: list[str]
    sources: list[str]
    conclusion: Conclusion
