"""The paper's method: S = 1 − Σ w / n over the selected attributes, and its matching rule."""

import numpy as np

from tandem.engine.cases.association import UNKNOWN, Selection, associations
from tandem.engine.cases.case_base import CaseBase
from tandem.engine.cases.voting import Ballot

RELEVANT_ABOVE = 0.5


class Matching:
    design_effect = 1.0  # its shares are plain counts

    def __init__(self, cases: CaseBase, selection: Selection) -> None:
        self.cases = cases
        self._selected = {
            column: association
            for column, association in enumerate(cases.derived(associations))
            if association.is_selected(selection)
        }

    def ballot(self, values: np.ndarray, is_same_patient: np.ndarray) -> Ballot:
        """A case matches if no difference is relevant. An unknown or a rare state always is."""
        total = np.zeros((len(values), len(self.cases)))
        matches = ~is_same_patient & bool(self._selected)
        for column, association in self._selected.items():
            asked, stored = (association.states(v[:, column]) for v in (values, self.cases.values))
            weights, is_common = association.weights, np.append(association.is_common, False)
            is_slight = (weights <= RELEVANT_ABOVE) & np.outer(is_common, is_common)
            is_slight[:UNKNOWN, :UNKNOWN] |= np.eye(len(weights) - 1, dtype=bool)
            # Whole rows are copied much faster than single cells are looked up.
            matches &= is_slight[:, stored][asked]
            total += weights[:, stored][asked]
        similarity = np.where(is_same_patient, -np.inf, 1 - total / max(len(self._selected), 1))
        return Ballot.counted(self.cases, similarity, 1.0 * matches, 0)

    def importance(self, case: np.ndarray, others: np.ndarray) -> np.ndarray:
        """By other case and attribute, the weight of the difference."""
        weights = np.zeros(others.shape)
        for column, association in self._selected.items():
            weights[:, column] = association.weights[
                association.states(case[[column]]), association.states(others[:, column])
            ]
        return weights
