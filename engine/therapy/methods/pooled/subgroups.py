"""Doubt about subgroups that fare far otherwise on one option, and that the search did not find.

Every step and every pair of steps is a candidate, weighed by its Bayes factor. Whether such
subgroups are rare or common in this clinic is learned from all options together.
"""

from dataclasses import astuple, dataclass

import numpy as np
from scipy.special import logsumexp, softmax

from tandem.engine.common.model_cache import Arrays
from tandem.engine.therapy.methods.pooled.products import even_cuts
from tandem.engine.therapy.methods.pooled.search import Search
from tandem.engine.therapy.methods.pooled.working import WorkingModel

MOST_COLUMNS, CUTS = 12, 3
# The share of subgroups that a single step defines.
SINGLE_STEPS = 0.3
# The prior mean and spread of an effect of either sign, in standard deviations of the outcome.
# Small effects are left to the regression's modifiers.
SIZE, SPREAD = 0.7, 0.3
# Subgroups per option and column, where they are rare and where they are common. Set in
# simulations. Before the records, the two cases are equally likely.
RATES = np.array([0.005, 0.15])
# The rate that the search's own odds stand for.
SEARCHED_RATE = 0.02
# Keeps the exponential finite.
LARGEST_LOG_FACTOR = 30


@dataclass(frozen=True)
class Steps:
    """A subgroup is a pair of their sides, and "everyone" counts as a side."""

    columns: np.ndarray
    cuts: np.ndarray
    shares: np.ndarray  # of the known values above each cut

    @classmethod
    def at_quantiles(cls, linear: np.ndarray, columns: np.ndarray) -> "Steps":
        cuts = [even_cuts(linear[:, column], CUTS) for column in columns]
        columns = np.repeat(columns, list(map(len, cuts)))
        values, joined = linear[:, columns], np.hstack(cuts)
        return cls(columns, joined, (values > joined).sum(0) / (~np.isnan(values)).sum(0))

    def above(self, linear: np.ndarray) -> np.ndarray:
        """Per row: 1, and the chance of being above each cut."""
        values = linear[:, self.columns.astype(int)]
        above = np.where(np.isnan(values), self.shares, values > self.cuts)
        return np.hstack([np.ones((len(linear), 1)), above])

    @property
    def to_sides(self) -> np.ndarray:
        """Appends the chance of being below each cut to the columns of `above`."""
        same = np.eye(1 + len(self.cuts))
        return np.hstack([same, same[:, :1] - same[:, 1:]])

    @property
    def prior(self) -> np.ndarray:
        """By pair of sides. All columns are equally likely."""
        columns = np.tile(self.columns, 2)
        each = 1 / np.bincount(columns)[columns]
        pairs = np.outer(each, each) * (columns[:, None] < columns)
        prior = np.pad((1 - SINGLE_STEPS) * pairs / max(pairs.sum(), 1), (1, 0))
        prior[0, 1:] = SINGLE_STEPS * each / each.sum()
        return prior / prior.sum()


def learn_subgroups(search: Search, linear: np.ndarray, options: np.ndarray) -> Arrays:
    """After the search's `run`. `options` marks each option's rows."""
    columns = search.likeliest_columns[:MOST_COLUMNS]
    if not len(columns):
        return {}
    steps, rates = Steps.at_quantiles(linear, columns), len(columns) * RATES
    above, prior, found = steps.above(linear), steps.prior, search.own_chances
    fits = np.log(1 - found + np.outer(RATES / SEARCHED_RATE, found)).sum(1)
    shares, variances = [], []
    for rows in options:
        share, factors, squares = _evidence(search.model, above, steps.to_sides, rows)
        # Subgroups come as a Poisson process. The candidates that the records speak for overlap,
        # so together they count as one at most.
        left_open, shown = prior * np.minimum(factors, 1), prior * np.maximum(factors - 1, 0)
        fits += np.log1p(rates * shown.sum()) - rates * (1 - left_open.sum())
        counts = [rate * (left_open + shown / (1 + rate * shown.sum())) for rate in rates]
        variances.append(np.array(counts) * squares)
        shares.append(share)
    return {
        "subgroup_steps": np.array(astuple(steps)),
        "subgroup_shares": np.array(shares, np.float32),
        "subgroup_variances": np.tensordot(softmax(fits), variances, (0, 1)).astype(np.float32),
    }


def subgroup_variances(learned: Arrays, linear: np.ndarray) -> np.ndarray:
    """By row and option, in variances of the outcome."""
    if "subgroup_steps" not in learned:
        return np.zeros((len(linear), 1))
    steps = Steps(*learned["subgroup_steps"])
    sides = steps.above(linear) @ steps.to_sides
    shares, variances = learned["subgroup_shares"], learned["subgroup_variances"]
    # An option's level holds the mean, so a candidate counts by (chance of membership − share)².
    total = sum(
        np.sum(sides**power @ (weights * variances) * sides**power, axis=-1)
        for power, weights in enumerate([shares**2, -2 * shares, 1])
    )
    return np.maximum(total, 0).T


def _evidence(
    model: WorkingModel, above: np.ndarray, to_sides: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By pair of sides: its share of these rows, its Bayes factor and its effect's mean square."""
    if not rows.any():
        shares = to_sides.T @ (above.T @ above) @ to_sides / len(above)
        return shares, np.ones(shares.shape), np.full(shares.shape, SIZE**2 + SPREAD**2)
    sides = above[rows] @ to_sides
    weights, errors = model.weights[rows] * model.unit**2, model.errors[rows] * model.unit
    shares, slopes = sides.T * weights @ sides / weights.sum(), sides.T * errors @ sides
    sizes = (sides**2).T * weights @ sides**2
    overlaps = to_sides.T @ model.overlaps_of_pairs(above[rows], rows) @ to_sides
    told = np.maximum(sizes - np.sum(overlaps**2, axis=0) * model.unit**2, 0)
    left = 1 / (told + SPREAD**-2)
    means = left * np.array([slopes + sign * SIZE / SPREAD**2 for sign in (-1, 1)])
    by_sign = (means**2 / left - (SIZE / SPREAD) ** 2 + np.log(left / SPREAD**2)) / 2
    factors = np.exp(np.minimum(logsumexp(by_sign, axis=0, b=0.5), LARGEST_LOG_FACTOR))
    squares = left + np.sum(softmax(by_sign, axis=0) * means**2, axis=0)
    # The intervals already allow for the part that the model's columns explain.
    unexplained = np.minimum(told / np.maximum(sizes - weights.sum() * shares**2, 1e-9), 1)
    return shares, factors, unexplained * squares
