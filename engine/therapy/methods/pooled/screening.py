"""Spares a very wide design the refinements of which the records show no trace.

The fit's cost grows with the cube of its columns. Bends, the meaning of gaps, and a large
category's differences between options make up most of them, and shrinkage would pull nearly all
to zero. Each is put to a score test, whose null distribution is a wild bootstrap: each patient's
residuals get a random sign. A bend or a gap that shows nothing is left out, and such a level is
solved as in faint.py. A kind stays whole if its members show something together.
"""

import numpy as np

from tandem.engine.common.model_cache import Arrays
from tandem.engine.conditions.schema import DATE
from tandem.engine.therapy.methods.pooled.adjustment import prognosis

# In columns: of the design, of one category, and of bends and gaps together.
WIDE, MANY_LEVELS, MANY_REFINEMENTS = 500, 50, 200
DRAWS = 200
# The chance that a kind stays whole though there is nothing to it.
BY_CHANCE = 0.025


class Screening:
    def __init__(
        self, linear: np.ndarray, residuals: np.ndarray, given: np.ndarray, patients: np.ndarray
    ) -> None:
        """`residuals` are those of the prognosis from the straight-line columns."""
        patients = np.unique(patients, return_inverse=True)[1]
        signs = np.random.default_rng(0).choice([-1, 1], (patients.max() + 1, DRAWS))
        # Each draw is fitted too, as a fit leaves less in some directions than in others.
        drawn = prognosis(linear, given, residuals[:, None] * signs[patients])[1]
        drawn *= residuals.std() / (drawn.std() or 1)
        self._linear, self._residuals = (
            linear,
            np.column_stack([residuals, drawn]).astype(np.float32),
        )
        self._options = [given == option for option in np.unique(given)]

    def narrowed(self, layout: Arrays, bends: np.ndarray, gaps: np.ndarray) -> Arrays:
        """What changes in the `layout`, given its blocks of columns."""
        sources = layout["sources"]
        is_faint = np.zeros(len(sources), bool)
        for source, count in zip(*np.unique(sources, return_counts=True), strict=True):
            if count > MANY_LEVELS:
                levels = sources == source
                by_option = self._squares(self._linear[:, levels])[1]
                is_faint[levels] = ~_shown(by_option, np.arange(count))
        if bends.shape[1] + gaps.shape[1] <= MANY_REFINEMENTS:
            return {"faint": is_faint}
        bent = sources[layout["bent"]]
        shared, by_option = self._squares(bends)
        is_bent = _shown(shared, bent) | _shown(by_option, bent) | (bent == DATE)
        is_telling = _shown(self._squares(gaps)[0], sources[layout["gappy"]])
        return {
            **{name: layout[name][..., is_bent] for name in ("bent", "knots", "straight")},
            **{name: layout[name][is_telling] for name in ("gappy", "gap_rates")},
            "faint": is_faint,
        }

    def _squares(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Squared scores by column and draw (the records first): shared, and by option."""
        scores = np.array([columns[rows].T @ self._residuals[rows] for rows in self._options])
        sizes = np.array([np.sum(columns[rows] ** 2, axis=0) for rows in self._options])
        shared = scores.sum(axis=0)
        differing = scores - (sizes / np.maximum(sizes.sum(axis=0), 1e-9))[..., None] * shared
        return shared**2, np.sum(differing**2, axis=0)


def _shown(squares: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Which columns' groups stand out singly, or all of them if the others do together."""
    names, places = np.unique(groups, return_inverse=True)
    if not len(names):
        return np.zeros(0, bool)
    totals = np.zeros((len(names), squares.shape[1]))
    np.add.at(totals, places, squares)
    totals -= totals[:, 1:].mean(axis=1, keepdims=True)
    totals /= np.maximum(totals[:, 1:].std(axis=1, keepdims=True), 1e-12)
    stands_out = totals[:, 0] > np.median(totals[:, 1:].max(axis=0))
    rest = totals[~stands_out].sum(axis=0)
    return (stands_out | (rest[0] > np.quantile(rest[1:], 1 - BY_CHANCE)))[places]
