"""From one outcome's courses to the arrays that its `PooledModel` is made of."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tandem.engine.common.model_cache import Arrays
from tandem.engine.conditions.schema import OPTION, PATIENT, Condition
from tandem.engine.records.decision_points import DecisionPoints
from tandem.engine.therapy.evidence.prior import TrialPrior
from tandem.engine.therapy.methods.pooled.adjustment import relative_spreads
from tandem.engine.therapy.methods.pooled.columns import Columns
from tandem.engine.therapy.methods.pooled.design import PatientDesign, learn_design
from tandem.engine.therapy.methods.pooled.groundwork import Groundwork, SampledCourses, Searched
from tandem.engine.therapy.methods.pooled.history import HistoryDesign, learn_history
from tandem.engine.therapy.methods.pooled.likelihood import Response
from tandem.engine.therapy.methods.pooled.links import CurvedLink, Link, stored_link
from tandem.engine.therapy.methods.pooled.regression import fit_regression
from tandem.engine.therapy.methods.pooled.terms import Reach, Role, Term
from tandem.engine.therapy.methods.pooled.transfer import MARGIN, Transfer
from tandem.engine.therapy.methods.pooled.tree import Tree
from tandem.engine.therapy.methods.pooled.updating import KeptFit, response_under
from tandem.engine.therapy.training.backing import TRIALS_WORTH

# How many patients the trials' word on a number's standard deviation counts for.
TRIALS_NOISE_WORTH = 10


class Learner:
    def __init__(
        self,
        condition: Condition,
        aspect: str,
        starts: DecisionPoints,
        outcomes: np.ndarray,
        *,
        shares: bool,
        reach: Reach,
        prior: TrialPrior | None,
    ) -> None:
        """`starts` have a declared option and a known outcome: from 0 to 1 if `shares`."""
        scale = condition.aspects[aspect]
        if not shares:
            outcomes = _fenced(outcomes, scale.ends)
        self._starts, self._outcomes = starts, outcomes
        self._condition, self._shares, self._reach, self._prior = condition, shares, reach, prior
        self._levels = len(scale.states) if scale.likelihood == "fractional" else 0
        self._width = 1 if shares else scale.width
        self._observed = (0, 1) if shares else (outcomes.min(), outcomes.max())
        self._options = range(len(condition.options))
        self._tree = Tree.of_classes([option.drug_class for option in condition.options.values()])
        self._of_history = learn_history(condition, aspect, starts)
        self._history = HistoryDesign(condition, aspect, self._of_history)
        if prior and not shares:
            given = pd.Index(condition.options).get_indexer(starts.rows[OPTION])
            self._mix = np.bincount(given, minlength=len(prior.means)) / len(given)
            # The trials' means at the clinic's level. They may lie beyond what anyone had here.
            self._here = prior.means + outcomes.mean() - self._mix @ prior.means
            reached = np.r_[outcomes, self._here - prior.unit, self._here + prior.unit]
            self._observed = reached.min(), reached.max()

    def learned(self, kept: KeptFit) -> Arrays:
        fit = kept.recall(
            repr(self._history.terms),
            self._recorded(self._outcomes),
            lambda: self._learn(self._starts, self._outcomes),
            self._tree,
            self._for_update,
        )
        return fit | self._of_history | {"observed": np.array(self._observed)}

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
            response, layout = searched.response, layout | groundwork.learn(searched)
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
