"""The data on which the tests and the benchmarks try the four other tools."""

from contextlib import suppress
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from tandem.data.goals.simulate import simulate
from tandem.engine.cases.case_base import CaseBase
from tandem.engine.common.errors import InputError
from tandem.engine.goals.caseload import Caseload
from tandem.engine.goals.reading import Reader
from tandem.engine.goals.tables import GOAL, scores_of
from tandem.engine.hearing.reading import Mapping, read_hearing
from tandem.engine.hearing.records import HearingRecords
from tandem.engine.hearing.storing import import_hearing
from tandem.engine.io.tables.cells import Conventions
from tandem.engine.io.tables.reader import read_table
from tandem.engine.measures.ranking import auc
from tandem.engine.risk.fitting import EVENT, Cohort, fit_card
from tandem.engine.risk.pool import Pool
from tandem.engine.store.database import MemoryStore
from tests.support.trials import DATA, read_trial


def radcure() -> CaseBase:
    return CaseBase.of(*read_trial("radcure", "oropharynx.csv"), date.today())


def caseload_of(assessments: pd.DataFrame, programme: pd.DataFrame) -> Caseload:
    goals = programme[GOAL].drop_duplicates().sort_values(GOAL, ignore_index=True)
    return Caseload.of(assessments, programme, goals, scores_of(assessments))


def milestones() -> Caseload:
    reader = Reader(Conventions(), date.today())
    assessments, programme = (
        read_table(DATA / "milestones" / f"{name}.csv", ["patient"])
        for name in ("assessments", "programme")
    )
    return caseload_of(reader.assessments(assessments, [])[0], reader.programme(programme)[0])


def simulated(children: int, seed: int) -> Caseload:
    clinic = simulate(children, seed, date.today())
    return caseload_of(clinic.assessments, clinic.programme)


MODELS = ("lasso", "elastic_net", "random_forest")


# The paper's Table 1: by weights and model, trees I to III.
PUBLISHED = {
    "uniform": [(0.67, 0.58, 0.70), (0.67, 0.57, 0.69), (0.66, 0.60, 0.71)],
    "rel-model": [(0.64, 0.59, 0.75), (0.64, 0.61, 0.75), (0.67, 0.62, 0.78)],
    "rel-all": [(0.74, 0.59, 0.78), (0.73, 0.58, 0.77), (0.71, 0.58, 0.78)],
}


def real_records(folder: Path = DATA / "cafpa") -> HearingRecords:
    store = MemoryStore()
    for name in ("expert_labels.csv", "predicted_cafpas.csv"):
        import_hearing(store, read_hearing(folder / name, Mapping(), Conventions(), date.today()))
    with store.reading() as connection:
        return HearingRecords.load(connection)


HEART = ["age", "sex", "chest_pain", "max_heart_rate", "exercise_angina", "st_depression"]
# Those that the trial recorded for everyone.
IST = ["age", "sex", "systolic_bp", "hours_since_onset", "consciousness", "stroke_type"]


def cohorts(folder: str, aspect: str) -> list[Cohort]:
    tables = (read_trial(folder, name) for name in ("train.csv", "test.csv"))
    return [Cohort.of(condition, aspect, visits, date.today()) for condition, visits in tables]


def on_test_rows(folder: str, aspect: str, attributes: list[str]) -> pd.DataFrame:
    (train, test), cards = cohorts(folder, aspect), []
    for site, cohort in train.sites.items():
        with suppress(InputError):
            cards.append(fit_card(cohort, site, site, attributes)[0])
    rows = test.rows.dropna(subset=attributes)
    risks = {
        "pooled": Pool(cards).answers(rows, "pooled"),
        "adapt": Pool(cards).answers(rows, "adapt"),
        "one model of all rows": Pool([fit_card(train, "all", "all", attributes)[0]]).answers(
            rows, "pooled"
        ),
    }
    events = rows[EVENT].to_numpy()
    return pd.DataFrame(
        {
            "strategy": name,
            "cards": 1 if name.startswith("one") else len(cards),
            "n": answers["risk"].count(),
            "auc": auc(answers["risk"].to_numpy(), events),
            "brier": np.mean((answers["risk"].to_numpy() - events) ** 2),
            "mean risk": answers["risk"].mean(),
            "observed": events.mean(),
        }
        for name, answers in risks.items()
    )
