"""The one place where estimates, rules and weights meet. Every front draws from its result."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tandem.engine.measures.ranking import ranks
from tandem.engine.records.decision_points import DecisionPoints
from tandem.engine.records.safety import Mark, apply_rules, mark_of
from tandem.engine.therapy.methods.estimates import Estimates
from tandem.engine.therapy.methods.registry import DEFAULT
from tandem.engine.therapy.ranking.certainty import Certainty
from tandem.engine.therapy.ranking.differences import default_versus, differences
from tandem.engine.therapy.ranking.evidence_gaps import evidence_gaps
from tandem.engine.therapy.ranking.recommender import Recommender
from tandem.engine.therapy.ranking.weights import Weights, fits, scaled_criteria


@dataclass(frozen=True)
class Ranking:
    """By patient and option, with NaN for an option that has none."""

    fit: np.ndarray
    merit: np.ndarray  # what is ranked by: the fit, or a method's own measure
    rank: np.ndarray


class Recommendation:
    """By patient and option, all that does not depend on the weights. Making it asks the models."""

    def __init__(
        self, recommender: Recommender, questions: DecisionPoints, method: str = DEFAULT
    ) -> None:
        self.condition, self.questions = recommender.condition, questions
        self._recommender, self.has_posterior = recommender, method == DEFAULT
        self.answers = recommender.answer(questions, method)
        self.findings = apply_rules(self.condition, questions)
        self.marks = np.array([list(map(mark_of, row.values())) for row in self.findings])
        self.gaps = evidence_gaps(recommender.training, questions, self.answers)
        self.tried = questions.tried(self.condition)
        self.unknown_outcomes = recommender.training.unknown_outcomes

    @property
    def excluded(self) -> np.ndarray:
        return self.marks == Mark.EXCLUDED

    @cached_property
    def values(self) -> dict[str, np.ndarray]:
        return {key: estimates.value for key, estimates in self.answers.estimates.items()}

    @cached_property
    def draws(self) -> dict[str, np.ndarray]:
        """Per aspect that has a posterior: plausible values by draw, patient and option."""
        return self._recommender.pooled.draws(self.questions) if self.has_posterior else {}

    def versus(self, chosen: str | None = None) -> np.ndarray:
        """By patient, the place of the option that the others are compared with."""
        if chosen is not None:
            return np.full(len(self.questions), list(self.condition.options).index(chosen))
        figures = np.sum([~np.isnan(values) for values in self.values.values()], axis=0)
        patients = np.max([s.patients for s in self._recommender.training.support.values()], axis=0)
        return default_versus(self.condition, figures, self.excluded, patients)

    def differences(self, versus: np.ndarray) -> dict[str, Estimates]:
        return {
            key: differences(values, self.draws.get(key), versus)
            for key, values in self.values.items()
        }

    def certainty(self, weights: Weights, ranking: Ranking) -> Certainty:
        """Needs a posterior, and a weight above 0."""
        margin = float(fits(self._recommender.negligible_margins, weights))
        return Certainty(fits(self._scaled_draws, weights), ranking.rank, self.excluded, margin)

    @cached_property
    def _scaled_draws(self) -> np.ndarray:
        values = {key: values[None] for key, values in self.values.items()}
        return scaled_criteria(self.condition, values | self.draws)

    def ranking(self, weights: Weights) -> Ranking:
        """Cheap enough for every slider move."""
        if not any(weights.values()):
            return Ranking(*np.full((3, *self.marks.shape), np.nan))
        fit, popularity = self.answers.fits(self.condition, weights), self.answers.popularity
        merit = fit if popularity is None else popularity
        return Ranking(fit, merit, ranks(merit, self.excluded, list(self.condition.options)))
