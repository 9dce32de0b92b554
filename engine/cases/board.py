"""A condition's past decisions, ready to be asked about a case."""

from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Literal

import numpy as np
import pandas as pd

from tandem.engine.cases.advice import Advice, BoardDecision, decisions_in, load_advice, with_advice
from tandem.engine.cases.association import Association, Selection, associations
from tandem.engine.cases.case_base import CaseBase, attribute_values
from tandem.engine.cases.matching import Matching
from tandem.engine.cases.outliers import OutlierCheck
from tandem.engine.cases.scoring import cross_validated, paper_score
from tandem.engine.cases.voting import Ballot, Vote, processes_for
from tandem.engine.common.errors import InputError
from tandem.engine.common.model_cache import ModelCache
from tandem.engine.common.names import folded
from tandem.engine.common.parallel import Progress
from tandem.engine.conditions.schema import DATE, OPTION, PATIENT
from tandem.engine.measures.distance import blocks
from tandem.engine.measures.ranking import ranks
from tandem.engine.records import safety
from tandem.engine.records.carry_forward import carried_forward
from tandem.engine.records.decision_points import at_latest_visits
from tandem.engine.records.snapshot import Records
from tandem.engine.records.visit import Visit
from tandem.engine.store.consultations import ADVICE
from tandem.engine.store.database import Store
from tandem.engine.text.messages import Message, joined
from tandem.engine.text.wording import SMALLEST_GROUP

CaseMethod = Literal["vote", "paper"]
# The share of the cases that may be left out of the vote's tuning for being today's.
MOST_UNTUNED = 0.1
UNSELECTIVE = "Most past cases match under this rule, so these are about the overall shares."


