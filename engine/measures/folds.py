"""The one way to split rows for validation: all of a patient's rows stay together."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


def patient_folds(patients: ArrayLike, count: int, seed: int = 0) -> np.ndarray:
    """Each row's fold, whatever the order of the rows. Folds have about equally many rows."""
    person, names = pd.factorize(np.asarray(patients), sort=True)
    shuffled = np.random.default_rng(seed).permutation(len(names))
    # Dealt out from those with the most rows down, there and back again.
    dealt = shuffled[np.argsort(-np.bincount(person, minlength=len(names))[shuffled], stable=True)]
    turn = np.argsort(dealt) % (2 * count)
    return np.minimum(turn, 2 * count - 1 - turn)[person]


def at_most(positions: np.ndarray, most: int, seed: int = 0) -> np.ndarray:
    """All of them, or a repeatable random sample, in their order."""
    if len(positions) <= most:
        return positions
    return np.sort(np.random.default_rng(seed).choice(positions, most, replace=False))
