"""The two methods that give every patient the same answer."""

import numpy as np
import pandas as pd

from tandem.engine.conditions.schema import OPTION, PATIENT
from tandem.engine.records.decision_points import DecisionPoints
from tandem.engine.text.messages import Message
from tandem.engine.therapy.methods.estimates import Answers, Estimates
from tandem.engine.therapy.methods.published.averages import WeightedMeans
from tandem.engine.therapy.methods.published.matrix import OutcomeMatrix
from tandem.engine.therapy.training.data import TrainingData


class Average:
    """Each option's mean outcome over its consultations."""

    def __init__(self, training: TrainingData, fewest: int) -> None:
        matrix = OutcomeMatrix.of(training, pd.factorize(training.visits[PATIENT])[0])
        rows, options = np.flatnonzero(matrix.given >= 0), len(training.condition.options)
        tally = WeightedMeans(matrix, options, matrix.given[rows], rows, np.ones(len(rows)))
        self._estimates, self._patients = tally.means(fewest)

    def answer(self, questions: DecisionPoints) -> Answers:
        each = len(questions), 1
        return Answers(
            {
                key: Estimates(*(np.tile(part, each) for part in vars(found).values()))
                for key, found in self._estimates.items()
            },
            {key: np.tile(count, each) for key, count in self._patients.items()},
            [Message("evidence.too_few")] * len(questions),
        )

    def attribute_weights(self) -> None:
        return None


class Popularity:
    """The number of consultations at which each option was given."""

    def __init__(self, training: TrainingData, fewest: int) -> None:
        self._aspects = training.condition.aspects
        counts = training.visits.groupby(OPTION)[PATIENT].agg(["size", "nunique"])
        counts = counts.reindex(list(training.condition.options))
        self._popularity = counts["size"].where(counts["nunique"] >= fewest).to_numpy(float)

    def answer(self, questions: DecisionPoints) -> Answers:
        popularity = np.tile(self._popularity, (len(questions), 1))
        return Answers(
            dict.fromkeys(self._aspects, Estimates.none(popularity.shape)),
            dict.fromkeys(self._aspects, np.zeros(popularity.shape, int)),
            [Message("evidence.too_few_given")] * len(questions),
            popularity,
        )

    def attribute_weights(self) -> None:
        return None
