"""Courses as a clinician follows them up: what is due, and recording what happened."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

import pandas as pd

from tandem.engine import wording
from tandem.engine.conditions.schema import DATE, OPTION, PATIENT, STOP_DATE, STOP_REASON, Condition
from tandem.engine.conditions.variables import YES, Aspect, Value
from tandem.engine.editing import ConflictError, Values, edit_consultation, known_values
from tandem.engine.errors import InputError
from tandem.engine.store.audit import Event
from tandem.engine.store.database import Store
from tandem.engine.therapy.courses import Courses, Status, find_courses, result_window
from tandem.engine.therapy.safety import Mark, apply_rules
from tandem.engine.therapy.situations import at_latest_visits

STATUS_WORDS = {
    Status.NOT_YET_DUE: "not yet due",
    Status.DUE: "due",
    Status.LOST: "lost to follow-up",
}


@dataclass(frozen=True)
class Result:
    status: Status
    value: Value | None
    opens: date | None
    due_on: date | None


@dataclass(frozen=True)
class Course:
    patient: str
    option: str
    started: date | None
    ended: date | None  # by a stop or a switch
    stop_reason: str | None
    results: dict[str, Result]
    stored: Values  # the consultation that chose it

    def title(self, condition: Condition) -> str:
        since = f", from {wording.day(self.started)}" if self.started else ""
        until = f" to {wording.day(self.ended)}" if self.ended else ""
        reason = f" (stopped: {self.stop_reason})" if self.stop_reason else ""
        return f"{condition.option_label(self.option)}{since}{until}{reason}"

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
            if result.status is Status.STOPPED:
                text = f"counts as {text}" if value is not None else "stopped before it was known"
            elif result.status is not Status.KNOWN:
                text = STATUS_WORDS[result.status]
            texts.append(f"{aspect.label}: {text}")
        return " · ".join(texts)


def courses_of(condition: Condition, visits: pd.DataFrame, today: date) -> list[Course]:
    """One patient's courses, the earliest first."""
    courses = find_courses(visits, condition, today)
    windows = {
        key: result_window(courses.starts[DATE], own) for key, own in condition.aspects.items()
    }
    return [
        Course(
            patient=start[PATIENT],
            option=start[OPTION],
            started=_day(start[DATE]),
            ended=_day(courses.ends.at[row, STOP_DATE]),
            stop_reason=courses.ends[STOP_REASON].dropna().get(row),
            results={
                key: Result(
                    Status(courses.status.at[row, key]),
                    aspect.value_of(courses.outcomes.at[row, key]),
                    *(_day(days[row]) for days in windows[key][:2]),
                )
                for key, aspect in condition.aspects.items()
            },
            stored=known_values(start),
        )
        for row, start in courses.starts.iterrows()
    ]


def awaited(courses: Courses, condition: Condition, status: Status) -> pd.DataFrame:
    """The courses with a result in this state, the longest waiting first.

    The index is each one's position among its patient's courses.
    """
    waiting = courses.status == status
    starts = courses.starts[waiting.any(axis=1)]
    waiting = waiting.loc[starts.index]
    due = [
        result_window(starts[DATE], own)[1].where(waiting[key])
        for key, own in condition.aspects.items()
    ]
    labels = pd.Index([aspect.label for aspect in condition.aspects.values()])
    table = pd.DataFrame(
        {
            "Patient": starts[PATIENT],
            "Treatment": starts[OPTION].map(condition.option_label),
            "Started": starts[DATE],
            "Due": pd.concat(due, axis=1).min(axis=1),
            "Waiting for": [", ".join(labels[row]) for row in waiting.to_numpy()],
        }
    )
    number = courses.starts.groupby(PATIENT).cumcount()[starts.index]
    return table.set_axis(number.rename("Course")).sort_values(["Due", "Patient"])


def treatment_alerts(condition: Condition, visits: pd.DataFrame, today: date) -> list[str]:
    """Absolute rules against what one patient is on, or was prescribed at the last of `visits`."""
    courses = courses_of(condition, visits, today) if condition.rules else []
    if not courses or courses[-1].ended:
        return []
    findings = apply_rules(condition, at_latest_visits(visits, condition, today))[0]
    return [
        f"The current treatment, {condition.options[part].label}, is ruled out: {'; '.join(texts)}."
        for part in condition.parts_of(courses[-1].option)
        if (texts := dict.fromkeys(own.text for own in findings[part] if own.mark is Mark.EXCLUDED))
    ]


class OutcomeDraft:
    """Results and a stop as they are being entered, with the course as it was when that began."""

    def __init__(self, course: Course) -> None:
        self._course = course
        self.edits: dict[str, Any] = {}

    @property
    def values(self) -> dict[str, Any]:
        return self._course.stored | self.edits

    def edit(self, key: str, value: object) -> None:
        self.edits[key] = value
        if value == self._course.stored.get(key):
            del self.edits[key]

    def save(self, store: Store, condition: Condition, today: date) -> None:
        """Stores them with the consultation that chose the treatment."""
        course = self._course
        if self.edits.keys() & {STOP_DATE, STOP_REASON}:
            _check_stop(course, self.values, today)
        for key in self.edits.keys() & course.results.keys():
            _check_timing(condition.aspects[key], course.results[key], self.edits[key], today)
        try:
            with store.writing(
                Event("saved an outcome", condition.name, course.patient)
            ) as connection:
                edit_consultation(
                    connection, condition, course.patient, course.started, self.edits, course.stored
                )
        except ConflictError as conflict:
            self.edits = {}
            raise ConflictError(
                f"{conflict} Enter yours again if it should replace theirs."
            ) from None
        self.edits = {}


def _check_timing(aspect: Aspect, result: Result, value: Value | None, today: date) -> None:
    has_happened = aspect.type == "flag" and value == YES
    if value is not None and result.opens and today < result.opens and not has_happened:
        raise InputError(
            f"It is too early for “{aspect.label}” at {aspect.period}. "
            f"It can be recorded from {wording.day(result.opens)}."
        )


def _check_stop(course: Course, values: Mapping[str, object], today: date) -> None:
    stopped, reason = values.get(STOP_DATE), values.get(STOP_REASON)
    if (stopped is None) != (reason is None):
        raise InputError("A stop needs both its date and its reason.")
    if isinstance(stopped, date) and not (course.started or date.min) <= stopped <= today:
        raise InputError("The stop must lie between the start of the treatment and today.")


def _day(stamp: pd.Timestamp) -> date | None:
    return None if pd.isna(stamp) else stamp.date()
