"""Exact Gaussian posterior for coefficients that are inherited down a tree.

Every node has a coefficient vector: its parent's plus a step with a diagonal prior variance.
The root holds what all options share, inner nodes are drug classes, and leaves are options.
Passing messages up and down costs nodes × columns³, where one joint solve would cost
(nodes × columns)³.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotri

# In place of a variance of zero, which the solution divides by.
LEAST_VARIANCE = 1e-10


@dataclass(frozen=True)
class Tree:
    parents: tuple[int, ...]  # node 0 is the root, with parent -1; parents come before children
    leaves: tuple[int, ...]  # the node of each option

    @classmethod
    def of_classes(cls, classes: Sequence[str | None]) -> "Tree":
        shared = [name for name in dict.fromkeys(classes) if name and classes.count(name) > 1]
        homes = [shared.index(name) + 1 if name in shared else 0 for name in classes]
        parents = (-1, *[0] * len(shared), *homes)
        return cls(parents, tuple(range(len(shared) + 1, len(parents))))

    def depth(self, node: int) -> int:
        return 0 if node == 0 else 1 + self.depth(self.parents[node])

    @cached_property
    def options_under(self) -> np.ndarray:
        """By node and option."""
        paths = np.eye(len(self.parents), dtype=bool)
        for node, parent in enumerate(self.parents[1:], start=1):
            paths[node] |= paths[parent]
        return paths[list(self.leaves)].T


class Posterior:
    """Given each option's likelihood exp(shift·θ − θ·precision·θ / 2) and the steps' variances."""

    def __init__(
        self,
        tree: Tree,
        precisions: np.ndarray,
        shifts: np.ndarray,
        variances: np.ndarray,
        prior_means: np.ndarray | None = None,
    ) -> None:
        """The tree holds how far each option's coefficients lie from its `prior_means`."""
        self.tree = tree
        self._prior_means = np.zeros_like(shifts) if prior_means is None else prior_means
        shifts = shifts - np.einsum("oij,oj->oi", precisions, self._prior_means)
        nodes, width = variances.shape
        self.variances = variances = np.maximum(variances, LEAST_VARIANCE)
        # Given its parent's θ, a node's is `carry @ θ` plus a constant, with covariance `left`.
        self._carry, self._left = np.empty((2, nodes, width, width))
        precision, slope = np.zeros((nodes, width, width)), np.zeros((nodes, width))
        precision[list(tree.leaves)], slope[list(tree.leaves)] = precisions, shifts
        for node in reversed(range(nodes)):
            # Turns the evidence on a node's coefficients into evidence on its parent's.
            scales = np.outer(*[np.sqrt(variances[node])] * 2)
            inverse = _inverse_beside_identity(precision[node] * scales)
            self._left[node] = inverse * scales
            self._carry[node] = self._left[node] / variances[node]
            precision[node] = (np.eye(width) - inverse) / scales
            slope[node] = slope[node] @ self._carry[node]
            if node:
                precision[tree.parents[node]] += precision[node]
                slope[tree.parents[node]] += slope[node]

        self.means, self._covariances = np.zeros((nodes, width)), {0: self._left[0]}
        curvature = np.einsum("nii->ni", precision).copy()
        for node, parent in enumerate(tree.parents):
            if node:
                spread = precision[node] @ self._covariance(parent)
                curvature[node] -= np.einsum("ij,ij->i", spread, precision[node])
                slope[node] -= precision[node] @ self.means[parent]
                self.means[node] = self.means[parent]
            self.means[node] += variances[node] * slope[node]

        # What the data alone say about each step, with all other steps integrated out.
        self.prior_shares = np.maximum(1 - variances * curvature, 1e-12)
        self.step_precisions = np.maximum(curvature, 0) / self.prior_shares
        self.step_shifts = slope / self.prior_shares

    def mean(self, option: int) -> np.ndarray:
        return self._prior_means[option] + self.means[self.tree.leaves[option]]

    def covariance(self, option: int) -> np.ndarray:
        return self._covariance(self.tree.leaves[option])

    def _covariance(self, node: int) -> np.ndarray:
        if node not in self._covariances:
            carry, above = self._carry[node], self._covariance(self.tree.parents[node])
            self._covariances[node] = self._left[node] + carry @ above @ carry.T
        return self._covariances[node]

    def joint_covariance(self, rows: np.ndarray) -> np.ndarray:
        """Per question, the covariance between options of rows[o, question] · θ_o."""
        loadings, total = rows.copy(), np.zeros((rows.shape[1], len(rows), len(rows)))
        for node in reversed(range(len(self.means))):
            under = np.flatnonzero(self.tree.options_under[node])
            below = loadings[under]
            part = (below @ self._left[node]).transpose(1, 0, 2) @ below.transpose(1, 2, 0)
            total[:, under[:, None], under] += part
            if node:
                loadings[under] = below @ self._carry[node]
        return total

    def covariance_with(self, loadings: np.ndarray) -> np.ndarray:
        """Of each option's coefficients with some sums over o of loadings[o, sum] · θ_o."""
        passed = np.zeros((len(self.means), *loadings.shape[1:]))
        passed[list(self.tree.leaves)] = loadings
        for node in reversed(range(1, len(passed))):
            passed[self.tree.parents[node]] += passed[node] @ self._carry[node]
        for node, parent in enumerate(self.tree.parents):
            passed[node] = passed[node] @ self._left[node].T
            if node:
                passed[node] += passed[parent] @ self._carry[node].T
        return passed[list(self.tree.leaves)]


def _inverse_beside_identity(matrix: np.ndarray) -> np.ndarray:
    """(I + matrix)⁻¹, for a positive semidefinite one."""
    total = matrix + np.eye(len(matrix))
    factor, failed = dpotrf(total, lower=True)
    if failed:
        return np.linalg.inv(total)
    lower = dpotri(factor, lower=True, overwrite_c=True)[0]
    inverse = lower + lower.T
    np.fill_diagonal(inverse, np.diag(lower))
    return inverse
