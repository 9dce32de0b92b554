"""Coverage of the intervals, and the fit lost by following the ranking, on simulated registries."""

from datetime import date

import numpy as np
import pandas as pd

from benchmarks.registry import CONDITION, Registry
from tandem.engine.conditions.schema import OPTION
from tandem.engine.records.decision_points import at_latest_visits
from tandem.engine.therapy.ranking.recommender import Recommender
from tandem.engine.therapy.ranking.weights import fits, scaled_criteria, starting_weights

SIZES, REGISTRIES, NEW_PATIENTS = (240, 600, 1500), 40, 400


def measure() -> pd.DataFrame:
    runs = pd.DataFrame([run(size, seed) for size in SIZES for seed in range(REGISTRIES)])
    table = runs.groupby("Patients", as_index=False).mean()
    table.insert(1, "Coverage", table.filter(like="Coverage").mean(axis=1))
    return table.assign(Ratio=table["Loss, ranking"] / table["Loss, averages"]).round(3)


def run(size: int, seed: int) -> dict[str, float]:
    today, registry, weights = date.today(), Registry(seed), starting_weights(CONDITION)
    training, new = registry.sample(size), registry.sample(NEW_PATIENTS, prefix="New")
    recommender = Recommender(CONDITION, training.visits, today)
    questions = at_latest_visits(new.visits, CONDITION, today)
    found = {key: recommender.pooled.estimate(key, questions) for key in CONDITION.aspects}
    averages = recommender.training.evidence.groupby(training.visits[OPTION]).mean()

    def loss(outcomes: dict[str, np.ndarray]) -> float:
        fit = np.nan_to_num(fits(scaled_criteria(CONDITION, outcomes), weights), nan=-1)
        followed = new.true_fit[np.arange(NEW_PATIENTS), fit.argmax(axis=-1)]
        return float(np.mean(new.true_fit.max(axis=1) - followed))

    return {
        "Patients": size,
        **{
            f"Coverage, {CONDITION.aspects[key].type}": np.mean(
                ((estimates.low <= new.truth[key]) & (new.truth[key] <= estimates.high))[
                    ~np.isnan(estimates.value)
                ]
            )
            for key, estimates in found.items()
        },
        "Loss, ranking": loss({key: estimates.value for key, estimates in found.items()}),
        "Loss, averages": loss({key: means.to_numpy() for key, means in averages.items()}),
    }
