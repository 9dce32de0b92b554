"""What is learned before the fit: propensities, a rough prognosis, and how outcomes spread."""

import numpy as np

MOST_PROPENSITIES = 3
# In standard errors, beyond the largest that options given at random would show.
PROPENSITY_MARGIN = 1.0
SPREAD_PRIOR_ROWS = 5


def propensities(columns: np.ndarray, given: np.ndarray) -> np.ndarray:
    """By column and propensity: the sums of columns that most tell who got which option.

    Shrinking the outcome's dependence on such a sum would credit the rest to the options. These
    are the canonical variates that stand out from chance, so a trial usually has none.
    """
    centred, width = columns - columns.mean(axis=0, dtype=float), columns.shape[1]
    chosen = given[:, None] == np.unique(given)
    values, vectors = np.linalg.eigh(centred.T @ centred)
    shrunk = values + width / 16 + 1e-9
    whitener = vectors / np.sqrt(shrunk)
    overlap = whitener.T @ (centred.T @ chosen) / np.sqrt(chosen.mean(axis=0))
    directions, strengths, _ = np.linalg.svd(overlap, full_matrices=False)
    by_chance = np.sqrt(np.sum(np.abs(values) / shrunk)) + np.sqrt(chosen.shape[1] - 1)
    kept = np.flatnonzero(strengths > by_chance + PROPENSITY_MARGIN)[:MOST_PROPENSITIES]
    weights = whitener @ directions[:, kept]
    return weights / (2 * (centred @ weights).std(axis=0))


def prognosis(
    columns: np.ndarray, given: np.ndarray, outcomes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A rough linear fit beside the options' levels: its weights, and its residuals."""
    both = np.hstack([columns, given[:, None] == np.unique(given)], dtype=float)
    standard = (outcomes - outcomes.mean()) / (outcomes.std() or 1)
    ridge = np.where(np.arange(both.shape[1]) < columns.shape[1], 10, 1)
    weights = np.linalg.solve(both.T @ both + np.diag(ridge), both.T @ standard)
    return weights[: columns.shape[1]], standard - both @ weights


def design_effect(residuals: np.ndarray, patients: np.ndarray) -> float:
    """Kish's: by how much the variance of a mean grows because a patient's courses are alike."""
    by_patient = np.bincount(patients, residuals)
    squares = np.bincount(patients, residuals**2)
    return 1 + max(float(np.sum(by_patient**2 - squares)), 0) / (float(squares.sum()) or 1)


def relative_spreads(outcomes: np.ndarray, given: np.ndarray) -> np.ndarray:
    """Per row: the standard deviation of its option's outcomes, as a share of the common one."""
    counts = np.bincount(given)
    squares = (outcomes - (np.bincount(given, outcomes) / np.maximum(counts, 1))[given]) ** 2
    relative = np.bincount(given, squares) / (squares.mean() or 1)
    return np.sqrt((relative + SPREAD_PRIOR_ROWS) / (counts + SPREAD_PRIOR_ROWS))[given]
