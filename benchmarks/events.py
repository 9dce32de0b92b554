"""Times to an event, beside lifelines' Cox model and scikit-survival's random survival forest."""

import time
from datetime import date

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter, KaplanMeierFitter
from sksurv.ensemble import RandomSurvivalForest
from sksurv.metrics import brier_score
from sksurv.util import Surv

from tandem.engine.conditions.schema import OPTION, Condition
from tandem.engine.records.courses import find_courses
from tests.support import survival

FOLDS, CLINICS = 3, 30


def measure() -> dict[str, pd.DataFrame]:
    runs = [
        {"Patients": size, "Competing event": "yes" if competing else "no"}
        | survival.coverage(size, seed, competing)
        for size in (300, 1500)
        for competing in (False, True)
        for seed in range(100, 100 + CLINICS)
    ]
    return {
        "Brier score ÷ that of each option's Kaplan-Meier": pd.DataFrame(
            {"Data": name} | beside_peers(*in_file_order(name))
            for name in ("rotterdam", "myeloid", "pbc")
        ).round(3),
        "Mean chance": _means().round(3),
        "Simulated": pd.DataFrame(runs)
        .groupby(["Patients", "Competing event"], as_index=False)
        .mean()
        .round(3),
    }


def in_file_order(name: str) -> tuple[Condition, pd.DataFrame]:
    source, rows = survival.study(name)
    return survival.read(source, rows.assign(**{survival.FILES[name][0]: rows.index + 100_000}))


def beside_peers(condition: Condition, visits: pd.DataFrame) -> dict[str, float]:
    """In folds by row number, scored by scikit-survival."""
    day, days, died = (
        condition.aspects["death"].period_days,
        visits["death_time"],
        visits["death"] == "yes",
    )
    columns = pd.get_dummies(visits[[OPTION, *condition.attributes]], drop_first=True, dtype=float)
    columns, outcomes = columns.fillna(columns.median()), Surv.from_arrays(died, days)

    def tandem(train: np.ndarray) -> np.ndarray:
        values = survival.estimates(
            condition, visits[train].reset_index(drop=True), visits[~train]
        ).value
        given = values[
            np.arange(len(values)), pd.Index(condition.options).get_indexer(visits[OPTION][~train])
        ]
        return np.where(np.isnan(given), kaplan_meier(train), given)

    def kaplan_meier(train: np.ndarray) -> np.ndarray:
        groups = visits[train].groupby(OPTION).groups
        alive = {
            key: KaplanMeierFitter().fit(days[rows], died[rows]).predict(day)
            for key, rows in groups.items()
        }
        return 1 - visits[OPTION][~train].map(alive).to_numpy()

    def cox(train: np.ndarray) -> np.ndarray:
        fitted = CoxPHFitter(penalizer=0.01).fit(columns.assign(T=days, E=died)[train], "T", "E")
        return 1 - fitted.predict_survival_function(columns[~train], [day]).to_numpy()[0]

    def forest(train: np.ndarray) -> np.ndarray:
        fitted = RandomSurvivalForest(300, min_samples_leaf=15, random_state=0).fit(
            columns[train], outcomes[train]
        )
        place = np.searchsorted(fitted.unique_times_, day, "right") - 1
        return 1 - fitted.predict_survival_function(columns[~train], return_array=True)[:, place]

    scores, seconds = {}, {}
    for name, model in {
        "Kaplan-Meier": kaplan_meier,
        "Tandem": tandem,
        "Cox": cox,
        "Forest": forest,
    }.items():
        chances, start = np.empty(len(visits)), time.process_time()
        for fold in range(FOLDS):
            train = np.arange(len(visits)) % FOLDS != fold
            chances[~train] = model(train)
        seconds[name] = time.process_time() - start
        scores[name] = brier_score(outcomes, outcomes, 1 - chances, day)[1][0]
    plain = scores.pop("Kaplan-Meier")
    return {name: score / plain for name, score in scores.items()} | {
        f"CPU time ÷ {name}": seconds["Tandem"] / seconds[name] for name in ("Cox", "Forest")
    }


def _means() -> pd.DataFrame:
    rows = []
    for name, key in (("myeloid", "death"), ("rotterdam", "death"), ("mgus2", "progression")):
        condition, visits = survival.read(*survival.study(name))
        values = survival.estimates(condition, visits, visits, key).value
        given = pd.Index(condition.options).get_indexer(visits[OPTION])
        times, day = (
            find_courses(visits, condition, date.today()).times[key],
            condition.aspects[key].period_days,
        )
        groups = {"all": given >= 0} | {
            option: given == place for place, option in enumerate(condition.options)
        }
        for group, members in groups.items():
            on_own = np.nanmean(values[members, given[members]])
            if_all = np.nanmean(values[:, given[members][0]]) if group != "all" else np.nan
            rows.append(
                (f"{name}, {key}", group, on_own, float(times[members].incidence(day)), if_all)
            )
    return pd.DataFrame(
        rows,
        columns=[
            "Data",
            "Patients",
            "Tandem",
            "Kaplan-Meier or Aalen-Johansen",
            "If all had this option",
        ],
    )
