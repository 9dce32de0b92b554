"""The ways to tell how alike two consultations are."""

from collections.abc import Callable
from typing import ClassVar

import numpy as np
import pandas as pd

from tandem.engine.common.model_cache import Arrays
from tandem.engine.measures.distance import MixedDistance, directions
from tandem.engine.text.messages import Message
from tandem.engine.therapy.methods.published.features import Features
from tandem.engine.therapy.methods.published.itml import itml_transform
from tandem.engine.therapy.methods.published.lmnn import lmnn_transform
from tandem.engine.therapy.methods.published.matrix import OutcomeMatrix, Profiles
from tandem.engine.therapy.methods.published.relief import relief_weights

NO_HISTORY = Message("evidence.no_history")
NOTHING_KNOWN = Message("evidence.nothing_known")


class Similarity:
    """Made from a matrix. `learned` is from an earlier one of the same matrix, to save the work."""

    why_silent: ClassVar[Message] = NOTHING_KNOWN
    spread: ClassVar[float] = 0.25

    def __init__(self, matrix: OutcomeMatrix, learned: Arrays | None = None) -> None:
        self.learned: Arrays = {}

    def distances(self, queries: Profiles) -> np.ndarray:
        """By query and row of the matrix. Infinite where the two cannot be compared."""
        raise NotImplementedError

    def from_distances(self, distances: np.ndarray) -> np.ndarray:
        """The Gaussian kernel of a squared distance."""
        return np.exp(-distances / (2 * self.spread**2))

    def attribute_weights(self) -> pd.Series | None:
        return None


class HistoryCosine(Similarity):
    """An untried option counts as 0, so that having had the same ones makes two patients alike."""

    why_silent = NO_HISTORY

    def __init__(self, matrix: OutcomeMatrix, learned: Arrays | None = None) -> None:
        super().__init__(matrix)
        self._directions = directions(matrix.experience)

    def distances(self, queries: Profiles) -> np.ndarray:
        cosines = directions(queries.history) @ self._directions.T
        return np.where(cosines > 0, 1 - cosines, np.inf)

    def from_distances(self, distances: np.ndarray) -> np.ndarray:
        return 1 - distances


class HistoryEuclidean(Similarity):
    """Over the options that both had."""

    why_silent = NO_HISTORY

    def __init__(self, matrix: OutcomeMatrix, learned: Arrays | None = None) -> None:
        super().__init__(matrix)
        self._gaps = _mean_square(matrix.experience)

    def distances(self, queries: Profiles) -> np.ndarray:
        return self._gaps(queries.history)


class Euclidean(Similarity):
    def __init__(self, matrix: OutcomeMatrix, learned: Arrays | None = None) -> None:
        super().__init__(matrix)
        self._features = Features(matrix)
        self._gaps = self._features.euclidean()

    def distances(self, queries: Profiles) -> np.ndarray:
        return self._gaps(Features.of(queries))


class Gower(Euclidean):
    def __init__(self, matrix: OutcomeMatrix, learned: Arrays | None = None) -> None:
        super().__init__(matrix)
        self._gaps = self._features.gower()

    def from_distances(self, distances: np.ndarray) -> np.ndarray:
        return 1 - distances


class Relief(Gower):
    """Attributes with no positive weight are left out."""

    why_silent = Message("evidence.no_weights")

    def __init__(self, matrix: OutcomeMatrix, learned: Arrays | None = None) -> None:
        super().__init__(matrix)
        self.learned = learned or {"weights": relief_weights(matrix, self._features).round(12)}
        self._gaps = self._features.gower(np.maximum(self.learned["weights"], 0))

    def attribute_weights(self) -> pd.Series | None:
        return _shares(pd.Series(self._gaps.weights, self._features.keys))


class Transformed(Similarity):
    """The Euclidean distance after a learned linear map, which needs gaps filled with means."""

    spread = 0.5
    learn: ClassVar[Callable[[OutcomeMatrix, np.ndarray], np.ndarray]]

    def __init__(self, matrix: OutcomeMatrix, learned: Arrays | None = None) -> None:
        self._features = Features(matrix)
        indicators = pd.DataFrame(self._features.indicators(self._features.columns.T), copy=False)
        self._varied = (indicators.max() > indicators.min()).to_numpy()
        self._means = indicators.mean().to_numpy()[self._varied]
        points = np.nan_to_num(indicators.to_numpy()[:, self._varied] - self._means, copy=False)
        del indicators
        self._spreads = points.std(axis=0) if len(points) else np.zeros(0)
        self.learned = learned or {
            "transform": type(self).learn(matrix, points) if points.size else np.eye(0)
        }
        self._gaps = _mean_square(points @ self.learned["transform"].T)

    def distances(self, queries: Profiles) -> np.ndarray:
        centred = self._features.indicators(Features.of(queries))[:, self._varied] - self._means
        moved = np.nan_to_num(centred) @ self.learned["transform"].T
        return self._gaps(np.where(np.isnan(centred).all(axis=1)[:, None], np.nan, moved))

    def attribute_weights(self) -> pd.Series | None:
        """Each attribute's own part in the squared distance between two patients."""
        parts = pd.Series(np.sum((self.learned["transform"] * self._spreads) ** 2, axis=0))
        owners = np.array(self._features.keys)[self._features.owners[self._varied]]
        return _shares(parts.groupby(owners).sum())


class LargeMargin(Transformed):
    learn = lmnn_transform


class InformationTheoretic(Transformed):
    learn = itml_transform


def _mean_square(rows: np.ndarray) -> MixedDistance:
    ones = np.ones(rows.shape[1])
    return MixedDistance(rows.T, ones, np.inf * ones, ones, ones, squared=True)


def _shares(weights: pd.Series) -> pd.Series | None:
    return weights / weights.sum() if weights.sum() > 0 else None
