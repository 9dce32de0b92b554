"""A child's own chance of mastery: the target's, moved by the child's pace and scores."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtri
from sklearn.linear_model import LogisticRegression

from tandem.engine.goals.caseload import THREE_MONTHS, Caseload, Moments, standardiser
from tandem.engine.goals.mastery import mastery_chances
from tandem.engine.measures.folds import at_most

FEWEST_CHILDREN, FEWEST_OF_EACH_RESULT, MOST_STARTS = 20, 20, 10_000
# How many targets' worth of the usual pace joins a child's, and children's worth a target's.
BORROWED = 3
LEAST_DAYS = 7  # a target that is mastered at once still took a session
PRIOR_SCALE = 0.3  # of a coefficient, in log odds per standard deviation
EDGE = 0.001
ENDS = ["mastery_low", "mastery_high"]


class Prognosis:
    def __init__(self, caseload: Caseload) -> None:
        self._caseload, self.by_target = caseload, mastery_chances(caseload)
        now = caseload.now()
        days, ended = _exposure(now)
        overall = (ended.sum() + 1) / (days.sum() + THREE_MONTHS)
        self._rates = (ended.sum(axis=0) + BORROWED) / (days.sum(axis=0) + BORROWED / overall)
        moments, targets, results = followed_starts(caseload)
        self.is_personal = bool(
            len(set(moments.child)) >= FEWEST_CHILDREN
            and np.bincount(results, minlength=2).min() >= FEWEST_OF_EACH_RESULT
        )
        if not self.is_personal:
            return
        # The scores that children usually have when they start each target.
        groups = pd.DataFrame(moments.scores).groupby(targets)
        self._usual = groups.mean().reindex(range(len(self._rates))).to_numpy()
        signs = self._signs(moments, targets)
        self._standardised = standardiser(signs)
        inputs = self._standardised(signs)
        base = _log_odds(self.by_target["mastery"].to_numpy()[targets])
        # The target's own figure is in the model, so that the child gets no credit for an easy one.
        rows = np.column_stack([inputs, base / PRIOR_SCALE])
        model = LogisticRegression(C=PRIOR_SCALE**2, solver="newton-cholesky").fit(rows, results)
        self._coefficients, fitted = model.coef_[0, :-1], model.predict_proba(rows)[:, 1]
        prior = np.eye(inputs.shape[1]) / PRIOR_SCALE**2
        bread = np.linalg.inv((inputs.T * fitted * (1 - fitted)) @ inputs + prior)
        # One child's results are alike, so the errors are summed by child.
        errors = pd.DataFrame(inputs * (results - fitted)[:, None]).groupby(moments.child).sum()
        self._covariance = bread @ (errors.T.to_numpy() @ errors.to_numpy() + prior) @ bread

    def chances(self, asked: Moments, targets: np.ndarray) -> pd.DataFrame:
        """A row per child and that row's target, with the columns of `mastery_chances`."""
        table = self.by_target.iloc[targets].reset_index(drop=True)
        if not (self.is_personal and len(table)):
            return table
        inputs = self._standardised(self._signs(asked, targets)).clip(-3, 3)
        doubt = ndtri(0.975) * np.sqrt(np.sum(inputs @ self._covariance * inputs, axis=1))
        base = _log_odds(table["mastery"].to_numpy())
        own = base + inputs @ self._coefficients
        ends = {
            key: expit(own + sign * np.hypot(_log_odds(table[key].to_numpy()) - base, doubt))
            for key, sign in zip(ENDS, (-1, 1), strict=True)
        }
        return table.assign(mastery=expit(own), **ends)

    def _signs(self, asked: Moments, targets: np.ndarray) -> np.ndarray:
        """The pace so far, overall and in the domain, and the scores beside the usual ones."""
        days, ended = _exposure(asked)
        domains, expected = self._caseload.domains, days * self._rates
        paces = [
            np.log(
                (np.sum(ended * among, axis=1) + BORROWED)
                / (np.sum(expected * among, axis=1) + BORROWED)
            )
            for among in (True, domains[targets, None] == domains)
        ]
        return np.column_stack([*paces, asked.scores - self._usual[targets]])


def followed_starts(caseload: Caseload) -> tuple[Moments, np.ndarray, np.ndarray]:
    """Each start with three months of records after it: the child then, the target, the result.

    A later start is left out even if it was mastered, as its failure could not be known yet.
    """
    child, targets = np.nonzero(caseload.started + THREE_MONTHS <= caseload.last_seen[:, None])
    kept = at_most(
        np.arange(len(child)), min(MOST_STARTS, 3_000_000 // max(len(caseload.goals), 1))
    )
    child, targets = child[kept], targets[kept]
    day = caseload.started[child, targets]
    results = caseload.mastered[child, targets] <= day + THREE_MONTHS
    return caseload.before_starts(child, day), targets, results.astype(int)


def _exposure(moments: Moments) -> tuple[np.ndarray, np.ndarray]:
    """By child and target: the days worked on it, up to twice the horizon, and if that sufficed."""
    days = moments.days_tried
    ended = moments.mastered & (days <= 2 * THREE_MONTHS)
    return np.nan_to_num(np.clip(days, LEAST_DAYS, 2 * THREE_MONTHS)), ended


def _log_odds(chances: np.ndarray) -> np.ndarray:
    return logit(np.clip(chances, EDGE, 1 - EDGE))
