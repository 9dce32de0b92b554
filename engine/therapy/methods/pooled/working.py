"""The search's working model: a flat ridge regression to which columns are cheaply added."""

import numpy as np

from tandem.engine.therapy.methods.pooled.adjustment import relative_spreads
from tandem.engine.therapy.methods.pooled.likelihood import LONGEST_STEP, Response, blocks_of
from tandem.engine.therapy.methods.pooled.links import CurvedLink, curve
from tandem.engine.therapy.methods.pooled.tree import inverse

# Prior standard deviations, in those of the outcome.
BASE_SCALE, ADDED_SCALE = 0.3, 0.6
# A residual counts as at most this many standard deviations, so that no outlier makes a term.
LARGEST_RESIDUAL = 4
NOISE_PRIOR_ROWS = 20
# The prior standard deviation of an option's curvature, and the log Bayes factor that it needs.
CURVATURE_SCALE, CURVED_FROM = 0.4, 4


class WorkingModel:
    """Weighted least squares around the latest fit. Columns are rows of its arrays."""

    _covariance: np.ndarray
    _shift: np.ndarray

    def __init__(
        self, response: Response, given: np.ndarray, base: np.ndarray, dependence: float
    ) -> None:
        """`dependence` is by how much the rows count for less than independent ones."""
        self._response, self._link = response, response.link
        self._given, self._dependence = np.unique(given, return_inverse=True)[1], dependence
        levels = np.eye(self._given.max() + 1)[:, self._given]
        self._pivots = levels @ response.values / levels.sum(axis=1)
        if isinstance(self._link, CurvedLink):
            # Effects that multiply are the larger on an option, the more its outcomes spread.
            base = base * relative_spreads(response.values, given)[:, None]
        self._columns = np.vstack([base.T, levels])
        scales = np.repeat([BASE_SCALE, 2], [base.shape[1], len(levels)])
        self._ridge = (self._link.unit * scales) ** -2.0
        self.added_ridge = (self._link.unit * ADDED_SCALE) ** -2
        self._fixed = len(self._columns)
        self.scores, self._noise = np.zeros(len(given)), np.ones(len(given))
        self._levels, self._curvatures = levels, np.zeros(len(levels))
        self._is_curved = np.zeros(len(levels), bool)
        self.refit(6 if self._link.logistic else 3)

    @property
    def unit(self) -> float:
        return self._link.unit

    @property
    def is_curved(self) -> bool:
        return bool(self._is_curved.any())

    @property
    def complexity(self) -> float:
        """About the log likelihood that the added columns and the curves gain by chance."""
        return CURVED_FROM * (len(self._columns) - self._fixed + self._is_curved.sum()) / 2

    @property
    def expected(self) -> np.ndarray:
        """On the link's standard scale."""
        if self._link.logistic:
            return self._link.standard(self.scores)
        return self._curve(self.scores)[0]

    def refit(self, passes: int) -> None:
        """With a few more passes while a curve is still moving."""
        for number in range(4 * passes):
            before, curvatures = self.scores, self._curvatures
            self._linearise()
            if isinstance(self._link, CurvedLink) and number < 4 * passes - 1:
                self._bend(before)
            if number + 1 >= passes and np.abs(self._curvatures - curvatures).max() < 0.02:
                break
            if self._link.logistic or self.is_curved:
                step = np.clip(self.scores - before, -2 * LONGEST_STEP, 2 * LONGEST_STEP)
                self.scores = before + step
        self._solve()

    @property
    def strengths(self) -> np.ndarray:
        """Each coefficient in standard errors, the base's first."""
        return np.abs(self._mean) / np.sqrt(np.diag(self._covariance))

    @property
    def added_sizes(self) -> np.ndarray:
        """Each added column's effect on the rows that it touches, in the outcome's units."""
        added = self._columns[self._fixed :]
        typical = np.sqrt(np.sum(added**2, axis=1) / np.count_nonzero(added, axis=1))
        return np.abs(self._mean[self._fixed :]) * typical / self._link.unit

    def evidence(self, candidates: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
        """The log Bayes factor for adding each candidate, which is zero outside `rows`."""
        weighted = candidates * self.weights[rows]
        overlap = weighted @ self._columns[:, rows].T
        explained = np.einsum("ck,ck->c", overlap @ self._covariance, overlap)
        left = np.maximum(np.einsum("cr,cr->c", weighted, candidates) - explained, 0)
        gain = (candidates @ self.errors[rows]) ** 2 / (left + self.added_ridge)
        return (gain - np.log1p(left / self.added_ridge)) / 2

    def confirmed_evidence(self, column: np.ndarray) -> float:
        """By the likelihood itself, as least squares overrate a few events among rare ones."""
        approximate = float(self.evidence(column[None], slice(None))[0])
        if not self._link.logistic:
            return approximate
        taken = self._covariance @ (self._columns @ (self.weights * column))
        direction = column - taken @ self._columns
        left = max((self.weights * direction) @ column, 0)
        sizes = column @ self.errors / (left + self.added_ridge) * np.array([0, 0.25, 0.5, 0.75, 1])
        odds = self._link.centre + self.scores + sizes[:, None] * direction
        fits = self._response.values * odds - np.logaddexp(0, odds)
        means = self._mean - sizes[:, None] * taken
        penalties = (means**2 @ self._ridge + sizes**2 * self.added_ridge) / 2
        totals = fits @ (1 / (self._noise * self._dependence)) - penalties
        return min(approximate, totals.max() - totals[0] - np.log1p(left / self.added_ridge) / 2)

    def overlaps_of_pairs(self, factors: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """For each product of two columns of `factors`, which is zero outside `rows`.

        The squares along the first axis add up to what the model explains of that product.
        """
        weighted = self._columns[:, rows] * self.weights[rows]
        overlaps = np.array([weighted @ (factors * one[:, None]) for one in factors.T])
        return np.tensordot(np.linalg.cholesky(self._covariance), overlaps, axes=(0, 1))

    def add(self, column: np.ndarray) -> None:
        weighted = self.weights * column
        overlap = self._columns @ weighted
        taken = np.append(self._covariance @ overlap, -1)
        left = max(weighted @ column - overlap @ taken[:-1], 0) + self.added_ridge
        self._covariance = np.pad(self._covariance, (0, 1)) + np.outer(taken, taken) / left
        self._columns = np.vstack([self._columns, column])
        self._ridge = np.append(self._ridge, self.added_ridge)
        self._shift = np.append(self._shift, weighted @ self._target)
        self._solve()

    def remove_oldest(self) -> None:
        """Of the added columns."""
        kept, tied = np.arange(len(self._ridge)) != self._fixed, self._covariance[self._fixed]
        covariance = self._covariance - np.outer(tied, tied) / tied[self._fixed]
        self._covariance, self._columns = covariance[np.ix_(kept, kept)], self._columns[kept]
        self._ridge, self._shift = self._ridge[kept], self._shift[kept]
        self._solve()

    def _linearise(self) -> None:
        expected = self.expected
        errors = self._response.values - expected
        if self._link.logistic:
            slope = spread = np.maximum(expected * (1 - expected), 1e-4)
        else:
            slope, spread = self._curve(self.scores)[1], np.ones(len(errors))
        if self._response.prior_misfit is not None:
            self._noise = self._noise_by_option(errors, spread)
        if not self._link.logistic:
            limit = LARGEST_RESIDUAL * np.sqrt(self._noise)
            errors = np.clip(errors, -limit, limit)
        self.weights = slope**2 / (spread * self._noise * self._dependence)
        self._target = self.scores + errors / slope
        precision = np.diag(self._ridge)
        for rows in blocks_of(self._columns.T):
            weighted = self._columns[:, rows] * np.sqrt(self.weights[rows])
            precision += weighted @ weighted.T
        self._covariance = inverse(precision)
        self._shift = self._columns @ (self.weights * self._target)
        self._solve()

    def _bend(self, around: np.ndarray) -> None:
        """A Gauss-Newton step in the curvature of each option that shows one."""
        _, slope, by_curvature = self._curve(around)
        columns = self._levels * by_curvature / slope
        overlap = (columns * self.weights) @ self._columns.T
        taken = overlap @ self._covariance
        information = np.diag(columns**2 @ self.weights) - taken @ overlap.T
        shift = columns @ self.errors + information @ self._curvatures
        told = np.maximum(np.diag(information), 0) * CURVATURE_SCALE**2
        evidence = ((shift * CURVATURE_SCALE) ** 2 / (1 + told) - np.log1p(told)) / 2
        self._is_curved = shown = evidence > CURVED_FROM + np.log(len(shift))
        precision = information[np.ix_(shown, shown)] + np.eye(shown.sum()) / CURVATURE_SCALE**2
        target = np.zeros(len(shift))
        target[shown] = np.linalg.solve(precision, shift[shown])
        step = np.clip(np.clip(target, -1.5, 1.5) - self._curvatures, -0.3, 0.3)
        self._curvatures = self._curvatures + step
        self.scores = self.scores - step @ taken @ self._columns

    def _curve(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return curve(scores, self._curvatures[self._given], self._pivots[self._given])

    def _solve(self) -> None:
        self._mean = self._covariance @ self._shift
        self.scores = self._mean @ self._columns
        self.errors = self.weights * (self._target - self.scores)  # the log likelihood's slopes

    def _noise_by_option(self, errors: np.ndarray, spread: np.ndarray) -> np.ndarray:
        rows, given = len(errors), self._given
        spare = max(rows - len(self._ridge), rows / 2) / rows
        common = (errors @ errors / spread.mean() + self._response.prior_misfit) / (spare * rows)
        counts = np.bincount(given)
        misfits = np.bincount(given, errors**2) * counts / np.bincount(given, spread) / spare
        return ((misfits + NOISE_PRIOR_ROWS * common) / (counts + NOISE_PRIOR_ROWS))[given]
