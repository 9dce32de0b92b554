"""What a therapist and a family change in a child's plan."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date

import pandas as pd

from tandem.engine.common.errors import InputError
from tandem.engine.conditions.schema import FIXED_COLUMNS, PATIENT
from tandem.engine.conditions.visits import day_of
from tandem.engine.goals.records import GoalRecords
from tandem.engine.goals.storing import write_programme
from tandem.engine.goals.tables import (
    DOMAIN,
    GOAL,
    MASTERED,
    PERSON,
    STARTED,
    TARGET,
    Goal,
    assessment_condition,
    spelled_as,
)
from tandem.engine.io.tables.reader import header_form
from tandem.engine.records.visit import Visit
from tandem.engine.store.audit import Event
from tandem.engine.store.consultations import patient_ids
from tandem.engine.store.database import Store
from tandem.engine.store.revisions import GOALS, renew
from tandem.engine.store.sql import Connection, run
from tandem.engine.text import wording

WEIGHTS = {0.0: "not now", 0.5: "less", 1.0: "as usual", 2.0: "more"}
MAX_NAME_LENGTH = 200


@dataclass(frozen=True)
class Plan:
    """Each change is checked against the store as it is then, so a second click does no harm."""

    store: Store
    patient: str

    def accept(self, goal: Goal, day: date) -> None:
        with self._changing("accepted a goal", goal) as (connection, row):
            _refuse_if_dated(row, MASTERED, None)
            _refuse_if_dated(row, STARTED, day)
            write_programme(connection, row.assign(**{STARTED: pd.Timestamp(day)}))
            self._allow(connection, row)

    def master(self, goal: Goal, day: date) -> None:
        """A goal that was never started is one that the child could do already."""
        with self._changing("marked a goal as mastered", goal) as (connection, row):
            if (row[STARTED] > pd.Timestamp(day)).any():
                raise InputError("A goal cannot be mastered before it was started.")
            _refuse_if_dated(row, MASTERED, day)
            write_programme(connection, row.fillna({MASTERED: pd.Timestamp(day)}))
            self._allow(connection, row)

    def reopen(self, goal: Goal) -> None:
        with self._changing("reopened a goal", goal) as (connection, row):
            write_programme(connection, row.assign(**{MASTERED: pd.NaT}))

    def remove(self, goal: Goal) -> None:
        with self._changing("removed a goal", goal) as (connection, row):
            if row[MASTERED].isna().all():
                write_programme(connection, row.assign(**{STARTED: pd.NaT}))

    def wish(self, domain: str, target: str | None, weight: float) -> None:
        """A domain's weight or, with 0 for a target, that it is declined. 1 is no wish."""
        with self._writing("noted a family's wish") as connection:
            whose = {PATIENT: self.patient, DOMAIN: domain, TARGET: target}
            run(connection, "delete_goal_wish", **whose)
            if weight != 1:
                run(connection, "insert_goal_wish", **whose, weight=weight)
            renew(connection, GOALS)

    def assess(self, visit: Visit) -> None:
        if all(value is None for value in visit.values.values()):
            raise InputError("Enter the age or a score first.")
        visit.save(self.store, "saved an assessment")

    def _allow(self, connection: Connection, row: pd.DataFrame) -> None:
        """A goal that is taken up is no longer a declined one."""
        run(connection, "delete_goal_wish", patient=self.patient, **row[GOAL].iloc[0])

    @contextmanager
    def _writing(self, action: str) -> Iterator[Connection]:
        with self.store.writing(Event(action, GOALS, self.patient)) as connection:
            patient_ids(connection, assessment_condition([])).check(self.patient, is_new=False)
            yield connection

    @contextmanager
    def _changing(self, action: str, goal: Goal) -> Iterator[tuple[Connection, pd.DataFrame]]:
        names = [" ".join(part.split()) for part in goal]
        if not all(len(part) > 0 for part in names):
            raise InputError("A goal needs a domain and a target.")
        with self._writing(action) as connection:
            records = GoalRecords.load(connection)
            row = spelled_as(pd.DataFrame([names], columns=GOAL, dtype="str"), records.goals)
            row = row.merge(records.of(self.patient)[1], how="left")
            yield connection, row.assign(**{PATIENT: self.patient}, origin="app")


def _refuse_if_dated(row: pd.DataFrame, key: str, unless_on: date | None) -> None:
    """The same day is a second click, which needs no answer."""
    if (day := day_of(row[key].iloc[0])) not in (None, unless_on):
        raise InputError(
            f"“{row[TARGET].iloc[0]}” was already {key} on {wording.day(day)}."
            + " To work on it again, reopen it under Mastered." * (unless_on is None)
        )


def with_scores(records: GoalRecords, further: Iterable[str]) -> GoalRecords:
    """With an empty column for each further score, so that a form has a field for it."""
    labels = (attribute.label for attribute in PERSON.values())
    taken = {"", *map(header_form, [*FIXED_COLUMNS, *labels, *records.assessments])}
    added = {header_form(name): name.strip() for name in further if header_form(name) not in taken}
    if not added:
        return records
    empty = dict.fromkeys(added.values(), float("nan"))
    return replace(records, assessments=records.assessments.assign(**empty))
