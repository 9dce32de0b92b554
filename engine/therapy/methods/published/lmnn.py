"""Large-margin metric learning with pairs that are neither similar nor dissimilar (equation 8).

    ε(L) = (1 − μ) Σ_jk |L(x_j − x_k)|² + μ Σ_jkl [1 + |L(x_j − x_k)|² − |L(x_j − x_l)|²]₊

k runs over the similar rows that are nearest to j at the outset, and l over all dissimilar ones.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

from tandem.engine.therapy.methods.published.matrix import OutcomeMatrix
from tandem.engine.therapy.methods.published.pairs import Group, groups, strangers

TARGET_NEIGHBOURS, PUSH = 10, 0.5
MOST_STEPS = 50


@dataclass(frozen=True)
class _Block:
    """One group. Its rows are the targets, and its columns the similar and then the dissimilar."""

    rows: np.ndarray
    columns: np.ndarray
    neighbours: np.ndarray  # per row, the columns of its target neighbours, or -1
    may_invade: np.ndarray  # by row and dissimilar column


class Loss:
    def __init__(
        self, matrix: OutcomeMatrix, points: np.ndarray, count: int = TARGET_NEIGHBOURS
    ) -> None:
        found = list(groups(matrix))
        members = [part for group in found for part in vars(group).values()]
        used = np.unique(np.concatenate([np.empty(0, int), *members]))
        self._points = points[used]
        self._blocks = [
            _Block(
                np.searchsorted(used, group.targets),
                np.searchsorted(used, np.concatenate([group.similar, group.dissimilar])),
                nearest_others(matrix, points, group, group.similar, count),
                strangers(matrix, group.targets, group.dissimilar),
            )
            for group in found
        ]

    def __call__(self, transform: np.ndarray) -> tuple[float, np.ndarray]:
        """The loss and its gradient."""
        moved = self._points @ transform.T
        lengths, forces, loss = np.sum(moved**2, axis=1), np.zeros_like(moved), 0.0
        for block in self._blocks:
            rows, columns = moved[block.rows], moved[block.columns]
            distances = lengths[block.rows, None] + lengths[block.columns] - 2 * rows @ columns.T
            # The loss is linear in the distances, with these slopes, plus the violated margins.
            slopes, violations = _slopes(distances, block.neighbours, block.may_invade)
            loss += np.vdot(slopes, distances) + PUSH * violations
            forces[block.rows] += slopes.sum(axis=1)[:, None] * rows - slopes @ columns
            forces[block.columns] += slopes.sum(axis=0)[:, None] * columns - slopes.T @ rows
        return float(loss), 2 * forces.T @ self._points


def lmnn_transform(matrix: OutcomeMatrix, points: np.ndarray) -> np.ndarray:
    loss, start = Loss(matrix, points), np.eye(points.shape[1])

    def flat(values: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = loss(values.reshape(start.shape))
        return value, gradient.ravel()

    # NumPy's and SciPy's thread pools would take turns at spinning.
    with threadpool_limits(1):
        options = {"maxiter": MOST_STEPS}
        found = minimize(flat, start.ravel(), jac=True, method="L-BFGS-B", options=options)
    return found.x.reshape(start.shape)


def nearest_others(
    matrix: OutcomeMatrix, points: np.ndarray, group: Group, others: np.ndarray, count: int
) -> np.ndarray:
    """Per target, the places in `others` of the nearest other patients' rows, padded with -1."""
    distances = cdist(points[group.targets], points[others], "sqeuclidean")
    distances[~strangers(matrix, group.targets, others)] = np.inf
    places = np.argsort(distances, axis=1, stable=True)[:, :count]
    return np.where(np.isfinite(np.take_along_axis(distances, places, axis=1)), places, -1)


@njit(nogil=True)
def _slopes(
    distances: np.ndarray, neighbours: np.ndarray, may_invade: np.ndarray
) -> tuple[np.ndarray, int]:
    slopes, violations = np.zeros(distances.shape), 0
    first = distances.shape[1] - may_invade.shape[1]
    for row in range(len(distances)):
        to_others, pushed, allowed = distances[row, first:], slopes[row, first:], may_invade[row]
        for neighbour in neighbours[row]:
            if neighbour < 0:
                continue
            perimeter, impostors = 1 + distances[row, neighbour], 0
            for other in range(len(to_others)):
                invades = allowed[other] & (to_others[other] < perimeter)
                pushed[other] -= PUSH * invades
                impostors += invades
            slopes[row, neighbour] = 1 - PUSH + PUSH * impostors
            violations += impostors
    return slopes, violations
