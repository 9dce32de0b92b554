"""Two real trials, and the default's estimates for their test patients."""

from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from tandem.engine.conditions.loading import parse_condition, read_source
from tandem.engine.conditions.schema import OPTION, Condition
from tandem.engine.io.tables.cells import Conventions
from tandem.engine.io.tables.consultations import read_records
from tandem.engine.records.decision_points import at_latest_visits
from tandem.engine.therapy.ranking.recommender import Recommender

DATA = Path(__file__).parents[3] / "shared" / "data"
TRIALS = ("actg175", "ist")


def read_trial(folder: str, file: str) -> tuple[Condition, pd.DataFrame]:
    condition = parse_condition(read_source(DATA / folder / "condition.toml"))
    table = read_records(DATA / folder / file, condition, Conventions(), date.today())
    return condition, table.visits


def pooled_estimates(
    condition: Condition, train: pd.DataFrame, test: pd.DataFrame
) -> dict[str, np.ndarray]:
    """Per aspect, for the option that each test patient got."""
    today = date.today()
    answers = Recommender(condition, train, today).answer(at_latest_visits(test, condition, today))
    given = np.arange(len(test)), pd.Index(condition.options).get_indexer(test[OPTION])
    return {key: found.value[given] for key, found in answers.estimates.items()}


def errors_relative_to_average(
    condition: Condition, key: str, train: pd.DataFrame, test: pd.DataFrame, estimates: np.ndarray
) -> float:
    """A patient with no estimate still counts, and gets the average."""
    aspect = condition.aspects[key]
    averages = pd.Series(aspect.as_outcomes(train[key])).groupby(train[OPTION]).mean()
    average, observed = averages[test[OPTION]].to_numpy(), aspect.as_outcomes(test[key])
    estimates = np.where(np.isnan(estimates), average, estimates)
    return np.sqrt(np.nanmean((observed - estimates) ** 2) / np.nanmean((observed - average) ** 2))
