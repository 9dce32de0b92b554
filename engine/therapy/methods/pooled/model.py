"""The `pooled` estimate of one outcome.

    g(E[y | patient x, option o]) = x · (β + γ_class(o) + δ_o)

g is the logit, or the identity for a number with no floor or ceiling. x holds the intercept, the
patient's columns (design.py) and their history (history.py). See docs/methods/therapy.md.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from tandem.engine.common.model_cache import Arrays
from tandem.engine.conditions.schema import OPTION, Condition
from tandem.engine.records.decision_points import DecisionPoints
from tandem.engine.therapy.methods.estimates import Estimates
from tandem.engine.therapy.methods.pooled.design import PatientDesign, learn_design
from tandem.engine.therapy.methods.pooled.history import HistoryDesign
from tandem.engine.therapy.methods.pooled.regression import Reach, Regression, fit_regression
from tandem.engine.therapy.methods.pooled.tree import Tree


class PooledModel:
    def __init__(
        self,
        condition: Condition,
        aspect: str,
        starts: DecisionPoints,
        outcomes: np.ndarray,
        *,
        shares: bool,
        reach: Reach,
        recall: Callable[[Callable[[], Arrays]], Arrays],
    ) -> None:
        """`starts` have a declared option and a known outcome: from 0 to 1 if `shares`."""
        scale = condition.aspects[aspect]
        if not shares:
            outcomes = _fenced(outcomes, scale.ends)
        self._condition, self._shares, self._reach = condition, shares, reach
        self._width = 1 if shares else scale.width
        self._possible = (0, 1) if shares else scale.possible
        self._observed = (0, 1) if shares else (outcomes.min(), outcomes.max())
        self._options = range(len(condition.options))
        self._tree = Tree.of_classes([option.drug_class for option in condition.options.values()])
        self._history = HistoryDesign(condition, aspect, starts)

        learned = recall(lambda: self._learn(starts, outcomes))
        self._take_design(learned)
        self._regression = Regression(self._tree, learned)
        self._coefficients = np.array([self._regression.posterior.mean(o) for o in self._options])
        self._sizes, self.residuals = learned["sizes"], learned["residuals"]
        slope = self._regression.link.slope / self._width
        self.relevance = slope * pd.DataFrame(learned["moves"], columns=self._sources)

    def _take_design(self, learned: Arrays) -> None:
        self._patient = PatientDesign(self._condition, learned)
        blocks = self._patient.blocks | {"history": self._history.terms}
        terms = [term for block in blocks.values() for term in block]
        self._terms = [term.within(self._reach) for term in terms]
        self._sources = sorted({term.source for term in terms} - {""})
        self._membership = np.array(
            [[term.source == source for source in self._sources] for term in terms], float
        )

    def _learn(self, starts: DecisionPoints, outcomes: np.ndarray) -> Arrays:
        layout = learn_design(self._condition, starts)
        self._take_design(layout)
        given = pd.Index(self._condition.options).get_indexer(starts.rows[OPTION])
        parts = self._patient.for_training(starts), self._history.columns(starts, given)
        designs = [np.hstack([own[given == option] for own in parts]) for option in self._options]
        sample = np.hstack([own[:: max(1, len(given) // 2000)] for own in parts])
        del parts
        by_option = [outcomes[given == option] for option in self._options]

        def fitted(limits: tuple[float, float] | None) -> Arrays:
            fit = fit_regression(
                self._tree, self._terms, designs, by_option, limits, self._width / 4
            )
            regression, scores = Regression(self._tree, fit), np.zeros(len(outcomes))
            means = [regression.posterior.mean(option) for option in self._options]
            for option, own in enumerate(designs):
                scores[given == option] = own @ means[option]
            moves = [((sample * own) @ self._membership).std(axis=0) for own in means]
            residuals = outcomes - regression.link.outcome(scores)
            return fit | {"residuals": residuals, "moves": np.array(moves)}

        fit = fitted((0, 1) if self._shares else None)
        (low, high), expected = self._observed, outcomes - fit["residuals"]
        if not self._shares and low < high and (expected.min() < low or expected.max() > high):
            # The outcome may have a floor or a ceiling, which a straight line runs through.
            bounded = fitted(self._observed)
            is_closer = np.linalg.norm(bounded["residuals"]) < np.linalg.norm(fit["residuals"])
            if bounded["converged"] and is_closer:
                fit = bounded
        return layout | fit | {"sizes": np.array([len(own) for own in designs])}

    @property
    def converged(self) -> bool:
        return self._regression.converged

    def estimate(self, questions: DecisionPoints) -> Estimates:
        rows, spread, doubt = self._rows(questions)
        scores = [self._regression.score(option, rows[option]) for option in self._options]
        score, variance = (np.column_stack(part) for part in zip(*scores, strict=True))
        variance = variance + np.einsum("qoo->qo", spread)
        margin = self._regression.critical_value * np.sqrt(variance + np.einsum("qoo->qo", doubt))
        link = self._regression.link
        value = np.clip(link.expected(score, variance), *self._observed)
        # Where a straight line overshoots what anyone had, the interval moves back with it.
        reach = margin * link.width * (not link.logistic)
        if self._shares:
            # However alike the options look, one more patient could have gone either way.
            reach = 1 / (self._sizes + 1)
        low = np.minimum(link.outcome(score - margin), value - reach)
        high = np.maximum(link.outcome(score + margin), value + reach)
        return Estimates(value, np.clip(low, *self._possible), np.clip(high, *self._possible))

    def draws(self, question: DecisionPoints, normals: np.ndarray) -> np.ndarray:
        """Plausible outcomes of all options together, from a row of standard normals each."""
        rows, spread, doubt = self._rows(question)
        rows = rows[:, 0]
        covariance = self._regression.joint_covariance(rows) + spread[0] + doubt[0]
        values, vectors = np.linalg.eigh(covariance)
        # The symmetric root keeps column o of `normals` tied to option o, across aspects too.
        root = (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T
        scores = np.sum(rows * self._coefficients, axis=1) + normals @ root
        return self._regression.link.outcome(scores)

    def drivers(self, question: DecisionPoints, option: int) -> pd.Series:
        """How far each source moves the outcome from where its average value would leave it."""
        parts = self._rows(question)[0][option, 0] * self._coefficients[option]
        link = self._regression.link
        without = link.outcome(parts.sum() - parts @ self._membership)
        return pd.Series(link.outcome(parts.sum()) - without, index=self._sources)

    def _rows(self, questions: DecisionPoints) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The design by option, question and column, and the covariances that it leaves open."""
        patient, spread, doubt = self._patient.for_questions(questions, self._coefficients)
        rows = [
            np.hstack([patient, self._history.columns(questions, np.full(len(questions), option))])
            for option in self._options
        ]
        return np.array(rows, float), spread, doubt


def _fenced(outcomes: np.ndarray, ends: tuple[float, float]) -> np.ndarray:
    """Pulls in a value so far from the scale and from all others that it alone would decide."""
    ordered, skipped = np.sort(outcomes), max(1, len(outcomes) // 100)
    low, high = min(ordered[skipped], *ends), max(ordered[-1 - skipped], *ends)
    return np.clip(outcomes, 2 * low - high, 2 * high - low)
