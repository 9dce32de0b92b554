"""Whether a case is unlike all past ones. A learned similarity always finds some nearest."""

import numpy as np

from tandem.engine.cases.association import FEWEST_CASES
from tandem.engine.cases.case_base import CaseBase
from tandem.engine.measures.distance import blocks
from tandem.engine.measures.folds import at_most
from tandem.engine.measures.gower import gower_distances
from tandem.engine.text.messages import Message

# A case is far if its nearest lie further off than they do for this share of past cases.
USUAL_SHARE, SAMPLE = 0.98, 500


class OutlierCheck:
    def __init__(self, cases: CaseBase, matters: list[bool]) -> None:
        """`matters` marks the attributes that are associated with the decision."""
        self._matters = np.array(matters)
        self._cases, self._attributes = cases, list(cases.condition.predictors.values())
        self._low, self._high = (
            extreme.reduce(cases.values, initial=np.nan) for extreme in (np.fmin, np.fmax)
        )
        is_graded = np.array(
            [attribute.type in ("number", "ordinal") for attribute in self._attributes]
        )
        self._ranges = np.where(is_graded & (self._high > self._low), self._high - self._low, 1)
        sample = at_most(np.arange(len(cases)), SAMPLE)
        usual = self._reach(cases.values[sample], cases.person[sample, None] == cases.person)
        self._limit = np.quantile(usual, USUAL_SHARE, method="higher") + 1e-9

    def warnings(self, values: np.ndarray, is_same_patient: np.ndarray) -> list[Message | None]:
        unseen = np.column_stack([self._is_unseen(*column) for column in enumerate(values.T)])
        is_known = ~np.isnan(values[:, ~np.isnan(self._low)])
        is_far, found = self._reach(values, is_same_patient) > self._limit, []
        for row in range(len(values)):
            labels = [
                attribute.label
                for attribute, rare in zip(self._attributes, unseen[row], strict=True)
                if rare
            ]
            causes = [Message("cases.unseen", attributes=labels)] * bool(labels)
            if 2 * is_known[row].sum() < is_known.shape[1]:
                causes.append(Message("cases.mostly_unknown"))
            elif (lacking := self._matters & np.isnan(values[row])).any():
                names = [self._attributes[column].label for column in np.flatnonzero(lacking)]
                causes.append(Message("cases.unknown", attributes=names))
            elif is_far[row] and not labels:
                causes.append(Message("cases.rare"))
            found.append(Message("cases.far", causes=causes) if causes else None)
        return found

    def _is_unseen(self, column: int, values: np.ndarray) -> np.ndarray:
        if self._attributes[column].type == "number":
            margin = (self._high[column] - self._low[column]) / 20
            return (values < self._low[column] - margin) | (values > self._high[column] + margin)
        states, counts = np.unique(self._cases.values[:, column], return_counts=True)
        is_recorded = ~np.isnan(values) & ~np.isnan(self._low[column])
        return is_recorded & ~np.isin(values, states[counts >= FEWEST_CASES])

    def _reach(self, values: np.ndarray, is_same_patient: np.ndarray) -> np.ndarray:
        """The plain Gower distance within which five cases lie."""
        place, reach = min(FEWEST_CASES, len(self._cases) - 1) - 1, np.zeros(len(values))
        for block in blocks(len(values), len(self._cases)):
            distances = np.where(is_same_patient[block], np.inf, self._distances(values[block]))
            reach[block] = np.partition(distances, place)[:, place]
        return reach

    def _distances(self, values: np.ndarray) -> np.ndarray:
        """Over the attributes that both have. Infinite where there is none."""
        stored, ones = self._cases.values, np.ones(len(self._ranges))
        total = len(ones) * gower_distances(values, stored, self._ranges, ones, 0 * ones)
        shared = (1.0 * ~np.isnan(values)) @ ~np.isnan(stored).T
        return np.divide(total, shared, out=np.full(total.shape, np.inf), where=shared > 0)
