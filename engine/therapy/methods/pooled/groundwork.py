"""What is settled on a sample of the rows before the fit: products and adjustments."""

from dataclasses import dataclass

import numpy as np

from tandem.engine.common.model_cache import Arrays
from tandem.engine.conditions.schema import DATE, SITE, Condition
from tandem.engine.therapy.methods.pooled import adjustment
from tandem.engine.therapy.methods.pooled.design import PatientDesign
from tandem.engine.therapy.methods.pooled.likelihood import Response
from tandem.engine.therapy.methods.pooled.products import Product, learn_products
from tandem.engine.therapy.methods.pooled.search import Search
from tandem.engine.therapy.methods.pooled.terms import Reach
from tandem.engine.therapy.methods.pooled.tree import Tree
from tandem.engine.therapy.methods.pooled.working import WorkingModel


@dataclass(frozen=True)
class Sample:
    linear: np.ndarray
    history: np.ndarray
    given: np.ndarray
    patients: np.ndarray
    outcomes: np.ndarray


@dataclass(frozen=True)
class Searched:
    found: dict[Product, float]
    expected: np.ndarray  # each row's outcome under the working model
    cost: float  # the misfit and the odds against the products, to compare links by


class Groundwork:
    def __init__(
        self, condition: Condition, layout: Arrays, tree: Tree, reach: Reach, sample: Sample
    ) -> None:
        self._condition, self._layout, self._sample = condition, layout, sample
        design = PatientDesign(condition, layout)
        columns = design.for_training(sample.linear)
        filled, gaps = (columns[:, design.places(block)] for block in ("linear", "gaps"))
        self._base = np.hstack([filled, gaps, sample.history], dtype=float)
        residuals = adjustment.prognosis(filled, sample.given, sample.outcomes)[1]
        self._design_effect = adjustment.design_effect(residuals, sample.patients)
        is_barred = np.isin(layout["sources"], (SITE, DATE)) | (reach is Reach.NOTHING)
        self._searched = np.where(is_barred, np.nan, sample.linear).astype(float)
        scopes = tree.options_under[:, sample.given]
        self._scopes = scopes if reach is Reach.ORDER else scopes[:1]

    def search(self, response: Response) -> Searched:
        sample = self._sample
        model = WorkingModel(response, sample.given, self._base, self._design_effect)
        found = Search(model, self._searched, self._scopes).run()
        expected = response.link.outcome(model.scores[None])
        misfit = np.log(np.mean((sample.outcomes - expected) ** 2) + 1e-300) * len(expected) / 2
        return Searched(found, expected, misfit + sum(found.values()))

    def learn(self, found: dict[Product, float]) -> Arrays:
        """The products' arrays, and the weights of the patient's columns in each adjustment."""
        sample = self._sample
        products = learn_products(found, sample.linear.astype(float))
        design = PatientDesign(self._condition, self._layout | products)
        columns = design.for_training(sample.linear)
        used = np.r_[design.places("linear"), design.places("products")]
        picks = np.eye(columns.shape[1])[:, used]
        weights, residuals = adjustment.prognosis(columns[:, used], sample.given, sample.outcomes)
        has_history = sample.history.shape[1] > 0
        return products | {
            "propensities": picks @ adjustment.propensities(columns[:, used], sample.given),
            "prognosis": np.repeat(picks @ weights[:, None], int(has_history), axis=1),
            "design_effect": np.array(adjustment.design_effect(residuals, sample.patients)),
        }
