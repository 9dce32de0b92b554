"""The inner loop, which chooses the number of neighbours K on the training patients alone."""

import numpy as np

from tandem.engine.common.model_cache import Arrays
from tandem.engine.measures.folds import at_most, patient_folds
from tandem.engine.therapy.methods.published.matrix import OutcomeMatrix
from tandem.engine.therapy.methods.published.neighbourhoods import Neighbourhoods
from tandem.engine.therapy.methods.published.similarities import Similarity
from tandem.engine.therapy.ranking.weights import affinity, scaled_aspects

SIZES = np.array([1, 2, 3, 5, 8, 12, 20, 30, 50, 80, 120, 200, 300, 500, 800])
FOLDS, MOST_QUESTIONS = 5, 2000
LEAST_OVERLAP = 0.75


def error_curve(
    matrix: OutcomeMatrix, kind: type[Similarity], fewest: int, starts_only: bool
) -> Arrays:
    """The RMSE of the affinity and the overlap, for each K. Each fold learns its own metric."""
    sizes = SIZES[: np.searchsorted(SIZES, len(matrix)) + 1]
    observed, fold = matrix.affinities(), patient_folds(matrix.profiles.person, FOLDS)
    scored = ~np.isnan(observed) & (matrix.is_start if starts_only else True)
    asked = at_most(np.flatnonzero(scored), MOST_QUESTIONS)
    predicted = np.full((len(sizes), len(asked)), np.nan)
    for held_out in np.unique(fold[asked]):
        places = np.flatnonzero(fold[asked] == held_out)
        training = matrix.take(np.flatnonzero(fold != held_out))
        predicted[:, places] = _predict(training, kind, matrix, asked[places], sizes, fewest)
    squares, answered = (predicted - observed[asked]) ** 2, np.sum(~np.isnan(predicted), axis=1)
    return {
        "size": sizes,
        "rmse": np.sqrt(np.nansum(squares, axis=1) / np.where(answered, answered, np.nan)),
        "overlap": answered / max(len(asked), 1),
    }


def best_size(curve: Arrays) -> int:
    """The lowest error with 75% overlap or, where no K has that, with the most there is."""
    if not curve["overlap"].any():
        return int(curve["size"][-1])
    eligible = curve["overlap"] >= min(LEAST_OVERLAP, curve["overlap"].max())
    return int(curve["size"][np.where(eligible, curve["rmse"].round(10), np.inf).argmin()])


def _predict(
    training: OutcomeMatrix,
    kind: type[Similarity],
    matrix: OutcomeMatrix,
    asked: np.ndarray,
    sizes: np.ndarray,
    fewest: int,
) -> np.ndarray:
    condition, search = matrix.condition, Neighbourhoods(training, kind(training), fewest)
    predicted = np.empty((len(asked), len(sizes)))
    for block, distances, radii in search.search(matrix.profiles.take(asked), sizes):
        for option in np.unique(matrix.given[asked[block]]):
            is_given = matrix.given[asked[block]] == option
            found, _ = search.tally(option, distances[is_given], radii[is_given]).means(fewest)
            values = {key: estimates.value for key, estimates in found.items()}
            fit = affinity(condition, scaled_aspects(condition, values))
            predicted[block][is_given] = fit.reshape(-1, len(sizes))
    return predicted.T
