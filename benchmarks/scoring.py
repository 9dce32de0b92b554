"""What a method says of a problem's patients, and how that compares with the truth."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from benchmarks.problems import Problem
from tandem.engine.conditions.schema import Condition
from tandem.engine.records.decision_points import at_latest_visits
from tandem.engine.therapy.ranking.recommender import Recommender
from tandem.engine.therapy.ranking.weights import fits, scaled_criteria, starting_weights

CLEAR, PROBABLE = 0.95, 0.8
ENDS = (2.5, 97.5)
BATCH = 100


@dataclass(frozen=True)
class Found:
    """Arrays by patient and option. A difference is from the first option; NaN is no answer."""

    values: dict[str, np.ndarray]
    intervals: dict[str, np.ndarray]
    difference_intervals: dict[str, np.ndarray]
    chance_first: np.ndarray
    seconds: float = np.nan

    @classmethod
    def of_draws(
        cls, condition: Condition, draws: dict[str, np.ndarray], has_values: bool = True
    ) -> "Found":
        values = {key: drawn.mean(axis=0) for key, drawn in draws.items()}
        intervals = {key: np.percentile(draws[key], ENDS, axis=0) for key in draws if has_values}
        return cls(values, intervals, *_from_draws(condition, values, draws))


def tandem(problem: Problem) -> Found:
    condition, today = problem.condition, date.today()
    pooled = Recommender(condition, problem.train, today).pooled
    questions = at_latest_visits(problem.asked, condition, today)
    estimates = pooled.answer(questions).estimates
    batches = []
    for start in range(0, len(questions), BATCH):
        rows = np.arange(start, min(start + BATCH, len(questions)))
        values = {key: found.value[rows] for key, found in estimates.items()}
        batches.append(_from_draws(condition, values, pooled.draws(questions.take(rows))))
    return Found(
        {key: found.value for key, found in estimates.items()},
        {key: np.array([found.low, found.high]) for key, found in estimates.items()},
        {key: np.concatenate([ends[key] for ends, _ in batches], axis=1) for key in estimates},
        np.vstack([chances for _, chances in batches]),
    )


def timed(method: Callable[[Problem], Found], problem: Problem) -> Found:
    start = time.process_time()
    found = method(problem)
    return replace(found, seconds=time.process_time() - start)


def fit(condition: Condition, outcomes: dict[str, np.ndarray]) -> np.ndarray:
    return fits(scaled_criteria(condition, outcomes), starting_weights(condition))


def leaders(condition: Condition, found: Found) -> tuple[np.ndarray, np.ndarray]:
    """Per patient, the option with the best fit, and its chance: 0 if it has no rival."""
    fitted = fit(condition, found.values)
    leader = np.nan_to_num(fitted, nan=-1).argmax(axis=1)
    has_rival = (~np.isnan(fitted)).sum(axis=1) > 1
    return leader, found.chance_first[np.arange(len(leader)), leader] * has_rival


def scores(problem: Problem, found: Found, default: Found) -> dict[str, float]:
    """Errors count only where the `default` answers, so that all are scored on the same."""
    errors, covered, covered_differences = [], [], []
    for key, truth in problem.truth.items():
        value = found.values[key]
        difference, true_difference = (_differences(both) for both in (value, truth))
        answered = ~np.isnan(_differences(default.values[key]))
        errors.append(np.sqrt(np.mean((difference - true_difference)[answered] ** 2)))
        covered_differences.append(
            _coverage(found.difference_intervals[key], true_difference, difference)
        )
        if key in found.intervals:
            covered.append(_coverage(found.intervals[key], truth, value))
    fitted = fit(problem.condition, found.values)
    true_fit = np.where(np.isnan(fitted), -1, fit(problem.condition, problem.truth))
    leader, chance = leaders(problem.condition, found)
    is_best = true_fit[np.arange(len(leader)), leader] >= true_fit.max(axis=1)
    told = {"clear": chance >= CLEAR, "probable": (chance >= PROBABLE) & (chance < CLEAR)}
    return {
        "error": float(np.mean(errors)),
        "values": float(np.mean(covered)) if covered else np.nan,
        "differences": float(np.mean(covered_differences)),
        "answered": float(np.mean(chance > 0)),
        **{verdict: float(np.mean(is_told)) for verdict, is_told in told.items()},
        **{f"{verdict} and best": float(np.mean(told[verdict] & is_best)) for verdict in told},
        "seconds": found.seconds,
    }


def _from_draws(
    condition: Condition, values: dict[str, np.ndarray], draws: dict[str, np.ndarray]
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The differences' intervals, and each option's chance of the best fit."""
    drawn = np.where(np.isnan(fit(condition, values)), -1, fit(condition, draws))
    leads = drawn == drawn.max(axis=-1, keepdims=True)
    chances = (leads / leads.sum(axis=-1, keepdims=True)).mean(axis=0)
    return {key: np.percentile(_differences(draws[key]), ENDS, axis=0) for key in draws}, chances


def _differences(outcomes: np.ndarray) -> np.ndarray:
    return outcomes[..., 1:] - outcomes[..., :1]


def _coverage(ends: np.ndarray, truth: np.ndarray, value: np.ndarray) -> float:
    return float(((ends[0] <= truth) & (truth <= ends[1]))[~np.isnan(value)].mean())
