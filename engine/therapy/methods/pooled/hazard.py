"""The link and likelihood of a time to an event.

The hazard is the records' own, times exp(score), times a factor for each of a few stretches of
time. It is Fine and Gray's: after a competing event, a patient stays at risk for as long as they
would have been followed.
"""

import numpy as np

from tandem.engine.measures.survival import COMPETING, HALF_A_DAY, EventTimes
from tandem.engine.therapy.methods.pooled.likelihood import LONGEST_STEP, LogisticLikelihood
from tandem.engine.therapy.methods.pooled.links import HazardLink

# A stretch ends when this share of the events has come. The early ones are short, for the sake of
# harms such as deaths from surgery.
PASSED, EVENTS_PER_STRETCH = np.array([0.03, 0.1, 0.25, 0.5, 0.8]), 15
WIDEST_VARIANCE = 4


def hazard_link(times: EventTimes, day: float) -> HazardLink:
    days = np.unique(np.r_[0, times.days])
    incidence = np.minimum(times.incidence(days - HALF_A_DAY), 1 - 0.5 / len(times.days))
    # Half an event, spread over all follow-up, keeps an unseen one possible.
    cumulative = -np.log1p(-incidence) + 0.5 * (days + 1) / (times.days + 1).sum()
    is_wide = np.minimum(PASSED, 1 - PASSED) * times.is_event.sum() >= EVENTS_PER_STRETCH
    passed = PASSED[is_wide | (PASSED == 0.5)]
    marks = times.days[times.is_event] if times.is_event.sum() > 1 else times.days
    knots = np.interp(np.quantile(marks, passed), days, cumulative)
    return HazardLink(False, 0.0, 1.0, 0.0, days, cumulative, knots, passed, day)


def exposures_and_events(link: HazardLink, times: EventTimes, given: np.ndarray) -> np.ndarray:
    """By course, then exposure or events, then stretch."""
    place = np.searchsorted(link.days, times.days)
    spent = link.by_stretch(link.cumulative)
    steps = np.diff(spent, axis=0, prepend=0)
    # An event is taken to fall in the middle of its own step, which matters where many tie.
    exposures = spent[place] - times.is_event[:, None] * steps[place] / 2
    for option in np.unique(given[times.endings == COMPETING]):
        still_followed = times[given == option].uncensored(link.days)
        to_come = np.cumsum((still_followed[:, None] * steps)[::-1], axis=0)[::-1]
        to_come -= still_followed[:, None] * steps
        rows = (given == option) & (times.endings == COMPETING)
        exposures[rows] += to_come[place[rows]] / still_followed[place[rows], None]
    own_step = steps[place] / steps[place].sum(axis=1, keepdims=True).clip(1e-300)
    events = times.is_event[:, None] * own_step + 0.5 * exposures / exposures.sum()
    return np.stack([exposures, events], axis=1)


class HazardLikelihood(LogisticLikelihood):
    """Poisson's, for the events in each stretch."""

    _link: HazardLink

    def __init__(self, design: np.ndarray, outcomes: np.ndarray, link: HazardLink) -> None:
        self._shapes = np.zeros(link.shapes)
        super().__init__(design, outcomes, link)

    def move_to(self, mean: np.ndarray, covariance: np.ndarray) -> float:
        width = self._design.shape[1]
        step = np.clip(mean[width:] - self._shapes, -LONGEST_STEP / 2, LONGEST_STEP / 2)
        self._shapes += step
        return max(
            super().move_to(mean[:width], covariance[:width, :width]), np.abs(step).max() / 2
        )

    def _errors_and_weights(self, block: slice) -> tuple[np.ndarray, np.ndarray]:
        expected = self._expected(block).sum(axis=1)
        return self._outcomes[block, 1].sum(axis=1) - expected, expected

    def _summarise(self) -> None:
        super()._summarise()
        trends, expected = self._link.trends, self._expected(slice(None))
        slope = (self._outcomes[:, 1] - expected).sum(axis=0) @ trends
        cross = self._design.T @ (expected @ trends)
        information = trends.T * expected.sum(axis=0) @ trends
        self._border(self._shapes, slope + self._scores @ expected @ trends, cross, information)

    def _expected(self, block: slice) -> np.ndarray:
        scores = self._scores[block] + np.minimum(self._variances[block], WIDEST_VARIANCE) / 2
        return self._outcomes[block, 0] * np.exp(scores[:, None] + self._link.trends @ self._shapes)
