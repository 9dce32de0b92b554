"""A clinic's records, ready to answer by any method."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date
from functools import cached_property
from typing import cast

import joblib
import numpy as np
import pandas as pd

from tandem.engine.common.errors import InputError
from tandem.engine.common.model_cache import ModelCache
from tandem.engine.conditions.durations import duration_problem, whole_days
from tandem.engine.conditions.schema import Condition
from tandem.engine.records.courses import Courses
from tandem.engine.records.decision_points import DecisionPoints
from tandem.engine.records.snapshot import Records
from tandem.engine.therapy.evidence.trials import TrialEvidence, evidence_of
from tandem.engine.therapy.explanation.neighbours import NeighbourSearch
from tandem.engine.therapy.methods.estimates import Answers, Method
from tandem.engine.therapy.methods.pooled.method import Pooled
from tandem.engine.therapy.methods.registry import DEFAULT, METHODS, checked_method
from tandem.engine.therapy.ranking.certainty import negligible_margins
from tandem.engine.therapy.training.data import TrainingData

# The share of the similarity's weight that is spread evenly, so that no attribute is ignored.
EVEN_WEIGHT = 0.1


class Recommender:
    def __init__(
        self,
        condition: Condition,
        visits: pd.DataFrame | Callable[[], pd.DataFrame],
        today: date,
        model_cache: ModelCache | None = None,
        as_published: bool = False,
        courses: Courses | None = None,
        at: str | None = None,
        trials: TrialEvidence | None = None,
    ) -> None:
        self.condition, self.today = condition, today
        self.training = TrainingData(condition, visits, today, courses, at, trials)
        self._model_cache, self._as_published = model_cache or ModelCache(), as_published
        self._methods: dict[str, Method] = {}

    @property
    def pooled(self) -> Pooled:
        return cast(Pooled, self.method(DEFAULT))

    @cached_property
    def without_trials(self) -> Pooled:
        return Pooled(self.training, self._model_cache, with_trials=False)

    @property
    def negligible_margins(self) -> np.ndarray:
        return self.training.summary("margins", lambda: {"": negligible_margins(self.training)})[""]

    def method(self, name: str) -> Method:
        if checked_method(name) not in self._methods:
            self._methods[name] = METHODS[name].make(
                self.training, self._model_cache, self._as_published
            )
        return self._methods[name]

    def answer(self, questions: DecisionPoints, method: str = DEFAULT) -> Answers:
        answers = self.method(method).answer(questions)
        if self._as_published:
            return answers
        supported = {
            key: found.without(self.training.too_few(key, questions, answers.backing.get(key)))
            for key, found in answers.estimates.items()
        }
        return replace(answers, estimates=supported)

    def relevance(self, option: str) -> pd.Series:
        """The weight of each attribute in finding the option's neighbours; sums to 1."""
        moves = self.pooled.relevance().loc[option].reindex(self._gower.sources, fill_value=0)
        moves += 1e-12
        return (1 - EVEN_WEIGHT) * moves / moves.sum() + EVEN_WEIGHT / len(moves)

    def neighbours(self, question: DecisionPoints, option: str) -> pd.Series:
        return self._gower.nearest(
            question, self.training.courses_on(option), self.relevance(option)
        )

    @cached_property
    def _gower(self) -> NeighbourSearch:
        return NeighbourSearch(self.condition, self.training.starts)


def recommender_of(records: Records, at: str | None = None) -> Recommender:
    """`at` gives the events at another time than their periods. It refits nothing."""
    if at is not None:
        if not records.condition.events:
            raise InputError(f"{records.condition.name!r} has no event to give at another time.")
        if duration_problem(at) or not whole_days(at):
            raise InputError(f'Cannot read {at!r} as a length of time. Write it like "5 years".')
    return records.derived(_new_recommender, at)


def _new_recommender(records: Records, at: str | None) -> Recommender:
    found = Recommender(
        records.condition,
        records.visits,
        records.today,
        records.model_cache,
        courses=records.courses,
        at=at,
        trials=evidence_of(records),
    )
    if records.loading:
        basis = records.today, at, joblib.hash(records.trials)
        found.training.summaries = records.loading.series.summaries(records.courses, basis)
    return found
