"""From the times to an event to the arrays that its `EventModel` is made of."""

from dataclasses import replace
from typing import Any, cast

import numpy as np
import pandas as pd
from scipy.special import expit

from tandem.engine.common.model_cache import Arrays
from tandem.engine.conditions.schema import DATE, OPTION, SITE, Condition
from tandem.engine.measures.survival import EventTimes
from tandem.engine.records.decision_points import DecisionPoints
from tandem.engine.therapy.evidence.prior import TrialPrior
from tandem.engine.therapy.methods.pooled.design import PatientDesign, learn_design
from tandem.engine.therapy.methods.pooled.groundwork import Groundwork, Searched
from tandem.engine.therapy.methods.pooled.hazard import (
    HazardLikelihood,
    exposures_and_events,
    hazard_link,
)
from tandem.engine.therapy.methods.pooled.learning import Learner
from tandem.engine.therapy.methods.pooled.likelihood import Response
from tandem.engine.therapy.methods.pooled.links import HazardLink, Link, stored_link
from tandem.engine.therapy.methods.pooled.terms import Reach
from tandem.engine.therapy.methods.pooled.transfer import Transfer
from tandem.engine.therapy.methods.pooled.updating import KeptFit

# Thresholds are searched for in the outcome at the time by which this share of events has come.
SEARCHED_AT = 0.8
# Prior standard deviations of an attribute's effect and of its drift, and the odds against a drift.
EFFECT_SCALE, DRIFT_SCALE, ODDS_AGAINST_DRIFT = 0.6, 0.5, 4
SKEWED, FEW_VALUES = 1.5, 8
SAMPLED_VALUES, NEWTON_STEPS = 300_000, 8


class EventLearner(Learner):
    def __init__(
        self,
        condition: Condition,
        aspect: str,
        starts: DecisionPoints,
        times: EventTimes,
        **keywords: Any,
    ) -> None:
        self._times = times
        self._period = condition.aspects[aspect].period_days
        marks = times.days[times.is_event] if times.is_event.any() else times.days
        self._searched_day = float(np.quantile(marks, SEARCHED_AT))
        # The newest courses have had little time, and their events are reported first.
        self._latest_start = starts.rows[DATE][times.is_event | ~times.is_event.any()].quantile(
            SEARCHED_AT
        )
        self._skewed = _typical_of_skewed(condition, starts.rows)
        self._given = pd.Index(condition.options).get_indexer(starts.rows[OPTION])
        starts, outcomes = (
            compressed(condition, starts, self._skewed),
            times.expected_at(self._searched_day),
        )
        super().__init__(condition, aspect, starts, outcomes, **keywords)

    def learned(self, kept: KeptFit) -> Arrays:
        return super().learned(kept) | {
            "latest_start": np.array([self._latest_start.to_datetime64()])
        }

    def _learn(self, starts: DecisionPoints, outcomes: np.ndarray) -> Arrays:
        layout = learn_design(self._condition, starts)
        design = PatientDesign(self._condition, layout)
        columns = drifting(design, design.linear(starts))
        given, link = self._given, hazard_link(self._times, self._searched_day)
        values = exposures_and_events(link, self._times, given)
        may_drift = ~np.isin(layout["sources"], (DATE, SITE)) & (self._reach is not Reach.NOTHING)
        drifts = _drifts(columns, may_drift, given, values, link)
        self._response = _drifted(link, values, columns @ drifts)
        return super()._learn(starts, outcomes) | {"drifts": drifts, "skewed": self._skewed}

    def _recorded(self, outcomes: np.ndarray) -> np.ndarray:
        return np.c_[self._times.days, self._times.endings]

    def _for_update(
        self, learned: Arrays, starts: DecisionPoints, recorded: np.ndarray
    ) -> tuple[np.ndarray, Response] | None:
        link, starts = (
            cast(HazardLink, stored_link(learned)),
            compressed(self._condition, starts, self._skewed),
        )
        is_alike = np.allclose(learned["skewed"], self._skewed, rtol=0.01, atol=0)
        if recorded[:, 0].max() > link.days[-1] or not is_alike:
            return None
        # After a competing event, a course's exposure depends on how long the others were followed.
        days, endings = np.r_[recorded, self._recorded(recorded)].T
        given = pd.Index(self._condition.options).get_indexer(starts.rows[OPTION])
        times = EventTimes(days, endings.astype(self._times.endings.dtype))
        values = exposures_and_events(link, times, np.r_[given, self._given])[: len(starts)]
        design = PatientDesign(self._condition, learned)
        drift = drifting(design, design.linear(starts)) @ learned["drifts"]
        return self._design(learned, starts), _drifted(link, values, drift)

    def _transfer(self, prior: TrialPrior, link: Link) -> Transfer:
        return Transfer.of_share(prior, replace(cast(HazardLink, link), day=self._period))

    def _candidates(self, groundwork: Groundwork, outcomes: np.ndarray) -> list[Searched]:
        searched = groundwork.search(Response.bounded(outcomes, 0, 1))
        return [replace(searched, response=self._response)]


