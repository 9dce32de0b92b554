"""The `pooled` estimate of one outcome.

    g(E[y | patient x, option o]) = x · (β + γ_class(o) + δ_o)

g is a link (links.py). x holds the intercept, the patient's columns (design.py), their history
(history.py) and two kinds of sums of those (adjustment.py). See docs/methods/therapy.md.
"""

from collections.abc import Callable, Iterator
from functools import cached_property, partial

import numpy as np
import pandas as pd

from tandem.engine.common.model_cache import Arrays
from tandem.engine.conditions.aspects import Band
from tandem.engine.conditions.schema import OPTION, PATIENT, Condition
from tandem.engine.records.decision_points import HISTORY, DecisionPoints
from tandem.engine.therapy.methods.estimates import Estimates
from tandem.engine.therapy.methods.pooled import predictive
from tandem.engine.therapy.methods.pooled.design import PatientDesign, learn_design
from tandem.engine.therapy.methods.pooled.groundwork import Groundwork, Sample
from tandem.engine.therapy.methods.pooled.history import HistoryDesign
from tandem.engine.therapy.methods.pooled.likelihood import Response, quadratic
from tandem.engine.therapy.methods.pooled.links import Link, stored_link
from tandem.engine.therapy.methods.pooled.regression import Regression, fit_regression
from tandem.engine.therapy.methods.pooled.terms import Reach, Role, Term
from tandem.engine.therapy.methods.pooled.tree import Tree

# What comes before the fit sees at most about this many rows, and no more than so many values.
SAMPLED_ROWS, SAMPLED_VALUES = 30_000, 3_000_000
QUESTIONS_PER_BATCH = 1000
# How far those with an unknown outcome may differ, in standard deviations of the outcome, and
# the correlation of that between options.
UNKNOWN_DIFFER_BY, UNKNOWN_ALIKE = 0.5, 0.5


