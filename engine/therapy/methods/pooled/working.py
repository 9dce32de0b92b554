"""The search's working model: a flat ridge regression to which columns are cheaply added."""

import numpy as np

from tandem.engine.therapy.methods.pooled.likelihood import LONGEST_STEP, Response

# Prior standard deviations, in those of the outcome.
BASE_SCALE, ADDED_SCALE = 0.3, 0.6
# A residual counts as at most this many standard deviations, so that no outlier makes a term.
LARGEST_RESIDUAL = 4
NOISE_PRIOR_ROWS = 20


class WorkingModel:
    """Weighted least squares around the latest fit. Columns are rows of its arrays."""

    def __init__(
        self, response: Response, given: np.ndarray, base: np.ndarray, dependence: float
    ) -> None:
        """`dependence` is by how much the rows count for less than independent ones."""
        self._response, self._link = response, response.link
        self._given, self._dependence = np.unique(given, return_inverse=True)[1], dependence
        levels = np.eye(self._given.max() + 1)[:, self._given]
        self._columns = np.vstack([base.T, levels])
        scales = np.repeat([BASE_SCALE, 2], [base.shape[1], len(levels)])
        self._ridge = (self._link.unit * scales) ** -2.0
        self.added_ridge = (self._link.unit * ADDED_SCALE) ** -2
        self._fixed = len(self._columns)
        self.scores, self._noise = np.zeros(len(given)), np.ones(len(given))
        self.refit(6 if self._link.logistic else 2)

    def refit(self, passes: int) -> None:
        link, outcomes = self._link, self._response.values
        for _ in range(passes):
            expected = link.standard(self.scores)
            spread = np.maximum(expected * (1 - expected), 1e-4) if link.logistic else 1.0
            errors = outcomes - expected
            if self._response.prior_misfit is not None:
                self._noise = self._noise_by_option(errors, np.broadcast_to(spread, len(errors)))
            if not link.logistic:
                limit = LARGEST_RESIDUAL * np.sqrt(self._noise)
                errors = np.clip(errors, -limit, limit)
            self.weights = spread / (self._noise * self._dependence)
            self._target = self.scores + errors / spread
            weighted = self._columns * np.sqrt(self.weights)
            self._covariance = np.linalg.inv(weighted @ weighted.T + np.diag(self._ridge))
            self._shift = self._columns @ (self.weights * self._target)
            before = self.scores
            self._solve()
            if link.logistic:
                step = np.clip(self.scores - before, -2 * LONGEST_STEP, 2 * LONGEST_STEP)
                self.scores = before + step
        self._solve()

    @property
    def strengths(self) -> np.ndarray:
        """Each coefficient in standard errors, the base's first."""
        return np.abs(self._mean) / np.sqrt(np.diag(self._covariance))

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
