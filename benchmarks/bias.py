"""How far an unrecorded confounder, and drop-out after failure, mislead each method (simulated)."""

from datetime import date

import numpy as np
import pandas as pd

from benchmarks.comparison import PSORIASIS
from tandem.data.psoriasis.outcomes import BIOLOGICS, OPTIONS, true_outcomes
from tandem.data.psoriasis.simulate import simulate
from tandem.engine.conditions.schema import DATE, PATIENT
from tandem.engine.records.decision_points import at_latest_visits
from tandem.engine.therapy.methods.registry import METHODS
from tandem.engine.therapy.ranking.recommender import Recommender
from tandem.engine.therapy.ranking.weights import affinity, scaled_aspects, starting_weights

PATIENTS, CLINICS, NEW_PATIENTS = 2000, 6, 600
FLAWS = {"as usual": {}, "confounder": {"hunch": 1.5}, "drop-out": {"drop_out": 0.5}}


def measure() -> dict[str, pd.DataFrame]:
    runs = pd.DataFrame(row for seed in range(CLINICS) for row in run(seed))
    means = runs.groupby(["method", "flaw"], sort=False).mean()
    return {name: means[name].unstack(sort=False).dropna().round(1).reset_index() for name in means}


def run(seed: int) -> list[dict[str, object]]:
    today, new = date.today(), simulate(NEW_PATIENTS, 1000 + seed, date.today())
    # Each new patient at their last change of treatment, so that many have a history.
    last = new.starts.drop_duplicates(PATIENT, keep="last")
    until = new.visits[PATIENT].map(last.set_index(PATIENT)[DATE])
    visits = new.visits[new.visits[DATE] <= until]
    questions = at_latest_visits(visits.assign(patient="New " + visits[PATIENT]), PSORIASIS, today)
    truth = affinity(PSORIASIS, scaled_aspects(PSORIASIS, true_outcomes(last, personal=True)))
    truth = truth[:, OPTIONS.get_indexer(list(PSORIASIS.options))]
    is_biologic = np.isin(list(PSORIASIS.options), BIOLOGICS)
    rows = []
    for flaw, settings in FLAWS.items():
        training = simulate(PATIENTS, seed, today, **settings).visits
        recommender = Recommender(PSORIASIS, training, today)
        for method in METHODS:
            fit = recommender.answer(questions, method).fits(PSORIASIS, starting_weights(PSORIASIS))
            errors = pd.DataFrame(100 * (fit - truth))
            by_kind = [errors.loc[:, group].mean(axis=1) for group in (is_biologic, ~is_biologic)]
            rows.append(
                {
                    "method": method,
                    "flaw": flaw,
                    "Error of the fit": errors.stack().mean(),
                    "Error of the biologics' lead": (by_kind[0] - by_kind[1]).mean(),
                }
            )
    return rows