def _drifted(link: HazardLink, values: np.ndarray, drift: np.ndarray) -> Response:
    values[:, 0] *= np.exp(np.outer(drift, link.trends @ link.drift))
    return Response(link, values, HazardLikelihood, None)


def _typical_of_skewed(condition: Condition, rows: pd.DataFrame) -> np.ndarray:
    """By attribute: its typical value if it is a skewed number, and else 0."""

    def typical(values: pd.Series) -> float:
        is_skewed = values.min() >= 0 and values.nunique() > FEW_VALUES and values.skew() > SKEWED
        return values[values > 0].median() if is_skewed else 0.0

    return np.array(
        [
            typical(rows[key]) if item.type == "number" else 0.0
            for key, item in condition.predictors.items()
        ]
    )


def compressed(condition: Condition, points: DecisionPoints, skewed: np.ndarray) -> DecisionPoints:
    """A hazard follows a count or a concentration more nearly on a logarithmic scale."""
    numbers = {
        key: np.arcsinh(2 * points.rows[key] / typical)
        for key, typical in zip(condition.predictors, skewed, strict=True)
        if typical
    }
    return replace(points, rows=points.rows.assign(**numbers))


def drifting(design: PatientDesign, linear: np.ndarray) -> np.ndarray:
    """The straight-line columns, held to two standard deviations so that none drifts far."""
    return np.clip(design.for_training(linear)[:, design.places("linear")], -1, 1, dtype=float)


def _drifts(
    columns: np.ndarray,
    may_drift: np.ndarray,
    given: np.ndarray,
    values: np.ndarray,
    link: HazardLink,
) -> np.ndarray:
    """By column, how its effect grows or fades over time, as far as the records show that.

    They come from a flat Poisson regression on a row per course and stretch.
    """
    count = min(len(given), max(SAMPLED_VALUES // max(columns.shape[1], 1), 500))
    sampled = np.random.default_rng(0).permutation(len(given))[:count]
    course, stretch = np.nonzero(values[sampled, 0])
    course, trends = sampled[course], link.trends[stretch]
    drift = trends @ link.drift[:, None]
    levels = given[course, None] == np.unique(given)
    blocks = [
        (columns[course][:, may_drift] * drift, DRIFT_SCALE),
        (columns[course], EFFECT_SCALE),
        (levels * drift, DRIFT_SCALE),
        (np.hstack([levels, trends]), 2),
    ]
    design = np.hstack([block for block, _ in blocks])
    ridge = np.concatenate([np.full(block.shape[1], scale**-2.0) for block, scale in blocks])
    exposures, events = values[course, :, stretch].T
    mean = np.zeros(len(ridge))
    for _ in range(NEWTON_STEPS):
        expected = exposures * np.exp(design @ mean)
        covariance = np.linalg.inv(design.T * expected @ design + np.diag(ridge))
        step = covariance @ (design.T @ (events - expected) - ridge * mean)
        mean += step / max(1, np.abs(design @ step).max() / 2)
    found, variance = mean[: may_drift.sum()], np.diag(covariance)[: may_drift.sum()]
    evidence = (np.log(variance / DRIFT_SCALE**2) + found**2 / variance) / 2
    drifts = np.zeros(columns.shape[1])
    drifts[may_drift] = found * expit(evidence - np.log(ODDS_AGAINST_DRIFT))
    return drifts
