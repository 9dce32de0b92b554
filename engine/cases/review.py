"""One case before the board: what was decided for those like it, and the closest of them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tandem.engine.cases.association import Selection
from tandem.engine.cases.board import Board, CaseMethod
from tandem.engine.cases.case_base import attribute_values
from tandem.engine.common.errors import InputError
from tandem.engine.conditions.aspects import Aspect
from tandem.engine.conditions.schema import DATE, OPTION, PATIENT
from tandem.engine.measures.survival import EventTimes
from tandem.engine.records import safety
from tandem.engine.records.safety import NEEDS_REASON
from tandem.engine.records.snapshot import Records
from tandem.engine.records.visit import Visit
from tandem.engine.store.audit import Event
from tandem.engine.store.consultations import load_visits
from tandem.engine.store.database import Store
from tandem.engine.text import wording
from tandem.engine.text.messages import Message, joined

CLOSEST = 6


@dataclass(frozen=True)
class Share:
    key: str
    label: str
    share: float
    count: int
    outcomes: list[str]
    mark: safety.Mark
    reasons: list[Message]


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
        self.voters = int(self._ballot.counts.sum())
        self._findings = safety.findings_for(self.condition, visits, records.today)

    def warnings_for(self, option: str) -> list[Message]:
        return safety.reasons(self._findings.get(option, []), self.condition)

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
            got_it = (self._ballot.votes[0] > 0) & (cases.decided == place)
            outcomes = cases.outcomes[got_it]
            found.append(
                Share(
                    key,
                    self.condition.option_label(key),
                    float(self._ballot.shares[0, place]),
                    len(outcomes),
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
                self.condition.option_label(row[OPTION]),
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


def earlier_decisions(records: Records, visit: Visit) -> list[str]:
    rows = visit.earlier(visit.stored_in(records)).dropna(subset=OPTION)
    return [
        records.condition.option_label(option) + ("" if pd.isna(day) else f" ({wording.day(day)})")
        for option, day in rows.loc[
            rows[OPTION] != rows[OPTION].shift(), [OPTION, DATE]
        ].itertuples(index=False)
    ]


def record_board_decision(store: Store, records: Records, visit: Visit, option: str) -> None:
    condition = records.condition
    event = Event("recorded a board's decision", condition.name, visit.patient)
    with store.writing(event) as connection:
        visits = load_visits(connection, condition, "" if visit.is_new else visit.patient)
        findings = safety.findings_for(condition, visit.with_history(visits), records.today)[option]
        if safety.mark_of(findings) in NEEDS_REASON:
            raise InputError(
                f"{joined(safety.reasons(findings, condition))}. To choose it even so, record "
                "the decision on the Consultation page, which asks for the reason."
            )
        stored = visit.write(connection, {OPTION: option})
    visit.mark_saved(stored)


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
