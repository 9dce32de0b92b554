"""The published methods' hard parts beside the libraries that do the same, on simulated tables."""

import warnings
from collections.abc import Callable
from functools import partial
from statistics import median
from time import perf_counter

import gower
import numpy as np
import pandas as pd
from metric_learn import LMNN
from sklearn.metrics.pairwise import nan_euclidean_distances
from skrebate import ReliefF

from tandem.engine.therapy.methods.published import similarities
from tandem.engine.therapy.methods.published.features import Features
from tandem.engine.therapy.methods.published.lmnn import TARGET_NEIGHBOURS, Loss, lmnn_transform
from tandem.engine.therapy.methods.published.neighbourhoods import Neighbourhoods
from tandem.engine.therapy.methods.published.relief import HITS, relief_weights
from tandem.engine.therapy.ranking.weights import is_good
from tests.support.wide import matrix_of, wide_condition, wide_visits

ATTRIBUTES, STORED, LEARNED, NEAREST = 159, 100_000, 852, 30
PEERS_STEPS = 100


def measure() -> pd.DataFrame:
    warnings.simplefilter("ignore", FutureWarning)
    rows = [*_neighbours(), _weights(), _metric()]
    table = pd.DataFrame(rows, columns=["Work", "Peer", "Tandem (s)", "Peer (s)", "Result"])
    table.insert(4, "Times faster", (table["Peer (s)"] / table["Tandem (s)"]).round().astype(int))
    return table.round({"Tandem (s)": 4, "Peer (s)": 2})


def _timed(work: Callable[[], object], times: int) -> tuple[float, object]:
    seconds = []
    for _ in range(times):
        start, result = perf_counter(), work()
        seconds.append(perf_counter() - start)
    return median(seconds), result


def _neighbours() -> list[tuple]:
    condition = wide_condition(ATTRIBUTES)
    table = wide_visits(condition, STORED, missing=0.1)[list(condition.attributes)]
    matrix = matrix_of(STORED, missing=0.1)
    features, query = Features(matrix), matrix.profiles.take(np.array([0]))
    values, attributes = matrix.profiles.attributes, condition.attributes
    is_category = np.array(
        [attribute.type in ("category", "flag") for attribute in attributes.values()]
    )
    table[table.columns[~is_category]] = values[:, ~is_category]
    gaps, ranges = np.abs(values - values[0]), np.nanmax(values, 0) - np.nanmin(values, 0)
    plain_gower = np.nanmean(np.where(is_category, np.sign(gaps), gaps / ranges), axis=1)
    indicators = features.indicators(features.columns.T)[:, :-1]
    by_gower = similarities.Gower(matrix), plain_gower
    contests = {
        "gower, on the table": (
            *by_gower,
            lambda: gower.gower_matrix(table[:1], table, cat_features=is_category),
        ),
        "gower, on states coded as numbers": (
            *by_gower,
            lambda: gower.gower_matrix(values[:1], values, cat_features=is_category),
        ),
        "nan_euclidean_distances": (
            similarities.Euclidean(matrix),
            nan_euclidean_distances(indicators[:1], indicators)[0],
            lambda: nan_euclidean_distances(values[:1], values),
        ),
    }

    def search(neighbourhoods: Neighbourhoods) -> np.ndarray:
        _, distances, radius = next(neighbourhoods.search(query, np.array([NEAREST])))
        return np.flatnonzero(distances <= radius)

    rows = []
    for name, (similarity, plain, peer) in contests.items():
        seconds, found = _timed(partial(search, Neighbourhoods(matrix, similarity, 1)), 21)
        same = set(found) == set(1 + np.argsort(plain[1:])[:NEAREST])
        result = "as the plain computation" if same else "DIFFERENT neighbours"
        rows.append(("Neighbours of one patient", name, seconds, _timed(peer, 5)[0], result))
    return rows


def _weights() -> tuple:
    matrix = matrix_of(LEARNED, missing=0)
    labels, values = is_good(matrix.affinities()).astype(int), matrix.profiles.attributes
    seconds, weights = _timed(lambda: relief_weights(matrix, Features(matrix)), 5)
    peer, fitted = _timed(lambda: ReliefF(n_neighbors=HITS).fit(values, labels), 3)
    agreement = np.corrcoef(weights[:ATTRIBUTES], fitted.feature_importances_)[0, 1]
    return "Attribute weights", "ReliefF", seconds, peer, f"weights correlate at {agreement:.2f}"


def _metric() -> tuple:
    matrix = matrix_of(LEARNED, missing=0)
    labels, values = is_good(matrix.affinities()), matrix.profiles.attributes
    points = (values - values.min(axis=0)) / np.ptp(values, axis=0)
    seconds, transform = _timed(lambda: lmnn_transform(matrix, points), 3)
    learner = LMNN(n_neighbors=TARGET_NEIGHBOURS, max_iter=PEERS_STEPS)
    peer, fitted = _timed(lambda: learner.fit(points, labels), 1)
    losses = [Loss(matrix, points)(found)[0] for found in (transform, fitted.components_)]
    return "Metric learning", "LMNN", seconds, peer, "loss {:,.0f} against {:,.0f}".format(*losses)
