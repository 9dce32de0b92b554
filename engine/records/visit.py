"""A visit in progress: the patient as they are today, before and after it is saved."""

from collections.abc import Callable
from copy import copy
from datetime import date
from functools import partial
from typing import Protocol, cast

import pandas as pd

from tandem.engine.common.names import Ids
from tandem.engine.conditions.schema import (
    DATE,
    OPTION,
    PATIENT,
    SITE,
    STOP_DATE,
    STOP_REASON,
    Condition,
)
from tandem.engine.conditions.variables import Score, Value
from tandem.engine.conditions.visits import as_visits, is_on
from tandem.engine.records.carry_forward import carried_values
from tandem.engine.records.editing import (
    Values,
    edit_consultation,
    field_label,
    field_text,
    known_values,
    value_problems,
    values_on,
)
from tandem.engine.records.safety import applies
from tandem.engine.store.audit import Event
from tandem.engine.store.consultations import patient_ids
from tandem.engine.store.database import Store
from tandem.engine.store.removal import Removal
from tandem.engine.store.sql import Connection
from tandem.engine.text import wording
from tandem.engine.text.messages import Message


class PatientRecords(Protocol):
    """What a form needs of any tool's records."""

    @property
    def condition(self) -> Condition: ...

    @property
    def ids(self) -> Ids: ...

    def visits_of(self, patient: str) -> pd.DataFrame: ...


