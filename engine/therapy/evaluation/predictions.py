"""Each method's answers for patients that it has not seen."""

from dataclasses import dataclass, replace
from datetime import date
from functools import partial

import numpy as np
import pandas as pd

from tandem.engine.common.errors import InputError
from tandem.engine.common.model_cache import ModelCache
from tandem.engine.common.parallel import Workers
from tandem.engine.conditions.schema import OPTION, PATIENT, Condition
from tandem.engine.measures.folds import patient_folds
from tandem.engine.measures.ranking import ranks
from tandem.engine.records.decision_points import DecisionPoints
from tandem.engine.therapy.evaluation.questions import Questions
from tandem.engine.therapy.evidence.trials import TrialEvidence
from tandem.engine.therapy.methods.estimates import Answers, Estimates
from tandem.engine.therapy.methods.pooled.method import Pooled
from tandem.engine.therapy.methods.pooled.terms import Reach
from tandem.engine.therapy.methods.published.collaborative import Collaborative
from tandem.engine.therapy.ranking.recommender import Recommender
from tandem.engine.therapy.ranking.weights import affinity, scaled_aspects, starting_weights
from tandem.engine.therapy.training.data import TrainingData

FOLDS = 5
MOST_LEFT_OUT_IN_TURN = 2000
ROWS_IN_MEMORY = 1_000_000
# What the default is measured against: each option's mean over its courses, that mean as the
# pooled model shrinks it, and the pooled model without its option × patient terms.
AVERAGE, SHRUNK_AVERAGE, SAME_ORDER = "@average", "@shrunk average", "@same order"
# The default as it would be with no trials stored.
WITHOUT_TRIALS = "@without trials"
_REACHES = {SHRUNK_AVERAGE: Reach.NOTHING, SAME_ORDER: Reach.PROGNOSIS}


@dataclass(frozen=True)
class Predictions:
    """One method's, with a row per question. Outcomes, fit and rank are the given option's."""

    outcomes: pd.DataFrame
    scores: pd.DataFrame  # fit, rank, first (the leading option), covered (the share ranked)
    sizes: list[int]  # per fold
    curves: list[pd.DataFrame]
    weights: list[pd.Series]

    @classmethod
    def joined(cls, parts: list["Predictions"]) -> "Predictions":
        return cls(
            pd.concat(part.outcomes for part in parts).sort_index(),
            pd.concat(part.scores for part in parts).sort_index(),
            [size for part in parts for size in part.sizes],
            [curve for part in parts for curve in part.curves],
            [weights for part in parts for weights in part.weights],
        )


@dataclass(frozen=True)
class _Fold:
    condition: Condition
    today: date
    as_published: bool
    visits: pd.DataFrame
    is_training: np.ndarray
    questions: DecisionPoints
    given: pd.Series  # by the question's number
    trials: TrialEvidence | None

    def predict(self, names: list[str]) -> dict[str, Predictions]:
        training = self.visits[self.is_training].reset_index(drop=True)
        recommender = Recommender(
            self.condition, training, self.today, None, self.as_published, trials=self.trials
        )
        return {name: self._predict(recommender, name) for name in names}

    def _predict(self, recommender: Recommender, name: str) -> Predictions:
        if name == AVERAGE:
            return self._scored(_averages(recommender.training, len(self.questions)))
        if name == WITHOUT_TRIALS:
            return self._scored(_or_average(recommender, self.questions))
        if name in _REACHES:
            reference = Pooled(recommender.training, ModelCache(), _REACHES[name])
            return self._scored(reference.answer(self.questions))
        method = recommender.method(name)
        found = self._scored(recommender.answer(self.questions, name))
        if isinstance(method, Collaborative) and method.curve["overlap"].any():
            found = replace(found, sizes=[method.size], curves=[method.curve])
        weights = method.attribute_weights()
        return found if weights is None else replace(found, weights=[weights])

    def _scored(self, answers: Answers) -> Predictions:
        condition, given = self.condition, (np.arange(len(self.given)), self.given.to_numpy())
        merits = answers.merits(condition, starting_weights(condition))
        rank = ranks(merits, np.zeros(merits.shape, bool), list(condition.options))
        outcomes = {key: found.value[given] for key, found in answers.estimates.items()}
        scores = {
            "fit": affinity(condition, scaled_aspects(condition, outcomes)),
            "rank": rank[given],
            "first": (rank == 1).argmax(axis=1),
            "covered": np.mean(~np.isnan(rank), axis=1),
        }
        index = self.given.index
        return Predictions(pd.DataFrame(outcomes, index), pd.DataFrame(scores, index), [], [], [])


def cross_validate(
    training: TrainingData,
    questions: Questions,
    names: list[str],
    as_published: bool,
    workers: Workers,
) -> dict[str, Predictions]:
    """`as_published` leaves out one patient at a time."""
    patients = training.visits[PATIENT]
    if as_published and (count := len(set(questions.patients))) > MOST_LEFT_OUT_IN_TURN:
        raise InputError(
            f"Leaving out one patient at a time is for up to {MOST_LEFT_OUT_IN_TURN:,} patients; "
            f"these records have {count:,}. Use the default protocol."
        )
    fold = pd.factorize(patients)[0] if as_published else patient_folds(patients, FOLDS)
    fold_of = pd.Series(fold, patients).loc[lambda folds: ~folds.index.duplicated()]
    asked_in = fold_of[questions.patients].to_numpy()
    # With few folds, a task per method keeps the workers busy and the progress smooth.
    batches = [names] if as_published else [[name] for name in names]
    tasks = []
    for number in np.unique(asked_in):
        asked = np.flatnonzero(asked_in == number)
        held_out = _Fold(
            training.condition,
            training.today,
            as_published,
            training.visits,
            fold != number,
            questions.points.take(asked),
            pd.Series(questions.given[asked], asked),
            training.trials,
        )
        tasks += [partial(held_out.predict, batch) for batch in batches]
    results = workers.run(tasks, most=max(1, ROWS_IN_MEMORY // len(patients)))
    return {
        name: Predictions.joined([result[name] for result in results if name in result])
        for name in names
    }


def _or_average(recommender: Recommender, questions: DecisionPoints) -> Answers:
    """Where the records alone give no figure, all they can offer is the clinic's average."""
    answers, means = (
        recommender.without_trials.answer(questions),
        recommender.training.evidence.mean(),
    )
    filled = {
        key: replace(found, value=np.where(np.isnan(found.value), means[key], found.value))
        for key, found in answers.estimates.items()
    }
    return replace(answers, estimates=filled)


def _averages(training: TrainingData, questions: int) -> Answers:
    means = training.evidence.groupby(training.courses.starts[OPTION]).mean()
    means = means.reindex(list(training.condition.options))
    tiled = {key: np.tile(column.to_numpy(float), (questions, 1)) for key, column in means.items()}
    return Answers(
        {key: Estimates(values, values, values) for key, values in tiled.items()}, {}, []
    )
