"""Random-effects network meta-analysis by generalised least squares, with a level per study.

    value of an arm = level of its study + effect of its treatment + heterogeneity + sampling error

Each arm's heterogeneity has the variance τ² / 2, so that of any contrast has τ². This equals the
contrast-based model of Rücker (2012), with the method of moments of DerSimonian and Laird.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
import scipy  # it imports a subpackage only when that is used
from scipy.special import chdtrc

MOST_REFITS = 20


@dataclass(frozen=True)
class ArmValues:
    """A value per arm. Studies and treatments are numbered from 0, with no number left out."""

    study: np.ndarray
    treatment: np.ndarray
    value: np.ndarray
    variance: np.ndarray

    def take(self, rows: np.ndarray) -> "ArmValues":
        numbers = (np.unique(n[rows], return_inverse=True)[1] for n in (self.study, self.treatment))
        return ArmValues(next(numbers), next(numbers), self.value[rows], self.variance[rows])

    def by_study(self, values: np.ndarray | float) -> np.ndarray:
        """By study and treatment, with 0 where the study lacks it."""
        table = np.zeros((self.study.max() + 1, self.treatment.max() + 1))
        table[self.study, self.treatment] = values
        return table


class NetworkFit:
    """For a given τ². Effects are centred in each piece, and compare only within one."""

    def __init__(self, arms: ArmValues, tau2: float) -> None:
        self.arms, self.tau2 = arms, tau2
        self._weights = weights = 1 / (arms.variance + tau2 / 2)
        table = arms.by_study(weights)
        self._totals = table.sum(axis=1)
        self._shares = table / self._totals[:, None]
        information = np.diag(table.sum(axis=0)) - table.T @ self._shares
        self.pieces = _pieces(table.T @ table > 0)
        together = self.pieces[:, None] == self.pieces
        centring = np.eye(len(together)) - together / together.sum(axis=1)
        grounded = information + together * np.diag(information).mean()
        self.covariance = centring @ np.linalg.solve(grounded, centring)
        self.effects = self.covariance @ np.bincount(
            arms.treatment, weights * self._within(arms.value)
        )
        self.residuals = self._within(arms.value - self.effects[arms.treatment])

    @property
    def q(self) -> float:
        """Cochran's, if τ² is 0."""
        return float(self._weights @ self.residuals**2)

    @property
    def freedom(self) -> int:
        parameters = len(self._totals) + len(self.effects) - (self.pieces.max() + 1)
        return int(len(self._weights) - parameters)

    @property
    def q_per_tau2(self) -> float:
        """How far Q is expected to exceed its degrees of freedom, per unit of τ²."""
        own = self._weights - self._weights**2 / self._totals[self.arms.study]
        return float(own.sum() - np.sum(self._loadings @ self.covariance * self._loadings)) / 2

    def contrast(self, one: int, other: int) -> tuple[float, float]:
        """With its variance. NaN between two pieces."""
        if self.pieces[one] != self.pieces[other]:
            return np.nan, np.nan
        block = self.covariance[np.ix_([one, other], [one, other])]
        return self.effects[one] - self.effects[other], max(block.trace() - 2 * block[0, 1], 0)

    def agreement(self, study: int) -> float:
        """The p-value of the study's contrasts, given all other studies. 1 if they cannot tell."""
        rows = np.flatnonzero(self.arms.study == study)
        weights, loadings = self._weights[rows], self._loadings[rows]
        own = np.diag(weights) - np.outer(weights, weights) / weights.sum()
        values, vectors = np.linalg.eigh(own - loadings @ self.covariance @ loadings.T)
        if not (is_checked := values > 1e-6 * own.trace()).any():
            return 1.0
        parts = (weights * self.residuals[rows]) @ vectors[:, is_checked]
        return float(chdtrc(is_checked.sum(), np.sum(parts**2 / values[is_checked])))

    def _within(self, values: np.ndarray) -> np.ndarray:
        means = np.bincount(self.arms.study, self._weights * values) / self._totals
        return values - means[self.arms.study]

    @cached_property
    def _loadings(self) -> np.ndarray:
        """By arm and treatment: the design, centred within studies and weighted."""
        design = np.eye(len(self.effects))[self.arms.treatment]
        return self._weights[:, None] * (design - self._shares[self.arms.study])


def heterogeneity(*networks: ArmValues) -> float:
    """The τ² that they share."""
    fits = [NetworkFit(arms, 0) for arms in networks]
    if not (freedom := sum(fit.freedom for fit in fits)):
        return 0.0
    return max(sum(fit.q for fit in fits) - freedom, 0) / sum(fit.q_per_tau2 for fit in fits)


def heterogeneity_within_designs(arms: ArmValues) -> float:
    """Among studies of the same treatments, so that no inconsistency is counted as τ²."""
    designs = np.unique(arms.by_study(1), axis=0, return_inverse=True)[1]
    repeated = np.flatnonzero(np.bincount(designs) > 1)
    return heterogeneity(*(arms.take(designs[arms.study] == design) for design in repeated))


def direct_and_indirect(fit: NetworkFit) -> list[tuple]:
    """Per compared pair: both treatments, the studies, and each estimate with its variance.

    The indirect one is what the network adds to the direct one (König et al. 2013), or NaN.
    """
    arms, rows = fit.arms, []
    has, values = arms.by_study(1), arms.by_study(arms.value)
    variances = arms.by_study(arms.variance + fit.tau2 / 2)
    met = has.T @ has
    for other, one in np.argwhere(np.triu(met, 1)):
        both = has[:, one] * has[:, other] > 0
        weights = 1 / (variances[both, one] + variances[both, other])
        direct = np.average(values[both, one] - values[both, other], weights=weights)
        network, variance = fit.contrast(one, other)
        added = 1 / variance - weights.sum()
        indirect = np.nan, np.nan
        if added > 1e-3 * weights.sum() and _is_linked(met - has[both].T @ has[both], one, other):
            indirect = (network / variance - direct * weights.sum()) / added, 1 / added
        rows.append((one, other, int(both.sum()), direct, 1 / weights.sum(), *indirect))
    return rows


def outlying_studies(fit: NetworkFit, least_tau2: float, alpha: float) -> list[tuple[int, bool]]:
    """Each with whether it would agree with the rest if two of its arms were swapped."""
    arms, found = fit.arms, []
    if not fit.freedom:
        return []
    first_look = [fit.agreement(study) for study in range(arms.study.max() + 1)]
    for study in np.argsort(first_look, stable=True)[:MOST_REFITS]:
        # A wild study inflates τ² and so would hide itself.
        tau2 = max(heterogeneity(arms.take(arms.study != study)), least_tau2)
        if NetworkFit(arms, tau2).agreement(study) < alpha:
            swaps = combinations(np.flatnonzero(arms.study == study).tolist(), 2)
            refits = (NetworkFit(_swapped(arms, *pair), tau2) for pair in swaps)
            found.append((int(study), any(refit.agreement(study) > 0.05 for refit in refits)))
    return found


def _swapped(arms: ArmValues, one: int, other: int) -> ArmValues:
    treatment = arms.treatment.copy()
    treatment[[one, other]] = treatment[[other, one]]
    return replace(arms, treatment=treatment)


def _is_linked(met: np.ndarray, one: int, other: int) -> bool:
    if met[one] @ met[other]:  # a shared comparator, which nearly always settles it
        return True
    pieces = _pieces(met > 0)
    return bool(pieces[one] == pieces[other])


def _pieces(is_joined: np.ndarray) -> np.ndarray:
    return scipy.sparse.csgraph.connected_components(is_joined, directed=False)[1]
