"""The trials as the prior of the options' intercepts, and how far a clinic departs from them.

The tree of the regression has independent steps, and so cannot hold the trials' covariance. That
part of the intercepts is solved beside it, exactly, with a row and a column per option.
"""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import logit, softmax

from tandem.engine.text.wording import SMALLEST_GROUP
from tandem.engine.therapy.evidence.prior import TrialPrior
from tandem.engine.therapy.methods.pooled.links import CumulativeLink, HazardLink, Link
from tandem.engine.therapy.methods.pooled.tree import Posterior

# A departure is of the usual size or, seldom, larger by one of these, in the outcome's standard
# deviations. That heavy tail lets the records win.
FAR_SCALES, FAR_SHARES = np.array([0.5, 1.25]), np.array([0.8, 0.2])
# The chance of a far one: for the level, and for an option where the trials suit the clinic and
# where they do not. Last, the chances of those two cases.
LEVEL_IS_FAR, OPTION_IS_FAR, TRIALS_SUIT = 0.05, np.array([0.01, 0.5]), np.array([0.97, 0.03])
# The records plainly disagree from this many standard errors, with the usual departure allowed for.
PLAIN = 3.3
ROUNDS = 3  # per call; each goes on from the last
GAP_DOUBT = 0.3  # in the logarithm of a gap between an ordinal's cuts
MARGIN = 0.02  # of a bounded number's range


@dataclass(frozen=True)
class Transfer:
    """A `TrialPrior` on the scale of a link's score."""

    prior: TrialPrior
    shapes: np.ndarray = field(default_factory=lambda: np.zeros(0))  # an ordinal's prior means

    @classmethod
    def of_share(cls, prior: TrialPrior, link: Link) -> "Transfer":
        """For a flag, an ordinal or an event, whose score is on the trials' own scale."""
        shapes, offset = np.zeros(0), -link.centre
        if not prior.has_level:
            return cls(prior)
        if isinstance(link, HazardLink):
            offset = -np.log(-np.log1p(-link.standard(np.zeros(()))))
        elif isinstance(link, CumulativeLink):
            shapes = np.log(np.diff(prior.cuts) / np.diff(link.usual_cuts))
            offset = link.cuts(shapes).mean()
        return cls(replace(prior, means=prior.means + offset), shapes)

    @classmethod
    def of_number(
        cls, prior: TrialPrior, link: Link, here: np.ndarray, mix: np.ndarray
    ) -> "Transfer":
        """`here` are the trials' means at the clinic's level, where the link is made straight."""
        scores, slopes = (here - link.origin) / link.width, np.full(len(here), 1 / link.width)
        if link.logistic:
            shares = np.clip(scores, MARGIN, 1 - MARGIN)
            scores, slopes = logit(shares) - link.centre, slopes / (shares * (1 - shares))
        departures = slopes[:, None] * prior.departures
        departures[:, -1] = mix @ slopes
        return cls(
            replace(
                prior,
                means=scores + prior.has_level * (prior.means - here) * (mix @ slopes),
                covariance=prior.covariance * np.outer(slopes, slopes),
                departures=departures,
            )
        )


