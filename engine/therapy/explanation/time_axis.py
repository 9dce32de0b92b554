"""The times at which an event's chance is shown."""

import numpy as np

from tandem.engine.conditions.aspects import Aspect
from tandem.engine.conditions.durations import UNITS, whole_days
from tandem.engine.text import wording
from tandem.engine.text.curves import TimeAxis
from tandem.engine.therapy.training.data import TrainingData

STEPS_PER_TICK = 3
TIMES = (
    "1 week",
    "1 month",
    "3 months",
    "6 months",
    "1 year",
    *(f"{n} years" for n in (2, 3, 5, 10, 15, 20)),
)


def time_axis(event: Aspect) -> tuple[TimeAxis, np.ndarray]:
    """With the day of each step."""
    days = event.period_days
    lengths = {unit: days / UNITS[unit] for unit in ("years", "months", "weeks", "days")}
    unit = next(
        (u for u, n in lengths.items() if round(n) >= 3 and abs(n - round(n)) * UNITS[u] < 1),
        "days",
    )
    length = round(lengths[unit])
    parts = next((count for count in (5, 4, 6, 3, 7) if length % count == 0), 4)
    ticks = [f"{length * part / parts:g}" for part in range(parts + 1)]
    steps = parts * STEPS_PER_TICK
    return TimeAxis(unit, ticks, steps), np.linspace(0, days, steps + 1)


def head_counts(counts: np.ndarray) -> list[str]:
    return [
        f"<{wording.SMALLEST_GROUP}" if count < wording.SMALLEST_GROUP else f"{count:,}"
        for count in counts
    ]


def times_to_choose(training: TrainingData) -> list[str]:
    """The usual ones that some option's follow-up reaches."""
    return [
        time
        for time in TIMES
        if any(
            training.followed(key, whole_days(time)).max() >= wording.SMALLEST_GROUP
            for key in training.times
        )
    ]
