"""Very wide designs with and without screening, on simulated outcomes whose truth is known."""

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
ATTRIBUTES, LEVELS = 150, 400
# How many attributes have a bend and a telling gap, and how large: in standard deviations of noise.
REFINED = {
    "150 attributes, straight": (0, 0.0),
    "150 attributes, 3 large bends and gaps": (3, 0.5),
    "150 attributes, 50 small bends and gaps": (50, 0.05),
}
# The standard deviation of a level's own effect on each option.
BY_LEVEL = {
    "400 levels, alike on all options": 0.0,
    "400 levels, a little different": 0.15,
    "400 levels, very different": 0.5,
}


def measure() -> pd.DataFrame:
    clinics = {name: (wide_condition(ATTRIBUTES, OPTIONS), *REFINED[name], 0) for name in REFINED}
    with_levels = wide_condition(30, OPTIONS, LEVELS)
    clinics |= {name: (with_levels, 0, 0, size) for name, size in BY_LEVEL.items()}
    rows = []
    for name, clinic in clinics.items():
        found = pd.concat(_scores(*clinic, seed) for seed in range(SEEDS))
        for aspect, scores in found.groupby(["aspect", "is_screened"]).mean().groupby("aspect"):
            cells = {key: "{:.3f} → {:.3f}".format(*pair) for key, pair in scores.items()}
            rows.append(
                {"Truth": name, "Outcome": {"relief": "Number"}.get(aspect, "Flag"), **cells}
            )
    return pd.DataFrame(rows)


def _scores(
    condition: Condition, refined: int, size: float, by_level: float, seed: int
) -> pd.DataFrame:
    random, total = np.random.default_rng([1, seed]), ROWS + QUESTIONS
    rows = wide_visits(condition, total, missing=0)
    is_gap = random.random((total, len(condition.attributes))) < MISSING
    is_gap[ROWS:] = False
    is_gap = pd.DataFrame(is_gap, columns=list(condition.attributes))

    scores = np.outer(rows["x0"], np.linspace(0.3, 0.7, OPTIONS)) + random.normal(0, 0.2, OPTIONS)
    numbers = [key for key, item in condition.attributes.items() if item.type == "number"]
    for place, key in enumerate(numbers):
        effect = 0.1 * (place < 10) * rows[key]
        if place < refined:
            bend, gap = size * random.choice([-1, 1], 2)
            effect += bend * (rows[key].abs() - 0.8) + gap * is_gap[key]
        scores += effect.to_numpy()[:, None]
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
        with patch.object(screening, "WIDE", screening.WIDE if is_screened else np.inf):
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
