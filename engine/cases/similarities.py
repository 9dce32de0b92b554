"""Similarities that are learned from the decisions. Each runs from 0 to 1."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse
from sklearn.tree import DecisionTreeClassifier

from tandem.engine.cases.association import associations
from tandem.engine.cases.case_base import CaseBase
from tandem.engine.measures.gower import gower_distances

TREES = 300
# From the queries' values, and which stored cases are their own, to a row per query.
CaseSimilarity = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Forest:
    """The share of a random forest's trees in which two cases end in the same leaf.

    Trees find thresholds and interactions. Each tree fills the gaps with other cases' values, drawn
    anew, so two unknown values are no more alike than any two.
    """

    def __init__(self, cases: CaseBase, smallest_leaf: int) -> None:
        random, values, people = np.random.default_rng(0), cases.values, np.unique(cases.person)
        levels = [
            len(attribute.levels) * (attribute.type == "category")
            for attribute in cases.condition.predictors.values()
        ]
        self._owners = np.repeat(np.arange(len(levels)), np.maximum(levels, 1))
        self._levels = np.concatenate([np.arange(count) if count else [-1] for count in levels])
        known = [
            column[~np.isnan(column)] if not np.isnan(column).all() else np.zeros(1)
            for column in values.T
        ]
        self._trees, self._stand_ins, leaves, taught = [], [], [], []
        for seed in range(TREES):
            drawn = np.column_stack([random.choice(column, len(values) + 1) for column in known])
            inputs = self._inputs(values, drawn[1:])
            # People are resampled, not rows, as one person's cases are alike.
            weights = np.bincount(random.choice(people, len(people)), minlength=people[-1] + 1)[
                cases.person
            ]
            drew = weights > 0
            tree = DecisionTreeClassifier(
                criterion="entropy",
                min_samples_leaf=smallest_leaf,
                max_features=0.35,
                random_state=seed,
            )
            self._trees.append(tree.fit(inputs[drew], cases.decided[drew], weights[drew]))
            taught.append(drew)
            self._stand_ins.append(drawn[0])
            leaves.append(tree.apply(inputs, check_input=False))
        self._offsets = np.cumsum([0, *(tree.tree_.node_count for tree in self._trees)])
        self._taught = np.array(taught)
        self._members = self._membership(leaves, np.ones((len(values), TREES))).T.tocsr()

    def __call__(self, values: np.ndarray, is_same_patient: np.ndarray) -> np.ndarray:
        leaves = [
            tree.apply(self._inputs(values, stand_ins), check_input=False)
            for tree, stand_ins in zip(self._trees, self._stand_ins, strict=True)
        ]
        # A tree that has learned the patient's own decision would lead back to it.
        is_fair = ~(
            np.any(is_same_patient, axis=1, keepdims=True)
            & self._taught[:, is_same_patient.argmax(axis=1)].T
        )
        together = (self._membership(leaves, 1.0 * is_fair) @ self._members).toarray()
        return together / is_fair.sum(axis=1, keepdims=True)

    def _inputs(self, values: np.ndarray, stand_ins: np.ndarray) -> np.ndarray:
        filled = np.where(np.isnan(values), stand_ins, values)[:, self._owners]
        indicators = np.where(self._levels < 0, filled, filled == self._levels)
        return np.ascontiguousarray(indicators.clip(-1e30, 1e30), np.float32)

    def _membership(self, leaves: list[np.ndarray], weights: np.ndarray) -> sparse.csr_array:
        nodes = (np.array(leaves).T + self._offsets[:-1]).ravel()
        starts = np.arange(0, len(nodes) + 1, TREES)
        return sparse.csr_array(
            (weights.ravel(), nodes, starts), (len(starts) - 1, self._offsets[-1])
        )


class Weighted:
    """Gower's similarity on ranks, with each attribute weighted by the square of its ϕK."""

    def __init__(self, cases: CaseBase) -> None:
        self._weights = np.array([found.phik for found in associations(cases)]) ** 2 + 1e-6
        self._known = [np.sort(column[~np.isnan(column)]) for column in cases.values.T]
        self._is_ordered = [
            a.type in ("number", "ordinal") for a in cases.condition.predictors.values()
        ]
        self._stored = self._placed(cases.values)
        # Two random ranks lie a third apart; two random states differ unless they are the same.
        shares = [
            np.unique(known, return_counts=True)[1] / max(len(known), 1) for known in self._known
        ]
        self._average = np.where(self._is_ordered, 1 / 3, [1 - share @ share for share in shares])

    def __call__(self, values: np.ndarray, is_same_patient: np.ndarray) -> np.ndarray:
        return 1 - gower_distances(
            self._placed(values), self._stored, 1, self._weights, self._average
        )

    def _placed(self, values: np.ndarray) -> np.ndarray:
        return np.where(
            self._is_ordered, np.array(list(map(_ranks, self._known, values.T))).T, values
        )


def _ranks(known: np.ndarray, values: np.ndarray) -> np.ndarray:
    places = np.searchsorted(known, values) + np.searchsorted(known, values, "right")
    return np.where(np.isnan(values), np.nan, places / max(2 * len(known), 1))


SIMILARITIES: dict[str, Callable[[CaseBase], CaseSimilarity]] = {
    "a forest with small leaves": partial(Forest, smallest_leaf=3),
    "a forest with large leaves": partial(Forest, smallest_leaf=15),
    "ϕK-weighted ranks": Weighted,
}
