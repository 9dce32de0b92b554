"""Accuracy on two real trials: trained on train.csv, scored on test.csv."""

from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from tandem.engine.conditions.loading import parse_condition, read_source
from tandem.engine.conditions.schema import OPTION
from tandem.engine.tables.cells import Conventions
from tandem.engine.tables.consultations import read_records
from tandem.engine.therapy.recommender import Recommender
from tandem.engine.therapy.situations import at_latest_visits

DATA = Path(__file__).parents[2] / "shared" / "data"
TRIALS = ("actg175", "ist")


def measure() -> pd.DataFrame:
    return pd.concat(map(score, TRIALS), ignore_index=True)


def score(trial: str) -> pd.DataFrame:
    today = date.today()
    condition = parse_condition(read_source(DATA / trial / "condition.toml"))
    train, test = (
        read_records(DATA / trial / name, condition, Conventions(), today).visits
        for name in ("train.csv", "test.csv")
    )
    recommender = Recommender(condition, train, today)
    questions = at_latest_visits(test, condition, today)
    given = np.arange(len(test)), pd.Index(condition.options).get_indexer(test[OPTION])
    rows = []
    for key, aspect in condition.aspects.items():
        observed = aspect.as_outcomes(test[key])
        averages = pd.Series(aspect.as_outcomes(train[key])).groupby(train[OPTION]).mean()
        average = averages[test[OPTION]].to_numpy()
        estimate = recommender.estimate(key, questions).value[given]
        # A patient with no estimate still counts, and gets the average.
        declined = np.isnan(estimate)
        errors = [
            np.nanmean((observed - own) ** 2)
            for own in (np.where(declined, average, estimate), average)
        ]
        rows.append((trial, key, round(np.sqrt(errors[0] / errors[1]), 4), declined.sum()))
    return pd.DataFrame(rows, columns=["Trial", "Aspect", "RMSE ÷ average's", "Too few to say"])
