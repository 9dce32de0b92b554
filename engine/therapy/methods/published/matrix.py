"""The paper's matrices: X, A-hist, A-all and Y, with a row per consultation."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from tandem.engine.conditions.schema import OPTION, PATIENT, Condition
from tandem.engine.records.decision_points import DecisionPoints, at_every_visit
from tandem.engine.therapy.ranking.weights import affinity, scaled_aspects
from tandem.engine.therapy.training.data import TrainingData


@dataclass(frozen=True)
class Profiles:
    """Patients at a moment of choice, as numbers. NaN is unknown."""

    person: np.ndarray  # the place among the matrix's people, or -1 for a stranger
    attributes: np.ndarray
    history: np.ndarray  # per option, the affinity of its latest result known that day

    @classmethod
    def of(cls, points: DecisionPoints, condition: Condition, person: np.ndarray) -> "Profiles":
        attributes = np.empty((len(points), len(condition.predictors)))
        for column, (key, attribute) in enumerate(condition.predictors.items()):
            attributes[:, column] = attribute.as_numbers(points.rows[key])
        results = pd.DataFrame(
            {
                "point": points.earlier["point"],
                OPTION: pd.Index(condition.options).get_indexer(points.earlier[OPTION]),
                "affinity": affinity(condition, points.latest_results.to_numpy(), partly=True),
            }
        ).dropna()
        latest = results[results[OPTION] >= 0].drop_duplicates(["point", OPTION], keep="last")
        history = np.full((len(points), len(condition.options)), np.nan)
        history[latest["point"], latest[OPTION]] = latest["affinity"]
        return cls(person, attributes, history)

    def __len__(self) -> int:
        return len(self.person)

    def take(self, rows: np.ndarray | slice) -> "Profiles":
        return Profiles(self.person[rows], self.attributes[rows], self.history[rows])


@dataclass(frozen=True)
class OutcomeMatrix:
    """In order of patient and date, from each patient's first outcome on."""

    condition: Condition
    profiles: Profiles
    given: np.ndarray  # the option's position, or -1 where the consultation has no outcome
    outcomes: np.ndarray  # a column per aspect
    is_start: np.ndarray

    @classmethod
    def of(cls, training: TrainingData, person: np.ndarray) -> "OutcomeMatrix":
        condition, visits = training.condition, training.visits
        has_outcome = training.visit_outcomes.notna().any(axis=1)
        everything = cls(
            condition,
            Profiles.of(at_every_visit(visits, training.courses, condition), condition, person),
            np.where(has_outcome, pd.Index(condition.options).get_indexer(visits[OPTION]), -1),
            training.visit_outcomes.to_numpy(dtype=float),
            visits.index.isin(training.courses.start_visits),
        )
        useful = has_outcome.groupby(visits[PATIENT]).cummax().to_numpy(dtype=bool)
        return everything if useful.all() else everything.take(np.flatnonzero(useful))

    def __len__(self) -> int:
        return len(self.given)

    def take(self, rows: np.ndarray) -> "OutcomeMatrix":
        """`rows` must hold all of a patient's outcomes or none."""
        return replace(
            self,
            profiles=self.profiles.take(rows),
            given=self.given[rows],
            outcomes=self.outcomes[rows],
            is_start=self.is_start[rows],
        )

    @cached_property
    def sources(self) -> np.ndarray:
        """Per option, the row of the patient's latest outcome on it so far, or -1."""
        rows, person = np.arange(len(self), dtype=np.int32), self.profiles.person
        first_row = np.maximum.accumulate(np.where(np.diff(person, prepend=-1) != 0, rows, 0))
        on_option = self.given[:, None] == np.arange(len(self.condition.options))
        latest = np.maximum.accumulate(np.where(on_option, rows[:, None], -1), axis=0)
        return np.where(latest >= first_row[:, None], latest, -1)

    @cached_property
    def experience(self) -> np.ndarray:
        """Per option, the affinity of the latest outcome up to and including this consultation."""
        return np.append(self.affinities(partly=True), np.nan)[self.sources]

    def affinities(self, partly: bool = False) -> np.ndarray:
        outcomes = dict(zip(self.condition.aspects, self.outcomes.T, strict=True))
        return affinity(self.condition, scaled_aspects(self.condition, outcomes), partly)
