"""A large category with and without screening, on simulated outcomes whose truth is known."""

from datetime import date
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.special import expit

from tandem.engine.common.model_cache import ModelCache
from tandem.engine.conditions.schema import Condition
from tandem.engine.records.decision_points import at_latest_visits
from tandem.engine.therapy.methods.pooled import screening
from tandem.engine.therapy.methods.pooled.method import Pooled
from tandem.engine.therapy.training.data import TrainingData
from tests.support.wide import wide_condition, wide_visits

ROWS, QUESTIONS, OPTIONS, SEEDS, MISSING = 4000, 300, 4, 5, 0.05
ATTRIBUTES, LEVELS = 30, 400
# The standard deviation of a level's own effect on each option.
BY_LEVEL = {
    "400 levels, alike on all options": 0.0,
    "400 levels, a little different": 0.15,
    "400 levels, very different": 0.5,
}


def measure() -> pd.DataFrame:
    condition, rows = wide_condition(ATTRIBUTES, OPTIONS, LEVELS), []
    for name, by_level in BY_LEVEL.items():
        found = pd.concat(_scores(condition, by_level, seed) for seed in range(SEEDS))
        for aspect, scores in found.groupby(["aspect", "is_screened"]).mean().groupby("aspect"):
            cells = {key: "{:.3f} → {:.3f}".format(*pair) for key, pair in scores.items()}
            rows.append(
                {"Truth": name, "Outcome": {"relief": "Number"}.get(aspect, "Flag"), **cells}
            )
    return pd.DataFrame(rows)


def _scores(condition: Condition, by_level: float, seed: int) -> pd.DataFrame:
    random, total = np.random.default_rng([1, seed]), ROWS + QUESTIONS
    rows = wide_visits(condition, total, missing=0)
    is_gap = random.random((total, len(condition.attributes))) < MISSING
    is_gap[ROWS:] = False
    is_gap = pd.DataFrame(is_gap, columns=list(condition.attributes))

    scores = np.outer(rows["x0"], np.linspace(0.3, 0.7, OPTIONS)) + random.normal(0, 0.2, OPTIONS)
    numbers = [key for key, item in condition.attributes.items() if item.type == "number"]
    scores += 0.1 * rows[numbers[:10]].to_numpy().sum(axis=1, keepdims=True)
    levels, names = pd.factorize(rows[list(condition.attributes)[-1]])
    scores += random.normal(0, 0.2, (len(names), 1))[levels]
    scores += random.normal(0, by_level, (len(names), OPTIONS))[levels]
    given = scores[np.arange(total), pd.Index(condition.options).get_indexer(rows["option"])]
    rows["relief"] = 50 + 10 * random.normal(given)
    rows["harm"] = np.where(random.random(total) < expit(given), "yes", "no")
    rows[is_gap.columns] = rows[is_gap.columns].mask(is_gap)
    truths = {"relief": 50 + 10 * scores[ROWS:], "harm": expit(scores[ROWS:])}

    only = condition.model_copy(update={"aspects": {k: condition.aspects[k] for k in truths}})
    training = TrainingData(only, rows[:ROWS], date.today())
    questions = at_latest_visits(rows[ROWS:].assign(option=None), only, date.today())
    found = []
    for is_screened in (False, True):
        with patch.object(
            screening, "MANY_LEVELS", screening.MANY_LEVELS if is_screened else np.inf
        ):
            draws = Pooled(training, ModelCache()).draws(questions)
        for aspect, truth in truths.items():
            drawn = draws[aspect]
            error, held = _judged(drawn, truth)
            gap_error, gap_held = _judged(np.diff(drawn), np.diff(truth))
            found.append((aspect, is_screened, error, held, gap_error, gap_held))
    judged = ["RMSE", "Coverage", "RMSE of differences", "Their coverage"]
    return pd.DataFrame(found, columns=["aspect", "is_screened", *judged])


def _judged(draws: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    assert not np.isnan(draws).any()
    low, high = np.percentile(draws, [2.5, 97.5], axis=0)
    error = np.sqrt(np.mean((draws.mean(axis=0) - truth) ** 2))
    return error, np.mean((low <= truth) & (truth <= high))
