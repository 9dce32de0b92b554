"""The paper's patient data X: the attributes, and the earlier result on each option."""

import numpy as np

from tandem.engine.measures.distance import MixedDistance
from tandem.engine.records.decision_points import RESULT_ON
from tandem.engine.therapy.methods.published.matrix import OutcomeMatrix, Profiles


class Features:
    """Ranges and means are those of the matrix that it is made from."""

    def __init__(self, matrix: OutcomeMatrix) -> None:
        condition = matrix.condition
        attributes, options = condition.predictors, len(condition.options)
        self.keys = [*attributes, *(RESULT_ON + key for key in condition.options)]
        self.columns = self.of(matrix.profiles).T
        # A category takes one indicator per level in the Euclidean distance.
        self._levels = np.array(
            [
                len(attribute.levels) if attribute.type == "category" else 1
                for attribute in attributes.values()
            ]
            + [1] * options
        )
        self._low = np.fmin.reduce(self.columns, axis=1, initial=np.nan)
        width = np.fmax.reduce(self.columns, axis=1, initial=np.nan) - self._low
        is_scaled = (np.arange(len(width)) < len(attributes)) & (self._levels == 1) & (width > 0)
        self._ranges = np.where(is_scaled, width, 1.0)

    @staticmethod
    def of(profiles: Profiles) -> np.ndarray:
        return np.hstack([profiles.attributes, profiles.history])

    def gower(self, weights: np.ndarray | None = None) -> MixedDistance:
        """1 − s, for the similarity of equation 2."""
        ones = np.ones(len(self.keys))
        weights = ones if weights is None else weights
        return MixedDistance(self.columns, self._ranges, ones, weights, weights, squared=False)

    def euclidean(self) -> MixedDistance:
        """The mean squared difference of equation 3. Two levels differ in two indicators."""
        is_category = self._levels > 1
        caps, weights = np.where(is_category, 1.0, np.inf), np.where(is_category, 2.0, 1.0)
        return MixedDistance(
            self.columns, self._ranges, caps, weights, 1.0 * self._levels, squared=True
        )

    def likeness(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Gower's ρ per attribute, for pairs of stored rows."""
        gaps = np.abs(self.columns[:, one] - self.columns[:, other]) / self._ranges[:, None]
        return 1 - np.minimum(gaps, 1)

    def indicators(self, rows: np.ndarray) -> np.ndarray:
        """From 0 to 1, with a column per level of a category. `owners` names the columns."""
        scaled = ((rows - self._low) / self._ranges)[:, self.owners]
        level = np.concatenate([np.arange(count) for count in self._levels])
        has_level = np.where(np.isnan(scaled), np.nan, rows[:, self.owners] == level)
        return np.where(self._levels[self.owners] > 1, has_level, scaled)

    @property
    def owners(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.keys)), self._levels)
