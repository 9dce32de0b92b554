"""Courses as a clinician follows them up: what is due, and recording what happened."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import pandas as pd

from tandem.engine.common.errors import InputError
from tandem.engine.conditions.aspects import Aspect, EventAspect
from tandem.engine.conditions.schema import (
    DATE,
    OPTION,
    PATIENT,
    STOP_DATE,
    STOP_REASON,
    Condition,
    date_key,
    time_key,
)
from tandem.engine.conditions.variables import Value
from tandem.engine.conditions.visits import day_of
from tandem.engine.records.courses import Courses, Status, due_days, find_courses, result_window
from tandem.engine.records.editing import (
    ConflictError,
    Values,
    edit_consultation,
    known_values,
    values_on,
)
from tandem.engine.records.safety import Mark, findings_for
from tandem.engine.store.audit import Event
from tandem.engine.store.consultations import load_visits, patient_ids
from tandem.engine.store.database import Store
from tandem.engine.store.sql import Connection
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


class OutcomeDraft:
    """Results and a stop as they are being entered, with the course as it was when that began."""

    def __init__(self, course: Course) -> None:
        self.course = course
        self.edits: dict[str, Any] = {}
        self.problem = ""  # why they could not be saved; it stays until the next edit

    @property
    def values(self) -> dict[str, Any]:
        return self.course.stored | self.edits

    def follow(self, course: Course) -> None:
        """Takes up the course as it is stored now, unless that would hide a clash."""
        if all(course.stored.get(key) == self.course.stored.get(key) for key in self.edits):
            self.course = course

    def edit(self, key: str, value: object) -> None:
        self.edits[key], self.problem = value, ""
        if value == self.course.stored.get(key):
            del self.edits[key]

    def edit_event(self, key: str, field: str, value: object) -> None:
        """A dated course's event is entered by its date, so that any imported time gives way."""
        self.edit(field, value)
        if field == date_key(key) or (field == key and value is None):
            self.edit(time_key(key), None)
        if field == key and value is None:
            self.edit(date_key(key), None)
        elif field == key:
            # The day of the last contact must not pass for that of the event.
            for name in (time_key(key), date_key(key)):
                if self.edits.get(name) is None:
                    self.edit(name, None if key in self.edits else self.course.stored.get(name))

    def save(self, store: Store, condition: Condition, today: date) -> None:
        """Stores them with the consultation that chose the treatment."""
        course = self.course
        if self.edits.keys() & {STOP_DATE, STOP_REASON}:
            _check_stop(course, self.values, today)
        for key, event in condition.recorded_events.items():
            if self.edits.keys() & {key, time_key(key), date_key(key)}:
                _check_event(key, event, course, self.values, today)
        for key in self.edits.keys() & condition.untimed_aspects.keys():
            _check_timing(condition.aspects[key], course.results[key], self.edits[key], today)
        try:
            with store.writing(
                Event("saved an outcome", condition.name, course.patient)
            ) as connection:
                patient_ids(connection, condition).check(course.patient, is_new=False)
                edit_consultation(
                    connection, condition, course.patient, course.started, self.edits, course.stored
                )
                self._stop_on_later_visit(connection, condition)
        except ConflictError as conflict:
            self.edits = {}
            raise ConflictError(
                f"{conflict} Enter yours again if it should replace theirs."
            ) from None
        self.edits = {}

    def _stop_on_later_visit(self, connection: Connection, condition: Condition) -> None:
        """A visit that went on with the course on the day of its stop is not a restart."""
        course, before, after = (
            self.course,
            self.course.stored.get(STOP_DATE),
            self.values.get(STOP_DATE),
        )
        if before == after:
            return
        visits = load_visits(connection, condition, course.patient)
        for day, stop in ((before, None), (after, after)):
            if not isinstance(day, date) or day in (course.started, course.next_started):
                continue
            if (stored := values_on(visits, day)) and stored.get(OPTION) == course.option:
                edit_consultation(
                    connection, condition, course.patient, day, {STOP_DATE: stop}, stored
                )


def _check_timing(aspect: Aspect, result: Result, value: Value | None, today: date) -> None:
    if (
        value is not None
        and result.opens
        and today < result.opens
        and not aspect.is_final_early(value)
    ):
        raise InputError(
            f"It is too early for “{aspect.label}” at {aspect.period}. "
            f"It can be recorded from {wording.day(result.opens)}."
        )


def _check_event(
    key: str, event: Aspect, course: Course, values: Mapping[str, object], today: date
) -> None:
    day, time = values.get(date_key(key)), values.get(time_key(key))
    if (values.get(key) is None) != (day is None and time is None):
        raise InputError(f"“{event.label}” needs both what happened and when.")
    if isinstance(day, date) and not (course.started or date.min) <= day <= today:
        raise InputError(f"“{event.label}” must lie between the start of the treatment and today.")
    if isinstance(time, float) and time < 0:
        raise InputError(f"The time to “{event.label}” cannot be negative.")


def _check_stop(course: Course, values: Mapping[str, object], today: date) -> None:
    stopped, reason = values.get(STOP_DATE), values.get(STOP_REASON)
    if (stopped is None) != (reason is None):
        raise InputError("A stop needs both its date and its reason.")
    if isinstance(stopped, date) and not (course.started or date.min) <= stopped <= today:
        raise InputError("The stop must lie between the start of the treatment and today.")
