"""Courses as a clinician follows them up: what is known, and what is due."""

from dataclasses import dataclass, replace
from datetime import date

import pandas as pd

from tandem.engine.conditions.aspects import Aspect, EventAspect
from tandem.engine.conditions.schema import (
    DATE,
    OPTION,
    PATIENT,
    STOP_DATE,
    STOP_REASON,
    Condition,
)
from tandem.engine.conditions.variables import Value
from tandem.engine.conditions.visits import day_of
from tandem.engine.records.courses import Courses, Status, due_days, find_courses, result_window
from tandem.engine.records.editing import (
    Values,
    known_values,
)
from tandem.engine.records.safety import Mark, findings_for
from tandem.engine.text import wording
from tandem.engine.text.messages import Message, say

STATUS_WORDS = {
    Status.NOT_YET_DUE: "not yet due",
    Status.DUE: "due",
    Status.LOST: "lost to follow-up",
    Status.NO_BASELINE: "no first score",
}


@dataclass(frozen=True)
class Result:
    status: Status
    value: Value | None
    opens: date | None
    due_on: date | None
    # Of an event: how long it was followed. `value` then says how that ended.
    days: float | None = None


@dataclass(frozen=True)
class Course:
    patient: str
    option: str
    started: date | None
    ended: date | None  # by a stop or a switch
    stop_reason: str | None
    results: dict[str, Result]
    stored: Values  # the consultation that chose it
    next_started: date | None

    def title(self, condition: Condition) -> str:
        option = condition.option_label(self.option)
        return say(
            "records.course",
            option=option,
            started=self.started,
            ended=self.ended,
            reason=self.stop_reason,
        )

    def outcome(self, condition: Condition) -> str:
        texts = []
        for key, result in self.results.items():
            aspect = condition.aspects[key]
            value = result.value
            text = (
                wording.approximate(value, aspect)
                if isinstance(value, float)
                else wording.value_text(value, aspect)
            )
            if isinstance(aspect, EventAspect):
                if aspect.stop:
                    continue  # the title says when it was stopped
                text = say(
                    "records.event",
                    state=value,
                    days=result.days,
                    status=STATUS_WORDS.get(result.status),
                )
            elif result.status is Status.STOPPED:
                text = say("records.stopped", value=value is not None and text)
            elif result.status is Status.NO_BASELINE and aspect.derived:
                score = condition.attributes[aspect.derived.attribute].label
                text = say(
                    "records.no_baseline",
                    score=score,
                    is_zero=aspect.derived.attribute in self.stored,
                )
            elif result.status is not Status.KNOWN:
                text = STATUS_WORDS[result.status]
            texts.append(f"{aspect.label}: {text}")
        return " · ".join(texts)


def courses_of(condition: Condition, visits: pd.DataFrame, today: date) -> list[Course]:
    """One patient's courses, the earliest first."""
    courses = find_courses(visits, condition, today)
    results = {key: _results(courses, key, aspect) for key, aspect in condition.aspects.items()}
    return [
        Course(
            patient=start[PATIENT],
            option=start[OPTION],
            started=day_of(start[DATE]),
            ended=day_of(courses.ends.at[row, STOP_DATE]),
            stop_reason=courses.ends[STOP_REASON].dropna().get(row),
            results={key: of_aspect[row] for key, of_aspect in results.items()},
            stored=known_values(start),
            next_started=day_of(courses.starts[DATE].get(row + 1)),
        )
        for row, start in courses.starts.iterrows()
    ]


def _results(courses: Courses, key: str, aspect: Aspect) -> list[Result]:
    opens, due = result_window(courses.starts[DATE], aspect)[0], due_days(courses, key, aspect)
    results, times = [], courses.times.get(key)
    for row, (status, outcome) in enumerate(
        zip(courses.status[key], courses.outcomes[key], strict=True)
    ):
        result = Result(
            Status(status), aspect.value_of(outcome), day_of(opens[row]), day_of(due[row])
        )
        if times and times.is_known[row]:
            result = replace(result, value=aspect.states[times.endings[row]], days=times.days[row])
        results.append(result)
    return results


def awaited(courses: Courses, condition: Condition, status: Status) -> pd.DataFrame:
    """The courses with a result in this state, the longest waiting first."""
    # An event that follows from stops is nothing to wait for.
    aspects = {key: item for key, item in condition.aspects.items() if key in condition.result_keys}
    waiting = courses.status[list(aspects)] == status
    if not aspects:
        aspects, waiting = condition.aspects, courses.status.isna()
    starts = courses.starts[waiting.any(axis=1)]
    waiting = waiting.loc[starts.index]
    due = [
        due_days(courses, key, aspect)[starts.index].where(waiting[key])
        for key, aspect in aspects.items()
    ]
    labels = pd.Index([aspect.label for aspect in aspects.values()])
    table = pd.DataFrame(
        {
            "Patient": starts[PATIENT],
            "Treatment": starts[OPTION].map(condition.option_label),
            "Started": starts[DATE],
            "Due": pd.concat(due, axis=1).min(axis=1),
            "Waiting for": [", ".join(labels[row]) for row in waiting.to_numpy()],
        }
    )
    return table.sort_values(["Due", "Patient"], ignore_index=True)


def treatment_alerts(condition: Condition, visits: pd.DataFrame, today: date) -> list[Message]:
    """Absolute rules against what one patient is on, or was prescribed at the last of `visits`."""
    courses = courses_of(condition, visits, today) if condition.rules else []
    if not courses or courses[-1].ended:
        return []
    findings = findings_for(condition, visits, today)
    return [
        Message("records.ruled_out", option=condition.options[part].label, reasons=list(texts))
        for part in condition.parts_of(courses[-1].option)
        if (
            texts := dict.fromkeys(
                finding.text for finding in findings[part] if finding.mark is Mark.EXCLUDED
            )
        )
    ]
