"""ϕK between an attribute and the decision, as a whole and between each two of its states."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
from phik.phik import phik_from_hist2d
from phik.significance import significance_from_hist2d

from tandem.engine.cases.case_base import CaseBase
from tandem.engine.conditions.variables import Attribute
from tandem.engine.text import wording

BINS = 5
# A state with fewer cases is rare: it has no weights of its own.
FEWEST_CASES = 5
UNKNOWN = -1


@dataclass(frozen=True)
class Selection:
    least_phik: float = 0.3
    least_z: float = 2.5


class Association:
    """A number's states are bins with about equally many of the given cases."""

    def __init__(self, attribute: Attribute, values: np.ndarray, decided: np.ndarray) -> None:
        self.attribute, known = attribute, ~np.isnan(values)
        self._tops = _bin_tops(values[known]) if attribute.type == "number" else None
        self._counts = np.zeros((len(self.labels), decided.max(initial=0) + 1))
        np.add.at(self._counts, (self.states(values[known]), decided[known]), 1)
        self.is_common = self._counts.sum(axis=1) >= FEWEST_CASES
        table = _without_empty(self._counts)
        self.phik = _phik(table)
        self.z = 0.0
        if min(table.shape) > 1:
            z = significance_from_hist2d(table, significance_method="asymptotic")[1]
            self.z = float(np.nan_to_num(z, neginf=0))

    @property
    def labels(self) -> list[str]:
        if self._tops is None:
            return list(map(wording.state, self.attribute.states))
        tops = [f"{top:.6g}" for top in self._tops]
        middle = [f"over {low} to {high}" for low, high in pairwise(tops)]
        return [f"up to {tops[0]}", *middle, f"over {tops[-1]}"] if tops else ["any"]

    def states(self, values: np.ndarray) -> np.ndarray:
        found = values if self._tops is None else np.searchsorted(self._tops, values)
        return np.where(np.isnan(values), UNKNOWN, found).astype(int)

    def is_selected(self, selection: Selection) -> bool:
        return self.phik >= selection.least_phik and self.z >= selection.least_z and self.phik > 0

    @cached_property
    def weights(self) -> np.ndarray:
        """Between each two states. The last row and column are for an unknown value.

        A pair with a rare state gets the attribute's own ϕK, and an unknown value the largest.
        """
        weights = self.phik * (1 - np.eye(len(self.labels) + 1))
        for pair in combinations(np.flatnonzero(self.is_common), 2):
            weights[pair] = weights[pair[::-1]] = _phik(_without_empty(self._counts[list(pair)]))
        weights[UNKNOWN] = weights[:, UNKNOWN] = weights.max()
        return weights

    def weight_table(self) -> pd.DataFrame:
        """For the states that occur."""
        table = pd.DataFrame(self.weights[:-1, :-1], self.labels, self.labels)
        occurs = self._counts.any(axis=1)
        return table.loc[occurs, occurs]


def associations(cases: CaseBase) -> list[Association]:
    attributes = cases.condition.predictors.values()
    return [
        Association(*pair, cases.decided) for pair in zip(attributes, cases.values.T, strict=True)
    ]


def _bin_tops(values: np.ndarray) -> np.ndarray:
    distinct = np.unique(values)
    if len(distinct) <= BINS:
        return distinct[:-1]
    tops = np.unique(np.quantile(values, np.arange(1, BINS) / BINS, method="lower"))
    # Where most cases have the highest value, the rest must still be told from them.
    return np.unique(np.minimum(tops, distinct[-2]))


def _without_empty(counts: np.ndarray) -> np.ndarray:
    return counts[counts.any(axis=1)][:, counts.any(axis=0)]


def _phik(table: np.ndarray) -> float:
    """With one state, or one decision, there is nothing to correlate."""
    return float(phik_from_hist2d(table)) if min(table.shape) > 1 else 0.0
