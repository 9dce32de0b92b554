"""All that belongs to one patient at the screen. Nothing of it carries over to the next."""

from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from typing import Any, Self
from uuid import UUID, uuid4

import pandas as pd

from tandem.engine.clinic import Records
from tandem.engine.draft import Visit
from tandem.engine.therapy.outlook import Outlook
from tandem.engine.therapy.ranking import Weights, starting_weights
from tandem.pages.binding import bound


class Step(StrEnum):
    RECORD = "Record"
    OPTIONS = "Options"
    DECISION = "Decision"
    CLINICIAN = "Clinician’s view"


@dataclass(eq=False)
class Sitting:
    visit: Visit
    weights: Weights
    step: Step = Step.OPTIONS
    id: UUID = field(default_factory=uuid4)
    decision_id: UUID = field(default_factory=uuid4)
    # What the widgets show, by name.
    inputs: dict[str, Any] = field(default_factory=dict)
    _outlook: tuple[object, Outlook] | None = None

    @classmethod
    def begin(cls, records: Records, patient: str | None, day: date) -> Self:
        visit = Visit(records.condition, patient or "", day, records.visits_of(patient or ""))
        return cls(visit, starting_weights(records.condition))

    def move_to(self, records: Records, day: date | None) -> None:
        """Takes up another day's visit. Unsaved changes go along unless that day has its own."""
        day = day or self.visit.day
        self.visit = self.visit.reopened(records.condition, self.stored_visits(records), day)
        self.decision_id = uuid4()
        self.inputs.clear()

    def catch_up(self, records: Records) -> None:
        """Takes up what is stored now, with the changes made here on top."""
        if self.visit.condition != records.condition:
            self.weights = starting_weights(records.condition)
            self.inputs.clear()
        self.visit = self.visit.reopened(
            records.condition, self.stored_visits(records), self.visit.day
        )

    def stored_visits(self, records: Records) -> pd.DataFrame:
        # A new patient's id may turn out to be somebody else's.
        return records.visits_of("" if self.visit.is_new else self.visit.patient)

    def key(self, name: str) -> str:
        return f"{self.id}:{name}"

    def input(self, name: str, default: object) -> dict[str, Any]:
        """Keyword arguments for a widget whose value is kept in `inputs`."""
        value = self.inputs.setdefault(name, default)
        return bound(self.key(name), value, lambda new: self.inputs.update({name: new}))

    def outlook(self, records: Records) -> Outlook:
        visit = self.visit
        asked = (records, visit.patient, visit.day, dict(visit.values))
        if self._outlook is None or self._outlook[0] != asked:
            visits = visit.with_history(self.stored_visits(records))
            self._outlook = asked, Outlook(records.recommender, visits)
        return self._outlook[1]
