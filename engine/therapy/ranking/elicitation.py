"""Weights from a few either-or questions, each made of the real differences between two options.

Plausible weights are drawn once. Each answer rules some out, and the next question is the one that
says most about which option fits best (adaptive Bayesian conjoint analysis).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import entr

from tandem.engine.therapy.ranking.weights import Weights

MOST_QUESTIONS = 5
DRAWS, DRAWS_PER_CHOICE, CONCENTRATION = 12_000, 1_500, 0.7
CONTENDERS, LARGEST, MOST_DIFFERENCES = 7, 7, 5
NOTICEABLE = 0.01  # of a criterion's scale
# A question with one more line to read must tell this much more.
PER_LINE = 1.07
SETTLED = 0.97


@dataclass(frozen=True)
class TradeOff:
    """Two options, told apart by these criteria alone."""

    options: tuple[str, str]
    criteria: tuple[str, ...]


# Each question, with whether its first option was preferred. None: it could not be said.
Preferences = Sequence[tuple[TradeOff, bool | None]]


class Elicitation:
    def __init__(self, scaled: np.ndarray, options: list[str], criteria: list[str]) -> None:
        """`scaled` is by option and criterion, for the options that can be ranked."""
        self._all = criteria
        # A weight on what is not known for every option would take some of them out of the ranking.
        is_usable = ~np.isnan(scaled).any(axis=0)
        self._scaled, self._options = scaled[:, is_usable], options
        self._criteria = [key for key, usable in zip(criteria, is_usable, strict=True) if usable]
        random = np.random.default_rng(0)
        self._draws = random.dirichlet(np.full(max(len(self._criteria), 1), CONCENTRATION), DRAWS)

    def next_question(self, answers: Preferences) -> TradeOff | None:
        if len(answers) >= MOST_QUESTIONS or len(self._options) < 2 or len(self._criteria) < 2:
            return None
        draws, best = (part[:DRAWS_PER_CHOICE] for part in self._plausible(answers))
        counts = np.bincount(best)
        contenders = [
            place for place in np.argsort(-counts, kind="stable")[:CONTENDERS] if counts[place]
        ]
        asked = {(frozenset(question.options), question.criteria) for question, _ in answers}
        skipped = {frozenset(question.options) for question, answer in answers if answer is None}
        questions = [
            question
            for pair in combinations(sorted(contenders), 2)
            for question in self._between(*pair)
            if (pair_keys := frozenset(question.options)) not in skipped
            and (pair_keys, question.criteria) not in asked
        ]
        if not questions or counts.max() > SETTLED * len(best):
            return None
        prefers = draws @ np.array(list(map(self._difference, questions))).T > 0
        first = np.eye(len(counts))[best].T @ prefers
        gain = _entropy(counts[:, None]) - _entropy(first) - _entropy(counts[:, None] - first)
        lines = np.array([len(question.criteria) for question in questions])
        return questions[int(np.argmax(gain / PER_LINE**lines))]

    def weights(self, answers: Preferences, top: float) -> Weights:
        """The mean of the plausible weights under which the likeliest option comes first."""
        draws, best = self._plausible(answers)
        mean = draws[best == np.bincount(best).argmax()].mean(axis=0)
        found = dict(zip(self._criteria, (top * mean / mean.max()).round(1).tolist(), strict=True))
        return {key: found.get(key, 0.0) for key in self._all}

    def knows(self, question: TradeOff) -> bool:
        """False for one about an option or a criterion that no longer has its figures."""
        return {*question.options} <= {*self._options} and {*question.criteria} <= {*self._criteria}

    def better(self, question: TradeOff, criterion: str) -> int:
        """Which of its two options does better in it: 0 or 1."""
        return int(self._difference(question)[self._criteria.index(criterion)] < 0)

    def _plausible(self, answers: Preferences) -> tuple[np.ndarray, np.ndarray]:
        """The draws that agree with the most answers, and the best option under each."""
        agreed = np.zeros(DRAWS)
        for question, answer in answers:
            if answer is not None:
                agreed += (self._draws @ self._difference(question) > 0) == answer
        draws = self._draws[agreed == agreed.max()]
        return draws, (draws @ self._scaled.T).argmax(axis=1)

    def _between(self, one: int, other: int) -> list[TradeOff]:
        gaps = self._scaled[one] - self._scaled[other]
        largest = np.argsort(-np.abs(gaps), kind="stable")[:LARGEST]
        noticeable = sorted(place for place in largest if abs(gaps[place]) >= NOTICEABLE)
        return [
            TradeOff(
                (self._options[one], self._options[other]),
                tuple(self._criteria[place] for place in places),
            )
            for size in range(2, MOST_DIFFERENCES + 1)
            for places in combinations(noticeable, size)
            if len({gaps[place] > 0 for place in places}) == 2
        ]

    def _difference(self, question: TradeOff) -> np.ndarray:
        one, other = (self._scaled[self._options.index(key)] for key in question.options)
        return (one - other) * [key in question.criteria for key in self._criteria]


def _entropy(counts: np.ndarray) -> np.ndarray:
    """Of each column, times its total."""
    return entr(counts).sum(axis=0) - entr(counts.sum(axis=0))
