"""A clinic's records, ready to answer by any method."""

from dataclasses import replace
from datetime import date
from functools import cached_property

import pandas as pd

from tandem.engine.common.model_cache import ModelCache
from tandem.engine.conditions.schema import Condition
from tandem.engine.records.decision_points import DecisionPoints
from tandem.engine.therapy.explanation.neighbours import NeighbourSearch
from tandem.engine.therapy.methods.estimates import Answers, Method
from tandem.engine.therapy.methods.pooled.method import Pooled
from tandem.engine.therapy.methods.registry import DEFAULT, checked_method
from tandem.engine.therapy.training.data import TrainingData

# The share of the similarity's weight that is spread evenly, so that no attribute is ignored.
EVEN_WEIGHT = 0.1


class Recommender:
    def __init__(
        self,
        condition: Condition,
        visits: pd.DataFrame,
        today: date,
        model_cache: ModelCache | None = None,
        as_published: bool = False,
    ) -> None:
        """`as_published` lets the paper's methods answer from one patient, as they do there."""
        self.condition, self.today = condition, today
        self.training = TrainingData(condition, visits, today)
        self._model_cache, self._as_published = model_cache or ModelCache(), as_published
        self.pooled = Pooled(self.training, self._model_cache)
        self._methods: dict[str, Method] = {DEFAULT: self.pooled}

    def method(self, name: str) -> Method:
        if checked_method(name) not in self._methods:
            # Its libraries are slow to import, and the default needs none of them.
            from tandem.engine.therapy.methods.published.catalogue import published_method

            self._methods[name] = published_method(
                name, self.training, self._model_cache, self._as_published
            )
        return self._methods[name]

    def answer(self, questions: DecisionPoints, method: str = DEFAULT) -> Answers:
        answers = self.method(method).answer(questions)
        if self._as_published:
            return answers
        supported = {
            key: found.without(self.training.support[key].too_few(questions))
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
