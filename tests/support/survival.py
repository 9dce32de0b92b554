"""Times to an event: four public files as they come, and a simulator."""

from datetime import date

import numpy as np
import pandas as pd
import tomli_w
from scipy.special import expit

from tandem.engine.conditions.loading import parse_condition
from tandem.engine.conditions.schema import Condition
from tandem.engine.conditions.visits import as_visits
from tandem.engine.io.tables.cells import Conventions
from tandem.engine.io.tables.consultations import read_records
from tandem.engine.records.decision_points import at_latest_visits
from tandem.engine.therapy.methods.estimates import Estimates
from tandem.engine.therapy.ranking.recommendation import Recommendation
from tandem.engine.therapy.ranking.recommender import Recommender
from tests.support.trials import DATA

# By file: the headers of the patient, option and status, the death's time, and the period.
FILES = {
    "rotterdam": ("pid", "hormon", "death", "dtime", "10 years"),
    "myeloid": ("id", "trt", "death", "futime", "5 years"),
    "pbc": ("id", "trt", "status", "time", "5 years"),
    "mgus2": ("id", "sex", "death", "futime", "240 months"),
}
ATTRIBUTES = {
    "rotterdam": ["age", "meno", "size", "grade", "nodes", "pgr", "er", "chemo"],
    "myeloid": ["sex", "flt3"],
    "pbc": ["age", "sex", "ascites", "edema", "bili", "albumin", "protime", "stage"],
    "mgus2": ["age", "hgb", "creat", "mspike"],
}


def described(rows: pd.DataFrame, option: str, attributes: list[str]) -> dict:
    def attribute(key: str) -> dict:
        if pd.api.types.is_numeric_dtype(rows[key]):
            return {"label": key, "type": "number"}
        return {"label": key, "type": "category", "levels": sorted(rows[key].dropna().unique())}

    names = sorted(
        f"{name:g}" if isinstance(name, float) else str(name) for name in rows[option].unique()
    )
    return {
        "name": "study",
        "title": "Study",
        "options": {name: {"label": name} for name in names},
        "attributes": {key: attribute(key) for key in attributes},
    }


def event(period: str, **more: str) -> dict:
    return {"label": "Death", "type": "event", "better": "no", "period": period} | more


def study(name: str) -> tuple[str, pd.DataFrame]:
    """The condition file and the rows. Those of pbc that were not randomised have no option."""
    patient, option, status, time, period = FILES[name]
    rows = pd.read_csv(DATA / "time_to_event" / f"{name}.csv").dropna(subset=option)
    content = described(rows, option, ATTRIBUTES[name])
    content["columns"] = {"patient": patient, "option": option, "death": status, "death_time": time}
    content["aspects"] = {"death": event(period)}
    if name == "pbc":
        content["codes"] = {"death": {"0": "no", "1": "no", "2": "yes"}}
    if name == "mgus2":
        content["columns"] |= {"progression": "pstat", "progression_time": "ptime"}
        content["aspects"] = {
            "death": event(period, time_unit="months"),
            "progression": event(period, time_unit="months", ended_by="death", label="Progression"),
        }
    return tomli_w.dumps(content), rows.reset_index(drop=True)


def read(source: str, rows: pd.DataFrame) -> tuple[Condition, pd.DataFrame]:
    condition = parse_condition(source)
    return condition, read_records(rows, condition, Conventions(), date.today()).visits


def estimates(
    condition: Condition, train: pd.DataFrame, asked: pd.DataFrame, key: str = "death"
) -> Estimates:
    today = date.today()
    return Recommender(condition, train, today).pooled.estimate(
        key, at_latest_visits(asked, condition, today)
    )


SIMULATED = parse_condition(
    tomli_w.dumps(
        {
            "name": "simulated",
            "title": "Simulated",
            "options": {key: {"label": key} for key in "abc"},
            "attributes": {
                key: {"label": key, "type": "number"} for key in ("x0", "x1", "x2", "x3", "x4")
            },
            "aspects": {"death": event("5 years", time_unit="years")},
        }
    )
)


