"""The `pooled` estimate of an outcome that the clinic has too few records of: its prior."""

import numpy as np
import pandas as pd

from tandem.engine.conditions.aspects import Aspect, Band, EventAspect
from tandem.engine.records.decision_points import DecisionPoints
from tandem.engine.therapy.evidence.prior import TrialPrior
from tandem.engine.therapy.methods.estimates import Estimates
from tandem.engine.therapy.methods.pooled import predictive
from tandem.engine.therapy.methods.pooled.links import CumulativeLink, HazardLink, Link
from tandem.engine.therapy.methods.pooled.transfer import GAP_DOUBT, Departures


class TrialModel:
    """It gives every patient the same answer."""

    converged = True

    def __init__(self, aspect: Aspect, prior: TrialPrior) -> None:
        """The prior must have a level."""
        self._possible, self._link = aspect.possible, _link(aspect, prior)
        options, shapes = len(prior.means), self._link.shapes
        self._parameters = np.vstack([prior.means, np.zeros((shapes, options))])[:, None]
        self._covariance = np.kron(GAP_DOUBT**2 * np.eye(1 + shapes), np.ones((options, options)))
        self._covariance[:options, :options] = Departures(prior).covariance
        # The doubt about the move to a clinic widens the interval, and moves no estimate.
        in_trials = prior.covariance.diagonal()[None] + prior.level_spread
        doubt = self._covariance.diagonal()[None, :options] - in_trials
        self._parameters = predictive.recentred(self._link, self._parameters, in_trials, doubt)
        self.parameter_count = 1 + shapes
        self.residuals, self.conflicts = np.zeros(0), np.zeros(options)
        self.relevance = pd.DataFrame(index=range(options))

    def estimate(self, questions: DecisionPoints, band: Band | None = None) -> Estimates:
        found = vars(self.typical(band)).values()
        return Estimates(*(np.repeat(part, len(questions), axis=0) for part in found))

    def typical(self, band: Band | None = None) -> Estimates:
        variances = self._covariance.diagonal().reshape(self.parameter_count, -1).T
        covariances = variances[None, :, :, None] * np.eye(self.parameter_count)
        found = predictive.summary(self._of(band), self._parameters, covariances, np.inf)
        return Estimates(*np.clip(list(vars(found).values()), *self._possible))

    def draws(
        self, questions: DecisionPoints, normals: np.ndarray, band: Band | None = None
    ) -> np.ndarray:
        drawn = predictive.draws(self._parameters, self._covariance[None], np.inf, normals)
        outcomes = np.clip(self._of(band).outcome(drawn), *self._possible)
        return np.repeat(outcomes, len(questions), axis=1)

    def drivers(self, question: DecisionPoints, option: int) -> pd.Series:
        return pd.Series(dtype=float)

    def _of(self, band: Band | None) -> Link:
        return self._link.of_band(band) if band else self._link


def _link(aspect: Aspect, prior: TrialPrior) -> Link:
    if isinstance(aspect, EventAspect):
        # A score of 0 is a hazard that adds up to 1 by the period's end.
        none = np.zeros(0)
        return HazardLink(False, 0, 1, 0, np.zeros(1), np.ones(1), none, none, aspect.period_days)
    if len(prior.cuts) > 1:
        return CumulativeLink.of_cuts(prior.cuts)
    return Link(aspect.likelihood != "gaussian", 0, 1)
