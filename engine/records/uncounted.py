"""Recorded outcomes that the estimates will not use, and why."""

from datetime import date

import numpy as np
import pandas as pd

from tandem.engine.conditions.schema import DATE, OPTION, Condition
from tandem.engine.records.courses import is_course_start, result_window

REASONS = (
    "their row names no treatment; an outcome is read from the row that started it",
    "they are on a later row of a course; an outcome is read from the row that started it",
    "their treatment is not ranked",
    "their period is not over yet; they count from then on",
)


def uncounted_outcomes(visits: pd.DataFrame, condition: Condition, today: date) -> list[str]:
    if not condition.options:
        return []
    is_treated = visits[OPTION].notna()
    is_start = is_course_start(visits[is_treated]).reindex(visits.index, fill_value=False)
    course, lines = is_start.cumsum(), []
    for key, aspect in condition.untimed_aspects.items():
        is_known = visits[key].notna()
        causes = [
            ~is_treated,
            ~is_start & ~(is_known & is_start).groupby(course).transform("any"),
            is_start & ~visits[OPTION].isin(condition.options),
            is_start & (result_window(visits[DATE], aspect)[0] > pd.Timestamp(today)),
        ]
        counts = np.bincount(np.select(causes, range(1, 5))[is_known], minlength=5)[1:]
        lines += [
            f"{aspect.label}: {count:,}, as {reason}"
            for count, reason in zip(counts, REASONS, strict=True)
            if count
        ]
    return lines
