"""Fits one aspect: a linear or logistic regression whose coefficients vary by option."""

from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np
from scipy.special import logit, stdtrit

from tandem.engine.common.model_cache import Arrays
from tandem.engine.therapy.methods.pooled.likelihood import (
    GaussianLikelihood,
    Likelihood,
    Link,
    LogisticLikelihood,
    quadratic,
)
from tandem.engine.therapy.methods.pooled.shrinkage import Family, Shrinkage
from tandem.engine.therapy.methods.pooled.tree import Posterior, Tree

FEWEST_PASSES, MOST_PASSES = 8, 200
# The fit ends when a pass moves no option's scores by more than about this.
SETTLED = 0.01
UPDATES_PER_PASS = 3
# An option's noise is pulled toward the common noise with the weight of this many patients.
NOISE_PRIOR_PATIENTS = 20
FEW_ROWS = 30


class Role(Enum):
    INTERCEPT = auto()
    EFFECT = auto()
    BEND = auto()
    UNUSED = auto()


class Reach(Enum):
    """What may depend on the patient. The lesser two are what the full model has to beat."""

    NOTHING = auto()
    PROGNOSIS = auto()  # alike on all options
    ORDER = auto()


@dataclass(frozen=True)
class Term:
    """What a column of the design is. Columns with equal terms share a prior scale."""

    source: str
    role: Role
    varies: bool  # by option
    part: str = ""
    looseness: float = 1  # a factor on the learned prior variance
    about_option: bool = False  # its value differs from option to option

    def within(self, reach: Reach) -> "Term":
        if self.role is Role.INTERCEPT or reach is Reach.ORDER:
            return self
        is_barred = reach is Reach.NOTHING or self.about_option
        return replace(self, varies=False, role=Role.UNUSED if is_barred else self.role)

    def family(self, depth: int) -> Family | None:
        if depth == 0:
            return {Role.EFFECT: Family.EFFECT, Role.BEND: Family.BEND}.get(self.role)
        if not self.varies:
            return None
        if self.role is Role.INTERCEPT:
            return Family.OPTION if depth == 1 else Family.OPTION_IN_CLASS
        if self.role is Role.BEND:
            return Family.BENT_MODIFIER
        return Family.MODIFIER if depth == 1 else Family.MODIFIER_IN_CLASS


