"""Learns how far each coefficient is pulled toward zero.

A step's prior is normal with a scale from a fixed grid. The steps of one group (one attribute at
one depth of the tree) share a state: a typical scale, and whether all of them or only a few have
it. Groups of one family share the prior over states, which is learned. So one strong effect
modifier can stand out while twenty idle attributes are shrunk away.
"""

from enum import Enum

import numpy as np
from scipy.special import softmax

# In standard deviations of the outcome, for a change of two standard deviations in a column.
SCALES = np.array([0.005, 0.02, 0.04, 0.08, 0.16, 0.32, 0.64, 1.28, 2.56])
SHARE_IF_FEW = 0.25
# How many groups' worth of weight a family's starting prior has.
PRIOR_GROUPS = 4


class Family(Enum):
    """Each with its starting prior: a weight for each of the SCALES."""

    OPTION = (0, 1, 2, 4, 6, 6, 4, 2, 1)
    OPTION_IN_CLASS = (0, 2, 4, 6, 6, 4, 2, 1, 0)
    EFFECT = (3, 3, 4, 5, 5, 4, 2, 0.6, 0.1)
    BEND = (12, 4, 4, 4, 3, 2, 1, 0.4, 0.1)
    MODIFIER = (24, 2, 1.5, 1.5, 2, 3, 3, 0.8, 0.05)
    MODIFIER_IN_CLASS = (30, 4, 3, 2, 1.5, 1, 0.5, 0.2, 0.02)
    BENT_MODIFIER = (100, 4, 2, 1, 1, 1, 1, 0.3, 0.05)


def _scales_given_state() -> np.ndarray:
    """A row per state: the chance of each scale. Its neighbours on the grid give heavy tails."""
    size = len(SCALES)
    all_have_it = 0.7 * np.eye(size) + 0.15 * (np.eye(size, k=1) + np.eye(size, k=-1))
    all_have_it /= all_have_it.sum(axis=1, keepdims=True)
    few_have_it = SHARE_IF_FEW * all_have_it + (1 - SHARE_IF_FEW) * np.eye(size)[0]
    return np.vstack([all_have_it, few_have_it])


SCALES_GIVEN_STATE = _scales_given_state()


class Shrinkage:
    def __init__(self, groups: np.ndarray, families: list[Family], unit: float) -> None:
        """`groups` gives each step's group, and `families` each group's family."""
        self._groups = groups
        self._grid = (unit * SCALES) ** 2
        self._family = np.array([list(Family).index(family) for family in families])
        start = np.array([family.value for family in Family], dtype=float) + 1e-3
        few = np.array([[0.1 if family.name.startswith("OPTION") else 0.5] for family in Family])
        start = np.hstack([start * (1 - few), start * few])
        self._start = self._prior = start / start.sum(axis=1, keepdims=True)

    def update(self, precisions: np.ndarray, shifts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From the data's word on each step, exp(shift·δ − precision·δ² / 2), to two variances.

        The first is that of the one normal prior that gives the same posterior mean as the
        mixture. The second is the posterior variance that this normal prior leaves out.
        """
        kept = 1 / (1 + precisions[:, None] * self._grid)
        means = shifts[:, None] * self._grid * kept
        likelihood = softmax(0.5 * (np.log(kept) + shifts[:, None] * means), axis=1) + 1e-100
        by_state = likelihood @ SCALES_GIVEN_STATE.T
        evidence = np.zeros((len(self._family), by_state.shape[1]))
        np.add.at(evidence, self._groups, np.log(by_state))
        states = softmax(evidence + np.log(self._prior[self._family]), axis=1)

        counts = PRIOR_GROUPS * self._start
        np.add.at(counts, self._family, states)
        self._prior = counts / counts.sum(axis=1, keepdims=True)

        scales = likelihood * ((states[self._groups] / by_state) @ SCALES_GIVEN_STATE)
        variances = (scales * kept) @ self._grid / (scales * kept).sum(axis=1)
        mean = (scales * means).sum(axis=1, keepdims=True)
        return variances, (scales * (means - mean) ** 2).sum(axis=1)
