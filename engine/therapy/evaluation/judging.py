"""Whether the default's figures are personal, from its errors beside those of plainer models."""

import numpy as np
import pandas as pd
from scipy import stats

from tandem.engine.therapy.evaluation.predictions import (
    AVERAGE,
    SAME_ORDER,
    SHRUNK_AVERAGE,
    WITHOUT_TRIALS,
    Predictions,
)
from tandem.engine.therapy.evaluation.questions import Questions
from tandem.engine.therapy.evaluation.self_check import FEWEST_PATIENTS, ErrorRatio
from tandem.engine.therapy.methods.registry import DEFAULT


def judge_prognosis(questions: Questions, found: dict[str, Predictions]) -> ErrorRatio | None:
    """Pooling small options' averages gains accuracy too, and there is nothing personal in that."""
    both = [beside(questions, found[DEFAULT], found[name]) for name in (AVERAGE, SHRUNK_AVERAGE)]
    return None if None in both else max(filter(None, both), key=lambda ratio: ratio.high)


def judge_order(questions: Questions, found: dict[str, Predictions]) -> ErrorRatio | None:
    return beside(questions, found[DEFAULT], found[SAME_ORDER])


def judge_trials(questions: Questions, found: dict[str, Predictions]) -> ErrorRatio | None:
    if WITHOUT_TRIALS not in found:
        return None
    return beside(questions, found[DEFAULT], found[WITHOUT_TRIALS])


def reordered_share(found: dict[str, Predictions]) -> float:
    """How often the option × patient terms change which option comes first."""
    personal, plain = found[DEFAULT].scores, found[SAME_ORDER].scores
    return float((personal["first"] != plain["first"]).mean())


def beside(questions: Questions, one: Predictions, other: Predictions) -> ErrorRatio | None:
    """The ratio of the two RMSEs with its 95% interval, in which each patient counts once."""
    errors = pd.DataFrame({"one": one.scores["fit"], "other": other.scores["fit"]})
    squares = (errors.sub(questions.fit, axis=0) ** 2).mul(questions.fit_weights, axis=0)
    squares = squares.set_axis(questions.patients).dropna()
    sums = squares.groupby(level=0).sum()
    if len(sums) < FEWEST_PATIENTS or np.isclose(sums["other"].mean(), 0):
        return None
    ratio = sums["one"].sum() / sums["other"].sum()
    error = (sums["one"] - ratio * sums["other"]).sem() / sums["other"].mean()
    margin = stats.t.ppf(0.975, len(sums) - 1) * error
    low, middle, high = np.sqrt(np.maximum([ratio - margin, ratio, ratio + margin], 0)).round(9)
    return ErrorRatio(float(middle), float(low), float(high), len(sums))
