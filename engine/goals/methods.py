"""The methods. Each scores every target, or every domain; 0 means that it is not suggested."""

from typing import Literal, Protocol

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

from tandem.engine.goals.caseload import Caseload, Moments, standardiser
from tandem.engine.goals.precedents import CONTEXT_SIGNS, Precedents
from tandem.engine.measures.distance import blocks, directions
from tandem.engine.measures.folds import at_most, patient_folds

Level = Literal["target", "domain"]
FOLDS, MOST_QUESTIONS, MOST_ROWS = 5, 1500, 100_000
# Below this chance, or this share of the best one, a suggestion would only pad the list.
LEAST_CHANCE, LEAST_SHARE_OF_BEST = 0.03, 0.1
MOST_SIMILAR = 3


class GoalMethod(Protocol):
    def scores(self, asked: Moments, level: Level) -> np.ndarray: ...


def worked_on(caseload: Caseload, level: Level) -> np.ndarray:
    """By child and target, or by child and domain."""
    return at_level(caseload, ~np.isnan(caseload.started), level)


def at_level(caseload: Caseload, marks: np.ndarray, level: Level) -> np.ndarray:
    return marks if level == "target" else marks @ caseload.in_domain


class NextStep:
    """The chance that a therapist here would start the target next.

    Boosted trees weigh the signs from other children's precedents. They learn how far each sign can
    be trusted from children who were not among the precedents.
    """

    @threadpool_limits.wrap(1)  # on a busy machine, more threads are many times slower
    def __init__(self, caseload: Caseload) -> None:
        self._caseload, self.precedents = caseload, Precedents(caseload)
        moments, coming = self.precedents.moments, self.precedents.next
        # First moments are few, and they are all that there is to learn about new children from.
        is_new, most = (
            ~moments.had.any(axis=1),
            min(MOST_QUESTIONS, 5 * MOST_ROWS // coming.shape[1]),
        )
        asked = np.union1d(
            at_most(np.flatnonzero(is_new), most // 3), at_most(np.arange(len(moments)), most)
        )
        fold, signs, labels = patient_folds(np.arange(len(caseload)), FOLDS), [], []
        for number in np.unique(fold[moments.child[asked]]):
            held_out = asked[fold[moments.child[asked]] == number]
            found = _signs(
                Precedents(caseload.take(fold != number)), moments.take(held_out).as_strangers()
            )
            signs.append(found[~moments.had[held_out]])
            labels.append(coming[held_out][~moments.had[held_out]])
        rows, is_next = np.vstack(signs), np.concatenate(labels)
        kept = at_most(np.arange(len(rows)), MOST_ROWS)
        self._ranker = HistGradientBoostingClassifier(
            max_iter=60,
            max_leaf_nodes=12,
            min_samples_leaf=30,
            l2_regularization=5,
            monotonic_cst=[1] * (rows.shape[1] - CONTEXT_SIGNS) + [0] * CONTEXT_SIGNS,
            early_stopping=False,
            random_state=0,
        ).fit(rows[kept], is_next[kept])

    @threadpool_limits.wrap(1)
    def scores(self, asked: Moments, level: Level) -> np.ndarray:
        parts = blocks(len(asked), max(len(self.precedents.moments), 10 * asked.had.shape[1]))
        return np.concatenate([self._scores(asked.take(part), level) for part in parts])

    def _scores(self, asked: Moments, level: Level) -> np.ndarray:
        asked = self.precedents.caught_up(asked)
        signs = self.precedents.signs(asked)
        chances = self._ranker.predict_proba(signs.reshape(-1, signs.shape[-1]))[:, -1]
        chances = chances.reshape(asked.had.shape) * ~asked.had * self.precedents.next.any(axis=0)
        floor = np.maximum(LEAST_CHANCE, LEAST_SHARE_OF_BEST * chances.max(axis=1, keepdims=True))
        chances = np.where(chances >= floor, chances, 0)
        return (
            chances
            if level == "target"
            else 1 - np.exp(np.log1p(-chances) @ self._caseload.in_domain)
        )


class Similar:
    """The paper's: all that the three children with the most similar assessments worked on."""

    def __init__(self, caseload: Caseload) -> None:
        self._caseload, stored = caseload, caseload.at_assessments()
        self._stored = stored.take(worked_on(caseload, "target").sum(axis=1)[stored.child] > 0)
        self._standardised = standardiser(self._stored.scores)
        self._directions = directions(self._standardised(self._stored.scores))

    def nearest_children(self, asked: Moments) -> np.ndarray:
        """By question and child, the cosine for the three nearest and 0 for the rest."""
        one, other = directions(self._standardised(asked.scores)), self._directions
        cosines = np.zeros((len(asked), len(self._caseload)))
        for block in blocks(len(asked), len(other)):
            np.maximum.at(cosines[block].T, self._stored.child, (other @ one[block].T).round(12))
        cosines[asked.child[:, None] == np.arange(len(self._caseload))] = 0
        return np.where(np.argsort(np.argsort(-cosines, stable=True)) < MOST_SIMILAR, cosines, 0)

    def scores(self, asked: Moments, level: Level) -> np.ndarray:
        return self.nearest_children(asked) @ worked_on(self._caseload, level)


class Popular:
    def __init__(self, caseload: Caseload) -> None:
        self._caseload = caseload

    def scores(self, asked: Moments, level: Level) -> np.ndarray:
        return np.tile(worked_on(self._caseload, level).mean(axis=0), (len(asked), 1))


def _signs(precedents: Precedents, asked: Moments) -> np.ndarray:
    parts = blocks(len(asked), max(len(precedents.moments), 10 * asked.had.shape[1]))
    return np.concatenate([precedents.signs(asked.take(part)) for part in parts])
