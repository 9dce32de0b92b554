"""The goal methods on children that they have not seen. No curriculum is given."""

import pandas as pd

from tandem.engine.common.parallel import Workers
from tandem.engine.goals.evaluation import evaluate_goals, evaluate_mastery
from tests.support.datasets import milestones, simulated

CLINICS = 3
SHOWN = ["precision_at_5", "map_at_5", "ndcg_at_5", "auc", "f1", "commonality", "effective_1_6"]


def measure() -> dict[str, pd.DataFrame]:
    real = [milestones()]
    large, small = ([simulated(size, seed) for seed in range(CLINICS)] for size in (200, 29))
    runs = {
        "milestones, forward": (real, "forward"),
        "200 simulated children, forward": (large, "forward"),
        "29 simulated children, forward": (small, "forward"),
        "milestones, masking": (real, "masking"),
        "200 simulated children, masking": (large[:1], "masking"),
    }
    tables = {
        name: pd.concat(
            evaluate_goals(caseload, protocol, "target", Workers()).summary
            for caseload in caseloads
        )
        .groupby("method", sort=False)[SHOWN]
        .mean()
        .round(3)
        .reset_index()
        for name, (caseloads, protocol) in runs.items()
    }
    clinics = {"milestones": real[0]} | {
        f"{len(caseload)} simulated children, {number}": caseload
        for caseloads in (large, small)
        for number, caseload in enumerate(caseloads, 1)
    }
    mastery = pd.concat({name: evaluate_mastery(caseload) for name, caseload in clinics.items()})
    return tables | {
        "The chance of mastery": mastery.droplevel(1).round(4).reset_index(names="data")
    }
