"""From the normal posterior of the link's parameters to estimates and draws of the outcome."""

from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
from scipy.special import gammaincinv, ndtri, stdtrit

from tandem.engine.therapy.methods.estimates import Estimates
from tandem.engine.therapy.methods.pooled.links import CurvedLink, Link

TAIL = 0.025
POINTS = 240
NUMBERS_PER_BATCH = 500_000


@cache
def standard_normals(count: int, width: int) -> np.ndarray:
    """Always the same: a Latin hypercube in opposite pairs, uncorrelated where that can be."""
    halves = ndtri(0.5 + (np.arange(count // 2) + 0.5) / count)
    random = np.random.default_rng(0)
    normals = random.permuted(np.tile(halves, (width, 1)), axis=1).T
    normals *= random.choice([-1, 1], normals.shape)
    if width <= count // 4:
        normals = np.linalg.solve(
            np.linalg.cholesky(normals.T @ normals / len(halves)), normals.T
        ).T
    return np.vstack([normals, -normals]).astype(np.float32)


@dataclass(frozen=True)
class Prediction:
    """Each option's parameters, by question. `precautions` widen intervals and move no estimate."""

    link: Link
    means: np.ndarray
    covariances: np.ndarray
    precautions: np.ndarray
    freedom: float

    @cached_property
    def parameters(self) -> np.ndarray:
        return recentred(
            self.link, self.means, self.covariances[..., 0, 0], self.precautions[..., 0, 0]
        )

    def estimates(self, link: Link) -> Estimates:
        """`link` is its own, or that of a band."""
        found = summary(link, self.parameters, self.covariances + self.precautions, self.freedom)
        if not isinstance(link, CurvedLink):
            return found
        # A curve's long tail would make recentring drag the whole interval away.
        return replace(found, value=summary(link, self.means, self.covariances, self.freedom).value)


def recentred(
    link: Link, parameters: np.ndarray, variance: np.ndarray, doubt: np.ndarray
) -> np.ndarray:
    """Moves the scores so that adding `doubt` to their variance moves no expected share."""
    doubted = doubt > 1e-6
    if not link.is_bounded or not doubted.any():
        return parameters

    def level(at: np.ndarray, spread: np.ndarray) -> np.ndarray:
        share = (link.expected(at, spread) - link.origin) / link.width
        return link.unbounded(np.clip(share, 1e-12, 1 - 1e-12))

    moved, wider = parameters[:, doubted], (variance + doubt)[doubted]
    target, reached = level(moved, variance[doubted]), level(moved, wider)
    slope = np.ones(len(wider))
    for _ in range(3):  # secant steps
        step = (target - reached) / slope
        moved[0] += step
        before, reached = reached, level(moved, wider)
        slope = np.clip((reached - before) / np.where(step == 0, 1, step), 0.05, 1)
    moved[0] += (target - reached) / slope
    result = parameters.copy()
    result[:, doubted] = moved
    return result


def summary(
    link: Link, parameters: np.ndarray, covariances: np.ndarray, freedom: float
) -> Estimates:
    """The outcome's mean and central 95%, from each option's covariance of its parameters."""
    if link.shapes:
        return _sampled_summary(link, parameters, covariances)
    variance = covariances[..., 0, 0]
    margin = stdtrit(freedom, 1 - TAIL) * np.sqrt(variance)
    ends = np.sort([link.outcome(parameters + side * margin) for side in (-1, 1)], axis=0)
    return Estimates(link.expected(parameters, variance), *ends)


def _sampled_summary(link: Link, parameters: np.ndarray, covariances: np.ndarray) -> Estimates:
    size, *shape = parameters.shape
    means = parameters.reshape(size, -1, 1).astype(np.float32)
    roots = np.linalg.cholesky(covariances.reshape(-1, size, size) + 1e-9 * np.eye(size))
    roots, normals = roots.transpose(1, 0, 2).astype(np.float32), standard_normals(POINTS, size).T
    result, step = np.empty((3, means.shape[1])), max(NUMBERS_PER_BATCH // (size * POINTS), 1)
    beyond = round(TAIL * POINTS)
    for start in range(0, means.shape[1], step):
        batch = slice(start, start + step)
        outcomes = np.sort(link.outcome(means[:, batch] + roots[:, batch] @ normals))
        ends = outcomes[:, [beyond - 1, -beyond - 1]] + outcomes[:, [beyond, -beyond]]
        result[:, batch] = outcomes.mean(axis=1, dtype=float), *ends.T / 2
    return Estimates(*result.reshape(3, *shape))


def draws(
    parameters: np.ndarray, covariance: np.ndarray, freedom: float, normals: np.ndarray
) -> np.ndarray:
    """By parameter, draw, question and option. `normals` has a column per parameter and option."""
    size, questions, options = parameters.shape
    values, vectors = np.linalg.eigh(covariance)
    # The symmetric root keeps column o of `normals` tied to option o, across aspects too.
    root = (vectors * np.sqrt(np.maximum(values, 0))[:, None]) @ vectors.mT
    if np.isfinite(freedom):
        normals = normals * _t_factors(len(normals), freedom)
    root = root.reshape(questions, size, options, size * options).transpose(1, 3, 0, 2)
    drawn = normals @ root.reshape(size, size * options, -1).astype(np.float32)
    drawn += parameters.reshape(size, 1, -1).astype(np.float32)
    return drawn.reshape(size, len(normals), questions, options)


def reaching(drawn: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """Stretches the tails of any draws whose central 95% ends within `reach` of their mean."""
    mean, count = drawn.mean(axis=0), len(drawn)
    # Only the outermost twentieth moves, so the mean hardly does.
    pull = np.clip(2 - (np.arange(count // 20) - 1) / (TAIL * count), 0, 1)[:, None]
    for side in (-1, 1):
        limit = np.clip(mean + side * reach, 0, 1).astype(np.float32)
        is_beyond = drawn >= limit if side > 0 else drawn <= limit
        questions, options = np.nonzero(is_beyond.sum(axis=0) < TAIL * count)
        outward = side * drawn[:, questions, options]
        outermost = np.argsort(-outward, axis=0)[: len(pull)]
        tails = np.take_along_axis(outward, outermost, axis=0)
        tails += pull * np.maximum(side * limit[questions, options] - tails, 0)
        drawn[outermost, questions, options] = side * tails
    return drawn


def _t_factors(count: int, freedom: float) -> np.ndarray:
    """Turn normals into Student's t. Opposite pairs share a factor."""
    ranks = np.random.default_rng(1).permutation(count // 2)
    squares = 2 * gammaincinv(freedom / 2, (ranks + 0.5) / len(ranks))
    return np.tile(np.sqrt(freedom / squares), 2).astype(np.float32)[:, None]
