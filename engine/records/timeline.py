"""One patient's scores and treatments, ready to chart."""

from datetime import date

import pandas as pd

from tandem.engine.conditions.schema import DATE, Condition
from tandem.engine.records.follow_up import Course


def scores_over_time(condition: Condition, visits: pd.DataFrame) -> pd.DataFrame:
    charted = {
        key: attribute.label for key, attribute in condition.attributes.items() if attribute.chart
    }
    scores = visits.set_index(DATE)[list(charted)].rename(columns=charted)
    return scores.melt(var_name="score", ignore_index=False).reset_index().dropna()


def treatments_over_time(condition: Condition, courses: list[Course], until: date) -> pd.DataFrame:
    """`lane` alternates, so that the names of short courses do not collide."""
    spans = [
        (course.started, course.ended or until, condition.option_label(course.option), place % 2)
        for place, course in enumerate(courses)
        if course.started
    ]
    table = pd.DataFrame(spans, columns=["start", "end", "treatment", "lane"])
    return table.astype({"start": "datetime64[s]", "end": "datetime64[s]"})
