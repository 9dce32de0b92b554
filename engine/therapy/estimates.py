"""What a method gives back."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Estimates:
    """One aspect: a row per question and a column per option, with the 95% interval."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray
