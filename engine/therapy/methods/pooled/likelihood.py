"""One option's rows, summed up as a Gaussian likelihood for its coefficients."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg.blas import strmm
from scipy.special import expit, logit

from tandem.engine.therapy.methods.pooled.links import (
    WEIGHTS,
    CumulativeLink,
    CurvedLink,
    Link,
    at_nodes,
    curve,
)

VALUES_PER_BLOCK = 1_000_000  # few enough that their memory is used again
# Newton's method overshoots wildly where an option's rate is far from the common one.
LONGEST_STEP = 1.0


@dataclass(frozen=True)
class Response:
    """The outcomes on a link's standard scale, and the likelihood that they have."""

    link: Link
    values: np.ndarray
    likelihood: type["Likelihood"]
    # One typical patient's squared error, or None where the likelihood has no noise to learn.
    prior_misfit: float | None
    prior_rows: float = 1  # how many patients that counts for

    @classmethod
    def unbounded(cls, outcomes: np.ndarray, typical_spread: float) -> "Response":
        # One typical patient's worth of spread keeps a constant outcome from looking certain.
        width = float(np.sqrt(outcomes.var() + typical_spread**2 / len(outcomes)))
        link = Link(False, float(outcomes.mean()), width)
        values = (outcomes - link.origin) / width
        return cls(link, values, GaussianLikelihood, (typical_spread / width) ** 2)

    @classmethod
    def bounded(cls, outcomes: np.ndarray, low: float, high: float) -> "Response":
        # Half an event each way, spread over all rows, keeps an unseen event possible.
        values = (len(outcomes) * (outcomes - low) / (high - low) + 0.5) / (len(outcomes) + 1)
        link = Link(True, low, high - low, float(logit(values.mean())))
        is_binary = np.isin(outcomes, (low, high)).all()
        return cls(link, values, LogisticLikelihood, None if is_binary else 1.0)

    @classmethod
    def ordinal(cls, positions: np.ndarray, levels: int) -> "Response":
        counts = np.bincount(np.rint(positions * (levels - 1)).astype(int), minlength=levels)
        return cls(CumulativeLink.of_counts(counts), positions, OrdinalLikelihood, None)

    def curved(self) -> "Response":
        """Of an unbounded one."""
        link = CurvedLink(False, self.link.origin, self.link.width)
        return replace(self, link=link, likelihood=CurvedLikelihood)


class Likelihood(ABC):
    """exp(shift·θ − θ·precision·θ / 2), before it is divided by the noise.

    θ has a coefficient per column of the design, and then the link's shapes. `misfit` is the
    squared error, in units of the variance that the link alone would give.
    """

    def __init__(self, design: np.ndarray, outcomes: np.ndarray, link: Link) -> None:
        self._design, self._link = design, link
        self._outcomes = outcomes  # on the link's standard scale
        self._scores, self._variances = np.zeros((2, len(design)))
        self._blocks = blocks_of(design)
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
            rows = self._design[block].astype(float)
            error, weight = self._errors_and_weights(block)
            self.shift += rows.T @ (weight * self._scores[block] + error)
            rows *= np.sqrt(weight)[:, None]
            self.precision += rows.T @ rows
            self._squares += float(error @ error)
            spread += float(weight.sum())
        self.misfit = self._squares * len(self._design) / max(spread, 1e-12)

    def _border(
        self, shapes: np.ndarray, shift: np.ndarray, cross: np.ndarray, information: np.ndarray
    ) -> None:
        """Adds the link's shapes. `shift` is their slope plus what the scores take up of it."""
        self.precision = np.block([[self.precision, cross], [cross.T, information]])
        self.shift = np.r_[self.shift + cross @ shapes, shift + information @ shapes]


class GaussianLikelihood(Likelihood):
    def move_to(self, mean: np.ndarray, covariance: np.ndarray) -> float:
        self.misfit = self._squares - 2 * mean @ self.shift + mean @ self.precision @ mean
        return 0.0

    def _errors_and_weights(self, block: slice) -> tuple[np.ndarray, np.ndarray]:
        return self._outcomes[block], np.ones(len(self._outcomes[block]))