class Regression:
    """A fitted regression, from the arrays of `fit_regression`."""

    def __init__(self, tree: Tree, learned: Arrays) -> None:
        self.link = Link(bool(learned["logistic"]), *learned["link"])
        self.posterior = Posterior(
            tree,
            learned["precisions"],
            learned["shifts"],
            learned["variances"],
            learned["prior_means"],
        )
        self._doubt, self._paths = learned["doubt"], _paths(tree)
        self.converged = bool(learned["converged"])
        self.critical_value = float(stdtrit(learned["freedom"], 0.975))

    def score(self, option: int, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and variance of the linear score."""
        covariance = self.posterior.covariance(option) + np.diag(self._doubt_along(option))
        return rows @ self.posterior.mean(option), quadratic(rows, covariance)

    def joint_covariance(self, rows: np.ndarray) -> np.ndarray:
        """Between the options' scores, for one row per option."""
        on_path = self._paths[:, :, None] * rows[:, None, :]
        doubt = np.einsum("and,nd,bnd->ab", on_path, self._doubt, on_path)
        return self.posterior.joint_covariance(rows) + doubt

    def _doubt_along(self, option: int) -> np.ndarray:
        return self._paths[option] @ self._doubt


def fit_regression(
    tree: Tree,
    terms: list[Term],
    designs: list[np.ndarray],
    outcomes: list[np.ndarray],
    limits: tuple[float, float] | None,
    typical_spread: float,
    prior_means: np.ndarray | None = None,
) -> Arrays:
    """The first column must be the intercept. With `limits`, the link is a logit between them.

    `prior_means` are by option and column, on the score's scale. They are 0 by default.
    """
    is_binary = limits is not None and np.isin(np.concatenate(outcomes), limits).all()
    link, outcomes, prior_misfit = _standardised(outcomes, limits, typical_spread)
    # A logistic variable's standard deviation is about 2.
    unit = 2.0 if link.logistic else 1.0
    learned, shrinkage = _steps(tree, terms, unit)
    variances = np.where(learned, (0.15 * unit) ** 2, 0.0)
    variances[0, 0] = (3 * unit) ** 2
    looseness = np.broadcast_to([term.looseness for term in terms], learned.shape)[learned]
    doubt = np.zeros_like(variances)
    counts = np.array([len(values) for values in outcomes])
    noise, freedom = np.ones(len(designs)), np.inf
    kind = LogisticLikelihood if link.logistic else GaussianLikelihood
    data: list[Likelihood] = [kind(*own, link) for own in zip(designs, outcomes, strict=True)]
    if prior_means is None:
        prior_means = np.zeros((len(designs), len(terms)))
    for number in range(MOST_PASSES):
        precisions = np.array([own.precision for own in data]) / noise[:, None, None]
        shifts = np.array([own.shift for own in data]) / noise[:, None]
        for _ in range(UPDATES_PER_PASS if number < FEWEST_PASSES else 1):
            used = variances.copy()
            posterior = Posterior(tree, precisions, shifts, used, prior_means)
            target, doubt[learned] = shrinkage.update(
                posterior.step_precisions[learned], posterior.step_shifts[learned]
            )
            # Half a step, because correlated columns would otherwise trade places for ever.
            variances[learned] = np.sqrt(variances[learned] * target * looseness)
        moved = [
            own.move_to(posterior.mean(o), posterior.covariance(o)) for o, own in enumerate(data)
        ]
        if not is_binary:
            fitted = [np.sum(own * posterior.covariance(o)) for o, own in enumerate(precisions)]
            noise, freedom = _noise(data, np.maximum(counts - np.array(fitted), 0), prior_misfit)
        if converged := number + 1 >= FEWEST_PASSES and max(moved) < SETTLED:
            break
    return {
        "logistic": np.array(link.logistic),
        "link": np.array([link.origin, link.width, link.centre]),
        "precisions": precisions,
        "shifts": shifts,
        "variances": used,
        "prior_means": prior_means,
        # With few rows per option, the prior over scales is itself in doubt.
        "doubt": doubt * (1 + min((FEW_ROWS / counts[counts > 0].mean()) ** 2, 1.5)),
        "freedom": np.array(freedom),
        "converged": np.array(converged),
    }


def _standardised(
    outcomes: list[np.ndarray], limits: tuple[float, float] | None, typical_spread: float
) -> tuple[Link, list[np.ndarray], float]:
    """The link, the outcomes on its standard scale, and one typical patient's squared error."""
    everyone = np.concatenate(outcomes)
    count = len(everyone)
    if limits:
        origin, width = limits[0], limits[1] - limits[0]
        # Half an event each way, spread over all rows, keeps an unseen event possible.
        outcomes = [(count * (own - origin) / width + 0.5) / (count + 1) for own in outcomes]
        return Link(True, origin, width, logit(np.concatenate(outcomes).mean())), outcomes, 1.0
    # One typical patient's worth of spread keeps a constant outcome from looking certain.
    origin, width = everyone.mean(), np.sqrt(everyone.var() + typical_spread**2 / count)
    outcomes = [(own - origin) / width for own in outcomes]
    return Link(False, origin, width), outcomes, (typical_spread / width) ** 2


def _noise(
    data: list[Likelihood], spare_rows: np.ndarray, prior_misfit: float
) -> tuple[np.ndarray, float]:
    """Each option's residual variance, and the degrees of freedom behind them all."""
    misfits, freedom = np.array([own.misfit for own in data]), spare_rows.sum() + 1
    common = (misfits.sum() + prior_misfit) / freedom
    noise = (misfits + NOISE_PRIOR_PATIENTS * common) / (spare_rows + NOISE_PRIOR_PATIENTS)
    return noise, freedom


def _steps(tree: Tree, terms: list[Term], unit: float) -> tuple[np.ndarray, Shrinkage]:
    """Which node-by-column steps have a learned variance, and their shrinkage."""
    groups: dict[tuple[Term, int], int] = {}
    families: list[Family] = []
    group_of = np.full((len(tree.parents), len(terms)), -1)
    for node in range(len(tree.parents)):
        depth = tree.depth(node)
        for column, term in enumerate(terms):
            if family := term.family(depth):
                if (term, depth) not in groups:
                    groups[term, depth] = len(families)
                    families.append(family)
                group_of[node, column] = groups[term, depth]
    return group_of >= 0, Shrinkage(group_of[group_of >= 0], families, unit)


def _paths(tree: Tree) -> np.ndarray:
    """A row per option, marking the nodes from the root down to it."""
    paths = np.eye(len(tree.parents))
    for node, parent in enumerate(tree.parents[1:], start=1):
        paths[node] += paths[parent]
    return paths[list(tree.leaves)]
