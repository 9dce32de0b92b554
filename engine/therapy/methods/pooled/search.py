"""Searches for thresholds and interactions: products of steps, hinges and straight lines.

A product is kept if its Bayes factor about makes up for the odds against it, which grow with the
number of products like it. Each round screens all pairs roughly, moves the cuts of the promising
ones to where they fit best, and then lets every kept product earn its place again.
"""

from collections.abc import Iterator
from dataclasses import replace
from math import lgamma, log

import numpy as np
from scipy.special import expit, softmax

from tandem.engine.therapy.methods.pooled.products import (
    FEWEST_ROWS,
    Factor,
    Product,
    Shape,
    even_cuts,
)
from tandem.engine.therapy.methods.pooled.working import WorkingModel

ROUNDS, MOST_PRODUCTS, MOST_FACTORS = 6, 60, 3
SHORTLIST, MOST_PAIRED_COLUMNS = 40, 100
COARSE_CUTS, FINE_CUTS = 15, 40
# Log odds. A product is kept from here, and the regression weighs it by how likely it is.
KEPT_FROM = -1.5
# From these log odds and this size, in standard deviations of the outcome, it is suspected. It then
# widens its patients' intervals.
SUSPECTED_FROM, SUSPECTED_SIZE = -6.5, 0.3
# What moving its cuts may add to a product's log odds.
PROMISE = 3.0
# The log of how many really different cuts a number has.
CUT_COST = 1.4
# The prior odds of a product grow with the number found. Before any, they count as the first
# of these. At the second, the odds are 1 to 2 that there is one more single factor.
IMAGINED_FINDS, USUAL_FINDS = 0.4, 3
# A straight line matters from this many standard errors.
STRONG = 3
# In the columns' units, which are two standard deviations.
SAME_THRESHOLD = 0.25


