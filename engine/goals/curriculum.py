"""Which targets a child's mastered ones open up."""

import numpy as np
import pandas as pd
from scipy import sparse

from tandem.engine.goals.tables import GOAL, NEEDS


class Curriculum:
    def __init__(self, rows: pd.DataFrame, goals: pd.DataFrame) -> None:
        known, rows = pd.MultiIndex.from_frame(goals), rows.dropna()
        pairs = tuple(
            known.get_indexer(pd.MultiIndex.from_frame(rows[columns])) for columns in (GOAL, NEEDS)
        )
        # By target and prerequisite.
        self._needs = sparse.csr_array((np.ones(len(rows)), pairs), (len(goals), len(goals)))

    def with_implied(self, mastered: np.ndarray) -> np.ndarray:
        """Who has mastered a target has its prerequisites too, recorded or not."""
        while ((more := mastered | (mastered @ self._needs > 0)) != mastered).any():
            mastered = more
        return mastered

    def is_open_to(self, had: np.ndarray, mastered: np.ndarray) -> np.ndarray:
        """By child and target: not had yet, and with every prerequisite mastered."""
        met = self._met(had, mastered)
        return ~had & ~met & (~met @ self._needs.T == 0)

    def lacking(self, had: np.ndarray, mastered: np.ndarray, target: int) -> list[int]:
        """For one child, the target's prerequisites that are still open."""
        met = self._met(had, mastered)[0]
        return [int(need) for need in self._needs[[target]].indices if not met[need]]

    def _met(self, had: np.ndarray, mastered: np.ndarray) -> np.ndarray:
        """A target that is still running is open, whatever else implies it."""
        return self.with_implied(mastered) & ~(had & ~mastered)
