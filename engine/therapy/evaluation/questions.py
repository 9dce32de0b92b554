"""The consultations to be predicted, each asked as it stood on its day."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tandem.engine.common.errors import InputError
from tandem.engine.conditions.schema import OPTION, PATIENT
from tandem.engine.measures.folds import at_most
from tandem.engine.measures.survival import EventTimes
from tandem.engine.records.decision_points import DecisionPoints, at_latest_visits
from tandem.engine.text import wording
from tandem.engine.therapy.ranking.weights import affinity, scaled_aspects
from tandem.engine.therapy.training.data import TrainingData

FEWEST_PATIENTS, MOST_QUESTIONS = 10, 20_000


@dataclass(frozen=True)
class Questions:
    points: DecisionPoints
    given: np.ndarray  # the position of the option that was given
    outcomes: pd.DataFrame
    fit: np.ndarray  # NaN where an outcome with a weight is unknown
    # Beside `outcomes`: how many patients each stands for, as some were censored.
    weights: pd.DataFrame
    fit_weights: np.ndarray
    times: dict[str, EventTimes]
    out_of: int  # how many these are a sample of

    @property
    def patients(self) -> np.ndarray:
        return self.points.rows[PATIENT].to_numpy()


def questions_with_answers(training: TrainingData, starts_only: bool) -> Questions:
    condition, visits = training.condition, training.visits
    outcomes, weights, times = _observed(training)
    is_asked = training.visit_outcomes.notna().any(axis=1)
    if starts_only:
        is_asked &= visits.index.isin(training.courses.start_visits)
    fit = affinity(condition, scaled_aspects(condition, outcomes))
    _require_patients(training, visits.loc[is_asked & ~np.isnan(fit), PATIENT].nunique())
    asked = at_most(np.flatnonzero(is_asked), MOST_QUESTIONS)
    # Each question is built from the rows up to its own, so a later visit cannot reach it.
    turn = visits.groupby(PATIENT).cumcount().to_numpy()
    asked, parts = asked[np.argsort(turn[asked], stable=True)], []
    for number in np.unique(turn[asked]):
        whose = visits[PATIENT].iloc[asked[turn[asked] == number]]
        so_far = visits[visits[PATIENT].isin(whose) & (turn <= number)]
        parts.append(at_latest_visits(so_far, condition, training.today))
    weighted = [key for key, aspect in condition.aspects.items() if aspect.weight]
    fit_weights = weights[weighted].max(axis=1).to_numpy()[asked]
    return Questions(
        DecisionPoints.joined(parts),
        pd.Index(condition.options).get_indexer(visits[OPTION].iloc[asked]),
        outcomes.iloc[asked].reset_index(drop=True),
        fit[asked],
        weights.iloc[asked].reset_index(drop=True),
        fit_weights / fit_weights[~np.isnan(fit[asked])].mean(),
        {key: of_event[asked] for key, of_event in times.items()},
        int(is_asked.sum()),
    )


def _observed(training: TrainingData) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, EventTimes]]:
    """By visit. A censored course has no outcome to be scored on, and others stand in for it."""
    outcomes, by_visit = training.visit_outcomes.copy(), {}
    weights = pd.DataFrame(1.0, outcomes.index, outcomes.columns)
    course = training.courses.start_visits.get_indexer(outcomes.index)
    for key, times in training.times.items():
        by_visit[key] = times = times[course].without(
            (course < 0) | outcomes[key].isna().to_numpy()
        )
        day = training.aspects[key].period_days
        outcomes[key], weights[key] = times.status_at(day), times.weights_at(day)
    return outcomes, weights, by_visit


def _require_patients(training: TrainingData, count: int) -> None:
    if count >= FEWEST_PATIENTS:
        return
    never = [
        aspect.label
        for key, aspect in training.condition.aspects.items()
        if aspect.weight and training.evidence[key].isna().all()
    ]
    raise InputError(
        f"An evaluation needs {FEWEST_PATIENTS} patients whose outcomes are all known; these "
        f"records have {count}."
        + (f" Known for nobody: {wording.listed(never)}." if never else "")
        + f" {training.notes}".rstrip()
    )