class Search:
    def __init__(self, model: WorkingModel, linear: np.ndarray, scopes: np.ndarray) -> None:
        """`linear` has NaN where unknown, and its columns come first in the model's base.

        `scopes` marks the rows of each node of the tree that may have products of its own.
        """
        self.model, self._values, self._scopes = model, np.ascontiguousarray(linear.T), scopes
        # Rows are grouped by the lowest node over them, which comes last.
        lowest = len(scopes) - scopes[::-1].argmax(axis=0)
        _, examples, self._groups = np.unique(lowest, return_index=True, return_inverse=True)
        self._holds = scopes[:, examples]
        self._cuts = [even_cuts(values, COARSE_CUTS) for values in self._values]
        self._searched = [column for column, cuts in enumerate(self._cuts) if len(cuts)]
        self._is_graded = [len(np.unique(row[~np.isnan(row)])) > 2 for row in self._values]
        self._kept: list[Product] = []
        self._chances: list[float] = []  # that each kept product is real and no straight line
        self._evaluated: dict[Factor, np.ndarray] = {}
        self._passed_over: list[Product] = []  # the last round's candidates

    def run(self) -> dict[Product, float]:
        """The products that a straight line per option lacks, with the log odds against each."""
        for _ in range(ROUNDS if self._searched else 0):
            self._weigh_columns()
            self._passed_over = [v for rough in self._screened() for v in self._variants(rough)]
            if not self._extend(self._passed_over, KEPT_FROM):
                break
            self.model.refit(2)
            self._review()
        found = {}
        for _ in range(len(self._kept)):
            product = self._take_oldest()
            product = self._sharpened(product)
            if not self._is_straight(product):
                found[product] = self._cost(product)
            self._keep(product, self._odds([product])[0])
        return found

    @property
    def likeliest_columns(self) -> np.ndarray:
        """After `run`: the searched columns, with those that matter most first."""
        searched = np.array(self._searched, int)
        strengths = self.model.strengths[searched]
        in_products = [factor.column for product in self._kept for factor in product.factors]
        return searched[np.lexsort([-strengths, ~np.isin(searched, in_products)])]

    @property
    def own_chances(self) -> np.ndarray:
        """After `run`: that each product of an option or a class is real."""
        return np.array(self._chances)[[product.node > 0 for product in self._kept]]

    def suspected(self) -> dict[Product, float]:
        """After `run`: those that the records can neither show nor rule out."""
        before = len(self._kept)
        self._extend([p for p in self._passed_over if not self._is_straight(p)], SUSPECTED_FROM)
        sizes = self.model.added_sizes[before:]
        return {
            product: self._cost(product)
            for product, size in zip(self._kept[before:], sizes, strict=True)
            if size > SUSPECTED_SIZE and not self._is_straight(product)
        }

    def _extend(self, candidates: list[Product], least: float) -> bool:
        """Keeps those that reach these log odds. True if there were any."""
        before = len(self._kept)
        if not candidates:
            return False
        odds, tried = self._odds(candidates), set()
        for at in np.argsort(-odds, kind="stable"):
            candidate = candidates[at]
            if odds[at] < least - PROMISE or len(self._kept) == MOST_PRODUCTS:
                break
            key = candidate.node, *sorted(factor.column for factor in candidate.factors)
            if key not in tried and self._odds([candidate])[0] > least - PROMISE:
                self._consider(candidate, least)
            tried.add(key)
        return len(self._kept) > before

    def _review(self) -> None:
        for _ in range(len(self._kept)):
            self._consider(self._take_oldest(), KEPT_FROM)

    def _consider(self, product: Product, least: float) -> None:
        for place in range(len(product.factors)):
            product = self._reshaped(product, place)
        # The same for more or fewer options, or with a factor less or turned round.
        rivals = [replace(product, node=node) for node in self._related(product.node)]
        for place, factor in enumerate(product.factors * (len(product.factors) > 1)):
            rivals.append(_with(product, place))
            rivals.append(_with(product, place, factor.turned))
        product = rivals[self._odds(rivals).argmax()]
        column = self._column(product)
        odds = self.model.confirmed_evidence(column) - self._cost(product)
        if odds > least and np.count_nonzero(column) >= FEWEST_ROWS:
            self._keep(product, odds)

    def _keep(self, product: Product, odds: float) -> None:
        self._kept.append(product)
        self._chances.append(0 if self._is_straight(product) else expit(odds))
        self.model.add(self._column(product))

    def _take_oldest(self) -> Product:
        self.model.remove_oldest()
        product, _ = self._kept.pop(0), self._chances.pop(0)
        # No product may vouch for itself.
        self._weigh_columns()
        return product

    def _screened(self) -> list[Product]:
        """The best by a score that ignores what the model's columns already explain."""
        singles = [factor for column in self._searched for factor in self._basics(column, 2)]
        paired = sorted(self._searched, key=lambda column: self._column_costs[column])
        basics = [f for column in paired[:MOST_PAIRED_COLUMNS] for f in self._basics(column, 4)]
        pairs = list(
            dict.fromkeys(p.factors for p in self._kept if 1 < len(p.factors) < MOST_FACTORS)
        )
        parents = [(factor,) for factor in basics] + pairs
        left = _centred(np.array([self._column(Product(factors, 0)) for factors in parents]))
        alone = _centred(np.array([self._factor(factor) for factor in singles]))
        # The line of a number is in the model already, and would hide how sharp its steps are.
        lines = _centred(np.nan_to_num(self._values[[factor.column for factor in singles]]))
        is_step = np.array([f.shape is Shape.STEP and self._is_graded[f.column] for f in singles])
        slopes = np.sum(alone * lines, axis=1) / np.maximum(np.sum(lines**2, axis=1), 1e-9)
        alone -= (is_step * slopes)[:, None].astype(np.float32) * lines

        found: list[tuple[float, Product]] = []
        ones = np.ones((1, left.shape[1]), np.float32)
        for first, second, heads, tails in (
            (ones, alone, [()], singles),
            (left, left[: len(basics)], parents, basics),
        ):
            costs = np.add.outer(
                [sum(map(self._factor_cost, head)) - lgamma(len(head) + 2) for head in heads],
                [self._factor_cost(tail) for tail in tails],
            )
            for node, gains in self._rough_gains(first, second):
                odds = (gains - costs - self._node_cost(node)).ravel()
                best = np.argpartition(-odds, min(4 * SHORTLIST, len(odds) - 1))[: 4 * SHORTLIST]
                for at in best[odds[best] > KEPT_FROM - 2 * PROMISE]:
                    factors = (*heads[at // len(tails)], tails[at % len(tails)])
                    found.append((odds[at], Product(factors, node)))
        shortlist: dict[tuple[int, ...], Product] = {}
        for _, product in sorted(found, key=lambda pair: -pair[0]):
            key = product.node, *sorted(factor.column for factor in product.factors)
            shortlist.setdefault(key, product)
        return list(shortlist.values())[:SHORTLIST]

    def _rough_gains(self, left: np.ndarray, right: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        errors, weights = (
            self.model.errors.astype(np.float32),
            self.model.weights.astype(np.float32),
        )
        # A node's sums are those of the groups of rows under it, so each row is read once.
        sums = np.empty((self._holds.shape[1], 2, len(left), len(right)), np.float32)
        for group, (slopes, curvatures) in enumerate(sums):
            rows = np.flatnonzero(self._groups == group)
            first, second = (part.take(rows, axis=1) for part in (left, right))
            slopes[:] = (first * errors[rows]) @ second.T
            curvatures[:] = (first**2 * weights[rows]) @ (second**2).T
        for node, scope in enumerate(self._scopes):
            if scope.sum() >= 2 * FEWEST_ROWS:
                slopes, curvatures = sums[self._holds[node]].sum(axis=0)
                yield node, slopes**2 / (curvatures + self.model.added_ridge / 4) / 2

    def _basics(self, column: int, stride: int) -> list[Factor]:
        cuts = self._cuts[column]
        steps = cuts if len(cuts) < stride else cuts[stride - 1 :: stride]
        line = [Factor(column, Shape.LINE)] * self._is_graded[column]
        return [*line, *(Factor(column, Shape.STEP, cut) for cut in steps)]

    def _variants(self, product: Product) -> list[Product]:
        """A pair with each step facing either way, or a kept pair with the new step so."""
        variants = [product]
        for place in {1: (), 2: (0, 1), 3: (2,)}[len(product.factors)]:
            if (factor := product.factors[place]).shape is Shape.STEP:
                variants += [_with(variant, place, factor.turned) for variant in variants]
        return variants

    def _reshaped(self, product: Product, place: int) -> Product:
        """With the best shape and cut for one factor."""
        now = product.factors[place]
        if not self._is_graded[now.column]:
            return product
        cuts = self._cuts[now.column]
        sides = (now.side,) if now.shape is Shape.STEP or len(product.factors) == 1 else (1, -1)
        rivals = [
            now,
            Factor(now.column, Shape.LINE),
            *(Factor(now.column, Shape.STEP, cut, side) for cut in cuts for side in sides),
            *(Factor(now.column, Shape.HINGE, cut, side) for cut in cuts[1::2] for side in (1, -1)),
        ]
        costs = np.array([self._factor_cost(rival) for rival in rivals])
        best = np.argmax(self._evidence_in_place(product, place, rivals) - costs)
        return _with(product, place, rivals[best])

    def _sharpened(self, product: Product) -> Product:
        """With each step at the posterior mean of its cut, and blurred by the cut's spread."""
        for place, factor in enumerate(product.factors):
            if factor.shape is not Shape.STEP or not self._is_graded[factor.column]:
                continue
            values, cuts = self._values[factor.column], self._cuts[factor.column]
            for is_fine in (False, True):
                rivals = [replace(factor, cut=cut) for cut in cuts]
                chances = softmax(self._evidence_in_place(product, place, rivals))
                if not is_fine:
                    likely = np.flatnonzero(chances > chances.max() / 200)
                    low, high = np.r_[-np.inf, cuts, np.inf][[likely[0], likely[-1] + 2]]
                    near = even_cuts(values[(low < values) & (values < high)], FINE_CUTS, 1)
                    cuts = np.union1d(near, cuts[likely])
            # A rival cut far away is another threshold, and no doubt about this one.
            chances *= np.abs(cuts - cuts[chances.argmax()]) < SAME_THRESHOLD
            chances /= chances.sum()
            cut = float(chances @ cuts)
            # A logistic distribution's mean distance from its middle is 1.39 times its scale.
            blur = float(chances @ np.abs(cuts - cut)) / 1.39 + factor.blur
            product = _with(product, place, replace(factor, cut=cut, blur=blur))
        return product

    def _evidence_in_place(self, product: Product, place: int, rivals: list[Factor]) -> np.ndarray:
        rest = self._column(_with(product, place))
        rows = np.flatnonzero(rest) if np.count_nonzero(rest) < len(rest) / 2 else slice(None)
        candidates = np.array([self._factor(factor)[rows] for factor in rivals]) * rest[rows]
        return self.model.evidence(candidates, rows)

    def _odds(self, products: list[Product]) -> np.ndarray:
        columns = np.array([self._column(product) for product in products])
        return self.model.evidence(columns, slice(None)) - list(map(self._cost, products))

    def _related(self, node: int) -> list[int]:
        """The nodes that share rows with this one."""
        return np.flatnonzero(self._scopes[:, self._scopes[node]].any(axis=1)).tolist()

    def _column(self, product: Product) -> np.ndarray:
        column = self._scopes[product.node].astype(float)
        for factor in product.factors:
            column *= self._factor(factor)
        return column

    def _factor(self, factor: Factor) -> np.ndarray:
        if factor not in self._evaluated:
            if len(self._evaluated) * self._values.shape[1] > 20_000_000:
                self._evaluated.clear()
            values = factor.of(self._values[factor.column]).astype(np.float32)
            unknown = np.isnan(values)
            values[unknown] = values[~unknown].mean()
            self._evaluated[factor] = values
        return self._evaluated[factor]

    def _weigh_columns(self) -> None:
        """A column that already matters is the likelier to matter in a product."""
        matters = self.model.strengths[: len(self._values)] > STRONG
        for product in self._kept:
            matters[[factor.column for factor in product.factors]] = True
        chances = 1 / len(self._searched) + matters / max(matters.sum(), 3)
        self._column_costs = -np.log(chances / chances[self._searched].sum())

    def _factor_cost(self, factor: Factor) -> float:
        has_cut = factor.shape is not Shape.LINE and self._is_graded[factor.column]
        return self._column_costs[factor.column] + CUT_COST * has_cut

    def _node_cost(self, node: int) -> float:
        return log(len(self._scopes)) + 0.5 if node else 0.0

    def _cost(self, product: Product) -> float:
        """The log odds against it. Each further factor halves its odds."""
        factors = product.factors
        choices = sum(map(self._factor_cost, factors)) - lgamma(len(factors) + 1)
        finds = USUAL_FINDS if self._is_straight(product) else IMAGINED_FINDS + sum(self._chances)
        return (
            choices + self._node_cost(product.node) + log(2 ** len(factors) * USUAL_FINDS / finds)
        )

    def _is_straight(self, product: Product) -> bool:
        first, *others = product.factors
        return not others and (first.shape is Shape.LINE or not self._is_graded[first.column])


def _with(product: Product, place: int, *factors: Factor) -> Product:
    """With these in the place of one of its factors."""
    before, after = product.factors[:place], product.factors[place + 1 :]
    return Product((*before, *factors, *after), product.node)


def _centred(columns: np.ndarray) -> np.ndarray:
    return (columns - columns.mean(axis=1, keepdims=True)).astype(np.float32)
