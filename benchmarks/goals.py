"""The goal methods on children that they have not seen. No curriculum is given."""

from datetime import date

import pandas as pd

from benchmarks.trials import DATA
from tandem.data.goals.simulate import simulate
from tandem.engine.common.parallel import Workers
from tandem.engine.goals.caseload import Caseload
from tandem.engine.goals.evaluation import evaluate_goals
from tandem.engine.goals.reading import Reader
from tandem.engine.goals.tables import GOAL, scores_of
from tandem.engine.io.tables.cells import Conventions
from tandem.engine.io.tables.reader import read_table

CLINICS = 3
SHOWN = ["precision_at_5", "map_at_5", "ndcg_at_5", "auc", "f1", "commonality", "effective_1_6"]


def caseload_of(assessments: pd.DataFrame, programme: pd.DataFrame) -> Caseload:
    goals = programme[GOAL].drop_duplicates().sort_values(GOAL, ignore_index=True)
    return Caseload.of(assessments, programme, goals, scores_of(assessments))


def milestones() -> Caseload:
    reader = Reader(Conventions(), date.today())
    assessments, programme = (
        read_table(DATA / "milestones" / f"{own}.csv", ["patient"])
        for own in ("assessments", "programme")
    )
    return caseload_of(reader.assessments(assessments, [])[0], reader.programme(programme)[0])


def simulated(children: int, seed: int) -> Caseload:
    clinic = simulate(children, seed, date.today())
    return caseload_of(clinic.assessments, clinic.programme)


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
    return {
        name: pd.concat(
            evaluate_goals(own, protocol, "target", Workers()).summary for own in caseloads
        )
        .groupby("method", sort=False)[SHOWN]
        .mean()
        .round(3)
        .reset_index()
        for name, (caseloads, protocol) in runs.items()
    }
