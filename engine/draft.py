"""A visit in progress: the patient as they are today, before and after it is saved."""

from datetime import date

import pandas as pd

from tandem.engine import wording
from tandem.engine.clinic import Records
from tandem.engine.conditions.schema import DATE, OPTION, PATIENT, SITE, Condition
from tandem.engine.conditions.variables import Attribute, Score, Value
from tandem.engine.editing import (
    Values,
    edit_consultation,
    field_label,
    field_text,
    value_problems,
    values_on,
)
from tandem.engine.store.audit import Event
from tandem.engine.store.consultations import patient_ids
from tandem.engine.store.database import Store
from tandem.engine.store.sql import Connection
from tandem.engine.therapy.safety import applies
from tandem.engine.visits import as_visits


class Visit:
    def __init__(self, condition: Condition, patient: str, day: date, visits: pd.DataFrame) -> None:
        """`visits` are the patient's stored ones: none for a new patient."""
        self.condition, self.patient, self.day = condition, patient, day
        self.is_new = visits.empty
        self.saved = values_on(visits, day)
        earlier = self.earlier(visits)
        self.carried_from = ""
        self.overruled: list[str] = []
        self.values: dict[str, Value | None] = dict.fromkeys([SITE, *condition.attributes])
        if self.saved is None and len(earlier):
            last = earlier[DATE].iloc[-1]
            self.carried_from = "the record" if pd.isna(last) else wording.day(last)
            self.values |= _carried(condition, earlier, day)
        for key, value in (self.saved or {}).items():
            if key in self.values and not isinstance(value, date):
                self.values[key] = value
        self._opened_with = dict(self.values)

    def start_from(self, earlier: Records) -> None:
        """Takes a new patient's values from the condition that this one follows."""
        visits, follows = earlier.visits_of(self.patient), self.condition.follows
        values = _carried(earlier.condition, visits, self.day)
        if follows and follows.option_as and (decided := last_known(visits, OPTION)):
            values[follows.option_as] = decided[0]
        for key, own in self.condition.attributes.items():
            is_alike = earlier.condition.attributes.get(key, own).unit == own.unit
            if is_alike and not value_problems(self.condition, {key: values.get(key)}):
                self.values[key] = values.get(key)
        self.carried_from, self._opened_with = f"“{earlier.condition.title}”", dict(self.values)

    @property
    def changes(self) -> dict[str, Value | None]:
        return {key: own for key, own in self.values.items() if own != self._opened_with[key]}

    @property
    def is_saved(self) -> bool:
        saved = self.saved
        return saved is not None and all(saved.get(key) == own for key, own in self.values.items())

    def stored_in(self, records: Records) -> pd.DataFrame:
        # A new patient's id may turn out to be somebody else's.
        return records.visits_of("" if self.is_new else self.patient)

    def earlier(self, visits: pd.DataFrame) -> pd.DataFrame:
        return visits[~(visits[DATE] >= pd.Timestamp(self.day))]

    def with_history(self, visits: pd.DataFrame) -> pd.DataFrame:
        """The stored visits before this one, and this one as it stands on the screen."""
        earlier = self.earlier(visits).assign(**{PATIENT: self.patient})
        rows = pd.concat([earlier, self._row()], ignore_index=True)
        return as_visits(rows, self.condition)

    def write(self, connection: Connection, choice: dict[str, str | None] | None = None) -> Values:
        """Stores the visit. Pass the result to `mark_saved` once the transaction has ended."""
        patient_ids(connection, self.condition).check(self.patient, self.is_new)
        changes = {**self.values, **(choice or {})}
        return edit_consultation(
            connection, self.condition, self.patient, self.day, changes, self.saved
        )

    def mark_saved(self, stored: Values) -> None:
        self.saved, self.is_new, self._opened_with = stored, False, dict(self.values)
        self.overruled = []

    def save(self, store: Store) -> None:
        with store.writing(Event("saved a visit", self.condition.name, self.patient)) as connection:
            stored = self.write(connection)
        self.mark_saved(stored)

    def reopened(self, condition: Condition, visits: pd.DataFrame, day: date) -> "Visit":
        """The visit as stored, with the unsaved changes on top; not on another stored day's.

        Where somebody else has changed the same value, theirs stands, and `overruled` says so.
        """
        visit = Visit(condition, self.patient, day, visits)
        if day != self.day and visit.saved is not None:
            return visit
        for key, own in self.changes.items():
            theirs = visit.values.get(key)
            if day == self.day and theirs not in (own, self._opened_with[key]):
                label, kept = field_label(condition, key), field_text(condition, key, theirs)
                visit.overruled.append(
                    f"{label} is {kept}; you had {field_text(condition, key, own)}."
                )
            elif key in visit.values:
                visit.values[key] = own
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
        return bool(applies(self.condition, key, self._row())[0])

    def _row(self) -> pd.DataFrame:
        faulty = value_problems(self.condition, self.values)
        values = {key: own for key, own in self.values.items() if key not in faulty}
        own = pd.DataFrame(
            [{**(self.saved or {}), PATIENT: self.patient, DATE: self.day, **values}]
        )
        return as_visits(own, self.condition)


def last_known(visits: pd.DataFrame, key: str) -> tuple[Value, pd.Timestamp] | None:
    known = visits.dropna(subset=key)
    return (known[key].iloc[-1], known[DATE].iloc[-1]) if len(known) else None


def score_total(score: Score, grades: dict[str, list[int]], extents: dict[str, int]) -> float:
    """Per part, its signs' grades and its extent, each as a position from 0."""
    parts = score.parts.items()
    return round(
        sum(weight * extents.get(part, 1) * sum(grades[part]) for part, weight in parts), 6
    )


def _carried(condition: Condition, earlier: pd.DataFrame, day: date) -> dict[str, Value | None]:
    # An old score passed off as today's would become a result: no change at all.
    measured = {aspect.derived.attribute for aspect in condition.aspects.values() if aspect.derived}
    site = last_known(earlier, SITE)
    return {SITE: site and site[0]} | {
        key: _carry(attribute, *last, day)
        for key, attribute in condition.attributes.items()
        if key not in measured and (last := last_known(earlier, key))
    }


def _carry(attribute: Attribute, value: Value, since: pd.Timestamp, day: date) -> Value | None:
    if attribute.carry == "ask":
        # "Not pregnant" lapses, but "pregnant" must hold until somebody says otherwise.
        return value if attribute.absent and value != attribute.absent else None
    if isinstance(value, str):
        return value
    years = 0 if pd.isna(since) or attribute.carry != "ages" else (day - since.date()).days / 365.25
    return float(min(value + round(years), attribute.range[1] if attribute.range else float("inf")))
