"""The default method: a pooled model per aspect."""

from functools import partial

import numpy as np
import pandas as pd

from tandem.engine.common.model_cache import ModelCache
from tandem.engine.conditions.aspects import Band
from tandem.engine.records.decision_points import DecisionPoints
from tandem.engine.text.wording import SMALLEST_GROUP
from tandem.engine.therapy.methods.estimates import Answers, Estimates
from tandem.engine.therapy.methods.pooled.model import PooledModel
from tandem.engine.therapy.methods.pooled.regression import Reach
from tandem.engine.therapy.training.data import TrainingData

DRAWS = 2000


class Pooled:
    def __init__(
        self, training: TrainingData, model_cache: ModelCache, reach: Reach = Reach.ORDER
    ) -> None:
        self._training, self._condition = training, training.condition
        self._model_cache, self._reach = model_cache, reach
        self._models: dict[tuple[str, Band | None], PooledModel] = {}

    def answer(self, questions: DecisionPoints) -> Answers:
        return Answers(
            {key: self.estimate(key, questions) for key in self._condition.aspects},
            {
                key: np.tile(support.patients, (len(questions), 1))
                for key, support in self._training.support.items()
            },
            ["The records give no stable estimate"] * len(questions),
        )

    def attribute_weights(self) -> pd.Series | None:
        moves = self.relevance().mean()
        return moves / moves.sum() if moves.sum() else None

    def model(self, aspect: str, band: Band | None = None) -> PooledModel | None:
        """With a band, the model of the chance that the outcome falls in it."""
        training = self._training
        if training.support[aspect].patients.max() < SMALLEST_GROUP:
            return None
        if (aspect, band) not in self._models:
            courses = np.flatnonzero(training.evidence[aspect].notna())
            outcomes = training.evidence[aspect].to_numpy()[courses]
            inputs = self._condition.meaning, training.start_digests[courses], outcomes
            self._models[aspect, band] = PooledModel(
                self._condition,
                aspect,
                training.starts.take(courses),
                band.holds(outcomes).astype(float) if band else outcomes,
                shares=bool(band) or self._condition.aspects[aspect].likelihood != "gaussian",
                reach=self._reach,
                recall=partial(
                    self._model_cache.recall,
                    f"{self._reach} {aspect} {band and (band.low, band.high)}",
                    inputs,
                ),
            )
        model = self._models[aspect, band]
        return model if model.converged else None

    def estimate(
        self, aspect: str, questions: DecisionPoints, band: Band | None = None
    ) -> Estimates:
        """NaN where there are too few patients like this one to say."""
        thin = self._training.support[aspect].too_few(questions)
        model = self.model(aspect, band)
        return model.estimate(questions).without(thin) if model else Estimates.none(thin.shape)

    def share(self, aspect: str, questions: DecisionPoints, band: Band) -> Estimates:
        """The chance of an outcome in the band."""
        if self._condition.aspects[aspect].likelihood != "binomial":
            return self.estimate(aspect, questions, band)
        yes = self.estimate(aspect, questions)
        return (
            yes
            if band.holds(np.array(1.0))
            else Estimates(1 - yes.value, 1 - yes.high, 1 - yes.low)
        )

    def draws(self, question: DecisionPoints) -> dict[str, np.ndarray]:
        """Per aspect, plausible outcomes of all options, with errors tied across aspects."""
        models = {key: model for key in self._condition.aspects if (model := self.model(key))}
        shape = (len(models), DRAWS, len(self._condition.options))
        if not models:
            return {}
        # Aspects measured on the same patients err together, as their residuals do.
        residuals = pd.DataFrame(
            {
                key: pd.Series(model.residuals, self._training.evidence[key].dropna().index)
                for key, model in models.items()
            }
        )
        correlation = residuals.corr(min_periods=SMALLEST_GROUP).fillna(0).to_numpy(copy=True)
        np.fill_diagonal(correlation, 1)
        values, vectors = np.linalg.eigh(correlation)
        root = vectors * np.sqrt(np.maximum(values, 0))
        root /= np.linalg.norm(root, axis=1, keepdims=True)
        normals = np.tensordot(root, np.random.default_rng(0).standard_normal(shape), axes=1)
        return {
            key: model.draws(question, own)
            for (key, model), own in zip(models.items(), normals, strict=True)
        }

    def relevance(self) -> pd.DataFrame:
        """By option and attribute: how far it moves the fit under the starting weights."""
        moves = pd.DataFrame(index=range(len(self._condition.options)))
        for key, aspect in self._condition.aspects.items():
            if model := self.model(key):
                moves = moves.add(aspect.weight * model.relevance, fill_value=0)
        return moves.set_axis(list(self._condition.options))
