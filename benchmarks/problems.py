"""Records to learn from and patients to ask about, mostly with every option's true outcome."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from benchmarks.comparison import PSORIASIS
from tandem.data import thresholds
from tandem.data.psoriasis.outcomes import OPTIONS, true_outcomes
from tandem.data.psoriasis.simulate import simulate
from tandem.engine.conditions.loading import parse_condition, read_source
from tandem.engine.conditions.schema import OPTION, PATIENT, Condition
from tandem.engine.conditions.visits import as_visits
from tandem.engine.io.tables.cells import Conventions
from tandem.engine.io.tables.consultations import read_records
from tests.support import registry
from tests.support.trials import DATA

ARMS = ("control", "treated")
# How many rows train, and how many of the next are asked.
SPLITS = {"ihdp": (600, 147), "acic": (2000, 800)}


@dataclass(frozen=True)
class Problem:
    condition: Condition
    train: pd.DataFrame
    asked: pd.DataFrame  # a row per patient
    truth: dict[str, np.ndarray]  # per aspect, a row per asked patient and a column per option


def semi_simulated(name: str, trained: int | None = None) -> Iterator[Problem]:
    """IHDP or ACIC: real attributes, and outcomes simulated by others."""
    patients, outcomes = (pd.read_csv(DATA / name / f) for f in ("patients.csv", "outcomes.csv"))
    usual, asked = SPLITS[name]
    for _, instance in outcomes.groupby("instance"):
        yield split(patients.merge(instance), list(patients.columns[1:]), trained or usual, asked)


def split(rows: pd.DataFrame, attributes: list[str], trained: int, asked: int) -> Problem:
    rows = rows.iloc[np.random.default_rng(0).permutation(len(rows))].reset_index(drop=True)
    rows[PATIENT] = [f"P{number:05}" for number in rows.index]
    ends = rows["outcome"][:trained].agg(["min", "max"])
    outcome = {"type": "number", "worst": ends["min"], "best": ends["max"]}
    condition, rows = described(rows, attributes, ARMS, outcome)
    train, new = rows[:trained], rows[trained : trained + asked]
    truth = {"outcome": new[[f"true_{arm}" for arm in ARMS]].to_numpy()}
    return Problem(condition, as_visits(train, condition), as_visits(new, condition), truth)


def described(
    rows: pd.DataFrame, attributes: list[str], options: tuple[str, ...], outcome: dict[str, object]
) -> tuple[Condition, pd.DataFrame]:
    """A condition for a table with a column `outcome`, and the table in its terms."""
    rows, kinds = rows.copy(), {}
    for key in attributes:
        if pd.api.types.is_numeric_dtype(rows[key]) and rows[key].nunique() > 2:
            kinds[key] = {"type": "number"}
        elif pd.api.types.is_numeric_dtype(rows[key]):
            kinds[key] = {"type": "flag"}
            rows[key] = rows[key].map({rows[key].min(): "no", rows[key].max(): "yes"})
        else:
            kinds[key] = {"type": "category", "levels": sorted(rows[key].dropna().unique())}
    condition = {
        "name": "table",
        "title": "Table",
        "options": {key: {"label": key} for key in options},
        "attributes": {key: {"label": key} | kind for key, kind in kinds.items()},
        "aspects": {"outcome": {"label": "Outcome", "period": "1 year"} | outcome},
    }
    return Condition.model_validate(condition), rows


def threshold_clinic(
    seed: int, patients: int = 4000, courses: int = 1, frailty: float = 0, own_risks: bool = True
) -> Problem:
    clinic = thresholds.ThresholdClinic(seed, own_risks)
    train = clinic.sample(patients, courses=courses, frailty=frailty)
    new = clinic.sample(500, "New", frailty=frailty)
    return Problem(thresholds.CONDITION, train.visits, new.visits, new.truth)


def simulated_registry(seed: int, patients: int) -> Problem:
    source = registry.Registry(seed)
    train, new = source.sample(patients), source.sample(400, prefix="New")
    return Problem(registry.CONDITION, train.visits, new.visits, new.truth)


def psoriasis_clinic(seed: int, patients: int) -> Problem:
    """New patients are asked at their first visit."""
    condition, today = PSORIASIS, date.today()
    new = simulate(300, 1000 + seed, today)
    order = OPTIONS.get_indexer(list(condition.options))
    truth = true_outcomes(new.starts.drop_duplicates(PATIENT))
    return Problem(
        condition,
        simulate(patients, seed, today).visits,
        new.visits.drop_duplicates(PATIENT),
        {key: values[:, order] for key, values in truth.items()},
    )


def small_trial(name: str, shuffle: int | None = None) -> Problem:
    """Each of the trial's patients is asked about. `shuffle` seeds a shuffle of the arms."""
    folder = DATA / "small_trials"
    condition = parse_condition(read_source(folder / f"{name}.toml"))
    rows = read_records(folder / f"{name}.csv", condition, Conventions(), date.today()).visits
    if shuffle is not None:
        rows[OPTION] = rows[OPTION].array[np.random.default_rng(shuffle).permutation(len(rows))]
    return Problem(condition, rows, rows, {})