class Visit:
    """The draft of one consultation, hearing examination or child's assessment."""

    def __init__(
        self, condition: Condition, patient: str, day: date | None, visits: pd.DataFrame
    ) -> None:
        """`visits` are the patient's stored ones: none for a new patient."""
        self.condition, self.patient, self.day = condition, patient, day
        self.is_new = visits.empty
        self.saved = values_on(visits, day)
        earlier = self.earlier(visits)
        self.carried = _carried(condition, earlier, day)
        self.carried_from = ""
        if self.saved is None and self.carried:
            last = earlier[DATE].iloc[-1]
            self.carried_from = "the record" if pd.isna(last) else wording.day(last)
        known: dict = self.carried | (self.saved or {})
        self.values: dict[str, Value | None] = {
            key: known.get(key) for key in (SITE, *condition.attributes)
        }
        self._opened_with = dict(self.values)
        self.updates: list[Message] = []  # what was stored elsewhere while this was open

    @classmethod
    def of(cls, records: PatientRecords, patient: str, day: date | None) -> "Visit":
        visit = cls(records.condition, patient, day, records.visits_of(patient))
        visit.is_new = records.ids.matching(patient) is None
        return visit

    def start_from(self, earlier: PatientRecords) -> None:
        """Takes a new patient's values from the condition that this one follows."""
        visits, follows = earlier.visits_of(self.patient), self.condition.follows
        values, changes = _carried(earlier.condition, visits, self.day), self.changes
        if follows and follows.option_as and (decided := last_known(visits, OPTION)):
            values[follows.option_as] = decided[0]
        for key, attribute in self.condition.attributes.items():
            is_alike = earlier.condition.attributes.get(key, attribute).unit == attribute.unit
            if is_alike and not value_problems(self.condition, {key: values.get(key)}):
                self._opened_with[key] = values.get(key)
        self.carried_from, self.values = f"“{earlier.condition.title}”", self._opened_with | changes

    @property
    def changes(self) -> dict[str, Value | None]:
        return {key: new for key, new in self.values.items() if new != self._opened_with.get(key)}

    @property
    def is_saved(self) -> bool:
        return self.saved is not None and not self.changes

    def stored_in(self, records: PatientRecords) -> pd.DataFrame:
        # A new patient's id may turn out to be somebody else's.
        return records.visits_of("" if self.is_new else self.patient)

    def earlier(self, visits: pd.DataFrame) -> pd.DataFrame:
        return visits[~(visits[DATE] >= pd.Timestamp(self.day))] if self.day else visits[:0]

    def with_history(self, visits: pd.DataFrame) -> pd.DataFrame:
        """The stored visits before this one, and this one as it stands on the screen."""
        earlier = self.earlier(visits).assign(**{PATIENT: self.patient})
        rows = pd.concat([earlier, self.row()], ignore_index=True)
        return as_visits(rows, self.condition)

    def write(self, connection: Connection, choice: dict[str, str | None] | None = None) -> Values:
        """Stores the visit. Pass the result to `mark_saved` once the transaction has ended."""
        patient_ids(connection, self.condition, self.patient).check(self.patient, self.is_new)
        changes = {**self.values, **(choice or {})}
        stored = self.saved or {}
        if choice and stored.get(STOP_DATE) == self.day:
            # The day's earlier choice was stopped at once. Its end is not that of the new one.
            is_another = choice[OPTION] != stored.get(OPTION)
            results = self.condition.result_keys if is_another else ()
            changes |= dict.fromkeys([STOP_DATE, STOP_REASON, *results])
        return edit_consultation(
            connection, self.condition, self.patient, self.day, changes, self.saved
        )

    def mark_saved(self, stored: Values) -> None:
        self.values |= {key: old for key, old in self.carried.items() if self.values[key] is None}
        self.saved, self.is_new, self._opened_with = stored, False, dict(self.values)
        self.updates = []

    def save(self, store: Store, action: str = "saved a visit") -> None:
        with store.writing(Event(action, self.condition.name, self.patient)) as connection:
            stored = self.write(connection)
        self.mark_saved(stored)

    def followed(self, records: PatientRecords, removals: Callable[[], list[Removal]]) -> "Visit":
        """As `reopened`, on whichever day the stored visit has been moved to."""
        if self.saved is None or is_on(self.stored_in(records), self.day).any():
            return self.reopened(records, self.day)
        moves = sorted(removals(), key=lambda removal: removal.removed_at)
        key = next((move.id for move in reversed(moves) if move.day == self.day), None)
        moved_to = next((move.moved_to for move in reversed(moves) if move.id == key), None)
        before = copy(self)
        before.day = moved_to or self.day
        visit = before.reopened(records, before.day)
        if moved_to:
            visit.updates.insert(0, Message("records.moved", day=moved_to))
        else:
            visit.values |= self.changes
            visit.updates = [Message("records.removed", day=self.day)]
        return visit

    def reopened(self, records: PatientRecords, day: date | None) -> "Visit":
        """The visit as stored, with the unsaved changes on top; not on another stored day's.

        Where somebody else has changed the same value, theirs stands, and `updates` says so.
        """
        visit = Visit(records.condition, self.patient, day, self.stored_in(records))
        visit.is_new = self.is_new
        if day != self.day and visit.saved is not None:
            return visit
        changes, is_same_day = self.changes, day == self.day
        if self.is_new:
            kept = {key: self._opened_with.get(key) for key in visit.values}
            visit.values, visit._opened_with, visit.carried_from = (
                kept,
                dict(kept),
                self.carried_from,
            )
        theirs, mine = (
            {**values, OPTION: (saved or {}).get(OPTION)}
            for values, saved in ((visit.values, visit.saved), (self.values, self.saved))
        )
        opened_with = {**self._opened_with, OPTION: mine[OPTION]}
        for key, value in theirs.items():
            if is_same_day and value not in (opened_with.get(key), mine.get(key)):
                label, text = (
                    field_label(visit.condition, key),
                    partial(field_text, visit.condition, key),
                )
                had = key in changes and text(changes.pop(key))
                visit.updates.append(
                    Message("records.update", label=label, theirs=text(value), mine=had)
                )
        visit.values |= {key: value for key, value in changes.items() if key in visit.values}
        return visit

    def summary(self, keys: list[str]) -> str:
        """Some attributes in one line: what is there, and how much is not known."""
        parts = []
        for key in keys:
            attribute, value = self.condition.attributes[key], self.values[key]
            if value not in (None, attribute.absent):
                text = (
                    "" if attribute.type == "flag" else f": {wording.value_text(value, attribute)}"
                )
                parts.append(attribute.label + text)
        if unknown := sum(self.values[key] is None for key in keys):
            parts.append(f"{unknown} not known")
        return " · ".join(parts) or "none"

    @property
    def unknown_share(self) -> float:
        """Of the attributes that the estimates use."""
        keys = self.condition.predictors
        return sum(self.values[key] is None for key in keys) / max(len(keys), 1)

    def applies(self, key: str) -> bool:
        """False for a question that makes no sense for this patient and has no answer."""
        if self.values[key] is not None or not self.condition.attributes[key].only_if:
            return True
        return bool(applies(self.condition, key, self.row())[0])

    def row(self) -> pd.DataFrame:
        faulty = value_problems(self.condition, self.values)
        values = {key: value for key, value in self.values.items() if key not in faulty}
        row = pd.DataFrame(
            [{**(self.saved or {}), PATIENT: self.patient, DATE: self.day, **values}]
        )
        return as_visits(row, self.condition)


def last_known(visits: pd.DataFrame, key: str) -> tuple[Value, pd.Timestamp] | None:
    known = visits.dropna(subset=key)
    return (known[key].iloc[-1], known[DATE].iloc[-1]) if len(known) else None


def score_total(score: Score, grades: dict[str, list[int]], extents: dict[str, int]) -> float:
    """Per part, its signs' grades and its extent, each as a position from 0."""
    parts = score.parts.items()
    return round(
        sum(weight * extents.get(part, 1) * sum(grades[part]) for part, weight in parts), 6
    )


def _carried(condition: Condition, earlier: pd.DataFrame, day: date | None) -> dict[str, Value]:
    if earlier.empty:
        return {}
    days = pd.Series(pd.Timestamp(day), index=earlier[PATIENT].unique())
    return cast(dict[str, Value], known_values(carried_values(earlier, days, condition).iloc[0]))
