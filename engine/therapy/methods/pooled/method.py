"""The default method: a pooled model per aspect."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import cast

import numpy as np
import pandas as pd

from tandem.engine.common.model_cache import Arrays, ModelCache
from tandem.engine.common.threads import one_thread
from tandem.engine.conditions.aspects import Band
from tandem.engine.records.decision_points import DecisionPoints
from tandem.engine.text.messages import Message
from tandem.engine.text.wording import SMALLEST_GROUP
from tandem.engine.therapy.evidence.prior import TrialPrior
from tandem.engine.therapy.methods.estimates import Answers, Estimates
from tandem.engine.therapy.methods.pooled.event_learning import EventLearner
from tandem.engine.therapy.methods.pooled.event_model import EventModel
from tandem.engine.therapy.methods.pooled.learning import Learner
from tandem.engine.therapy.methods.pooled.model import PooledModel
from tandem.engine.therapy.methods.pooled.predictive import standard_normals
from tandem.engine.therapy.methods.pooled.terms import Reach
from tandem.engine.therapy.methods.pooled.trial_model import TrialModel
from tandem.engine.therapy.methods.pooled.updating import KeptFit
from tandem.engine.therapy.training.backing import TRIALS_WORTH, Backing
from tandem.engine.therapy.training.data import TrainingData

DRAWS = 1000
Model = PooledModel | TrialModel


class Pooled:
    def __init__(
        self,
        training: TrainingData,
        model_cache: ModelCache,
        reach: Reach = Reach.ORDER,
        with_trials: bool = True,
    ) -> None:
        self._backing = training.backing if with_trials else {}
        self._slot = f"{reach}" if with_trials else f"{reach} without trials"
        self._training, self._condition = training, training.condition
        self._model_cache, self._reach = model_cache, reach
        self._models: dict[tuple[str, Band | None], Model] = {}
        self._turns: dict[tuple[str, Band | None], threading.Lock] = {}

    def answer(self, questions: DecisionPoints) -> Answers:
        return Answers(
            {key: self.estimate(key, questions) for key in self._condition.aspects},
            {
                key: np.tile(support.patients, (len(questions), 1))
                for key, support in self._training.support.items()
            },
            [Message("evidence.unstable")] * len(questions),
            backing=self._backing,
        )

    def attribute_weights(self) -> pd.Series | None:
        moves = self.relevance().mean()
        return moves / moves.sum() if moves.sum() else None

    @one_thread()
    def model(self, aspect: str, band: Band | None = None) -> Model | None:
        """With a band, the model that gives the chance of an outcome in it."""
        training, band = self._training, band if self._is_number(aspect) else None
        backing = self.backing(aspect, band)
        prior = backing.prior if backing else None
        if training.support[aspect].patients.max() < SMALLEST_GROUP and not prior:
            return None
        if prior and backing and backing.is_alone and (aspect, band) not in self._models:
            self._models[aspect, band] = TrialModel(training.aspects[aspect], prior)
        if (aspect, band) not in self._models:
            # Whoever comes second waits for the first one's fit.
            with self._turns.setdefault((aspect, band), threading.Lock()):
                if (aspect, band) not in self._models:
                    self._models[aspect, band] = self._fitted(aspect, band, prior)
        model = self._models[aspect, band]
        return model if model.converged else None

    def _fitted(self, aspect: str, band: Band | None, prior: TrialPrior | None) -> PooledModel:
        slot = f"{self._slot} {aspect} {band and (band.low, band.high)}"
        shares = bool(band) or not self._is_number(aspect)
        learned = self._training.summary(
            slot, partial(self._learn, slot, aspect, band, shares, prior)
        )
        make: Callable[..., PooledModel] = PooledModel
        if aspect in self._condition.events:
            make = partial(EventModel, day=self._training.aspects[aspect].period_days)
        unknown = self._unknown_shares(aspect, band)
        return make(self._condition, aspect, learned, shares=shares, unknown=unknown, prior=prior)

    def _learn(
        self, slot: str, aspect: str, band: Band | None, shares: bool, prior: TrialPrior | None
    ) -> Arrays:
        training = self._training
        courses = np.flatnonzero(training.is_known[aspect])
        make: Callable[..., Learner]
        if aspect in training.times:
            make = partial(EventLearner, times=training.times[aspect][courses])
        else:
            outcomes = training.evidence[aspect].to_numpy()[courses]
            make = partial(
                Learner, outcomes=band.holds(outcomes).astype(float) if band else outcomes
            )
        starts, basis = training.starts.take(courses), (self._condition.meaning, prior)
        learner = make(
            self._condition, aspect, starts, shares=shares, reach=self._reach, prior=prior
        )
        return learner.learned(KeptFit(self._model_cache, slot, basis, training, courses))

    def backing(self, aspect: str, band: Band | None = None) -> Backing | None:
        """Trials tell a number's mean, and not the share of one of its bands."""
        return None if band and self._is_number(aspect) else self._backing.get(aspect)

    @one_thread()
    def estimate(
        self, aspect: str, questions: DecisionPoints, band: Band | None = None
    ) -> Estimates:
        """NaN where there are too few patients like this one to say."""
        backing = self.backing(aspect, band)
        thin = self._training.too_few(aspect, questions, backing)
        if (model := self.model(aspect, band)) is None:
            return Estimates.none(thin.shape)
        found = model.estimate(questions, None if self._is_number(aspect) else band).without(thin)
        if isinstance(model, TrialModel) or not self._training.may_be_one_sided(aspect):
            return found
        # The interval reaches to where the unknown outcomes are all alike. For a harm, all no.
        kept = 1 - self._unknown_shares(aspect, band)
        low, high = found.low * kept, 1 - (1 - found.high) * kept
        if not self._condition.aspects[aspect].is_harm:
            return replace(found, low=low, high=high)
        return (
            replace(found, high=high)
            if band and band.holds(np.array(0.0))
            else replace(found, low=low)
        )

    @one_thread()
    def over_time(self, event: str, question: DecisionPoints, days: np.ndarray) -> np.ndarray:
        """One patient's plausible chances, by draw, day and option. The event must have a model."""
        return cast(EventModel, self.model(event)).over_time(question, self._normals[event], days)

    def share(self, aspect: str, questions: DecisionPoints, band: Band) -> Estimates:
        """The chance of an outcome in the band."""
        return self.estimate(aspect, questions, band)

    @one_thread()
    def draws(
        self, questions: DecisionPoints, band_of: Mapping[str, Band | None] | None = None
    ) -> dict[str, np.ndarray]:
        """Per aspect with a model: plausible expected outcomes by draw, question and option.

        They are of a band's share for the aspects in `band_of`. An option that has too few
        patients for an estimate has draws all the same.
        """
        result = {}
        for key, normals in self._normals.items():
            band = (band_of or {}).get(key)
            if model := self.model(key, band):
                # The share of a number's band rises with its mean only if the band is high.
                if band and self._is_number(key):
                    middle = self._training.evidence[key].median()
                    normals, band = -normals if band.high <= middle else normals, None
                result[key] = model.draws(questions, normals, band)
        return result

    def relevance(self) -> pd.DataFrame:
        """By option and attribute: how far it moves the fit under the starting weights."""
        moves = pd.DataFrame(index=range(len(self._condition.options)))
        for key, aspect in self._condition.aspects.items():
            if model := self.model(key):
                moves = moves.add(aspect.weight * model.relevance, fill_value=0)
        return moves.set_axis(list(self._condition.options))

    def _unknown_shares(self, aspect: str, band: Band | None) -> np.ndarray:
        """By option. Where trials carry its figure, what counts is the whole clinic's share."""
        unknown, backing = self._training.unknown_outcomes[aspect], self.backing(aspect, band)
        due = unknown + self._training.support[aspect].patients
        lent = TRIALS_WORTH * (backing.trials > 0) if backing else 0
        return (unknown + lent * unknown.sum() / max(due.sum(), 1)) / np.maximum(due + lent, 1)

    def _is_number(self, aspect: str) -> bool:
        return self._condition.aspects[aspect].likelihood == "gaussian"

    @cached_property
    def _normals(self) -> dict[str, np.ndarray]:
        """Per aspect, by draw: a standard normal for each option's score, and then each shape."""
        models = {key: model for key in self._condition.aspects if (model := self.model(key))}
        if not models:
            return {}
        correlation = self._training.summary(
            f"{self._slot} correlation", lambda: {"": self._correlation(models)}
        )[""]
        values, vectors = np.linalg.eigh(correlation)
        root = (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T
        root /= np.linalg.norm(root, axis=1, keepdims=True)
        options = len(self._condition.options)
        widths = [options * (model.parameter_count - 1) for model in models.values()]
        normals = standard_normals(DRAWS, options * len(models) + sum(widths))
        scores, *shapes = np.split(
            normals, np.cumsum([options * len(models), *widths[:-1]]), axis=1
        )
        scores = root @ scores.reshape(DRAWS, len(models), options)
        return {
            key: np.hstack([scores[:, place], shapes[place]], dtype=np.float32)
            for place, key in enumerate(models)
        }

    def _correlation(self, models: dict[str, Model]) -> np.ndarray:
        """Aspects measured on the same patients err together, as their residuals do."""
        residuals = pd.DataFrame(
            {
                key: pd.Series(model.residuals, np.flatnonzero(self._training.is_known[key]))
                for key, model in models.items()
                if isinstance(model, PooledModel)
            },
            columns=list(models),
            dtype=float,
        )
        correlation = residuals.corr(min_periods=SMALLEST_GROUP).fillna(0).to_numpy(copy=True)
        if self._backing and (trials := self._training.trials):
            backed = [key for key in models if self._backing[key].prior]
            in_trials = trials.correlation.loc[backed, backed].reindex(models, columns=models)
            is_known = residuals.notna().to_numpy(float)
            courses = is_known.T @ is_known / len(self._condition.options)
            weight = in_trials.notna().to_numpy() * TRIALS_WORTH / (TRIALS_WORTH + courses)
            correlation += weight * (in_trials.fillna(0).to_numpy() - correlation)
        np.fill_diagonal(correlation, 1)
        return correlation