class PooledModel:
    def __init__(
        self,
        condition: Condition,
        aspect: str,
        starts: DecisionPoints,
        outcomes: np.ndarray,
        *,
        shares: bool,
        unknown: np.ndarray,
        reach: Reach,
        recall: Callable[[Callable[[], Arrays]], Arrays],
    ) -> None:
        """`starts` have a declared option and a known outcome: from 0 to 1 if `shares`.

        `unknown` is the share of each option's patients whose outcome was due and is not known.
        """
        scale = condition.aspects[aspect]
        if not shares:
            outcomes = _fenced(outcomes, scale.ends)
        self._condition, self._shares, self._reach = condition, shares, reach
        self._levels = len(scale.states) if scale.likelihood == "fractional" else 0
        self._width = 1 if shares else scale.width
        self._possible = (0, 1) if shares else scale.possible
        self._observed = (0, 1) if shares else (outcomes.min(), outcomes.max())
        self._options = range(len(condition.options))
        self._tree = Tree.of_classes([option.drug_class for option in condition.options.values()])
        self._history = HistoryDesign(condition, aspect, starts)

        learned = recall(lambda: self._learn(starts, outcomes))
        self._take_design(learned)
        self._regression = Regression(self._tree, learned)
        self._coefficients = self._folded(self._regression.means)
        self._sizes, self.residuals = learned["sizes"], learned["residuals"]
        self._design_effect = float(learned["design_effect"])
        link = self._regression.link
        self.relevance = pd.DataFrame(
            link.slope / self._width * learned["moves"], columns=self._sources
        )
        alike = UNKNOWN_ALIKE + (1 - UNKNOWN_ALIKE) * np.eye(len(unknown))
        self._unknown = (UNKNOWN_DIFFER_BY * link.unit) ** 2 * np.outer(unknown, unknown) * alike

    @property
    def converged(self) -> bool:
        return self._regression.converged

    @property
    def parameter_count(self) -> int:
        """Per option."""
        return 1 + self._regression.link.shapes

    def estimate(self, questions: DecisionPoints, band: Band | None = None) -> Estimates:
        """With a band of a flag or an ordinal, the chance of an outcome in it."""
        parts = []
        for start in range(0, max(len(questions), 1), QUESTIONS_PER_BATCH):
            batch = np.arange(start, min(start + QUESTIONS_PER_BATCH, len(questions)))
            asked = questions.take(batch) if len(batch) < len(questions) else questions
            _, parameters, covariances, _ = self._posterior(asked)
            found = predictive.summary(
                self._link(band), parameters, covariances, self._regression.freedom
            )
            parts.append([found.value, found.low, found.high])
        value, low, high = np.hstack(parts)
        low, high = np.minimum(low, value - self._floor), np.maximum(high, value + self._floor)
        return Estimates(*np.clip([value, low, high], *self._possible))

    def draws(
        self, questions: DecisionPoints, normals: np.ndarray, band: Band | None = None
    ) -> np.ndarray:
        """By draw, question and option. `normals` has a column per parameter and option."""
        rows, parameters, _, added = self._posterior(questions)
        covariance = self._regression.joint_covariance(rows)
        covariance[:, : len(rows), : len(rows)] += added
        drawn = predictive.draws(
            self._link(band), parameters, covariance, self._regression.freedom, normals
        )
        if self._shares:
            drawn = predictive.reaching(drawn, self._floor)
        return np.clip(drawn, *self._possible, out=drawn)

    def drivers(self, question: DecisionPoints, option: int) -> pd.Series:
        """How far each source moves the outcome from where its average value would leave it."""
        rows, link = self._rows(question)[0], self._regression.link
        linear = self._patient.asked(question)[0]
        parts = next(self._parts(rows[option], linear, self._coefficients[[option]]))[0]
        parameters = self._regression.parameters(rows)[:, :, option]
        without = parameters.repeat(len(parts), axis=1)
        without[0] -= parts
        return pd.Series(link.outcome(parameters) - link.outcome(without), index=self._sources)

    @property
    def _floor(self) -> np.ndarray:
        """However alike the options look, one more patient could have gone either way."""
        return self._shares / (self._sizes + 1)

    def _link(self, band: Band | None) -> Link:
        return self._regression.link.of_band(band) if band else self._regression.link

    def _posterior(self, questions: DecisionPoints) -> tuple[np.ndarray, ...]:
        """The rows, the parameters' means, and each option's covariance of its parameters.

        Last comes the covariance between the options' scores that the regression knows nothing of.
        """
        rows, spread, doubt = self._rows(questions)
        link, parameters = self._regression.link, self._regression.parameters(rows)
        covariances, options = self._regression.covariances(rows), np.arange(len(rows))
        doubt += self._unknown
        if self._design_effect > 1:
            doubt += quadratic(rows.mean(axis=0), self._between_patients)[:, None, None]
        if not link.logistic:
            # Where a straight line overshoots what anyone had, the interval still reaches it.
            held = np.clip(parameters, *(np.array(self._observed) - link.origin) / link.width)
            overshoot, parameters = (parameters - held)[0] / 1.5, held
            doubt += overshoot[:, :, None] * overshoot[:, None]
        covariances[..., 0, 0] += spread[:, options, options]
        parameters = predictive.recentred(
            link, parameters, covariances[..., 0, 0], doubt[:, options, options]
        )
        covariances[..., 0, 0] += doubt[:, options, options]
        return rows, parameters, covariances, spread + doubt

    @cached_property
    def _between_patients(self) -> np.ndarray:
        """A patient's courses repeat what they tell of the outlook, but not of the differences."""
        shared = self._regression.shared_covariance(self._sizes / self._sizes.sum())
        return (self._design_effect - 1) * shared

    def _rows(self, questions: DecisionPoints) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The design by option, question and column, and the covariances that it leaves open."""
        patient, spread, doubt = self._patient.for_questions(questions, self._coefficients)
        weights = self._history.weights(questions)
        rows = [
            self._joined(
                patient, self._history.columns(questions, np.full(len(questions), option)), weights
            )
            for option in self._options
        ]
        return np.array(rows, float), spread, doubt

    def _joined(self, patient: np.ndarray, history: np.ndarray, weights: np.ndarray) -> np.ndarray:
        # Earlier results partly repeat the attributes, whose effect would else be understated.
        foreseen = weights[:, None] * (patient @ self._prognosis)
        return np.hstack(
            [patient, history, foreseen, patient @ self._propensities], dtype=np.float32
        )

    def _take_design(self, learned: Arrays) -> None:
        self._patient = PatientDesign(self._condition, learned)
        self._prognosis, self._propensities = learned["prognosis"], learned["propensities"]
        blocks = self._patient.blocks | {
            "history": self._history.terms,
            "foreseen": [Term(HISTORY, Role.EFFECT, False, "@foreseen")] * self._prognosis.shape[1],
            "propensities": [Term("", Role.ADJUSTMENT, False)] * self._propensities.shape[1],
        }
        terms = [term for block in blocks.values() for term in block]
        self._terms = [term.within(self._reach) for term in terms]
        self._sources = sorted({term.source for term in terms} - {""})
        self._membership = np.array(
            [[term.source == source for source in self._sources] for term in terms], float
        )

    def _folded(self, means: np.ndarray) -> np.ndarray:
        """The columns' coefficients, with the propensities' handed to what they are made of."""
        made_of, count = self._propensities.shape
        folded = means[:, : len(self._terms)].copy()
        folded[:, :made_of] += folded[:, len(self._terms) - count :] @ self._propensities.T
        return folded

    def _parts(
        self, rows: np.ndarray, linear: np.ndarray, coefficients: np.ndarray
    ) -> Iterator[np.ndarray]:
        """For each row of coefficients: each source's part in the score, by row and source."""
        patient = self._patient
        owed = {source: patient.owed_to(linear, source) for source in patient.product_sources}
        for effects in coefficients:
            parts = rows @ (effects[:, None] * self._membership)
            for source, moves in owed.items():
                parts[:, self._sources.index(source)] += moves @ effects[patient.places("products")]
            yield parts

    def _learn(self, starts: DecisionPoints, outcomes: np.ndarray) -> Arrays:
        layout = learn_design(self._condition, starts)
        given = pd.Index(self._condition.options).get_indexer(starts.rows[OPTION])
        linear = PatientDesign(self._condition, layout).linear(starts)
        history, weights = self._history.columns(starts, given), self._history.weights(starts)
        patients = pd.factorize(starts.rows[PATIENT])[0]
        sampled = _sampled(patients, linear.shape[1])
        sample = Sample(*(part[sampled] for part in (linear, history, given, patients, outcomes)))
        response, groundwork = self._groundwork(layout, sample, outcomes)
        self._take_design(layout := layout | groundwork)

        shown = slice(None, None, max(1, len(given) // 2000))

        def design(rows: np.ndarray | slice) -> np.ndarray:
            patient = self._patient.for_training(linear[rows])
            return self._joined(patient, history[rows], weights[rows])

        designs = [design(given == option) for option in self._options]
        cuts = [Term("", Role.CUT, True)] * response.link.shapes
        fit = fit_regression(self._tree, self._terms + cuts, designs, given, response)
        link, residuals = stored_link(fit), outcomes.copy()
        for option, (rows, means) in enumerate(zip(designs, fit["means"], strict=True)):
            shapes = np.repeat(means[rows.shape[1] :, None], len(rows), axis=1)
            scores = rows @ means[: rows.shape[1]]
            residuals[given == option] -= link.outcome(np.vstack([scores, shapes]))
        parts = self._parts(design(shown), linear[shown], self._folded(fit["means"]))
        return {
            **layout,
            **fit,
            "residuals": residuals,
            "moves": np.array([part.std(axis=0) for part in parts]),
            "sizes": np.bincount(given, minlength=len(designs)),
        }

    def _groundwork(
        self, layout: Arrays, sample: Sample, outcomes: np.ndarray
    ) -> tuple[Response, Arrays]:
        groundwork = Groundwork(self._condition, layout, self._tree, self._reach, sample)
        if self._levels > 2:
            # A logit of the position is close enough to search with.
            products = groundwork.search(Response.bounded(sample.outcomes, 0, 1))
            return Response.ordinal(outcomes, self._levels), groundwork.learn(products.found)
        bounded = partial(Response.bounded, low=self._observed[0], high=self._observed[1])
        if self._shares:
            return bounded(outcomes), groundwork.learn(
                groundwork.search(bounded(sample.outcomes)).found
            )
        chosen = partial(Response.unbounded, typical_spread=self._width / 4)
        best = groundwork.search(chosen(sample.outcomes))
        (low, high), expected = self._observed, best.expected
        if low < high and (expected.min() < low or expected.max() > high):
            # The outcome may have a floor or a ceiling, which a straight line runs through.
            rival = groundwork.search(bounded(sample.outcomes))
            if rival.cost < best.cost:
                chosen, best = bounded, rival
        return chosen(outcomes), groundwork.learn(best.found)


def _sampled(patients: np.ndarray, width: int) -> np.ndarray:
    """The rows of some patients, chosen by chance and always alike."""
    share = min(SAMPLED_ROWS, SAMPLED_VALUES / max(width, 1)) / len(patients)
    return np.flatnonzero((np.random.default_rng(0).random(patients.max() + 1) < share)[patients])


def _fenced(outcomes: np.ndarray, ends: tuple[float, float]) -> np.ndarray:
    """Pulls in a value so far from the scale and from all others that it alone would decide."""
    ordered, skipped = np.sort(outcomes), max(1, len(outcomes) // 100)
    low, high = min(ordered[skipped], *ends), max(ordered[-1 - skipped], *ends)
    return np.clip(outcomes, 2 * low - high, 2 * high - low)
