"""The rows behind the Hearing page's drawings."""

import numpy as np
import pandas as pd

from tandem.engine.hearing.classifiers import Classifiers
from tandem.engine.hearing.measurements import EARS, FREQUENCIES, thresholds
from tandem.engine.hearing.scheme import CAFPAS, SETS

GRID = np.linspace(0.01, 0.99, 50)


def audiogram_points(examination: pd.DataFrame) -> pd.DataFrame:
    """A row per tested tone. One with no response has no level."""
    parts = []
    for route in FREQUENCIES:
        for ear in EARS:
            levels, silent = (frame.iloc[0] for frame in thresholds(examination, route, ear))
            tones = pd.DataFrame({"level": levels, "silent": silent, "route": route, "ear": ear})
            parts.append(tones[levels.notna() | silent].reset_index(names="frequency"))
    return pd.concat(parts, ignore_index=True)


def distributions(classifiers: Classifiers, name: str, cafpas: pd.Series) -> pd.DataFrame:
    """Per CAFPA, both categories' densities, scaled to their peaks, and the patient's value."""
    logs = classifiers.densities[name].log_densities(np.tile(GRID[:, None], len(CAFPAS)))
    index = pd.MultiIndex.from_product(
        [GRID, [side.label for side in SETS[name]], list(CAFPAS)],
        names=["value", "category", "cafpa"],
    )
    table = pd.DataFrame({"density": np.exp(logs - logs.max(axis=0)).ravel()}, index).reset_index()
    return table.assign(patient=table["cafpa"].map(cafpas)).dropna(subset="density")
