"""Finds the levels of a large category whose own effects on the options leave no trace.

The fit's cost grows with the cube of the columns that vary by option, and faint.py solves these
far more cheaply. Each level is put to a score test, whose null distribution is a wild bootstrap:
each patient's residuals get a random sign.
"""

import numpy as np

from tandem.engine.therapy.methods.pooled.adjustment import prognosis

MANY_LEVELS, DRAWS = 200, 200
# The chance that a whole category is solved in full though there is nothing to it.
BY_CHANCE = 0.025


def faint_columns(
    columns: np.ndarray,
    sources: np.ndarray,
    residuals: np.ndarray,
    given: np.ndarray,
    patients: np.ndarray,
) -> np.ndarray:
    """`residuals` are those of the prognosis from these straight-line columns."""
    is_faint = np.zeros(len(sources), bool)
    names, counts = np.unique(sources, return_counts=True)
    if not len(large := names[counts > MANY_LEVELS]):
        return is_faint
    patients = np.unique(patients, return_inverse=True)[1]
    signs = np.random.default_rng(0).choice([-1, 1], (patients.max() + 1, DRAWS))
    # Each draw is fitted too, as a fit leaves less in some directions than in others.
    drawn = prognosis(columns, given, residuals[:, None] * signs[patients])[1]
    drawn *= residuals.std() / (drawn.std() or 1)
    both = np.column_stack([residuals, drawn]).astype(np.float32)
    for name in large:
        levels = sources == name
        is_faint[levels] = ~_shown(_squared_scores(columns[:, levels], both, given))
    return is_faint


def _squared_scores(columns: np.ndarray, residuals: np.ndarray, given: np.ndarray) -> np.ndarray:
    """By column and set of residuals, for an effect that differs between options."""
    options = [given == option for option in np.unique(given)]
    scores = np.array([columns[rows].T @ residuals[rows] for rows in options])
    sizes = np.array([np.sum(columns[rows] ** 2, axis=0) for rows in options])
    shares = sizes / np.maximum(sizes.sum(axis=0), 1e-9)
    return np.sum((scores - shares[..., None] * scores.sum(axis=0)) ** 2, axis=0, dtype=float)


def _shown(squares: np.ndarray) -> np.ndarray:
    """Which rows stand out singly, or all if the others do together. The records come first."""
    squares = squares - squares[:, 1:].mean(axis=1, keepdims=True)
    squares /= np.maximum(squares[:, 1:].std(axis=1, keepdims=True), 1e-12)
    stands_out = squares[:, 0] > np.median(squares[:, 1:].max(axis=0))
    rest = squares[~stands_out].sum(axis=0)
    return stands_out | (rest[0] > np.quantile(rest[1:], 1 - BY_CHANCE))
