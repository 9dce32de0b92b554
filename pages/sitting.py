"""All that belongs to one patient at the screen. Nothing of it carries over to the next."""

from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from typing import Any, Self
from uuid import UUID, uuid4

from tandem.engine.clinic import Records
from tandem.engine.draft import Visit
from tandem.engine.therapy.follow_up import OutcomeDraft
from tandem.engine.therapy.outlook import Outlook
from tandem.engine.therapy.ranking import Weights, starting_weights
from tandem.pages.binding import Start, bound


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
    outcomes: dict[date | None, OutcomeDraft] = field(default_factory=dict)
    _outlook: tuple[object, Outlook] | None = None

    @classmethod
    def begin(cls, records: Records, patient: str | None, day: date) -> Self:
        visit = Visit(records.condition, patient or "", day, records.visits_of(patient or ""))
        return cls(visit, starting_weights(records.condition))

    def outlives(self, records: Records) -> bool:
        """False once the patient is erased. Lets go of estimates from older records either way."""
        if self._outlook and self._outlook[1].recommender is not records.recommender:
            self.drop_outlook()
        return self.visit.is_new or records.ids.matching(self.visit.patient) is not None

    def drop_outlook(self) -> None:
        self._outlook = None

    def resumes(self, patient: str | None, today: date) -> bool:
        visit = self.visit
        is_live = visit.day == today or bool(visit.changes)
        return is_live and not visit.is_new and visit.patient == patient

    def start_deciding(self, option: str | None) -> None:
        """Opens the decision form. A note written for another option does not come along."""
        if self.inputs.get("option") != option:
            self.inputs["note"] = ""
        self.inputs |= {"option": option, "deciding": True}
        self.decision_id, self.step = uuid4(), Step.DECISION

    def review_clash(self, records: Records) -> None:
        self.catch_up(records)
        self.step = Step.RECORD

    def move_to(self, records: Records, day: date | None) -> None:
        """Takes up another day's visit. Unsaved changes go along unless that day has its own."""
        day = day or self.visit.day
        self.visit = self.visit.reopened(records.condition, self.visit.stored_in(records), day)
        self.decision_id = uuid4()
        self.inputs.pop("deciding", None)

    def catch_up(self, records: Records) -> None:
        """Takes up what is stored now, with the changes made here on top."""
        if self.visit.condition != records.condition:
            self.weights = starting_weights(records.condition)
            self.inputs.clear()
        self.visit = self.visit.reopened(
            records.condition, self.visit.stored_in(records), self.visit.day
        )

    def key(self, name: str) -> str:
        return f"{self.id}:{name}"

    def input(self, name: str, default: object, start: Start = "value") -> dict[str, Any]:
        """Keyword arguments for a widget whose value is kept in `inputs`."""
        value = self.inputs.setdefault(name, default)
        return bound(self.key(name), value, lambda new: self.inputs.update({name: new}), start)

    def outlook(self, records: Records) -> Outlook:
        visit = self.visit
        asked = (records, visit.patient, visit.day, dict(visit.values))
        if self._outlook is None or self._outlook[0] != asked:
            visits = visit.with_history(self.visit.stored_in(records))
            self._outlook = asked, Outlook(records.recommender, visits, records.cautions)
        return self._outlook[1]
