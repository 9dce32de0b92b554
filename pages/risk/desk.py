"""One session's work on risk: the library, the outcome, and the patient at the screen."""

from dataclasses import dataclass, field
from datetime import date
from uuid import UUID, uuid4

from tandem.data.risk import demo
from tandem.engine.clinic import Clinic, Records
from tandem.engine.conditions.schema import Condition
from tandem.engine.conditions.variables import Value
from tandem.engine.ids import Ids
from tandem.engine.risk.enquiry import stored_values
from tandem.engine.risk.fitting import flag_aspects, outcome_of
from tandem.engine.risk.library import Library
from tandem.engine.risk.pool import Pool
from tandem.engine.store.audit import Event
from tandem.engine.store.conditions import stored_conditions
from tandem.engine.store.revisions import RISK
from tandem.pages.desk import OwnRecords, ToolDesk
from tandem.pages.records_choice import note_once

PATIENT, LIBRARY, EVALUATION = "This patient", "Library", "Evaluation"
RECORDS = OwnRecords(RISK, Library.load, "four hospitals", demo.fill, demo.NOTES)


@dataclass
class RiskDesk(ToolDesk[Library]):
    view: str = PATIENT
    outcome: str = ""
    patient: str | None = ""
    # What is typed here is for this look only; a record is changed where it was made.
    values: dict[str, Value | None] = field(default_factory=dict)
    form: UUID = field(default_factory=uuid4)
    _clinics: dict[str, Clinic] = field(default_factory=dict)

    @property
    def pool(self) -> Pool | None:
        pools = self.live.records().pools
        return pools.get(self.outcome) or next(iter(pools.values()), None)

    def choose_outcome(self, outcome: str) -> None:
        before, self.outcome = self.pool.variables if self.pool else {}, outcome
        after = self.pool.variables if self.pool else {}
        # The patient stays, with the values that mean the same to the other cards.
        self.values = {
            key: own for key, own in self.values.items() if before.get(key) == after.get(key)
        }
        self.form = uuid4()
        if self.patient and not self._knows(self.patient):
            self.patient = ""

    def _knows(self, patient: str) -> bool:
        return bool((records := self.records()) and records.ids.matching(patient))

    def sources(self) -> dict[str, str]:
        """The stored conditions that a card can be fitted to, with their titles."""
        return {own.name: own.title for own in self._conditions() if flag_aspects(own)}

    def _conditions(self) -> list[Condition]:
        with self.live.store.reading() as connection:
            return [own.condition for own in stored_conditions(connection).values()]

    def records_of(self, name: str) -> Records:
        return self._clinics.setdefault(name, Clinic(self.live.store, name)).records(date.today())

    def records(self) -> Records | None:
        """Those of the condition that has the chosen outcome."""
        if pool := self.pool:
            for own in self._conditions():
                if pool.outcome.identity in (
                    outcome_of(own, key).identity for key in flag_aspects(own)
                ):
                    return self.records_of(own.name)
        return None

    def ids(self) -> Ids:
        ids = records.ids if (records := self.records()) else Ids([])
        if self.patient and not ids.matching(self.patient):
            self.open(None)  # erased
        return ids

    def open(self, patient: str | None) -> None:
        self.patient, self.values, self.form = patient or "", {}, uuid4()
        self.view, self.search = PATIENT, ""
        if patient and (pool := self.pool) and (records := self.records()):
            note_once(self.live.store, Event("viewed a patient", records.condition.name, patient))
            self.values = stored_values(pool, records, patient)

    def close(self) -> None:
        self.open(None)
        self.patient = None
