"""A neighbourhood method: one similarity, with its number of neighbours."""

from functools import cached_property

import numpy as np
import pandas as pd

from tandem.engine.common.model_cache import Arrays, Recall
from tandem.engine.common.names import folded
from tandem.engine.conditions.schema import PATIENT
from tandem.engine.records.decision_points import DecisionPoints
from tandem.engine.text.messages import Message
from tandem.engine.text.wording import SMALLEST_GROUP
from tandem.engine.therapy.methods.estimates import Answers, Estimates
from tandem.engine.therapy.methods.published.matrix import OutcomeMatrix, Profiles
from tandem.engine.therapy.methods.published.neighbourhoods import Neighbourhoods
from tandem.engine.therapy.methods.published.similarities import Similarity
from tandem.engine.therapy.methods.published.tuning import best_size, error_curve
from tandem.engine.therapy.training.data import TrainingData


class Collaborative:
    def __init__(
        self,
        training: TrainingData,
        kind: type[Similarity],
        recall: Recall,
        as_published: bool = False,
        size: int | None = None,
    ) -> None:
        """Without a `size`, the inner loop chooses it."""
        person, self._people = pd.factorize(training.visits[PATIENT])
        self._matrix = matrix = OutcomeMatrix.of(training, person)
        self._fewest = 1 if as_published else SMALLEST_GROUP

        def learn() -> Arrays:
            curve = {} if size else error_curve(matrix, kind, self._fewest, not as_published)
            return curve | kind(matrix).learned

        inputs = vars(matrix) | {"condition": training.condition.meaning}
        self._learned = recall((inputs, as_published, size), learn)
        self._similarity = kind(matrix, self._learned)
        self._neighbourhoods = Neighbourhoods(matrix, self._similarity, self._fewest)
        self.size = size or best_size(self._learned)

    @property
    def curve(self) -> pd.DataFrame:
        return pd.DataFrame({key: self._learned[key] for key in ("size", "rmse", "overlap")})

    def attribute_weights(self) -> pd.Series | None:
        return self._similarity.attribute_weights()

    def answer(self, questions: DecisionPoints) -> Answers:
        condition = self._matrix.condition
        shape = len(questions), len(condition.options)
        estimates = {key: Estimates.none(shape) for key in condition.aspects}
        patients = {key: np.zeros(shape, int) for key in condition.aspects}
        is_alone = np.ones(len(questions), bool)
        profiles, search = self._profiles(questions), self._neighbourhoods
        for block, distances, radius in search.search(profiles, np.array([self.size])):
            is_alone[block] = ~np.isfinite(distances).any(axis=1)
            for option in range(shape[1]):
                means, counts = search.tally(option, distances, radius).means(self._fewest)
                for key in condition.aspects:
                    patients[key][block, option] = counts[key]
                    for part, values in vars(means[key]).items():
                        getattr(estimates[key], part)[block, option] = values
        too_few = Message("evidence.too_few_neighbours", size=self.size)
        reasons = [self._similarity.why_silent if alone else too_few for alone in is_alone]
        return Answers(estimates, patients, reasons)

    def _profiles(self, questions: DecisionPoints) -> Profiles:
        person = self._ids.get_indexer(questions.rows[PATIENT].map(folded))
        return Profiles.of(questions, self._matrix.condition, person)

    @cached_property
    def _ids(self) -> pd.Index:
        return self._people.map(folded)
