"""The one place where estimates, rules and weights meet. Every front draws from its result."""

from dataclasses import dataclass

import numpy as np

from tandem.engine.measures.ranking import ranks
from tandem.engine.records.decision_points import DecisionPoints
from tandem.engine.records.safety import Mark, apply_rules, mark_of
from tandem.engine.therapy.methods.registry import DEFAULT
from tandem.engine.therapy.ranking.evidence_gaps import evidence_gaps
from tandem.engine.therapy.ranking.recommender import Recommender
from tandem.engine.therapy.ranking.weights import Weights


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
        self.answers = recommender.answer(questions, method)
        self.findings = apply_rules(self.condition, questions)
        self.marks = np.array([list(map(mark_of, row.values())) for row in self.findings])
        self.gaps = evidence_gaps(recommender.training, questions, self.answers)
        self.tried = questions.tried(self.condition)
        self.unknown_outcomes = recommender.training.unknown_outcomes

    @property
    def excluded(self) -> np.ndarray:
        return self.marks == Mark.EXCLUDED

    def ranking(self, weights: Weights) -> Ranking:
        """Cheap enough for every slider move."""
        if not any(weights.values()):
            return Ranking(*np.full((3, *self.marks.shape), np.nan))
        fit, popularity = self.answers.fits(self.condition, weights), self.answers.popularity
        merit = fit if popularity is None else popularity
        return Ranking(fit, merit, ranks(merit, self.excluded, list(self.condition.options)))
