"""The `pooled` estimate of one outcome.

    g(E[y | patient x, option o]) = x · (β + γ_class(o) + δ_o)

g is a link (links.py) and x a row of the design (columns.py). See docs/methods/therapy.md.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from tandem.engine.common.model_cache import Arrays
from tandem.engine.conditions.aspects import Band
from tandem.engine.conditions.schema import OPTION, PATIENT, Condition
from tandem.engine.records.decision_points import DecisionPoints
from tandem.engine.therapy.evidence.prior import TrialPrior
from tandem.engine.therapy.methods.estimates import Estimates
from tandem.engine.therapy.methods.pooled import predictive
from tandem.engine.therapy.methods.pooled.adjustment import relative_spreads
from tandem.engine.therapy.methods.pooled.columns import Columns
from tandem.engine.therapy.methods.pooled.design import PatientDesign, learn_design
from tandem.engine.therapy.methods.pooled.groundwork import Groundwork, SampledCourses, Searched
from tandem.engine.therapy.methods.pooled.history import HistoryDesign
from tandem.engine.therapy.methods.pooled.likelihood import Response, quadratic
from tandem.engine.therapy.methods.pooled.links import CurvedLink, Link, stored_link
from tandem.engine.therapy.methods.pooled.regression import Regression, fit_regression
from tandem.engine.therapy.methods.pooled.terms import Reach, Role, Term
from tandem.engine.therapy.methods.pooled.transfer import MARGIN, Transfer
from tandem.engine.therapy.methods.pooled.tree import Tree
from tandem.engine.therapy.methods.pooled.updating import KeptFit, response_under
from tandem.engine.therapy.training.backing import TRIALS_WORTH

QUESTIONS_PER_BATCH = 1000
# How far those with an unknown outcome may differ, in standard deviations of the outcome, and
# the correlation of that between options.
UNKNOWN_DIFFER_BY, UNKNOWN_ALIKE = 0.5, 0.5
# The distance by which a line overshoots counts as this many standard deviations of doubt.
OVERSHOOT_ERRORS = 1.5
# How many patients the trials' word on a number's standard deviation counts for.
TRIALS_NOISE_WORTH = 10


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
        kept: KeptFit,
        prior: TrialPrior | None = None,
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
        self._prior, self._from_trials = prior, TRIALS_WORTH * prior.covered if prior else 0
        if prior and not shares:
            given = pd.Index(condition.options).get_indexer(starts.rows[OPTION])
            self._mix = np.bincount(given, minlength=len(prior.means)) / len(given)
            # The trials' means at the clinic's level. They may lie beyond what anyone had here.
            self._here = prior.means + outcomes.mean() - self._mix @ prior.means
            reached = np.r_[outcomes, self._here - prior.unit, self._here + prior.unit]
            self._observed = reached.min(), reached.max()

        self._learned = learned = kept.recall(
            repr(self._history.terms),
            self._recorded(outcomes),
            lambda: self._learn(starts, outcomes),
            self._tree,
            self._for_update,
        )
        self._latest: tuple[DecisionPoints, tuple[np.ndarray, ...]] | None = None
        self._columns = Columns(condition, self._history, learned)
        self._regression = Regression(self._tree, learned)
        self._sizes, self.residuals = learned["sizes"], learned["residuals"]
        self._design_effect = float(learned["design_effect"])
        # By option: how far the records plainly depart from the trials, or else 0.
        self.conflicts = learned.get("conflicts", np.zeros(len(self._sizes)))
        link = self._regression.link
        self.relevance = pd.DataFrame(
            link.slope / self._width * learned["moves"], columns=self._columns.sources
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
        return self._bounded(*np.hstack(parts))

    def typical(self, band: Band | None = None) -> Estimates:
        """For a patient with the records' average attributes, who has had no earlier treatment."""
        regression = self._regression
        rows = np.zeros((len(self._sizes), 1, len(self._columns.terms)))
        rows[..., 0] = 1
        covariances = regression.covariances(rows)
        covariances[0, :, 0, 0] += self._unknown.diagonal()
        found = predictive.summary(
            self._link(band), regression.parameters(rows), covariances, regression.freedom
        )
        return self._bounded(found.value, found.low, found.high)

    def _bounded(self, value: np.ndarray, low: np.ndarray, high: np.ndarray) -> Estimates:
        low, high = np.minimum(low, value - self._floor), np.maximum(high, value + self._floor)
        return Estimates(*np.clip([value, low, high], *self._possible))

    def draws(
        self, questions: DecisionPoints, normals: np.ndarray, band: Band | None = None
    ) -> np.ndarray:
        """By draw, question and option. `normals` has a column per parameter and option."""
        drawn = self._link(band).outcome(self._drawn_parameters(questions, normals))
        if self._shares:
            drawn = predictive.reaching(drawn, self._floor)
        return np.clip(drawn, *self._possible, out=drawn)

    def drivers(self, question: DecisionPoints, option: int) -> pd.Series:
        """How far each source moves the outcome from where its average value would leave it."""
        link, means = self._link(None), self._regression.means
        rows = self._columns.for_questions(question, means)[0]
        linear = self._columns.patient.asked(question)[0]
        parts = next(self._columns.parts(rows[option], linear, means[[option]]))[0]
        parameters = self._parameters(question, rows)[:, :, option]
        without = parameters.repeat(len(parts), axis=1)
        without[0] -= parts
        return pd.Series(
            link.outcome(parameters) - link.outcome(without), index=self._columns.sources
        )

    @property
    def _floor(self) -> np.ndarray:
        """However alike the options look, one more patient could have gone either way."""
        return self._shares / (self._sizes + self._from_trials + 1)

    def _link(self, band: Band | None) -> Link:
        return self._regression.link.of_band(band) if band else self._regression.link

    def _parameters(self, questions: DecisionPoints, rows: np.ndarray) -> np.ndarray:
        return self._regression.parameters(rows)

    def _drawn_parameters(self, questions: DecisionPoints, normals: np.ndarray) -> np.ndarray:
        rows, parameters, _, added = self._posterior(questions)
        covariance = self._regression.joint_covariance(rows)
        covariance[:, : len(rows), : len(rows)] += added
        return predictive.draws(parameters, covariance, self._regression.freedom, normals)

    def _posterior(self, questions: DecisionPoints) -> tuple[np.ndarray, ...]:
        """Kept for the latest questions, which are asked about several times."""
        if (latest := self._latest) is None or latest[0] is not questions:
            self._latest = latest = questions, self._new_posterior(questions)
        return latest[1]

    def _new_posterior(self, questions: DecisionPoints) -> tuple[np.ndarray, ...]:
        """The rows, the parameters' means, and each option's covariance of its parameters.

        Last comes the covariance between the options' scores that the regression knows nothing of.
        """
        rows, spread, doubt = self._columns.for_questions(questions, self._regression.means)
        link, parameters = self._regression.link, self._parameters(questions, rows)
        covariances, options = self._regression.covariances(rows), np.arange(len(rows))
        doubt += self._unknown
        if self._design_effect > 1:
            doubt += quadratic(rows.mean(axis=0), self._between_patients)[:, None, None]
        # No estimate goes beyond what anyone had, but its interval does.
        held = link.held(parameters, *self._observed)
        overshoot, parameters[0] = (parameters[0] - held) / OVERSHOOT_ERRORS, held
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

    def _recorded(self, outcomes: np.ndarray) -> np.ndarray:
        return outcomes[:, None]

    def _for_update(
        self, learned: Arrays, starts: DecisionPoints, recorded: np.ndarray
    ) -> tuple[np.ndarray, Response] | None:
        response = response_under(stored_link(learned), recorded[:, 0])
        return (self._design(learned, starts), response) if response else None

    def _design(self, learned: Arrays, starts: DecisionPoints) -> np.ndarray:
        columns = Columns(self._condition, self._history, learned)
        given = pd.Index(self._condition.options).get_indexer(starts.rows[OPTION])
        return columns.joined(
            columns.patient.for_training(columns.patient.linear(starts)),
            self._history.columns(starts, given[None])[0],
            self._history.weights(starts),
        )

    def _learn(self, starts: DecisionPoints, outcomes: np.ndarray) -> Arrays:
        layout = learn_design(self._condition, starts)
        given = pd.Index(self._condition.options).get_indexer(starts.rows[OPTION])
        linear = PatientDesign(self._condition, layout).linear(starts)
        history, weights = (
            self._history.columns(starts, given[None])[0],
            self._history.weights(starts),
        )
        sample = SampledCourses.of(
            linear, history, given, pd.factorize(starts.rows[PATIENT])[0], outcomes
        )
        groundwork = Groundwork(self._condition, layout, self._tree, self._reach, sample)

        def design(rows: np.ndarray | slice) -> np.ndarray:
            patient = columns.patient.for_training(linear[rows])
            return columns.joined(patient, history[rows], weights[rows])

        for searched in self._candidates(groundwork, outcomes):
            response, layout = searched.response, layout | groundwork.learn(searched.found)
            columns = Columns(self._condition, self._history, layout)
            designs = [design(given == option) for option in self._options]
            fit = self._fit(columns.terms, designs, given, response)
            if fit["converged"]:
                break
        residuals = outcomes.copy()
        for option, (rows, means) in enumerate(zip(designs, fit["means"], strict=True)):
            shapes = np.repeat(means[rows.shape[1] :, None], len(rows), axis=1)
            scores = rows @ means[: rows.shape[1]]
            residuals[given == option] -= response.link.outcome(np.vstack([scores, shapes]))
        shown = slice(None, None, max(1, len(given) // 2000))
        parts = columns.parts(design(shown), linear[shown], fit["means"])
        return {
            **layout,
            **fit,
            "residuals": residuals,
            "moves": np.array([part.std(axis=0) for part in parts]),
            "sizes": np.bincount(given, minlength=len(designs)),
        }

    def _candidates(self, groundwork: Groundwork, outcomes: np.ndarray) -> list[Searched]:
        """The links and likelihoods that may serve, the best first."""
        if not self._shares:
            found = groundwork.searches_for_number(outcomes, self._width / 4)
            return [
                searched for searched in found if self._admits(searched.response.link, outcomes)
            ]
        # For an ordinal, a logit of the position is close enough to search with.
        searched = groundwork.search(Response.bounded(outcomes, 0, 1))
        if self._levels > 2:
            return [replace(searched, response=Response.ordinal(outcomes, self._levels))]
        return [searched]

    def _admits(self, link: Link, outcomes: np.ndarray) -> bool:
        """The records' extremes are no floor or ceiling for an option that few have had."""
        if not (self._prior and link.logistic):
            return True
        places = (self._here[self._mix * len(outcomes) < TRIALS_WORTH] - link.origin) / link.width
        return bool(np.all((places > MARGIN) & (places < 1 - MARGIN)))

    def _transfer(self, prior: TrialPrior, link: Link) -> Transfer:
        if self._shares:
            return Transfer.of_share(prior, link)
        return Transfer.of_number(prior, link, self._here, self._mix)

    def _fit(
        self, terms: list[Term], designs: list[np.ndarray], given: np.ndarray, response: Response
    ) -> Arrays:
        # A few options tell little of how alike options are, so their levels are shrunk less:
        # the prior variance is tripled for two or three, and hardly changed from six on.
        rivals = max(len(np.unique(given)) - 1, 2)
        terms = [replace(terms[0], looseness=1 + 16 / rivals**3), *terms[1:]]
        is_curved = isinstance(link := response.link, CurvedLink)
        if is_curved:
            # Effects that multiply differ between options about as much as their spreads do.
            proportion = min(2 * np.log(relative_spreads(response.values, given)).std(), 0.5)
            terms[1:] = [replace(term, proportion=proportion) for term in terms[1:]]
            terms += [Term("", Role.CURVATURE, True), Term("", Role.UNUSED, False)]
        else:
            terms += [Term("", Role.CUT, True)] * response.link.shapes
        prior_means = np.zeros((len(designs), len(terms)))
        # Curves with pivots of their own could cross, which only the full reach allows.
        if is_curved and self._reach is Reach.ORDER:
            totals = np.bincount(given, response.values, len(designs))
            prior_means[:, -1] = totals / np.maximum(list(map(len, designs)), 1)
            if self._prior:
                expected = (self._here - link.origin) / link.width
                prior_means[:, -1] = (totals + expected) / (self._mix * len(given) + 1)
        terms = [term.within(self._reach) for term in terms]
        if (prior := self._prior) and prior.has_spread and not link.logistic:
            misfit = (prior.unit / link.width) ** 2
            response = replace(response, prior_misfit=misfit, prior_rows=TRIALS_NOISE_WORTH)
        transfer = self._transfer(prior, link) if prior else None
        return fit_regression(self._tree, terms, designs, given, response, prior_means, transfer)


def _fenced(outcomes: np.ndarray, ends: tuple[float, float]) -> np.ndarray:
    """Pulls in a value so far from the scale and from all others that it alone would decide."""
    ordered, skipped = np.sort(outcomes), max(1, len(outcomes) // 100)
    low, high = min(ordered[skipped], *ends), max(ordered[-1 - skipped], *ends)
    return np.clip(outcomes, 2 * low - high, 2 * high - low)
