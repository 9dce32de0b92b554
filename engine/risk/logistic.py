"""Logistic regression by maximum likelihood or, under separation, with Firth's penalty."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, log_expit

MOST_STEPS, SETTLED = 200, 1e-8
# Under separation Newton's method never settles; each step adds about 1 to some log odds.
STEPS_WITHOUT_PENALTY = 25


@dataclass(frozen=True)
class Fit:
    coefficients: np.ndarray
    covariance: np.ndarray
    is_penalised: bool


def fit_logistic(columns: np.ndarray, events: np.ndarray, weights: np.ndarray | None = None) -> Fit:
    """`columns` must be linearly independent. With `weights`, the covariance is a sandwich."""
    weights = np.ones(len(events)) if weights is None else weights
    # In an orthonormal basis, no attribute's unit or offset can spoil the arithmetic.
    basis, triangle = np.linalg.qr(columns)
    found = _newton(basis, events, weights, penalised=False)
    is_penalised = found is None
    if found is None:
        found = _newton(basis, events, weights, penalised=True)
    assert found is not None
    back = np.linalg.inv(triangle)
    bread = back @ np.linalg.inv(_information(basis, found, weights))
    covariance = bread @ _information(basis, found, weights**2) @ bread.T
    return Fit(back @ found, (covariance + covariance.T) / 2, is_penalised)


def recentred(columns: np.ndarray, events: np.ndarray, weights: np.ndarray, fit: Fit) -> Fit:
    """With the intercept, the first coefficient, at which the risks add up to the events (FLIC).

    Firth's penalty acts like half an event more per coefficient, which inflates a rare outcome.
    """
    shift = shift_to_fit(columns @ fit.coefficients, events, weights)
    return replace(fit, coefficients=fit.coefficients + shift * np.eye(columns.shape[1])[0])


def shift_to_fit(scores: np.ndarray, events: np.ndarray, weights: np.ndarray) -> float:
    """What to add to the log odds so that the risks add up to the events."""
    reach = np.abs(scores).max() + 50
    return brentq(lambda shift: weights @ (expit(scores + shift) - events), -reach, reach)


def _newton(
    basis: np.ndarray, events: np.ndarray, weights: np.ndarray, penalised: bool
) -> np.ndarray | None:
    def merit(at: np.ndarray) -> float:
        penalty = np.linalg.slogdet(_information(basis, at, weights))[1] / 2 if penalised else 0
        return float(weights @ log_expit((2 * events - 1) * (basis @ at)) + penalty)

    at = np.zeros(basis.shape[1])
    for _ in range(MOST_STEPS if penalised else STEPS_WITHOUT_PENALTY):
        chances, information = expit(basis @ at), _information(basis, at, weights)
        if not penalised and np.linalg.cond(information) > 1e9:
            return None
        inverse, errors = np.linalg.inv(information), events - chances
        if penalised:
            leverage = chances * (1 - chances) * np.einsum("ij,ij->i", basis @ inverse, basis)
            errors = errors + leverage * (0.5 - chances)
        step = inverse @ (basis.T @ (weights * errors))
        if np.abs(basis @ step).max() < SETTLED:
            return at + step
        before = merit(at)
        while merit(at + step) < before - 1e-12 * abs(before):
            step /= 2
        at = at + step
    return at if penalised else None


def _information(basis: np.ndarray, at: np.ndarray, weights: np.ndarray) -> np.ndarray:
    scores = basis @ at
    return (basis.T * expit(scores) * expit(-scores) * weights) @ basis
