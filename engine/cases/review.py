"""One case before the board: what was decided for those like it, and the closest of them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tandem.engine.cases.advice import BoardDecision
from tandem.engine.cases.association import Selection
from tandem.engine.cases.board import Board, CaseMethod
from tandem.engine.cases.case_base import attribute_values
from tandem.engine.conditions.aspects import Aspect
from tandem.engine.conditions.schema import OPTION, PATIENT, Condition
from tandem.engine.measures.survival import EventTimes
from tandem.engine.records import safety
from tandem.engine.records.snapshot import Records
from tandem.engine.records.visit import Visit
from tandem.engine.store.consultations import ADVICE
from tandem.engine.text import wording
from tandem.engine.text.messages import Message

CLOSEST = 6


@dataclass(frozen=True)
class Share:
    key: str
    label: str
    share: float
    interval: tuple[float, float]
    count: int
    followed: int  # of those, how many were then given it
    outcomes: list[str]
    mark: safety.Mark
    reasons: list[Message]

    @property
    def likely(self) -> str:
        return "likely " + wording.span(*map(wording.count_in_100, self.interval))


@dataclass(frozen=True)
class Detail:
    """One attribute of a close case."""

    text: str
    is_same: bool
    is_unknown: bool  # for either of the two
    importance: float


@dataclass(frozen=True)
class CloseCase:
    patient: str
    decision: str
    given: str  # empty if it was as advised
    similarity: float
    votes: bool
    details: dict[str, Detail]


class CaseReview:
    def __init__(
        self, board: Board, records: Records, visit: Visit, method: CaseMethod, selection: Selection
    ) -> None:
        self._board, self.condition = board, board.condition
        visits = visit.with_history(visit.stored_in(records))
        # A new patient's id may turn out to be somebody else's.
        self._row = visits.tail(1).assign(**{PATIENT: ""} if visit.is_new else {})
        self._method = board.method(method, selection)
        self._ballot, (self.warning,) = board.ask(self._row, method, selection)
        self._intervals = self._ballot.intervals(self._method.design_effect)
        self.voters = int(self._ballot.counts.sum())
        self._is_by_rule = method == "paper"
        self._findings = safety.findings_for(self.condition, visits, records.today)

    @property
    def heading(self) -> str:
        which = f"{self.voters:,} of the {len(self._board.cases):,} past cases"
        if self._is_by_rule:
            which += ", which match under the paper’s rule"
        elif not self._board.is_most(self.voters):
            which = f"the {self.voters:,} most similar cases"
        return f"What was decided for {which}"

    @property
    def outcome_headings(self) -> list[str]:
        aspects = self.condition.aspects.values()
        return [f"{aspect.heading(aspect.quoted_band)}, {aspect.when}" for aspect in aspects]

    @property
    def shares(self) -> list[Share]:
        """The likeliest first. Empty where nobody votes."""
        cases, found = self._board.cases, []
        for place, key in enumerate(cases.choices):
            findings = self._findings.get(key, [])
            is_voter = self._ballot.votes[0] > 0
            advised, got_it = (is_voter & (side == place) for side in (cases.decided, cases.given))
            low, high = (float(end[0, place]) for end in self._intervals)
            outcomes = cases.outcomes[got_it]
            found.append(
                Share(
                    key,
                    self.condition.option_label(key),
                    float(self._ballot.shares[0, place]),
                    (low, high),
                    int(advised.sum()),
                    int(np.sum(advised & got_it)),
                    [
                        _event(aspect, cases.times[name][got_it])
                        if name in cases.times
                        else _outcome(aspect, outcomes[name].dropna())
                        for name, aspect in self.condition.aspects.items()
                    ],
                    safety.mark_of(findings),
                    safety.reasons(findings, self.condition),
                )
            )
        return (
            sorted(found, key=lambda share: (-round(share.share, 12), share.key))
            if self.voters
            else []
        )

    def closest(self) -> tuple[dict[str, str], list[CloseCase]]:
        """This case's values, what matters most first, and the closest cases beside them."""
        cases, similarity, attributes = (
            self._board.cases,
            self._ballot.similarity[0],
            self.condition.predictors,
        )
        asked = attribute_values(self.condition, self._row)[0]
        same = cases.values == asked
        places = np.lexsort((-same.sum(axis=1), -similarity.round(12)))[:CLOSEST]
        places = places[np.isfinite(similarity[places])]
        importance = self._method.importance(asked, cases.values[places])
        order = np.argsort([-found.phik for found in self._board.associations], stable=True)
        keys = [list(attributes)[column] for column in order]
        close = [
            CloseCase(
                (row := cases.rows.iloc[place])[PATIENT],
                self.condition.option_label(row[ADVICE]),
                given_text(self.condition, row[OPTION]) * (row[OPTION] != row[ADVICE]),
                float(similarity[place]),
                bool(self._ballot.votes[0, place]),
                {
                    key: Detail(
                        wording.value_text(row[key], attributes[key]),
                        bool(same[place, column]),
                        bool(np.isnan(asked[column] + cases.values[place, column])),
                        float(weights[column]),
                    )
                    for key, column in zip(keys, order, strict=True)
                },
            )
            for place, weights in zip(places, importance, strict=True)
        ]
        return {
            key: wording.value_text(self._row[key].iloc[0], attributes[key]) for key in keys
        }, close


def given_text(condition: Condition, given: str | None) -> str:
    return condition.option_label(given) if isinstance(given, str) else "No treatment"


def decision_text(condition: Condition, decision: BoardDecision) -> str:
    given = f" (then given: {given_text(condition, decision.given)})"
    return condition.option_label(decision.advised) + given * (decision.given != decision.advised)


def _event(event: Aspect, times: EventTimes) -> str:
    if not times.reaches(event.period_days):
        return "too few followed that long"
    chance = float(times.incidence(event.period_days))
    return f"{wording.in_100(chance)} ({times.is_known.sum()} cases)"


def _outcome(aspect: Aspect, outcomes: pd.Series) -> str:
    if len(outcomes) < wording.SMALLEST_GROUP:
        return "too few to say"
    if band := aspect.quoted_band:
        figure = wording.in_100(band.holds(outcomes.to_numpy()).mean())
    else:
        figure = wording.with_unit(aspect.figure(outcomes.mean()), aspect.unit)
    return f"{figure} ({len(outcomes)} cases)"
