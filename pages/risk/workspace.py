"""One session's work on risk: the library, the outcome, and the patient at the screen."""

from datetime import date

from tandem.data.risk import demo
from tandem.engine.common.names import Ids
from tandem.engine.conditions.schema import Condition
from tandem.engine.conditions.variables import Value, Variable
from tandem.engine.records.cache import RecordCache
from tandem.engine.records.snapshot import Clinic, Records
from tandem.engine.risk.estimate import stored_values
from tandem.engine.risk.fitting import flag_aspects, outcome_of
from tandem.engine.risk.library import Library
from tandem.engine.risk.pool import Pool
from tandem.engine.store.audit import Event
from tandem.engine.store.conditions import stored_conditions
from tandem.engine.store.revisions import RISK
from tandem.pages.patient_session import PatientSession
from tandem.pages.records_choice import note_once
from tandem.pages.tool_records import ToolRecords, ToolWorkspace

PATIENT, LIBRARY, EVALUATION = "This patient", "Library", "Evaluation"
RECORDS = ToolRecords(RISK, Library.load, "four hospitals", demo.fill, demo.NOTES)


class RiskSession(PatientSession[Library]):
    """What is typed here is for this look only; a record is changed where it was made."""

    def __init__(self, patient: str) -> None:
        super().__init__(patient)
        self.typed: dict[str, tuple[Variable, Value | None]] = {}

    @property
    def has_unsaved_work(self) -> bool:
        return False

    def follow(self, records: Library) -> bool:
        return False  # the stored values are read anew for each answer

    def on_set_aside(self) -> None:
        self.typed.clear()


class RiskWorkspace(ToolWorkspace[Library, RiskSession]):
    view, outcome = PATIENT, ""

    def __init__(self, live: RecordCache, simulated: bool, examples: dict[str, str]) -> None:
        super().__init__(live, simulated, examples)
        self._clinics: dict[str, Clinic] = {}
        self.session = self.session_of("")

    def load(self) -> Library:
        return self.live.records()

    @property
    def pool(self) -> Pool | None:
        pools = self.load().pools
        return pools.get(self.outcome) or next(iter(pools.values()), None)

    def choose_outcome(self, outcome: str) -> None:
        self.outcome, session = outcome, self.session
        if session and session.patient and not self.ids(self.load()).matching(session.patient):
            typed = dict(session.typed)
            self.open(None)
            self.sessions[-1].typed = typed

    def values(self, session: RiskSession, pool: Pool) -> dict[str, Value | None]:
        """The stored ones, under those typed that mean the same to these cards."""
        values, variables = {}, pool.variables
        if session.patient and (records := self.patient_records()):
            note_once(
                self.store, Event("viewed a patient", records.condition.name, session.patient)
            )
            values = stored_values(pool, records, session.patient)
        return values | {
            key: value
            for key, (variable, value) in session.typed.items()
            if variables.get(key) == variable
        }

    def sources(self) -> dict[str, str]:
        """The stored conditions that a card can be fitted to, with their titles."""
        return {own.name: own.title for own in self._conditions() if flag_aspects(own)}

    def _conditions(self) -> list[Condition]:
        with self.live.store.reading() as connection:
            return [own.condition for own in stored_conditions(connection).values()]

    def records_of(self, name: str) -> Records:
        return self._clinics.setdefault(name, Clinic(self.live.store, name)).records(date.today())

    def patient_records(self) -> Records | None:
        """Those of the condition that has the chosen outcome."""
        if pool := self.pool:
            for own in self._conditions():
                if pool.outcome.identity in (
                    outcome_of(own, key).identity for key in flag_aspects(own)
                ):
                    return self.records_of(own.name)
        return None

    def ids(self, records: Library) -> Ids:
        return patients.ids if (patients := self.patient_records()) else Ids([])

    def watched(self) -> list[str]:
        return [self.name, *self._clinics]

    def begin(self, records: Library, patient: str, day: date | None) -> RiskSession:
        return RiskSession(patient)

    def choose_first_view(self, session: RiskSession) -> None:
        self.view = PATIENT

    def close(self) -> None:
        super().close()
        self.view = PATIENT
