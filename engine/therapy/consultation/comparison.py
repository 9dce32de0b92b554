"""The options as one patient sees them. A decision keeps this whole, so it holds the words too."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from tandem.engine.conditions.schema import Condition
from tandem.engine.records.safety import NEEDS_REASON, Finding, Mark, mark_of, reasons
from tandem.engine.text.curves import Curve, TimeAxis
from tandem.engine.text.messages import joined, say


@dataclass(frozen=True)
class Difference:
    """A figure less that of the option compared with."""

    value: float
    low: float
    high: float
    text: str
    interval: str


@dataclass(frozen=True)
class Figure:
    """One aspect of one option."""

    value: float
    low: float
    high: float
    is_share: bool
    patients: int
    unknown: int
    text: str
    interval: str
    basis: str
    difference: Difference | None = None
    levels: dict[str, int] = field(default_factory=dict)  # an ordinal's shares in 100, best first
    curve: Curve | None = None
    time_gained: str = ""  # over the option compared with
    trials: int = 0
    grade: str = ""  # of its certainty, where there are trials

    @property
    def levels_text(self) -> str:
        return ", ".join(self._level_words)

    @property
    def other_levels(self) -> str:
        """Those beside the quoted one."""
        return ", ".join(self._level_words[1:])

    @property
    def _level_words(self) -> list[str]:
        return [f"{level} {count or 'under 1'}" for level, count in self.levels.items()]

    @property
    def suits_icons(self) -> bool:
        """A hundred drawn people look exact, so a very uncertain share gets none."""
        return self.is_share and self.high - self.low <= 0.6


@dataclass(frozen=True)
class Criterion:
    key: str
    label: str
    heading: str  # what its figures count
    period: str
    scale: str
    weight: float
    is_fact: bool
    is_harm: bool
    scoring: str = ""  # how a figure becomes a score from 0 to 100
    is_ordinal: bool = False
    axis: TimeAxis | None = None  # of an event
    is_optional: bool = False  # shown only once it has a weight


@dataclass(frozen=True)
class Standing:
    rank: int
    fit: float
    low: float
    high: float
    chance_first: float | None  # None: nothing to compare it with
    is_leading: bool = False
    scores: dict[str, int] = field(default_factory=dict)  # by criterion that has a weight


@dataclass(frozen=True)
class Choice:
    key: str
    label: str
    drug_class: str
    mark: Mark
    findings: list[Finding]
    reasons: list[str]
    tried: str
    figures: dict[str, Figure]  # lacks an aspect with too few patients to say
    facts: dict[str, str]
    caveats: list[str]
    standing: Standing | None
    sources: str = ""  # the published studies behind its figures
    unusual_in: list[str] = field(default_factory=list)  # beside those who had it

    @property
    def needs_reason(self) -> bool:
        """To be chosen: it is ruled out, or it is not known whether some rule applies."""
        return self.mark in NEEDS_REASON or any(found.open_inputs for found in self.findings)

    def filtered(
        self, condition: Condition, categories: Collection[str], sources: Collection[str]
    ) -> "Choice":
        """With only these categories' and sources' cautions. No filter hides an absolute rule."""
        kept = [
            found
            for found in self.findings
            if found.absolute or (found.category in categories and found.source in sources)
        ]
        return replace(
            self,
            findings=kept,
            mark=mark_of(kept),
            reasons=list(map(str, reasons(kept, condition))),
        )


@dataclass(frozen=True)
class Turn:
    """The smallest move of one slider that changes the leader."""

    criterion: str
    weight: float
    option: str


@dataclass(frozen=True)
class Comparison:
    criteria: list[Criterion]
    choices: list[Choice]  # by rank, then those without a fit, then the excluded
    verdict: str
    turning_point: str
    not_personal: str = ""
    unchecked: str = ""
    not_counted: str = ""
    lead: str = ""  # what the leading options are clearly ahead of
    versus: str | None = None
    randomised: bool = False
    sources_note: str = ""
    kind: str = ""  # of the verdict, where any option is ranked
    turn: Turn | None = None

    @property
    def source(self) -> str:
        """Of all the figures together: records, trials or both."""
        figures = [figure for choice in self.choices for figure in choice.figures.values()]
        if not any(figure.trials for figure in figures):
            return "records"
        return "both" if any(figure.patients for figure in figures) else "trials"

    @property
    def trials_alone_note(self) -> str:
        """Where some figures come from trials alone, and others do not."""
        figures = (figure for choice in self.choices for figure in choice.figures.values())
        is_mixed = self.source == "both" and not all(figure.patients for figure in figures)
        return say("trials.some_alone") * is_mixed

    @property
    def versus_label(self) -> str:
        return self.choice(self.versus).label if self.versus else ""

    def difference_words(self, figure: Figure) -> str:
        if not (found := figure.difference):
            return ""
        words = {"text": found.text, "interval": found.interval, "versus": self.versus_label}
        return say("difference.in_full", **words, is_share=figure.is_share)

    @property
    def shown_criteria(self) -> list[Criterion]:
        return [item for item in self.criteria if item.weight or not item.is_optional]

    def curves(self, event: str, choices: Sequence[Choice]) -> list[tuple[str, Curve]]:
        figures = ((choice.label, choice.figures.get(event)) for choice in choices)
        return [(label, figure.curve) for label, figure in figures if figure and figure.curve]

    def lacks_curves(self, event: str) -> bool:
        """Whether the event has figures, from trials alone, and so no course over time."""
        return any(event in c.figures and not c.figures[event].curve for c in self.choices)

    @property
    def records_note(self) -> str:
        if self.source == "records":
            return say("ranking.records", randomised=self.randomised)
        note = say("trials.records", source=self.source, randomised=self.randomised)
        return joined([note, self.trials_alone_note], " ")

    @property
    def has_leading_group(self) -> bool:
        leading = [
            choice for choice in self.choices if choice.standing and choice.standing.is_leading
        ]
        return 1 < len(leading) < len(self.ranked)

    def choice(self, key: str) -> Choice:
        return next(choice for choice in self.choices if choice.key == key)

    @property
    def ranked(self) -> list[Choice]:
        return [choice for choice in self.choices if choice.standing]

    @property
    def excluded_by_reason(self) -> dict[str, list[Choice]]:
        """Gathered under the first reason of each."""
        by_reason: dict[str, list[Choice]] = {}
        for choice in self.excluded:
            reason = next(found.text for found in choice.findings if found.mark is Mark.EXCLUDED)
            by_reason.setdefault(reason, []).append(choice)
        return by_reason

    @property
    def exclusions(self) -> list[str]:
        return [
            f"{', '.join(choice.label for choice in choices)}: {reason}"
            for reason, choices in self.excluded_by_reason.items()
        ]

    @property
    def excluded(self) -> list[Choice]:
        return [choice for choice in self.choices if choice.mark is Mark.EXCLUDED]
