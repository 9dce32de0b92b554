"""One option's rows, summed up as a Gaussian likelihood for its coefficients."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

ROWS_PER_BLOCK = 20_000
# Newton's method overshoots wildly where an option's rate is far from the common one.
LONGEST_STEP = 1.0
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(16)
_WEIGHTS = _WEIGHTS / _WEIGHTS.sum()


@dataclass(frozen=True)
class Link:
    """Between the outcome and the regression's own scale, the score."""

    logistic: bool
    origin: float
    width: float
    centre: float = 0.0  # the log odds at a score of 0

    def standard(self, score: np.ndarray) -> np.ndarray:
        return expit(self.centre + score) if self.logistic else score

    def outcome(self, score: np.ndarray) -> np.ndarray:
        return self.origin + self.width * self.standard(score)

    @property
    def slope(self) -> float:
        """How far the outcome moves per unit of the score, for an average patient."""
        return self.width * (expit(self.centre) * expit(-self.centre) if self.logistic else 1)

    def expected(self, score: np.ndarray, variance: np.ndarray) -> np.ndarray:
        """The mean outcome for a normally distributed score."""
        return self.outcome(_at_nodes(score, variance)) @ _WEIGHTS


class Likelihood(ABC):
    """exp(shift·θ − θ·precision·θ / 2), before it is divided by the noise.

    `misfit` is the squared error, in units of the variance that the link alone would give.
    """

    def __init__(self, design: np.ndarray, outcomes: np.ndarray, link: Link) -> None:
        self._design, self._link = design, link
        self._outcomes = outcomes  # on the link's standard scale
        self._scores, self._variances = np.zeros((2, len(design)))
        self._blocks = [
            slice(start, start + ROWS_PER_BLOCK) for start in range(0, len(design), ROWS_PER_BLOCK)
        ]
        self._summarise()

    @abstractmethod
    def move_to(self, mean: np.ndarray, covariance: np.ndarray) -> float:
        """Takes up the coefficients' posterior. Returns how far that moved a typical score."""

    @abstractmethod
    def _errors_and_weights(self, block: slice) -> tuple[np.ndarray, np.ndarray]:
        """Per row, the log likelihood's slope and curvature at its current score."""

    def _summarise(self) -> None:
        width = self._design.shape[1]
        self.precision, self.shift = np.zeros((width, width)), np.zeros(width)
        self._squares = spread = 0.0
        for block in self._blocks:
            rows, (error, weight) = (
                self._design[block].astype(float),
                self._errors_and_weights(block),
            )
            weighted = rows * np.sqrt(weight)[:, None]
            self.precision += weighted.T @ weighted
            self.shift += rows.T @ (weight * self._scores[block] + error)
            self._squares += float(error @ error)
            spread += float(weight.sum())
        self.misfit = self._squares * len(self._design) / max(spread, 1e-12)


class GaussianLikelihood(Likelihood):
    def move_to(self, mean: np.ndarray, covariance: np.ndarray) -> float:
        self.misfit = self._squares - 2 * mean @ self.shift + mean @ self.precision @ mean
        return 0.0

    def _errors_and_weights(self, block: slice) -> tuple[np.ndarray, np.ndarray]:
        return self._outcomes[block], np.ones(len(self._outcomes[block]))


class LogisticLikelihood(Likelihood):
    """Averaged over each score's posterior: unlike the mode, that keeps rare events calibrated."""

    def move_to(self, mean: np.ndarray, covariance: np.ndarray) -> float:
        before = self._link.standard(self._scores)
        for block in self._blocks:
            rows = self._design[block].astype(float)
            step = rows @ mean - self._scores[block]
            self._scores[block] += np.clip(step, -LONGEST_STEP, LONGEST_STEP)
            self._variances[block] += (quadratic(rows, covariance) - self._variances[block]) / 2
        self._summarise()
        moved = np.abs(self._link.standard(self._scores) - before).sum()
        return float(moved / max(np.sum(before * (1 - before)), 0.1))

    def _errors_and_weights(self, block: slice) -> tuple[np.ndarray, np.ndarray]:
        chances = self._link.standard(_at_nodes(self._scores[block], self._variances[block]))
        return self._outcomes[block] - chances @ _WEIGHTS, (chances * (1 - chances)) @ _WEIGHTS


def quadratic(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return np.maximum(np.einsum("ij,ij->i", rows @ matrix, rows), 0)


def _at_nodes(score: np.ndarray, variance: np.ndarray) -> np.ndarray:
    return score[..., None] + np.sqrt(variance)[..., None] * _NODES
