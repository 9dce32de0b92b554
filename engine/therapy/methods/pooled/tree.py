"""Exact Gaussian posterior for coefficients that are inherited down a tree.

Every node has a coefficient vector: its parent's plus a step with a diagonal prior variance.
The root holds what all options share, inner nodes are drug classes, and leaves are options.
Passing messages up and down costs nodes × columns³, where one joint solve would cost
(nodes × columns)³. Columns that take no step below the root are solved there, once.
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
        if self._prior_means.any():
            shifts = shifts - (precisions @ self._prior_means[..., None])[..., 0]
        # In here, the columns that vary between options come first.
        varies = (variances[1:] > 0).any(axis=0)
        self._order, self._varying = np.argsort(~varies, kind="stable"), int(varies.sum())
        self._back = np.argsort(self._order)
        self.variances = np.maximum(variances, LEAST_VARIANCE)
        variances = self.variances[:, self._order]
        # Given its parent's θ, a node's varying part is the parent's less `gain @ θ` plus a
        # constant, with covariance `left`. At the root, `left` is the covariance of all.
        self._gain: dict[int, np.ndarray] = {}
        self._left: dict[int, np.ndarray] = {}
        slope, curvature = self._pass_up(precisions, shifts, variances)

        means, own = np.zeros(variances.shape), np.s_[: self._varying]
        means[0] = variances[0] * slope[0]
        self._covariances, self._spread = {0: self._left[0]}, {}
        for node, parent in enumerate(tree.parents[1:], start=1):
            gain, steps = self._gain[node], variances[node, own]
            self._spread[node] = gain @ self._covariance(parent)
            curvature[node, own] -= np.einsum("ij,ij->i", self._spread[node], gain) / steps**2
            slope[node, own] -= gain @ means[parent] / steps
            means[node] = means[parent] + variances[node] * slope[node]
        self.means, slope, curvature = (part[:, self._back] for part in (means, slope, curvature))

        # What the data alone say about each step, with all other steps integrated out.
        self.prior_shares = np.maximum(1 - self.variances * curvature, 1e-12)
        self.step_precisions = np.maximum(curvature, 0) / self.prior_shares
        self.step_shifts = slope / self.prior_shares

    def _pass_up(
        self, precisions: np.ndarray, shifts: np.ndarray, variances: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Turns the evidence on each node's coefficients into evidence on its parent's.

        Returns its slope and curvature in each column where the node takes a step.
        """
        tree, order, count = self.tree, self._order, self._varying
        own, fixed = np.s_[:count], np.s_[count:]
        slope, curvature = np.zeros((2, *variances.shape))
        slope[list(tree.leaves)] = shifts[:, order]
        # By node, the precision's rows for the varying columns. The rest goes straight to the root.
        rows = {
            leaf: precision[order[own]].take(order, axis=1)
            for leaf, precision in zip(tree.leaves, precisions, strict=True)
        }
        across = [np.empty((2, 0, len(order) - count))]
        for node in reversed(range(1, len(tree.parents))):
            precision, steps, parent = rows.pop(node), variances[node, own], tree.parents[node]
            self._left[node] = left = _posterior_covariance(precision[:, own], steps)
            self._gain[node] = gain = np.empty(precision.shape)
            np.divide(left, -steps, out=gain[:, own])
            gain[np.diag_indices(count)] += 1
            gain[:, fixed] = left @ precision[:, fixed]
            across.append(np.array([precision[:, fixed], gain[:, fixed]]))
            passed = gain / steps[:, None]
            curvature[node, own] = np.diag(passed)
            rows[parent] = np.add(passed, rows.get(parent, 0), out=passed)
            slope[node, fixed] -= slope[node, own] @ gain[:, fixed]
            slope[node, own] = left @ slope[node, own] / steps
            slope[parent] += slope[node]
            slope[node, fixed] = 0
        told, taken = np.concatenate(across, axis=1)
        rest = precisions.sum(axis=0)[order[fixed]].take(order[fixed], axis=1) - told.T @ taken
        precision = np.block([[rows[0]], [rows[0][:, fixed].T, rest]])
        self._left[0] = left = _posterior_covariance(precision, variances[0])
        slope[0] = left @ slope[0] / variances[0]
        curvature[0] = (1 - np.diag(left) / variances[0]) / variances[0]
        return slope, curvature

    def mean(self, option: int) -> np.ndarray:
        return self._prior_means[option] + self.means[self.tree.leaves[option]]

    def covariance(self, option: int) -> np.ndarray:
        return self._covariance(self.tree.leaves[option])[self._back].take(self._back, axis=1)

    def _covariance(self, node: int) -> np.ndarray:
        if node not in self._covariances:
            own, fixed = np.s_[: self._varying], np.s_[self._varying :]
            result = self._covariance(self.tree.parents[node]).copy()
            result[own] -= self._spread[node]
            result[own, own] += self._left[node] - result[own] @ self._gain[node].T
            result[fixed, own] = result[own, fixed].T
            self._covariances[node] = result
        return self._covariances[node]

    def joint_covariance(self, rows: np.ndarray) -> np.ndarray:
        """Per question, the covariance between options of rows[o, question] · θ_o."""
        loadings, total = rows[..., self._order], np.zeros((rows.shape[1], len(rows), len(rows)))
        for node in reversed(range(len(self.means))):
            under, left = np.flatnonzero(self.tree.options_under[node]), self._left[node]
            below = loadings[under, :, : len(left)]
            part = (below @ left).transpose(1, 0, 2) @ below.transpose(1, 2, 0)
            total[:, under[:, None], under] += part
            if node:
                loadings[under] -= below @ self._gain[node]
        return total

    def covariance_with(self, loadings: np.ndarray) -> np.ndarray:
        """Of each option's coefficients with some sums over o of loadings[o, sum] · θ_o."""
        passed, own = np.zeros((len(self.means), *loadings.shape[1:])), np.s_[:, : self._varying]
        passed[list(self.tree.leaves)] = loadings[..., self._order]
        for node in reversed(range(1, len(passed))):
            passed[self.tree.parents[node]] += passed[node] - passed[node][own] @ self._gain[node]
        passed[0] = passed[0] @ self._left[0]
        for node, parent in enumerate(self.tree.parents[1:], start=1):
            step = passed[node][own] @ self._left[node] - passed[parent] @ self._gain[node].T
            passed[node] = passed[parent]
            passed[node][own] += step
        return passed[list(self.tree.leaves)][..., self._back]


def _posterior_covariance(precision: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Under independent priors with these variances."""
    total = precision.copy()
    total[np.diag_indices(len(total))] += 1 / variances
    return inverse(total)


def inverse(matrix: np.ndarray) -> np.ndarray:
    """Of a positive definite one."""
    factor, failed = dpotrf(matrix.T, lower=True) if len(matrix) else (matrix, True)
    if failed:
        return np.linalg.inv(matrix)
    lower = dpotri(factor, lower=True, overwrite_c=True)[0]
    result = np.add(lower, lower.T, order="C")
    np.fill_diagonal(result, np.diag(lower))
    return result
