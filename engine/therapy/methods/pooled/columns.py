"""All blocks of the design side by side, and which source each column is owed to."""

from collections.abc import Iterator

import numpy as np

from tandem.engine.common.model_cache import Arrays
from tandem.engine.conditions.schema import Condition
from tandem.engine.records.decision_points import HISTORY, DecisionPoints
from tandem.engine.therapy.methods.pooled.design import PatientDesign
from tandem.engine.therapy.methods.pooled.history import HistoryDesign
from tandem.engine.therapy.methods.pooled.terms import Role, Term


class Columns:
    def __init__(self, condition: Condition, history: HistoryDesign, learned: Arrays) -> None:
        """`learned` is from `learn_design` and `Groundwork.learn`."""
        self.patient, self._history = PatientDesign(condition, learned), history
        self._prognosis, self._propensities = learned["prognosis"], learned["propensities"]
        self.blocks = self.patient.blocks | {
            "history": history.terms,
            # Earlier results partly repeat the attributes, whose effect would else be understated.
            "foreseen": [Term(HISTORY, Role.EFFECT, False, "@foreseen")] * self._prognosis.shape[1],
            "propensities": [Term("", Role.ADJUSTMENT, False)] * self._propensities.shape[1],
        }
        self.terms = [term for block in self.blocks.values() for term in block]
        self.sources = sorted({term.source for term in self.terms} - {""})
        self._membership = np.array(
            [[term.source == source for source in self.sources] for term in self.terms], float
        )

    def joined(self, patient: np.ndarray, history: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """From the patient's columns, the history's columns and the history's weights."""
        foreseen = weights[:, None] * (patient @ self._prognosis)
        blocks = [patient, history, foreseen, patient @ self._propensities]
        return np.hstack(blocks, dtype=np.float32)

    def for_questions(
        self, questions: DecisionPoints, linear: np.ndarray, beyond: np.ndarray, means: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The design by option, question and column, and the covariances that it leaves open."""
        patient, spread, doubt = self.patient.for_questions(linear, beyond, self._folded(means))
        weights = self._history.weights(questions)
        histories = self._history.columns(questions, np.indices((len(means), len(questions)))[0])
        rows = [self.joined(patient, history, weights) for history in histories]
        return np.array(rows, float), spread, doubt

    def parts(
        self, rows: np.ndarray, linear: np.ndarray, means: np.ndarray
    ) -> Iterator[np.ndarray]:
        """For each option's `means`: each source's part in the score, by row and source."""
        patient = self.patient
        owed = {source: patient.owed_to(linear, source) for source in patient.product_sources}
        for effects in self._folded(means):
            parts = rows @ (effects[:, None] * self._membership)
            for source, moves in owed.items():
                parts[:, self.sources.index(source)] += moves @ effects[patient.places("products")]
            yield parts

    def _folded(self, means: np.ndarray) -> np.ndarray:
        """The columns' coefficients, with the propensities' handed to what they are made of."""
        made_of, count = self._propensities.shape
        folded = means[:, : len(self.terms)].copy()
        folded[:, :made_of] += folded[:, len(self.terms) - count :] @ self._propensities.T
        return folded
