"""Columns for the thresholds and interactions that the search found."""

from dataclasses import astuple, dataclass, replace
from enum import IntEnum

import numpy as np
from scipy.special import expit

from tandem.engine.common.model_cache import Arrays

# A product needs this many rows on which it is not zero.
FEWEST_ROWS = 10


class Shape(IntEnum):
    LINE = 0
    STEP = 1
    HINGE = 2


@dataclass(frozen=True)
class Factor:
    """A function of one straight-line column of the patient's design."""

    column: int
    shape: Shape
    cut: float = 0.0
    side: int = 1  # 1 if it is zero below the cut, and -1 if above
    blur: float = 1e-9  # a step is the chance of being past a cut that is this unsure

    @property
    def turned(self) -> "Factor":
        return replace(self, side=-self.side)

    def of(self, values: np.ndarray) -> np.ndarray:
        past = self.side * (values - self.cut)
        if self.shape is Shape.STEP:
            return expit(past / self.blur)
        return np.maximum(past, 0) if self.shape is Shape.HINGE else past


@dataclass(frozen=True)
class Product:
    factors: tuple[Factor, ...]
    node: int  # of the tree: whether it holds for all options, a class or one


class ProductDesign:
    """A factor of an unknown value takes its mean. Products are held to the range in training."""

    def __init__(self, learned: Arrays) -> None:
        """`learned` is from `learn_products`."""
        self._owners, self._moments = learned["factor_owners"], learned["factor_moments"]
        self._factors = [
            Factor(int(column), Shape(int(shape)), cut, int(side), blur)
            for column, shape, cut, side, blur in learned["factors"]
        ]
        self._low, self._high, self._centre = learned["product_limits"]

    def __len__(self) -> int:
        return len(self._centre)

    @property
    def inputs(self) -> set[int]:
        return {factor.column for factor in self._factors}

    def columns(self, linear: np.ndarray) -> np.ndarray:
        return np.clip(self._moment(linear, 1), self._low, self._high) - self._centre

    def variances(self, linear: np.ndarray) -> np.ndarray:
        """Of each column, through unknown values and cuts that may lie to either side."""
        variances = self._moment(linear, 2) - self._moment(linear, 1) ** 2
        return np.clip(variances, 0, (self._high - self._low) ** 2 / 4)

    def _moment(self, linear: np.ndarray, power: int) -> np.ndarray:
        result = np.ones((len(self), len(linear)))
        for owner, factor, moments in zip(self._owners, self._factors, self._moments, strict=True):
            values = _powers(factor, linear[:, factor.column])[power - 1]
            result[owner] *= np.where(np.isnan(values), moments[power - 1], values)
        return result.T


def learn_products(
    found: dict[Product, float],
    suspected: dict[Product, float],
    linear: np.ndarray,
    weights: np.ndarray,
) -> Arrays:
    """From the products and the log odds against each. The found ones come first."""
    products = found | {p: odds for p, odds in suspected.items() if p not in found}
    priors = [(product.node, odds, product in found) for product, odds in products.items()]
    factors = [factor for product in products for factor in product.factors]
    moments = [_mean_powers(one, linear[:, one.column], weights) for one in factors]
    learned = {
        "factors": np.array([astuple(factor) for factor in factors], float).reshape(-1, 5),
        "factor_owners": np.repeat(np.arange(len(products)), [len(p.factors) for p in products]),
        "factor_moments": np.array(moments).reshape(-1, 2),
        "product_priors": np.array(priors).reshape(-1, 3),
        "product_limits": np.tile([[-np.inf], [np.inf], [0]], len(products)),
    }
    seen = ProductDesign(learned).columns(linear)
    limits = seen.min(0), seen.max(0), weights @ seen / weights.sum()
    return learned | {"product_limits": np.array(limits)}


def even_cuts(values: np.ndarray, count: int, fewest: int = FEWEST_ROWS) -> np.ndarray:
    """Between neighbouring values, at evenly spaced ranks, with enough rows on either side."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    below, total = np.cumsum(counts)[:-1], counts.sum()
    allowed = (below >= fewest) & (total - below >= fewest)
    cuts, below = ((distinct[1:] + distinct[:-1]) / 2)[allowed], below[allowed]
    if len(cuts) <= count:
        return cuts
    wanted = np.searchsorted(below, total * np.arange(1, count + 1) / (count + 1))
    return cuts[np.unique(np.minimum(wanted, len(cuts) - 1))]


def _mean_powers(factor: Factor, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    known = ~np.isnan(values)
    return np.average(_powers(factor, values[known]), axis=1, weights=weights[known])


def _powers(factor: Factor, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The factor and its square. A step is 0 or 1, wherever its cut truly lies."""
    first = factor.of(values)
    return first, first if factor.shape is Shape.STEP else first**2
