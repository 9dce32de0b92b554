"""Similarities that are learned from the decisions. Each runs from 0 to 1."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.tree import DecisionTreeClassifier

from tandem.engine.cases.association import associations
from tandem.engine.cases.case_base import CaseBase
from tandem.engine.conditions.schema import Condition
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
        self._condition, inputs = cases.condition, _Inputs(cases.condition, values)
        known = [
            column[~np.isnan(column)] if not np.isnan(column).all() else np.zeros(1)
            for column in values.T
        ]
        sizes, pool = [len(column) for column in known], np.concatenate(known)
        starts = np.cumsum(sizes) - sizes
        self._trees, self._stand_ins, leaves, taught = [], [], [], []
        state = np.random.RandomState()  # slow to make, and quick to seed
        for seed in range(TREES):
            # By attribute: the donor of a new case's stand-in, and then of each stored case's.
            donors = np.array([random.integers(size, size=len(values) + 1) for size in sizes])
            filled = inputs.filled(
                pool[starts[inputs.attributes] + donors[inputs.attributes, inputs.cases + 1]]
            )
            # People are resampled, not rows, as one person's cases are alike.
            weights = np.bincount(random.choice(people, len(people)), minlength=people[-1] + 1)[
                cases.person
            ]
            drew = np.flatnonzero(weights)
            state.seed(seed)
            tree = DecisionTreeClassifier(
                criterion="entropy",
                min_samples_leaf=smallest_leaf,
                max_features=0.35,
                random_state=state,
            )
            # The checks would take longer than a small tree takes to grow.
            with config_context(skip_parameter_validation=True, assume_finite=True):
                tree.fit(filled[drew], cases.decided[drew], weights[drew], check_input=False)
            self._trees.append(tree.tree_)
            taught.append(weights > 0)
            self._stand_ins.append(pool[starts + donors[:, 0]])
            leaves.append(tree.tree_.apply(filled))
        self._offsets = np.cumsum([0, *(tree.node_count for tree in self._trees)])
        self._taught = np.array(taught)
        self._members = self._membership(leaves, np.ones((len(values), TREES))).T.tocsr()

    def __call__(self, values: np.ndarray, is_same_patient: np.ndarray) -> np.ndarray:
        inputs = _Inputs(self._condition, values)
        leaves = [
            tree.apply(inputs.filled(stand_ins[inputs.attributes]))
            for tree, stand_ins in zip(self._trees, self._stand_ins, strict=True)
        ]
        # A tree that has learned the patient's own decision would lead back to it.
        is_fair = ~(
            np.any(is_same_patient, axis=1, keepdims=True)
            & self._taught[:, is_same_patient.argmax(axis=1)].T
        )
        together = (self._membership(leaves, 1.0 * is_fair) @ self._members).toarray()
        return together / is_fair.sum(axis=1, keepdims=True)

    def _membership(self, leaves: list[np.ndarray], weights: np.ndarray) -> sparse.csr_array:
        nodes = (np.array(leaves).T + self._offsets[:-1]).ravel()
        starts = np.arange(0, len(nodes) + 1, TREES)
        return sparse.csr_array(
            (weights.ravel(), nodes, starts), (len(starts) - 1, self._offsets[-1])
        )


class _Inputs:
    """Cases as a tree reads them, with a column per level. Only the gaps differ between trees."""

    def __init__(self, condition: Condition, values: np.ndarray) -> None:
        counts = [
            len(attribute.levels) * (attribute.type == "category")
            for attribute in condition.predictors.values()
        ]
        owners = np.repeat(np.arange(len(counts)), np.maximum(counts, 1))
        levels = np.concatenate([np.arange(count) if count else [-1] for count in counts])
        self._table = _coded(values[:, owners], levels)
        self.cases, self._columns = np.nonzero(np.isnan(values)[:, owners])
        self.attributes, self._levels = owners[self._columns], levels[self._columns]

    def filled(self, stand_ins: np.ndarray) -> np.ndarray:
        """Takes a value for each gap of `cases` and `attributes`. The next call overwrites it."""
        if len(stand_ins):
            self._table[self.cases, self._columns] = _coded(stand_ins, self._levels)
        return self._table


def _coded(values: np.ndarray, levels: np.ndarray) -> np.ndarray:
    indicators = np.where(levels < 0, values, values == levels)
    return np.ascontiguousarray(indicators.clip(-1e30, 1e30), np.float32)


class Weighted:
    """Gower's similarity on ranks, with each attribute weighted by the square of its ϕK."""

    def __init__(self, cases: CaseBase) -> None:
        self._weights = np.array([a.phik for a in cases.derived(associations)]) ** 2 + 1e-6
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
