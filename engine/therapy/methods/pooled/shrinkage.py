"""Learns how far each coefficient is pulled toward zero.

A step's prior is normal with a scale from a fixed grid. The steps of one group (one attribute at
one depth of the tree) share a state: a typical scale, and whether all of them or only a few have
it. Groups of one family share the prior over states, which is learned. So one strong effect
modifier can stand out while twenty idle attributes are shrunk away.

Effect modifiers are doubted as a whole: there may be none at all. Where a prior's scepticism could
hide something that matters, the variances are those of a more open prior.
"""

from enum import Enum

import numpy as np
from scipy.special import expit, softmax

# In standard deviations of the outcome, for a change of two standard deviations in a column.
SCALES = np.array([0.005, 0.02, 0.04, 0.08, 0.16, 0.32, 0.64, 1.28, 2.56])
SHARE_IF_FEW = 0.25
# How many groups' worth of weight a family's starting prior has.
PRIOR_GROUPS = 20
# The prior chance that an aspect has no effect modifier at all.
UNMODIFIED = 0.25
# The chance that an option stands apart, however alike the others are, and its scales if so.
APART, APART_SCALES = 0.1, np.array([0, 0, 0, 0, 0, 0.3, 0.4, 0.25, 0.05])
# Each step's scale is weighed as if all the others were known, which understates the doubt
# between scales. This factor restores the intervals' coverage in simulations.
DOUBT = 2.0
# For the intervals, the odds against a found product are raised to this power.
FOUND_TEMPERING = 0.25


class Family(Enum):
    """Each with its starting prior: a weight for each of the SCALES."""

    OPTION = (0, 1, 2, 4, 6, 6, 4, 2, 1)
    OPTION_IN_CLASS = (0, 2, 4, 6, 6, 4, 2, 1, 0)
    CUT = (6, 6, 6, 5, 3, 1.5, 0.6, 0.3, 0.1)
    EFFECT = (3, 3, 4, 5, 5, 4, 2, 0.6, 0.1)
    BEND = (12, 4, 4, 4, 3, 2, 1, 0.4, 0.1)
    MODIFIER = (24, 2, 1.5, 1.5, 2, 3, 3, 0.8, 0.05)
    MODIFIER_IN_CLASS = (30, 4, 3, 2, 1.5, 1, 0.5, 0.2, 0.02)
    # Many levels can each differ by more than matters and by less than the records show. So
    # idle attributes, and the doubt about modifiers as a whole, say nothing about them.
    BY_LEVEL = (4, 2, 3, 4, 6, 5, 2, 0.6, 0.1)
    BENT_MODIFIER = (300, 4, 2, 1, 1, 1, 1, 0.3, 0.05)
    # Picked for their fit, so they must not teach a prior, and have the search's odds against them.
    FOUND = (0, 0, 0, 0, 1, 3, 4, 3, 1)


OPTIONS = (Family.OPTION, Family.OPTION_IN_CLASS, Family.CUT)
MODIFIERS = (Family.MODIFIER, Family.MODIFIER_IN_CLASS, Family.BENT_MODIFIER)


def _scales_given_state() -> np.ndarray:
    """A row per state: the chance of each scale. Its neighbours on the grid give heavy tails."""
    size = len(SCALES)
    all_have_it = 0.7 * np.eye(size) + 0.15 * (np.eye(size, k=1) + np.eye(size, k=-1))
    all_have_it /= all_have_it.sum(axis=1, keepdims=True)
    few_have_it = SHARE_IF_FEW * all_have_it + (1 - SHARE_IF_FEW) * np.eye(size)[0]
    return np.vstack([all_have_it, few_have_it, (1 - APART) * all_have_it + APART * APART_SCALES])


SCALES_GIVEN_STATE = _scales_given_state()
NO_EFFECT = np.eye(len(SCALES_GIVEN_STATE))[0]


def _starting_prior(family: Family) -> np.ndarray:
    kinds = (0, 0.1, 0.9) if family in OPTIONS else (1, family is not Family.FOUND, 0)
    weights = np.outer(kinds, np.array(family.value) + 1e-3).ravel()
    return weights / weights.sum()


