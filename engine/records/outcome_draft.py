"""Recording what happened on a course."""

from collections.abc import Mapping
from datetime import date
from typing import Any

from tandem.engine.common.errors import InputError
from tandem.engine.conditions.aspects import Aspect
from tandem.engine.conditions.schema import (
    OPTION,
    STOP_DATE,
    STOP_REASON,
    Condition,
    date_key,
    time_key,
)
from tandem.engine.conditions.variables import Value
from tandem.engine.records.editing import (
    ConflictError,
    edit_consultation,
    values_on,
)
from tandem.engine.records.follow_up import Course, Result
from tandem.engine.store.audit import Event
from tandem.engine.store.consultations import load_visits, patient_ids
from tandem.engine.store.database import Store
from tandem.engine.store.sql import Connection
from tandem.engine.text import wording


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
                patient_ids(connection, condition, course.patient).check(
                    course.patient, is_new=False
                )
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
