"""The default classifier of one comparison set: a Bayesian logistic regression on the CAFPAs.

It is averaged over prior scales, each weighted by its evidence, so a set that the CAFPAs say little
about stays near its base rate.
"""

import numpy as np
from scipy.special import expit, log_expit, softmax
from sklearn.linear_model import LogisticRegression

from tandem.engine.measures.gaps import GapFiller, gap_precision

# Of a coefficient, in log odds per standard deviation of its CAFPA.
PRIOR_SCALES = (0.03, 0.06, 0.12, 0.25, 0.5, 1.0, 2.0)
LEAST_SPREAD = 0.05


class Calibrated:
    def __init__(self, cafpas: np.ndarray, is_second: np.ndarray, weights: np.ndarray) -> None:
        """`weights` make each patient count once, however many labels they have."""
        known = np.maximum(np.sum(~np.isnan(cafpas), axis=0), 1)
        self._centre = np.nansum(cafpas, axis=0) / known
        spread = np.sqrt(np.nansum((cafpas - self._centre) ** 2, axis=0) / known)
        self._scale = np.maximum(spread, LEAST_SPREAD)
        standard = (cafpas - self._centre) / self._scale
        self._filler = GapFiller(gap_precision(standard))
        inputs = self._filler.fill(standard)
        fits = [_laplace(inputs, is_second, weights, scale) for scale in PRIOR_SCALES]
        self._coefficients, self._covariances, evidence = map(np.array, zip(*fits, strict=True))
        self._shares = softmax(evidence)

    def chances(self, cafpas: np.ndarray) -> np.ndarray:
        """Of the second category. Doubt, and an unknown CAFPA, pull it toward even odds."""
        standard = (cafpas - self._centre) / self._scale
        rows = np.column_stack([np.ones(len(cafpas)), self._filler.fill(standard)])
        from_gaps = self._filler.covariance(np.isnan(standard), self._coefficients[:, 1:])
        variance = np.einsum("qi,sij,qj->qs", rows, self._covariances, rows, optimize=True)
        variance += np.einsum("qss->qs", from_gaps)
        chances = expit(rows @ self._coefficients.T / np.sqrt(1 + np.pi * variance / 8))
        return np.where(np.isnan(cafpas).all(axis=1), np.nan, chances @ self._shares)


def _laplace(
    inputs: np.ndarray, is_second: np.ndarray, weights: np.ndarray, scale: float
) -> tuple[np.ndarray, np.ndarray, float]:
    """The posterior's mode and covariance, and the log evidence."""
    model = LogisticRegression(C=scale**2, solver="newton-cholesky").fit(inputs, is_second, weights)
    mode, rows = np.append(model.intercept_, model.coef_), np.insert(inputs, 0, 1, axis=1)
    scores, prior = rows @ mode, np.append(0, np.full(inputs.shape[1], scale**-2))
    curvature = (rows.T * weights * expit(scores) * expit(-scores)) @ rows + np.diag(prior)
    fit = weights @ log_expit(np.where(is_second, scores, -scores)) - prior @ mode**2 / 2
    evidence = fit - inputs.shape[1] * np.log(scale) - np.linalg.slogdet(curvature)[1] / 2
    return mode, np.linalg.inv(curvature), float(evidence)
