"""The paper's implicit-feedback ALS, by the implicit package, with the settings of its Table 2."""

import numpy as np
import pandas as pd
from implicit.cpu.als import AlternatingLeastSquares
from scipy import sparse
from threadpoolctl import threadpool_limits

from tandem.engine.goals.caseload import Caseload, Moments
from tandem.engine.goals.methods import Level, at_level, worked_on
from tandem.engine.measures.ranking import top_hits

SETTINGS = {
    "target": {"factors": 20, "iterations": 200},
    "domain": {"factors": 22, "iterations": 150},
}
REGULARISATION, MASKED = 0.1, 0.2
# The confidence is 1 + alpha · the child's SRS-2 T-score. The paper gives no alpha.
ALPHAS, USUAL_T_SCORE = (0.002, 0.02, 0.2), 70
LEAST_PREFERENCE = 0.05


class Als:
    def __init__(self, caseload: Caseload) -> None:
        self._caseload = caseload
        named = [place for place, name in enumerate(caseload.score_names) if "srs" in name.lower()]
        self._srs = [
            place for place in named if "total" in caseload.score_names[place].lower()
        ] or named
        self._models: dict[Level, tuple[AlternatingLeastSquares, float]] = {}

    def scores(self, asked: Moments, level: Level) -> np.ndarray:
        """A child with no programme has nothing to be placed by, and gets nothing."""
        if level not in self._models:
            self._models[level] = self._tuned(level)
        model, alpha = self._models[level]
        marks = at_level(self._caseload, asked.had, level)
        with threadpool_limits(1):
            factors = model.recalculate_user(
                np.arange(len(asked)), self._confidence(marks, asked, alpha)
            )
        preferences = factors @ model.item_factors.T
        return np.where(preferences >= LEAST_PREFERENCE, preferences, 0).astype(float)

    def _tuned(self, level: Level) -> tuple[AlternatingLeastSquares, float]:
        marks, children = worked_on(self._caseload, level), self._caseload.now()
        hidden = marks & (np.random.default_rng(0).random(marks.shape) < MASKED)

        def found(alpha: float) -> int:
            model = _fitted(self._confidence(marks & ~hidden, children, alpha), level)
            scores = model.user_factors @ model.item_factors.T
            return int(top_hits(np.where(marks & ~hidden, 0, scores), hidden, 5).sum())

        alpha = max(ALPHAS, key=found)
        return _fitted(self._confidence(marks, children, alpha), level), alpha

    def _confidence(self, marks: np.ndarray, children: Moments, alpha: float) -> sparse.csr_matrix:
        t_scores = pd.DataFrame(children.scores[:, self._srs]).mean(axis=1).fillna(USUAL_T_SCORE)
        return sparse.csr_matrix(
            marks * (1 + alpha * t_scores.clip(0, 200).to_numpy()[:, None]), dtype=np.float32
        )


def _fitted(confidence: sparse.csr_matrix, level: Level) -> AlternatingLeastSquares:
    with threadpool_limits(1):
        model = AlternatingLeastSquares(
            **SETTINGS[level], regularization=REGULARISATION, num_threads=1, random_state=0
        )
        model.fit(confidence, show_progress=False)
    return model
