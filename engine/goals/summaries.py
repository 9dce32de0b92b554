"""A child's scores and goals, summed up for the screen."""

import pandas as pd

from tandem.engine.conditions.schema import DATE, PATIENT
from tandem.engine.goals.records import GoalRecords
from tandem.engine.goals.tables import MASTERED, PERSON, STARTED, assessment_condition, scores_of
from tandem.engine.records.visit import last_known
from tandem.engine.text import wording
from tandem.engine.text.messages import say

WIDEST_RANGE = 0.5  # of a chance that is still given as one number


def profile(records: GoalRecords, patient: str) -> list[str]:
    """The latest known value of each score, in a line for each day that they are from."""
    assessments, by_day = records.of(patient)[0], dict[pd.Timestamp, list[str]]()
    for key, attribute in assessment_condition(scores_of(assessments)).attributes.items():
        if known := last_known(assessments, key):
            text = f"{attribute.label}: {wording.value_text(known[0], attribute)}"
            by_day.setdefault(known[1], []).append(text)
    return [
        " · ".join([f"On {wording.day(day)}", *by_day[day]]) for day in sorted(by_day, reverse=True)
    ]


def progress(records: GoalRecords, patient: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """By date: the scores, and how many goals had been started and mastered."""
    assessments, programme = records.of(patient)
    scores = assessments.drop(columns=[PATIENT, *PERSON]).set_index(DATE).stack().dropna()
    taught = programme.dropna(subset=STARTED)
    counts = pd.DataFrame({key: taught[key].value_counts() for key in (STARTED, MASTERED)})
    counts = counts.sort_index().fillna(0).cumsum().stack()
    scores, counts = (
        series.rename_axis([DATE, "line"]).reset_index(name="value") for series in (scores, counts)
    )
    return scores, counts


def mastery_text(suggestion: pd.Series) -> str:
    if (children := suggestion["mastery_n"]) < wording.SMALLEST_GROUP:
        return say("goals.mastery_too_few")
    low, high = suggestion[["mastery_low", "mastery_high"]]
    key = "goals.mastery_unsure" if high - low > WIDEST_RANGE else "goals.mastery"
    ends = wording.span(*map(wording.count_in_100, (low, high)))
    return say(key, chance=suggestion["mastery"], ends=ends, children=children)
