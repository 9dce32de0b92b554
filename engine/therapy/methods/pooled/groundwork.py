"""What is settled on a sample of the rows before the fit: products and adjustments."""

from dataclasses import dataclass, replace

import numpy as np

from tandem.engine.common.model_cache import Arrays
from tandem.engine.conditions.schema import DATE, SITE, Condition
from tandem.engine.therapy.methods.pooled import adjustment
from tandem.engine.therapy.methods.pooled.design import PatientDesign
from tandem.engine.therapy.methods.pooled.likelihood import Response
from tandem.engine.therapy.methods.pooled.links import CurvedLink
from tandem.engine.therapy.methods.pooled.products import Product, learn_products
from tandem.engine.therapy.methods.pooled.screening import faint_columns
from tandem.engine.therapy.methods.pooled.search import Search
from tandem.engine.therapy.methods.pooled.subgroups import learn_subgroups
from tandem.engine.therapy.methods.pooled.terms import Reach
from tandem.engine.therapy.methods.pooled.tree import Tree
from tandem.engine.therapy.methods.pooled.working import WorkingModel

SAMPLED_ROWS, SAMPLED_VALUES = 30_000, 3_000_000


@dataclass(frozen=True)
class SampledCourses:
    rows: np.ndarray
    weights: np.ndarray  # how many courses each stands for
    linear: np.ndarray
    history: np.ndarray
    given: np.ndarray
    patients: np.ndarray
    outcomes: np.ndarray

    @classmethod
    def of(
        cls,
        linear: np.ndarray,
        history: np.ndarray,
        given: np.ndarray,
        patients: np.ndarray,
        outcomes: np.ndarray,
    ) -> "SampledCourses":
        """All courses of some patients, chosen by chance and always alike.

        A rare option gets more of its courses in, up to half of an even part of the sample.
        """
        size = min(SAMPLED_ROWS, SAMPLED_VALUES / max(linear.shape[1], 1))
        counts = np.bincount(given)
        shares = size / np.minimum(len(given), 2 * np.count_nonzero(counts) * counts[given])
        draws = np.random.default_rng(0).random(patients.max() + 1)
        rows = np.flatnonzero(draws[patients] < shares)
        parts = np.maximum(1 / shares, 1), linear, history, given, patients, outcomes
        return cls(rows, *(part[rows] for part in parts))


@dataclass(frozen=True)
class Searched:
    response: Response
    found: dict[Product, float]
    search: Search | None  # none for a curved link that no option needs
    expected: np.ndarray  # each row's outcome under the working model
    cost: float  # the misfit and the odds against the products, to compare links by


class Groundwork:
    def __init__(
        self, condition: Condition, layout: Arrays, tree: Tree, reach: Reach, sample: SampledCourses
    ) -> None:
        self._condition, self._layout, self._sample = condition, layout, sample
        self._reach = reach
        design = PatientDesign(condition, layout)
        columns = design.for_training(sample.linear)
        filled, bends, gaps = (columns[:, design.places(b)] for b in ("linear", "bends", "gaps"))
        residuals = adjustment.prognosis(filled, sample.given, sample.outcomes)[1]
        self._is_faint = faint_columns(
            filled, layout["sources"], residuals, sample.given, sample.patients
        )
        # With the bends, so that a step has to beat a smooth curve.
        self._base = np.hstack([filled, bends, gaps, sample.history], dtype=float)
        self._design_effect = adjustment.design_effect(residuals, sample.patients)
        is_barred = np.isin(layout["sources"], (SITE, DATE)) | (reach is Reach.NOTHING)
        self._searched = np.where(is_barred, np.nan, sample.linear).astype(float)
        scopes = tree.options_under[:, sample.given]
        self._scopes = scopes if reach is Reach.ORDER else scopes[:1]

    def search(self, response: Response) -> Searched:
        """With a curved link that no option needs, the cost is infinite."""
        sample, link = self._sample, response.link
        values = response.values[sample.rows]
        model = WorkingModel(
            replace(response, values=values), sample.given, self._base, self._design_effect
        )
        is_idle = isinstance(link, CurvedLink) and not model.is_curved
        search = None if is_idle else Search(model, self._searched, self._scopes)
        found = search.run() if search else {}
        expected = link.origin + link.width * model.expected
        if isinstance(link, CurvedLink) and not model.is_curved:
            return Searched(response, found, search, expected, np.inf)
        misfit = np.log(np.mean((sample.outcomes - expected) ** 2) + 1e-300) * len(expected) / 2
        cost = misfit + model.complexity + sum(found.values())
        return Searched(response, found, search, expected, cost)

    def searches_for_number(self, outcomes: np.ndarray, typical_spread: float) -> list[Searched]:
        """With each link that may suit it, the best first."""
        straight = self.search(Response.unbounded(outcomes, typical_spread))
        found = [straight, self.search(straight.response.curved())]
        low, high = outcomes.min(), outcomes.max()
        if low < high and (straight.expected.min() < low or straight.expected.max() > high):
            # The outcome may have a floor and a ceiling, which a straight line runs through.
            found.append(self.search(Response.bounded(outcomes, low, high)))
        return sorted(found, key=lambda searched: searched.cost)

    def learn(self, searched: Searched) -> Arrays:
        """The products, the doubt about subgroups, and the columns' weights in each adjustment."""
        sample, found = self._sample, searched.found
        # First, as the suspected products are then taken into the search's model.
        hidden = self._subgroups(searched.search) if searched.search else {}
        suspected = searched.search.suspected() if searched.search else {}
        products = learn_products(found, suspected, sample.linear.astype(float), sample.weights)
        design = PatientDesign(self._condition, self._layout | products)
        columns = design.for_training(sample.linear)
        used = np.r_[design.places("linear"), design.places("products")[: len(found)]]
        picks = np.eye(columns.shape[1])[:, used]
        weights, residuals = adjustment.prognosis(columns[:, used], sample.given, sample.outcomes)
        has_history = sample.history.shape[1] > 0
        return {
            **products,
            **hidden,
            "faint": self._is_faint,
            "propensities": picks @ adjustment.propensities(columns[:, used], sample.given),
            "prognosis": np.repeat(picks @ weights[:, None], int(has_history), axis=1),
            "design_effect": np.array(adjustment.design_effect(residuals, sample.patients)),
        }

    def _subgroups(self, search: Search) -> Arrays:
        if self._reach is not Reach.ORDER:
            return {}
        options = np.arange(len(self._condition.options))[:, None] == self._sample.given
        return learn_subgroups(search, self._searched, options)