class Shrinkage:
    def __init__(
        self,
        groups: np.ndarray,
        families: list[Family],
        unit: float,
        odds_against: np.ndarray,
        is_option_level: np.ndarray,
    ) -> None:
        """`groups` gives each step's group, and the others hold a value per group.

        `odds_against` are the log odds that the group has no effect, beyond its family's prior.
        """
        self._groups = groups
        self._grid = (unit * SCALES) ** 2
        self._family = np.array([list(Family).index(family) for family in families], int)
        self._is_found = np.array([family is Family.FOUND for family in families], bool)
        self._is_by_level = np.array([family is Family.BY_LEVEL for family in families], bool)
        self._start = self._prior = np.array([_starting_prior(family) for family in Family])
        self._is_option_level = is_option_level
        self.finds = 0.0  # how many of the found products are expected to be real
        is_modifier = np.array([family in MODIFIERS for family in families])
        # Without modifiers and with them, by group: the chance that the family's prior applies.
        self._present = np.where(is_modifier, [[0], [1]], expit(-odds_against))

    def update(self, precisions: np.ndarray, shifts: np.ndarray) -> tuple[np.ndarray, ...]:
        """From the data's word on each step, exp(shift·δ − precision·δ² / 2), to two variances.

        The first is that of the one normal prior that gives the same posterior mean as the
        mixture. The second is the posterior variance that the intervals should have.
        """
        kept = 1 / (1 + precisions[:, None] * self._grid)
        means = shifts[:, None] * self._grid * kept
        likelihood = softmax(0.5 * (np.log(kept) + shifts[:, None] * means), axis=1) + 1e-100
        by_state = likelihood @ SCALES_GIVEN_STATE.T
        evidence = np.zeros((len(self._family), by_state.shape[1]))
        np.add.at(evidence, self._groups, np.log(by_state))
        states = self._states(softmax(evidence, axis=1) + 1e-200)

        priors = (states[self._groups] / by_state) @ SCALES_GIVEN_STATE
        scales = likelihood * priors
        within = (scales * kept) @ self._grid
        mean = (scales * means).sum(axis=1, keepdims=True)
        misses = (means - mean) ** 2
        # A category's levels share one scale, so if that is underrated, all their intervals miss.
        root_mean_square = np.sqrt((scales * kept**2) @ self._grid**2)
        cautious = np.where(self._is_by_level[self._groups], root_mean_square, within)
        cautious += DOUBT * (scales * misses).sum(axis=1)
        steps, opened = self._opened(priors)
        errors = np.average(
            (kept * self._grid + misses)[steps], weights=likelihood[steps] * opened, axis=1
        )
        cautious[steps] = np.maximum(cautious[steps], errors)
        return within / (scales * kept).sum(axis=1), cautious

    def _opened(self, priors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The steps whose intervals must also hold under a more open prior, and that prior.

        Like options are no evidence about another's level, and a product that the records can
        neither show nor rule out may be real.
        """
        steps = np.flatnonzero((self._is_option_level | self._is_found)[self._groups])
        is_found = self._is_found[self._groups[steps], None]
        return steps, np.where(is_found, priors[steps] ** FOUND_TEMPERING, APART_SCALES)

    def _states(self, evidence: np.ndarray) -> np.ndarray:
        """Each group's posterior over states, from which the families' priors learn."""
        joint = evidence * self._prior[self._family]
        if_present = self._present * joint.sum(axis=1)
        either = if_present + (1 - self._present) * evidence[:, 0]
        modified = softmax(np.log([UNMODIFIED, 1 - UNMODIFIED]) + np.log(either).sum(axis=1))
        present = np.minimum(modified @ (if_present / either), 1)[:, None]
        self.finds = float(present[self._is_found].sum())
        states = present * joint / joint.sum(axis=1, keepdims=True)

        counts = PRIOR_GROUPS * self._start
        np.add.at(counts, self._family[~self._is_found], states[~self._is_found])
        self._prior = counts / counts.sum(axis=1, keepdims=True)
        return states + (1 - present) * NO_EFFECT
