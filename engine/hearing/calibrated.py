"""The default classifier of one comparison set: a Bayesian logistic regression on the CAFPAs.

It is averaged over prior scales, each weighted by its evidence, so a set that the CAFPAs say little
about stays near its base rate.
"""

import numpy as np
from scipy.special import expit, log_expit, logit, softmax

from tandem.engine.measures.gaps import GapFiller, gap_precision

# Of a coefficient, in log odds per standard deviation of its CAFPA.
PRIOR_SCALES = (0.03, 0.06, 0.12, 0.25, 0.5, 1.0, 2.0)
LEAST_SPREAD = 0.05
MOST_STEPS, SETTLED = 100, 1e-6


class Calibrated:
    def __init__(self, cafpas: np.ndarray, is_second: np.ndarray, weights: np.ndarray) -> None:
        """`weights` make each patient count once, however many labels they have."""
        known = np.maximum(np.sum(~np.isnan(cafpas), axis=0), 1)
        self._centre = np.nansum(cafpas, axis=0) / known
        spread = np.sqrt(np.nansum((cafpas - self._centre) ** 2, axis=0) / known)
        self._scale = np.maximum(spread, LEAST_SPREAD)
        standard = (cafpas - self._centre) / self._scale
        self._filler = GapFiller(gap_precision(standard))
        rows = np.insert(self._filler.fill(standard), 0, 1, axis=1)
        self._coefficients, self._covariances, evidence = _laplace(rows, is_second, weights)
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
    rows: np.ndarray, is_second: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By prior scale: the posterior's mode and covariance, and the log evidence.

    Newton's steps are taken for all scales at once, as a queue needs hundreds of these models.
    """
    size, scales = rows.shape[1], np.array(PRIOR_SCALES)
    priors = np.outer(scales**-2, np.arange(size) > 0)
    products = np.einsum("ni,nj->nij", rows * weights[:, None], rows).reshape(len(rows), -1)
    modes = np.zeros(priors.shape)
    modes[:, 0] = logit(np.average(is_second, weights=weights))
    for _ in range(MOST_STEPS):
        chances = expit(modes @ rows.T)
        curvatures = (chances * (1 - chances) @ products).reshape(-1, size, size)
        curvatures += priors[:, None] * np.eye(size)
        slopes = (is_second - chances) * weights @ rows - priors * modes
        steps = np.linalg.solve(curvatures, slopes[..., None])[..., 0]
        # A whole step from far away can overshoot where the categories hardly overlap.
        modes += steps / np.maximum(np.linalg.norm(steps, axis=1, keepdims=True), 1)
        if np.abs(steps).max() < SETTLED:
            break
    fits = log_expit(modes @ rows.T * np.where(is_second, 1, -1)) @ weights
    fits -= np.sum(priors * modes**2, axis=1) / 2
    evidence = fits - (size - 1) * np.log(scales) - np.linalg.slogdet(curvatures)[1] / 2
    return modes, np.linalg.inv(curvatures), evidence
