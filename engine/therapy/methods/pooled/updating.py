"""Brings a large clinic's fit up to date after a few saves, without fitting it again.

The changed courses move the coefficients by one Newton step from the last whole fit. Each update
starts from that fit, so errors do not add up. Anything larger gets a whole fit.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tandem.engine.common.model_cache import Arrays, ModelCache
from tandem.engine.conditions.schema import OPTION
from tandem.engine.records.decision_points import DecisionPoints
from tandem.engine.therapy.methods.pooled import likelihood
from tandem.engine.therapy.methods.pooled.likelihood import Response
from tandem.engine.therapy.methods.pooled.links import CumulativeLink, CurvedLink, Link
from tandem.engine.therapy.methods.pooled.tree import Posterior, Tree
from tandem.engine.therapy.training.data import TrainingData

# From this many courses, or options × columns², a whole fit takes over a second.
FEWEST_COURSES, FEWEST_PRECISIONS = 5000, 500_000
# Of each option's courses.
MOST_CHANGED = 0.02
# In standard errors: no score moves further than this, or else the step is not trusted.
LONGEST_UPDATE = 0.7
# In standard deviations of the outcome, for an option's typical score. One case of a rare harm
# can move that far within its standard error, and a whole fit would learn other prior scales.
LARGEST_MOVE = 0.05
# A likelihood takes up the coefficients in short steps.
STEPS_TO_SETTLE = 20
# From a fit's arrays, some starts and what is recorded of them: their design and their response.
Prepare = Callable[[Arrays, DecisionPoints, np.ndarray], tuple[np.ndarray, Response] | None]


@dataclass(frozen=True)
class KeptFit:
    cache: ModelCache
    slot: str
    basis: object  # all that the fit depends on, besides the courses
    training: TrainingData
    courses: np.ndarray  # the positions of those with an outcome

    def recall(
        self,
        terms: object,
        recorded: np.ndarray,
        learn: Callable[[], Arrays],
        tree: Tree,
        prepare: Prepare,
    ) -> Arrays:
        """`recorded` has a row per course."""
        digests, inputs = self.training.start_digests[self.courses], (self.basis, terms)

        def reused() -> Arrays | None:
            if not (kept := self.cache.find(self.slot, inputs)):
                return None
            if np.array_equal(kept["digests"], digests) and np.array_equal(
                kept["recorded"], recorded
            ):
                return kept
            is_large = (
                len(digests) >= FEWEST_COURSES or kept["precisions"].size >= FEWEST_PRECISIONS
            )
            return self._updated(kept, digests, recorded, tree, prepare) if is_large else None

        # Only who needs a whole fit waits for somebody else's.
        if not (fit := reused()):
            with self.cache.turn(self.slot):
                if not (fit := reused()):
                    fit = learn() | {"digests": digests, "recorded": recorded}
                    self.cache.keep(self.slot, inputs, fit)
        return _without_rows(fit)

    def _updated(
        self, kept: Arrays, digests: np.ndarray, recorded: np.ndarray, tree: Tree, prepare: Prepare
    ) -> Arrays | None:
        before = pd.Index(kept["digests"]).get_indexer(digests)
        is_new = (before < 0) | (kept["recorded"][before] != recorded).any(axis=1)
        is_gone = np.ones(len(kept["digests"]), bool)
        is_gone[before[~is_new]] = False
        gone = pd.Index(self.training.start_digests).get_indexer(kept["digests"][is_gone])
        # A course whose start was corrected or removed cannot be taken out: its values are lost.
        if (gone < 0).any() or not kept["converged"]:
            return None
        starts = DecisionPoints.joined(
            [self.training.starts.take(rows) for rows in (self.courses[is_new], gone)]
        )
        given = pd.Index(self.training.condition.options).get_indexer(starts.rows[OPTION])
        signs, options = np.repeat([1, -1], [is_new.sum(), len(gone)]), len(kept["sizes"])
        if (np.bincount(given, minlength=options) > MOST_CHANGED * kept["sizes"]).any():
            return None
        values = np.r_[recorded[is_new], kept["recorded"][is_gone]]
        if not (prepared := prepare(kept, starts, values)):
            return None
        step = _newton_step(kept, tree, *prepared, given, signs)
        moved = np.einsum("oi,oij,oj->o", step, kept["precisions"], step)
        largest = (LARGEST_MOVE * prepared[1].link.unit) ** 2 * kept["precisions"][:, 0, 0]
        if (moved > np.minimum(largest, LONGEST_UPDATE**2)).any():
            return None
        return kept | {
            "means": kept["means"] + step,
            "sizes": kept["sizes"] + np.bincount(given, signs, options).astype(int),
            "residuals": np.where(is_new, np.nan, kept["residuals"][before]),
        }


def _without_rows(kept: Arrays) -> Arrays:
    return {name: part for name, part in kept.items() if name not in ("digests", "recorded")}


def response_under(link: Link, outcomes: np.ndarray) -> Response | None:
    """None for an outcome that the link does not reach."""
    if isinstance(link, CumulativeLink):
        return Response(link, outcomes, likelihood.OrdinalLikelihood, None)
    values = (outcomes - link.origin) / link.width
    if isinstance(link, CurvedLink):
        return Response(link, values, likelihood.CurvedLikelihood, None)
    if not link.logistic:
        return Response(link, values, likelihood.GaussianLikelihood, None)
    is_reached = ((values >= 0) & (values <= 1)).all()
    return Response(link, values, likelihood.LogisticLikelihood, None) if is_reached else None


def _newton_step(
    kept: Arrays,
    tree: Tree,
    design: np.ndarray,
    response: Response,
    given: np.ndarray,
    signs: np.ndarray,
) -> np.ndarray:
    """By option and term, for rows that are added (1) or taken out (−1)."""
    means = kept["means"]
    posterior = Posterior(tree, kept["precisions"], 0 * means, kept["variances"])
    slopes = np.zeros(means.shape)
    for option, sign in np.unique(np.c_[given, signs], axis=0):
        rows = (given == option) & (signs == sign)
        part = response.likelihood(design[rows], response.values[rows], response.link)
        for _ in range(STEPS_TO_SETTLE):
            part.move_to(means[option], posterior.covariance(option))
        slopes[option] += sign * (part.shift - part.precision @ means[option])
    slopes /= kept["noise"][:, None]
    step = posterior.covariance_with(slopes[:, None])[:, 0]
    if (directions := kept.get("trial_directions")) is not None:
        step += np.einsum("odc,d->oc", directions, np.einsum("odc,oc->d", directions, slopes))
    return step