class Departures:
    """The variances that a clinic's departures from the trials are given, by what its records say.

    Each is that of the one normal prior that gives the same posterior mean as the mixture.
    """

    def __init__(self, prior: TrialPrior) -> None:
        self._prior = prior
        self._grid = prior.doubts[:, None] + np.r_[0, FAR_SCALES * prior.unit] ** 2
        self.conflicts = np.zeros(len(prior.doubts))
        self.variances, self.unresolved = self._mixed(*np.zeros((2, len(prior.doubts))))

    @property
    def covariance(self) -> np.ndarray:
        """Of the options' intercepts."""
        return self._covariance(self.variances)

    def learn(self, records: "JoinedPosterior", courses: np.ndarray, is_normal: bool) -> None:
        """A handful of courses show no plain conflict, and a number's odd value no departure."""
        word = (records.precision, records.shift) if is_normal else records.tempered()
        are_enough = np.r_[courses[self._prior.covered] >= SMALLEST_GROUP, True]
        self.conflicts = self._conflicts(*word) * are_enough
        for _ in range(ROUNDS):
            told = np.array(self._word(self.variances, *word)) * (are_enough | (not is_normal))
            target, self.unresolved = self._mixed(told[0], told[1])
            self.variances = np.sqrt(self.variances * np.maximum(target, self.conflicts**2))

    def _covariance(self, variances: np.ndarray) -> np.ndarray:
        return (
            self._prior.covariance + self._prior.departures * variances @ self._prior.departures.T
        )

    def _word(
        self, variances: np.ndarray, precision: np.ndarray, shift: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """What the records say about each departure, with all else integrated out."""
        loadings, spread = self._prior.departures, precision @ self._covariance(variances)
        seen = np.linalg.solve(np.eye(len(shift)) + spread, np.c_[precision @ loadings, shift])
        curvature = np.maximum(np.sum(loadings * seen[:, :-1], axis=0), 0)
        prior_shares = np.maximum(1 - variances * curvature, 1e-12)
        return curvature / prior_shares, seen[:, -1] @ loadings / prior_shares

    def _mixed(self, precisions: np.ndarray, shifts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The variances, and the part of the posterior variance that lies between the scales."""
        kept = 1 / (1 + precisions[:, None] * self._grid)
        means = shifts[:, None] * self._grid * kept
        is_far = np.c_[np.tile(OPTION_IS_FAR[:, None], len(kept) - 1), [LEVEL_IS_FAR] * 2][
            ..., None
        ]
        # By whether the trials suit the clinic, departure and scale.
        joint = np.log(np.concatenate([1 - is_far, is_far * FAR_SHARES], axis=2))
        joint += 0.5 * (np.log(kept) + shifts[:, None] * means)
        cases = softmax(np.log(TRIALS_SUIT) + np.logaddexp.reduce(joint, axis=2).sum(axis=1))
        scales = np.tensordot(cases, softmax(joint, axis=2), axes=1)
        mean = (scales * means).sum(axis=1, keepdims=True)
        variances = (scales * kept * self._grid).sum(axis=1) / (scales * kept).sum(axis=1)
        return variances, (scales * (means - mean) ** 2).sum(axis=1)

    def _conflicts(self, precision: np.ndarray, shift: np.ndarray) -> np.ndarray:
        """The plain ones' sizes. The plainest is set free first, so that it taints no other."""
        variances, found = self._grid[:, 0].copy(), np.zeros(len(self._grid))
        variances[-1] = self._grid[-1, -1]  # another level is no quarrel with the trials
        for _ in found:
            precisions, shifts = self._word(variances, precision, shift)
            errors = np.abs(shifts) / np.sqrt(precisions * (1 + precisions * variances) + 1e-12)
            plainest = int(np.argmax(np.where(found, 0, errors)[:-1]))
            if found[plainest] or errors[plainest] < PLAIN:
                break
            found[plainest] = shifts[plainest] / precisions[plainest]
            variances[plainest] = self._grid[plainest, -1] + found[plainest] ** 2
        return found


class JoinedPosterior:
    """A tree's posterior, with the trials' part of the intercepts integrated out."""

    def __init__(self, given: Posterior, precisions: np.ndarray, shifts: np.ndarray) -> None:
        """`given` holds that part at its prior mean."""
        self._given, self.tree, self.means = given, given.tree, given.means
        self._precisions, self._shifts = precisions, shifts
        options, width = shifts.shape
        nudges = np.eye(options)[:, :, None] * np.eye(width)[0]
        # By option, intercept and coefficient: how the posterior mean moves with that intercept.
        self._moves = nudges - given.covariance_with(nudges @ precisions)
        self._pulls = self._moves @ precisions
        means = np.array([given.mean(option) for option in range(options)])
        self.precision = (self._pulls[..., 0] + self._pulls[..., 0].T) / 2
        self.shift = shifts[:, 0] - np.sum(precisions[:, 0] * means, axis=1)

    def under(self, covariance: np.ndarray) -> "JoinedPosterior":
        """Solves for this prior covariance of the intercepts."""
        spread = np.eye(len(covariance)) + covariance @ self.precision
        self._covariance = np.linalg.solve(spread, covariance)
        self._moved = self._covariance @ self.shift
        given, pulls = self._given, np.tensordot(self.tree.options_under, self._pulls, axes=1)
        taken = np.sum(pulls * (self._covariance @ pulls), axis=1)
        curvature = np.maximum(given.step_precisions * given.prior_shares - taken, 0)
        shares = given.prior_shares + given.variances * taken
        self.step_precisions = curvature / shares
        self.step_shifts = (given.step_shifts * given.prior_shares - self._moved @ pulls) / shares
        return self

    def tempered(self) -> tuple[np.ndarray, np.ndarray]:
        """`precision` and `shift` for counts, whose normal curve makes a few rare events look
        impossible. Each option gets the estimate and the deviance of a Poisson count instead."""
        means = np.array([self.mean(option) for option in range(len(self.shift))])
        errors = self._shifts[:, 0] - np.sum(self._precisions[:, 0] * means, axis=1)
        steps = errors / np.maximum(self._precisions[:, 0, 0], 1e-9)
        sizes = np.maximum(np.abs(steps), 1e-3)
        logs = np.log1p(sizes)
        scales = np.sqrt(2 * ((1 + sizes) * logs - sizes)) / logs
        found = np.linalg.lstsq(self.precision, self.shift, 1e-10)[0]
        precision = self.precision * np.outer(scales, scales)
        return precision, precision @ (found - np.sign(steps) * (sizes - logs))

    def mean(self, option: int) -> np.ndarray:
        return self._given.mean(option) + self._moved @ self._moves[option]

    def covariance(self, option: int) -> np.ndarray:
        moves = self._moves[option]
        return self._given.covariance(option) + moves.T @ self._covariance @ moves

    def directions(self, departures: Departures, loadings: np.ndarray) -> np.ndarray:
        """By option, direction and coefficient: the covariance that the tree does not hold."""
        # Where a departure may be either usual or far, the intercepts move with it.
        along = (np.eye(len(loadings)) - self._covariance @ self.precision) @ loadings
        curvature = np.sum(loadings * (self.precision @ along), axis=0)
        along /= np.maximum(1 - departures.variances * curvature, 1e-12)
        values, vectors = np.linalg.eigh(self._covariance + along * departures.unresolved @ along.T)
        return (vectors * np.sqrt(np.maximum(values, 0))).T @ self._moves
