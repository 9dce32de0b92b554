"""Learns how far each coefficient is pulled toward zero.

A step's prior is normal with a scale from a fixed grid. The steps of one group (one attribute at
one depth of the tree) share a state: a typical scale, and whether all of them or only a few have
it. Groups of one family share the prior over states, which is learned. So one strong effect
modifier can stand out while twenty idle attributes are shrunk away.

Effect modifiers are doubted as a whole: there may be none at all.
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
# Intervals that must hold allow for the larger of those, which hardly pull a step toward zero.
FAR_APART_SCALES = APART_SCALES * (SCALES > 0.5)
# Each step's scale is weighed as if all the others were known, which understates the doubt
# between scales. This factor restores the intervals' coverage in simulations.
DOUBT = 2.0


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
        must_hold: np.ndarray,
    ) -> None:
        """`groups` gives each step's group, and the others hold a value per group.

        `odds_against` are the log odds that the group has no effect, beyond its family's prior.
        `must_hold` marks those whose intervals must hold even if the prior is wrong about them.
        """
        self._groups = groups
        self._grid = (unit * SCALES) ** 2
        self._family = np.array([list(Family).index(family) for family in families], int)
        self._is_found = np.array([family is Family.FOUND for family in families], bool)
        self._is_by_level = np.array([family is Family.BY_LEVEL for family in families], bool)
        self._start = self._prior = np.array([_starting_prior(family) for family in Family])
        self._must_hold = must_hold
        is_modifier = np.array([family in MODIFIERS for family in families])
        # Without modifiers and with them, by group: the chance that the family's prior applies.
        self._present = np.where(is_modifier, [[0], [1]], expit(-odds_against))

    def update(
        self, precisions: np.ndarray, shifts: np.ndarray, course_precision: float
    ) -> np.ndarray:
        """From the data's word on each step, exp(shift·δ − precision·δ² / 2), to a prior variance.

        That is of the one normal prior that gives the same posterior mean as the mixture.
        `course_precision` is one course's, or 0 if the outcome has a noise variance of its own.
        """
        kept = 1 / (1 + precisions[:, None] * self._grid)
        means = shifts[:, None] * self._grid * kept
        logs = 0.5 * (np.log(kept) + shifts[:, None] * means)
        # One yes or no says nothing of how levels differ, though a normal likelihood takes it to.
        by_level = self._is_by_level[self._groups]
        lone = course_precision * precisions[by_level, None]
        logs[by_level] += lone * (kept[by_level] * self._grid) ** 2 / 4
        likelihood = softmax(logs, axis=1) + 1e-100
        by_state = likelihood @ SCALES_GIVEN_STATE.T
        evidence = np.zeros((len(self._family), by_state.shape[1]))
        np.add.at(evidence, self._groups, np.log(by_state))
        states = self._states(softmax(evidence, axis=1) + 1e-200)

        scales = likelihood * ((states[self._groups] / by_state) @ SCALES_GIVEN_STATE)
        self._latest = scales, likelihood, kept, means
        return (scales * kept) @ self._grid / (scales * kept).sum(axis=1)

    def variances(self) -> tuple[np.ndarray, np.ndarray]:
        """After an update: each step's posterior variance, and what it lacks if it stands apart."""
        scales, likelihood, kept, means = self._latest
        within, by_level = (scales * kept) @ self._grid, self._is_by_level[self._groups]
        mean = (scales * means).sum(axis=1, keepdims=True)
        misses = (means - mean) ** 2
        # A category's levels share one scale, so if that is underrated, all their intervals miss.
        root_mean_square = np.sqrt((scales * kept**2) @ self._grid**2)
        cautious = np.where(by_level, root_mean_square, within)
        cautious += DOUBT * (scales * misses).sum(axis=1)
        held, errors = self._must_hold[self._groups], cautious.copy()
        if_apart = likelihood[held] * FAR_APART_SCALES
        errors[held] = np.average((kept * self._grid + misses)[held], weights=if_apart, axis=1)
        return cautious, np.maximum(errors - cautious, 0)

    def _states(self, evidence: np.ndarray) -> np.ndarray:
        """Each group's posterior over states, from which the families' priors learn."""
        joint = evidence * self._prior[self._family]
        if_present = self._present * joint.sum(axis=1)
        either = if_present + (1 - self._present) * evidence[:, 0]
        modified = softmax(np.log([UNMODIFIED, 1 - UNMODIFIED]) + np.log(either).sum(axis=1))
        present = (modified @ (if_present / either))[:, None]
        states = present * joint / joint.sum(axis=1, keepdims=True)

        counts = PRIOR_GROUPS * self._start
        np.add.at(counts, self._family[~self._is_found], states[~self._is_found])
        self._prior = counts / counts.sum(axis=1, keepdims=True)
        return states + (1 - present) * NO_EFFECT
