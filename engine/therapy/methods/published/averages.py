"""Weighted means of outcomes, with intervals in which each patient counts as one."""

import numpy as np
from scipy import stats

from tandem.engine.conditions.aspects import Aspect
from tandem.engine.measures.calibration import wilson
from tandem.engine.therapy.methods.estimates import Estimates
from tandem.engine.therapy.methods.published.matrix import OutcomeMatrix


class WeightedMeans:
    """Votes for `cells` means. Each is a row of the matrix with a weight."""

    def __init__(
        self,
        matrix: OutcomeMatrix,
        cells: int,
        cell: np.ndarray,
        rows: np.ndarray,
        weights: np.ndarray,
    ) -> None:
        self._matrix, self._cells, self._rows, self._weights = matrix, cells, rows, weights
        people = int(matrix.profiles.person.max(initial=0)) + 1
        voters, self._voter = np.unique(
            cell * people + matrix.profiles.person[rows], return_inverse=True
        )
        self._cell = voters // people

    def means(self, fewest: int) -> tuple[dict[str, Estimates], dict[str, np.ndarray]]:
        """Per aspect, the estimates, and the patients behind them: `fewest` at the least."""
        estimates, patients = {}, {}
        for column, (key, aspect) in enumerate(self._matrix.condition.aspects.items()):
            found, patients[key] = self._mean(aspect, self._matrix.outcomes[self._rows, column])
            estimates[key] = found.without(patients[key] < fewest)
        return estimates, patients

    def _mean(self, aspect: Aspect, outcomes: np.ndarray) -> tuple[Estimates, np.ndarray]:
        def by_cell(values: np.ndarray) -> np.ndarray:
            return np.bincount(self._cell, values, self._cells)

        weights = np.where(np.isnan(outcomes), 0, self._weights)
        weight = np.bincount(self._voter, weights, len(self._cell))
        sums = np.bincount(self._voter, weights * np.nan_to_num(outcomes), len(self._cell))
        patients = by_cell(weight > 0).astype(int)
        total = np.where(patients > 0, by_cell(weight), np.nan)
        mean, share = by_cell(sums) / total, np.nan_to_num(weight / total[self._cell])
        # Kish's effective number of patients.
        size = 1 / np.where(patients > 0, by_cell(share**2), np.nan)
        if aspect.likelihood == "binomial":
            return Estimates(mean, *wilson(mean, size)), patients
        deviation = sums / np.where(weight > 0, weight, 1) - np.nan_to_num(mean)[self._cell]
        # One typical patient's worth of spread keeps a few equal outcomes from looking certain.
        typical = aspect.width / 4
        variance = by_cell(share * deviation**2) + typical**2 / size
        margin = stats.t.ppf(0.975, np.maximum(size - 1, 1)) * np.sqrt(variance / size)
        return Estimates(mean, *np.clip([mean - margin, mean + margin], *aspect.possible)), patients
