"""Coverage of the intervals, and the fit lost by following the ranking, on simulated registries."""

import pandas as pd

from tests.support.registry import scores

SIZES, REGISTRIES = (240, 600, 1500), 40


def measure() -> pd.DataFrame:
    runs = pd.DataFrame([scores(size, seed) for size in SIZES for seed in range(REGISTRIES)])
    table = runs.groupby("Patients", as_index=False).mean()
    table.insert(1, "Coverage", table.filter(like="Coverage").mean(axis=1))
    return table.assign(Ratio=table["Loss, ranking"] / table["Loss, averages"]).round(3)
