"""The `pooled` estimate of one outcome.

    g(E[y | patient x, option o]) = x · (β + γ_class(o) + δ_o)

g is a link (links.py) and x a row of the design (columns.py). See docs/methods/therapy.md.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from tandem.engine.common.model_cache import Arrays
from tandem.engine.conditions.aspects import Band
from tandem.engine.conditions.schema import Condition
from tandem.engine.records.decision_points import DecisionPoints
from tandem.engine.therapy.evidence.prior import TrialPrior
from tandem.engine.therapy.methods.estimates import Estimates
from tandem.engine.therapy.methods.pooled import predictive
from tandem.engine.therapy.methods.pooled.columns import Columns
from tandem.engine.therapy.methods.pooled.history import HistoryDesign
from tandem.engine.therapy.methods.pooled.likelihood import quadratic
from tandem.engine.therapy.methods.pooled.links import Link
from tandem.engine.therapy.methods.pooled.regression import Regression
from tandem.engine.therapy.methods.pooled.subgroups import subgroup_variances
from tandem.engine.therapy.methods.pooled.tree import Tree
from tandem.engine.therapy.training.backing import TRIALS_WORTH

QUESTIONS_PER_BATCH = 1000
# How far those with an unknown outcome may differ, in standard deviations of the outcome, and
# the correlation of that between options.
UNKNOWN_DIFFER_BY, UNKNOWN_ALIKE = 0.5, 0.5
# The distance by which a line overshoots counts as this many standard deviations of doubt.
OVERSHOOT_ERRORS = 1.5


class Asked(NamedTuple):
    rows: np.ndarray
    prediction: predictive.Prediction
    added: np.ndarray  # covariance between the options' scores that the regression does not know


class PooledModel:
    def __init__(
        self,
        condition: Condition,
        aspect: str,
        learned: Arrays,
        *,
        shares: bool,
        unknown: np.ndarray,
        prior: TrialPrior | None,
    ) -> None:
        """`learned` is from a `Learner`. With `shares`, the outcomes run from 0 to 1.

        `unknown` is the share of each option's patients whose outcome was due and is not known.
        """
        scale = condition.aspects[aspect]
        self._condition, self._learned, self._shares = condition, learned, shares
        self._possible, self._observed = (0, 1) if shares else scale.possible, learned["observed"]
        self._from_trials = TRIALS_WORTH * prior.covered if prior else 0
        self._latest: tuple[DecisionPoints, Asked] | None = None
        self._columns = Columns(condition, HistoryDesign(condition, aspect, learned), learned)
        tree = Tree.of_classes([option.drug_class for option in condition.options.values()])
        self._regression = Regression(tree, learned)
        self._sizes, self.residuals = learned["sizes"], learned["residuals"]
        self._design_effect = float(learned["design_effect"])
        # By option: how far the records plainly depart from the trials, or else 0.
        self.conflicts = learned.get("conflicts", np.zeros(len(self._sizes)))
        link = self._regression.link
        self.relevance = pd.DataFrame(
            link.slope / (1 if shares else scale.width) * learned["moves"],
            columns=self._columns.sources,
        )
        alike = UNKNOWN_ALIKE + (1 - UNKNOWN_ALIKE) * np.eye(len(unknown))
        self._unknown = (UNKNOWN_DIFFER_BY * link.unit) ** 2 * np.outer(unknown, unknown) * alike

    @property
    def converged(self) -> bool:
        return self._regression.converged

    @property
    def parameter_count(self) -> int:
        """Per option."""
        return 1 + self._regression.link.shapes

    def estimate(self, questions: DecisionPoints, band: Band | None = None) -> Estimates:
        """With a band of a flag or an ordinal, the chance of an outcome in it."""
        parts = []
        for start in range(0, max(len(questions), 1), QUESTIONS_PER_BATCH):
            batch = np.arange(start, min(start + QUESTIONS_PER_BATCH, len(questions)))
            asked = questions.take(batch) if len(batch) < len(questions) else questions
            found = self._posterior(asked).prediction.estimates(self._link(band))
            parts.append([found.value, found.low, found.high])
        return self._bounded(*np.hstack(parts))

    def typical(self, band: Band | None = None) -> Estimates:
        """For a patient with the records' average attributes, who has had no earlier treatment."""
        rows = np.zeros((len(self._sizes), 1, len(self._columns.terms)))
        rows[..., 0] = 1
        means, doubt = self._regression.parameters(rows), self._unknown[None]
        found = self._prediction(rows, means, 0 * doubt, doubt).estimates(self._link(band))
        return self._bounded(found.value, found.low, found.high)

    def _bounded(self, value: np.ndarray, low: np.ndarray, high: np.ndarray) -> Estimates:
        low, high = np.minimum(low, value - self._floor), np.maximum(high, value + self._floor)
        return Estimates(*np.clip([value, low, high], *self._possible))

    def draws(
        self, questions: DecisionPoints, normals: np.ndarray, band: Band | None = None
    ) -> np.ndarray:
        """By draw, question and option. `normals` has a column per parameter and option."""
        drawn = self._link(band).outcome(self._drawn_parameters(questions, normals))
        if self._shares:
            drawn = predictive.reaching(drawn, self._floor)
        return np.clip(drawn, *self._possible, out=drawn)

    def drivers(self, question: DecisionPoints, option: int) -> pd.Series:
        """How far each source moves the outcome from where its average value would leave it."""
        link, means = self._link(None), self._regression.means
        linear, beyond = self._columns.patient.asked(question)
        rows = self._columns.for_questions(question, linear, beyond, means)[0]
        parts = next(self._columns.parts(rows[option], linear, means[[option]]))[0]
        parameters = self._parameters(question, rows)[:, :, option]
        without = parameters.repeat(len(parts), axis=1)
        without[0] -= parts
        return pd.Series(
            link.outcome(parameters) - link.outcome(without), index=self._columns.sources
        )

    @property
    def _floor(self) -> np.ndarray:
        """However alike the options look, one more patient could have gone either way."""
        return self._shares / (self._sizes + self._from_trials + 1)

    def _link(self, band: Band | None) -> Link:
        return self._regression.link.of_band(band) if band else self._regression.link

    def _parameters(self, questions: DecisionPoints, rows: np.ndarray) -> np.ndarray:
        return self._regression.parameters(rows)

    def _drawn_parameters(self, questions: DecisionPoints, normals: np.ndarray) -> np.ndarray:
        rows, prediction, added = self._posterior(questions)
        covariance = self._regression.joint_covariance(rows)
        covariance[:, : len(rows), : len(rows)] += added
        return predictive.draws(prediction.parameters, covariance, prediction.freedom, normals)

    def _posterior(self, questions: DecisionPoints) -> Asked:
        """Kept for the latest questions, which are asked about several times."""
        if (latest := self._latest) is None or latest[0] is not questions:
            self._latest = latest = questions, self._new_posterior(questions)
        return latest[1]

    def _new_posterior(self, questions: DecisionPoints) -> Asked:
        linear, beyond = self._columns.patient.asked(questions)
        means = self._regression.means
        rows, spread, doubt = self._columns.for_questions(questions, linear, beyond, means)
        link, parameters = self._regression.link, self._parameters(questions, rows)
        doubt += self._unknown
        hidden = subgroup_variances(self._learned, linear)
        # As far as a figure rests on trials it is not personal, just as on the first day.
        hidden = hidden * (1 - self._from_trials / (self._sizes + self._from_trials + 1))
        doubt += link.unit**2 * hidden[:, :, None] * np.eye(len(rows))
        if self._design_effect > 1:
            doubt += quadratic(rows.mean(axis=0), self._between_patients)[:, None, None]
        # No estimate goes beyond what anyone had, but its interval does.
        held = link.held(parameters, *self._observed)
        overshoot, parameters[0] = (parameters[0] - held) / OVERSHOOT_ERRORS, held
        doubt += overshoot[:, :, None] * overshoot[:, None]
        return Asked(rows, self._prediction(rows, parameters, spread, doubt), spread + doubt)

    def _prediction(
        self, rows: np.ndarray, means: np.ndarray, spread: np.ndarray, doubt: np.ndarray
    ) -> predictive.Prediction:
        """The last two are covariances between the options' scores. `doubt` is a precaution."""
        regression = self._regression
        usual, precautions = regression.covariances(rows), regression.covariances_if_apart(rows)
        usual[..., 0, 0] += spread.diagonal(axis1=1, axis2=2)
        precautions[..., 0, 0] += doubt.diagonal(axis1=1, axis2=2)
        return predictive.Prediction(
            self._link(None), means, usual, precautions, regression.freedom
        )

    @cached_property
    def _between_patients(self) -> np.ndarray:
        """A patient's courses repeat what they tell of the outlook, but not of the differences."""
        shared = self._regression.shared_covariance(self._sizes / self._sizes.sum())
        return (self._design_effect - 1) * shared