def simulate(size: int, seed: int, competing: bool = False) -> tuple[pd.DataFrame, np.ndarray]:
    """Visits, and each one's true chance by five years on each option.

    Times are Weibull's with a shape that differs by option. The choice and the censoring both
    depend on the attributes.
    """
    world, random = np.random.default_rng(seed), np.random.default_rng([seed, size])
    effects, levels = world.normal(0, 0.35, 5), world.normal(0, 0.3, 3)
    shapes, modifier = (
        np.exp(world.normal(0, 0.3) + world.normal(0, 0.15, 3)),
        world.normal(0, 0.15, 3),
    )
    x = random.normal(size=(size, 5))
    x[:, 4] = x[:, 4] > 0
    hazards = 0.45 * np.exp(
        (x @ effects + 0.4 * (x[:, 1] > 0.5))[:, None] + levels + x[:, [2]] * modifier
    )
    given = (random.gumbel(size=(size, 3)) + 0.6 * x[:, [0]] * [-1, 0, 1]).argmax(axis=1)
    time = 5 * (random.exponential(size=size) / hazards[np.arange(size), given]) ** (
        1 / shapes[given]
    )
    rates = 0.06 * np.exp(0.5 * x[:, 3]) * competing + 1e-12
    other = random.exponential(1 / rates)
    censored = np.minimum(
        random.exponential(3 + 14 * expit(x[:, 0] - x[:, 1])), random.uniform(3, 12, size)
    )
    ends = np.array([censored, time, other])
    rows = pd.DataFrame(x, columns=list(SIMULATED.attributes)).assign(
        patient=[f"{size} {number:06}" for number in range(size)],
        option=np.array(list("abc"))[given],
        death=np.array(["no", "yes", "other"])[ends.argmin(axis=0)],
        death_time=ends.min(axis=0),
    )
    grid = np.linspace(0, 5, 101)[:, None, None]
    falls = -np.diff(np.exp(-hazards * (grid / 5) ** shapes), axis=0)
    truth = (falls * np.exp(-rates[:, None] * (grid[1:] - 0.025))).sum(axis=0)
    return as_visits(rows, SIMULATED), truth


def coverage(size: int, seed: int, competing: bool = False) -> dict[str, float]:
    """Of values and of differences, for 200 new patients."""
    train, (new, truth), today = (
        simulate(size, seed, competing)[0],
        simulate(200, seed, competing),
        date.today(),
    )
    found = Recommendation(
        Recommender(SIMULATED, train, today), at_latest_visits(new, SIMULATED, today)
    )
    values, differences = (
        found.answers.estimates["death"],
        found.differences(np.zeros(200, int))["death"],
    )

    def held(of: Estimates, true: np.ndarray, columns: slice) -> float:
        inside = ((of.low <= true) & (true <= of.high))[:, columns]
        return float(inside[~np.isnan(of.value[:, columns])].mean())

    return {
        "Coverage of values": held(values, truth, slice(None)),
        "Coverage of differences": held(differences, truth - truth[:, [0]], slice(1, None)),
        "Bias": float(np.nanmean(values.value - truth)),
        "Answered": float(np.mean(~np.isnan(values.value))),
    }


RELAPSE = """
name = "relapse"
title = "Relapse"
options = { a = { label = "A" }, b = { label = "B" } }
attributes.age = { label = "Age", type = "number" }
aspects.relapse = { label = "Relapse", type = "event", better = "no", period = "2 years" }
"""


def relapses(size: int) -> pd.DataFrame:
    """Simulated. By two years, 50 in 100 relapse on A and 25 on B. Censoring is by chance."""
    random = np.random.default_rng(3)
    option = random.choice(["a", "b"], size)
    time = random.exponential(730 / -np.log(np.where(option == "a", 0.5, 0.75)))
    censored = random.uniform(30, 1500, size)
    return pd.DataFrame(
        {
            "patient": [f"P{number:05}" for number in range(size)],
            "option": option,
            "age": random.integers(30, 80, size),
            "relapse": np.where(time <= censored, "yes", "no"),
            "relapse_time": np.ceil(np.minimum(time, censored)),
        }
    )
