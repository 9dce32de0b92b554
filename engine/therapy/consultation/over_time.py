"""An event's curves for one patient, and the time that an option gains."""

from dataclasses import replace

import numpy as np

from tandem.engine.records.decision_points import DecisionPoints
from tandem.engine.text.curves import Curve
from tandem.engine.text.messages import say
from tandem.engine.therapy.consultation.comparison import Figure
from tandem.engine.therapy.explanation.time_axis import STEPS_PER_TICK, head_counts, time_axis
from tandem.engine.therapy.ranking.certainty import central_interval
from tandem.engine.therapy.ranking.recommender import Recommender


class OverTime:
    """Some option must have a figure for the event."""

    def __init__(self, recommender: Recommender, question: DecisionPoints, key: str) -> None:
        training, self._options = recommender.training, list(recommender.condition.options)
        self._event = training.aspects[key]
        days = time_axis(self._event)[1]
        chances = np.pad(
            recommender.pooled.over_time(key, question, days[1:]), ((0, 0), (1, 0), (0, 0))
        )
        # The restricted mean: days without the event, by draw and option.
        self._days_without = np.trapezoid(1 - chances, days, axis=1)
        self._curves = np.round([chances.mean(axis=0), *central_interval(chances)], 4)
        self._followed = np.array([training.followed(key, day) for day in days[::STEPS_PER_TICK]])

    def added_to(self, shown: dict[str, Figure], versus: str) -> dict[str, Figure]:
        result = {}
        for key, figure in shown.items():
            place = self._options.index(key)
            values, low, high = self._curves[..., place].tolist()
            curve = Curve(values, low, high, head_counts(self._followed[:, place]))
            gained = self._gained(place, self._options.index(versus)) if figure.difference else ""
            result[key] = replace(figure, curve=curve, time_gained=gained)
        return result

    def _gained(self, place: int, versus: int) -> str:
        gains = self._days_without[:, place] - self._days_without[:, versus]
        unit, length = next(
            (unit, length)
            for unit, length in (("months", 365.25 / 12), ("days", 1))
            if self._event.period_days >= 20 * length or length == 1
        )
        value, low, high = (
            round(float(days) / length, 1) for days in (gains.mean(), *central_interval(gains))
        )
        return say(
            "difference.time", value=value, low=low, high=high, unit=unit, period=self._event.period
        )