class Board:
    def __init__(self, records: Records, advice: Advice = ()) -> None:
        self.condition, self._model_cache = records.condition, records.model_cache
        self._records, self._advice = records, advice
        self._visits = with_advice(records.visits, advice)
        self._before: tuple[object, Board] | None = None
        self.cases = CaseBase.of(records.condition, self._visits, records.today)
        self._ids = self.cases.rows[PATIENT].map(folded).to_numpy(object)
        self._matching = cache(partial(Matching, self.cases))
        self._accuracy: dict[Selection, tuple[pd.DataFrame, pd.DataFrame]] = {}

    @property
    def lacking_data(self) -> Message | None:
        more = SMALLEST_GROUP + 1 - self.cases.people
        return Message("cases.lacking", more=more) if more > 0 else None

    @property
    def associations(self) -> list[Association]:
        return self.cases.derived(associations)

    def decisions_for(self, visit: Visit) -> list[BoardDecision]:
        """All of this patient's, the earliest first."""
        visits = self._visits
        return [] if visit.is_new else decisions_in(visits[visits[PATIENT] == visit.patient])

    def decision_at(self, visit: Visit) -> BoardDecision | None:
        return next((found for found in self.decisions_for(visit) if found.day == visit.day), None)

    def decision_table(self) -> pd.DataFrame:
        """A row per stored case."""
        rows = self.cases.rows
        return rows[[PATIENT]].assign(
            date=rows[DATE].dt.strftime("%Y-%m-%d"), advised=rows[ADVICE], given=rows[OPTION]
        )

    def before(self, visit: Visit) -> "Board":
        """Without the visit's own decision, so that recording it changes nothing that was shown."""
        asked = visit.patient, visit.day
        if OPTION not in (visit.saved or {}) and not self.decision_at(visit):
            return self
        if self._before is None or self._before[0] != asked:
            visits = self._records.visits
            is_it = (visits[PATIENT] == visit.patient) & (visits[DATE] == pd.Timestamp(visit.day))
            # A look back at an earlier day must not push today's settings out of the cache.
            is_today = visit.day == self._records.today
            models = self._model_cache if is_today else ModelCache(self._model_cache)
            records = replace(self._records, visits=visits[~is_it], model_cache=models)
            self._before = asked, Board(records, self._advice)
        return self._before[1]

    def association_table(self, selection: Selection) -> pd.DataFrame:
        rows = [
            (
                association.attribute.label,
                association.phik,
                association.z,
                "yes" if association.is_selected(selection) else "no",
            )
            for association in self.associations
        ]
        table = pd.DataFrame(rows, columns=["attribute", "phik", "z", "selected"])
        return table.sort_values("phik", ascending=False, kind="stable", ignore_index=True)

    def method(self, name: CaseMethod, selection: Selection) -> Vote | Matching:
        if self.lacking_data:
            raise InputError(self.lacking_data)
        return self._vote if name == "vote" else self._matching(selection)

    def ask(
        self, rows: pd.DataFrame, name: CaseMethod, selection: Selection
    ) -> tuple[Ballot, list[str]]:
        """With a warning per case, or none. A stored patient is never their own neighbour."""
        values = attribute_values(self.condition, rows)
        is_same_patient = rows[PATIENT].map(folded).to_numpy(object)[:, None] == self._ids
        ballot = self.method(name, selection).ballot(values, is_same_patient)
        warnings = [joined([found]) for found in self._outliers.warnings(values, is_same_patient)]
        if name == "paper":
            is_selective = any(
                association.is_selected(selection) for association in self.associations
            )
            why = Message("cases.no_match" if is_selective else "cases.nothing_selected")
            warnings = [
                joined([warning, UNSELECTIVE * self.is_most(n)], " ") if n else str(why)
                for warning, n in zip(warnings, ballot.counts.sum(axis=1), strict=True)
            ]
        return ballot, warnings

    def is_most(self, count: int) -> bool:
        """So many of the cases that they cannot be called the most similar."""
        return bool(2 * count > len(self.cases))

    def table(self, visits: pd.DataFrame, name: CaseMethod, selection: Selection) -> pd.DataFrame:
        """A row per patient and option, for each patient's latest row."""
        condition, parts = self.condition, []
        questions = at_latest_visits(
            carried_forward(visits, condition), condition, self._records.today
        )
        rows, options = questions.rows, list(condition.options)
        for block in blocks(len(rows), len(self.cases)):
            ballot, warnings = self.ask(rows[block], name, selection)
            shares, others = np.split(ballot.shares, [len(options)], axis=1)
            rank = ranks(shares, np.zeros(shares.shape, bool), options)
            by_patient = safety.apply_rules(condition, questions.take(rows.index[block].to_numpy()))
            findings = [found for by_option in by_patient for found in by_option.values()]
            ends = ballot.intervals(self.method(name, selection).design_effect)
            low, high = (end[:, : len(options)].ravel().round(12) for end in ends)
            columns = {
                PATIENT: rows[block][PATIENT].repeat(len(options)).to_numpy(),
                OPTION: options * len(rank),
                "rank": pd.array(rank.ravel(), dtype="Int64"),
                "share": shares.ravel().round(12),
                "n": ballot.counts.sum(axis=1).repeat(len(options)),
                "got": ballot.counts[:, : len(options)].ravel(),
                "share_other": others.sum(axis=1).round(12).repeat(len(options)),
                "warning": np.repeat(warnings, len(options)),
                "rules": [safety.mark_of(found).value for found in findings],
                "reasons": [joined(safety.reasons(found, condition)) for found in findings],
                "low": low,
                "high": high,
            }
            parts.append(pd.DataFrame(columns))
        table = pd.concat(parts).sort_values([PATIENT, "rank", OPTION], ignore_index=True)
        return table if condition.rules else table.drop(columns=["rules", "reasons"])

    def paper_score(self, selection: Selection) -> Message:
        inputs = self.cases.content, selection
        found = self._model_cache.recall(
            "paper's score", inputs, lambda: paper_score(self.cases, selection)
        )
        return Message(
            "cases.score", **{key: float(found[key]) for key in ("coverage", "score", "baseline")}
        )

    def accuracy(
        self, selection: Selection, progress: Progress = lambda done, total: None
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """A row per method, and the vote's calibration."""
        self.method("paper", selection)  # refuses a store that is too small
        if selection not in self._accuracy:
            self._accuracy[selection] = cross_validated(
                self.cases, selection, model_cache=self._model_cache, progress=progress
            )
        return self._accuracy[selection]

    @cached_property
    def _vote(self) -> Vote:
        # Tuning takes long, so a meeting's own decisions join it only on the next day.
        is_new = (self.cases.rows[DATE] >= pd.Timestamp(self._records.today)).to_numpy()
        earlier = self.cases.take(~is_new)
        is_enough = is_new.mean() <= MOST_UNTUNED and earlier.people > SMALLEST_GROUP
        return Vote(
            self.cases, self._model_cache, earlier if is_enough else None, processes_for(self.cases)
        )

    @cached_property
    def _outliers(self) -> OutlierCheck:
        return OutlierCheck(
            self.cases, [association.is_selected(Selection()) for association in self.associations]
        )


def board_of(store: Store, records: Records) -> Board:
    with store.reading() as connection:
        advice = load_advice(connection, records.condition.name)
    return records.derived(Board, advice)