class CurvedLikelihood(Likelihood):
    """Normal errors around a curve, by Gauss-Newton steps."""

    def __init__(self, design: np.ndarray, outcomes: np.ndarray, link: Link) -> None:
        self._curvature = self._pivot = 0.0
        super().__init__(design, outcomes, link)

    def move_to(self, mean: np.ndarray, covariance: np.ndarray) -> float:
        before = self._curve(slice(None))[0]
        self._pivot = mean[-1]
        # Short steps, as the curvature and the scores can make up for each other.
        self._curvature += np.clip(0.7 * (mean[-2] - self._curvature), -0.2, 0.2)
        for block in self._blocks:
            step = self._design[block] @ mean[:-2] - self._scores[block]
            self._scores[block] += np.clip(0.7 * step, -LONGEST_STEP, LONGEST_STEP)
        self._summarise()
        return float(np.abs(self._curve(slice(None))[0] - before).sum()) / max(len(before), 1)

    def _errors_and_weights(self, block: slice) -> tuple[np.ndarray, np.ndarray]:
        expected, slope, _ = self._curve(block)
        return slope * (self._outcomes[block] - expected), slope**2

    def _summarise(self) -> None:
        super()._summarise()
        expected, slope, by_curvature = self._curve(slice(None))
        errors, cross = self._outcomes - expected, np.zeros((len(self.shift), 2))
        for block in self._blocks:
            cross[:, 0] += (slope * by_curvature)[block] @ self._design[block]
        shift = np.array([by_curvature @ (errors + slope * self._scores), 0])
        information = np.diag([by_curvature @ by_curvature, 0])
        self._border(np.array([self._curvature, self._pivot]), shift, cross, information)
        self.misfit = float(errors @ errors)

    def _curve(self, block: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return curve(self._scores[block], self._curvature, self._pivot)


class LogisticLikelihood(Likelihood):
    """Averaged over each score's posterior: unlike the mode, that keeps rare events calibrated."""

    def move_to(self, mean: np.ndarray, covariance: np.ndarray) -> float:
        before, halved = self._link.standard(self._scores), np.tril(covariance.astype(np.float32))
        halved[np.diag_indices(len(halved))] /= 2
        for block in self._blocks:
            rows = self._design[block]
            step = rows @ mean - self._scores[block]
            self._scores[block] += np.clip(step, -LONGEST_STEP, LONGEST_STEP)
            variances = _variances(rows, halved)
            self._variances[block] += (variances - self._variances[block]) / 2
        self._summarise()
        moved = np.abs(self._link.standard(self._scores) - before).sum()
        return float(moved / max(np.sum(before * (1 - before)), 0.1))

    def _errors_and_weights(self, block: slice) -> tuple[np.ndarray, np.ndarray]:
        chance, weight = _averaged(self._link.centre + self._scores[block], self._variances[block])
        return self._outcomes[block] - chance, weight


class OrdinalLikelihood(LogisticLikelihood):
    """A level's chance is expit(score − cut below) × expit(cut above − score) × (1 − e^−gap).

    So a row counts as a logistic success at one cut and a failure at the next.
    """

    _link: CumulativeLink

    def __init__(self, design: np.ndarray, outcomes: np.ndarray, link: CumulativeLink) -> None:
        self._levels = np.rint(outcomes * (link.shapes + 1)).astype(int)
        self._shapes = np.zeros(link.shapes)
        # By row, at the cut below and the cut above.
        self._errors, self._weights = np.zeros((2, 2, len(design)))
        super().__init__(design, outcomes, link)

    def move_to(self, mean: np.ndarray, covariance: np.ndarray) -> float:
        width = self._design.shape[1]
        step = np.clip(mean[width:] - self._shapes, -LONGEST_STEP / 2, LONGEST_STEP / 2)
        self._shapes += step
        moved = super().move_to(mean[:width], covariance[:width, :width])
        return max(moved, np.abs(step).max(initial=0) / 2)

    def _errors_and_weights(self, block: slice) -> tuple[np.ndarray, np.ndarray]:
        cuts, levels = np.pad(self._link.cuts(self._shapes), 1), self._levels[block]
        has_cut = np.array([levels > 0, levels <= self._link.shapes])
        odds = self._scores[block] - cuts[[levels, levels + 1]]
        chance, weight = _averaged(odds, self._variances[block])
        self._errors[:, block] = has_cut * (np.array([[1], [0]]) - chance)
        self._weights[:, block] = has_cut * weight
        return self._errors[:, block].sum(axis=0), self._weights[:, block].sum(axis=0)

    def _summarise(self) -> None:
        super()._summarise()
        link, shapes = self._link, self._shapes
        # How each cut's log odds move with the shapes.
        moves = np.pad(-link.stretches * np.exp(shapes), ((1, 1), (0, 0)))
        gaps = np.diff(link.cuts(shapes))
        counts = np.bincount(self._levels, minlength=link.shapes + 2)[1:-1]
        pull = gaps * np.exp(-gaps) / -np.expm1(-gaps)
        slope, curvature = counts * pull, np.diag(counts * pull * (pull + gaps))
        cross, by_scores = np.zeros((len(self.shift), link.shapes)), np.zeros(link.shapes)
        for block in self._blocks:
            at_cuts = moves[[self._levels[block], self._levels[block] + 1]]
            weighted = self._weights[:, block, None] * at_cuts
            slope += np.einsum("cr,crs->s", self._errors[:, block], at_cuts)
            curvature += np.tensordot(weighted, at_cuts, axes=((0, 1), (0, 1)))
            cross += self._design[block].T @ weighted.sum(axis=0)
            by_scores += self._scores[block] @ weighted.sum(axis=0)
        # The logarithm's own curvature, which is all there is for a level that nobody had.
        curvature += np.diag(np.maximum(-slope, 0))
        self._border(shapes, slope + by_scores, cross, curvature)


def blocks_of(design: np.ndarray) -> list[slice]:
    size = max(VALUES_PER_BLOCK // design.shape[1], 1)
    return [slice(start, start + size) for start in range(0, len(design), size)]


def quadratic(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return np.maximum(np.einsum("ij,ij->i", rows @ matrix, rows), 0)


def _variances(rows: np.ndarray, halved: np.ndarray) -> np.ndarray:
    """`quadratic` at half the cost, from the triangle that with its transpose makes the matrix."""
    product = strmm(2, halved.T, rows.T).T
    return np.maximum(np.einsum("ij,ij->i", product, rows), 0)


def _averaged(odds: np.ndarray, variance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The means of p and of p(1 − p), for normally distributed log odds."""
    chances = expit(at_nodes(odds, variance))
    return chances @ WEIGHTS, (chances * (1 - chances)) @ WEIGHTS
