"""Risk strategies on the paper's simulation, and with a card per site on two real data sets."""

from contextlib import suppress
from datetime import date

import numpy as np
import pandas as pd

from benchmarks.trials import read_trial
from tandem.data.risk import paper
from tandem.engine.common.errors import InputError
from tandem.engine.common.parallel import Workers
from tandem.engine.measures.ranking import auc
from tandem.engine.risk.evaluation import evaluate_strategies
from tandem.engine.risk.fitting import EVENT, Cohort, fit_card
from tandem.engine.risk.pool import Pool

HEART = ["age", "sex", "chest_pain", "max_heart_rate", "exercise_angina", "st_depression"]
# Those that the trial recorded for everyone.
IST = ["age", "sex", "systolic_bp", "hours_since_onset", "consciousness", "stroke_type"]


def cohorts(folder: str, aspect: str) -> list[Cohort]:
    tables = (read_trial(folder, name) for name in ("train.csv", "test.csv"))
    return [Cohort.of(condition, aspect, visits, date.today()) for condition, visits in tables]


def measure() -> dict[str, pd.DataFrame]:
    train = cohorts("heart", "disease")[0]
    tables = {
        "The paper's simulation": evaluate_strategies(paper.draw, (), Workers()).summary,
        "heart, training rows": evaluate_strategies(lambda _: train, HEART, Workers()).summary[:5],
        "heart, test rows": on_test_rows("heart", "disease", HEART),
        **{
            f"ist, test rows, {aspect}": on_test_rows("ist", aspect, IST)
            for aspect in ("dead_or_dependent", "second_stroke")
        },
    }
    return {name: own.round(4) for name, own in tables.items()}


def on_test_rows(folder: str, aspect: str, attributes: list[str]) -> pd.DataFrame:
    (train, test), cards = cohorts(folder, aspect), []
    for site, own in train.sites.items():
        with suppress(InputError):
            cards.append(fit_card(own, site, site, attributes)[0])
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
            "n": own["risk"].count(),
            "auc": auc(own["risk"].to_numpy(), events),
            "brier": np.mean((own["risk"].to_numpy() - events) ** 2),
            "mean risk": own["risk"].mean(),
            "observed": events.mean(),
        }
        for name, own in risks.items()
    )
