"""One session's work on risk: the library, the outcome, and the patient at the screen."""

from datetime import date

from tandem.data.risk import demo
from tandem.engine.common import Ids
from tandem.engine.conditions import Condition, Value, Variable
from tandem.engine.records import RecordCache, Records, condition_cache
from tandem.engine.risk import (
    Library,
    Pool,
    difference,
    flag_aspects,
    library_cache,
    outcome_of,
    stored_values,
)
from tandem.engine.store import Event, Store, stored_conditions
from tandem.pages.access import note_once
from tandem.pages.condition_workspace import ConditionWorkspace
from tandem.pages.patient_session import PatientSession, Removals
from tandem.pages.records_choice import Demo, workspace_on
from tandem.pages.workspace import Workspace

PATIENT, LIBRARY, VALIDATION, EVALUATION = "This patient", "Library", "Validation", "Evaluation"
DEMO = Demo("four hospitals", demo.fill, demo.NOTES)


class RiskSession(PatientSession[Library]):
    """What is typed here is for this look only; a record is changed where it was made."""

    def __init__(self, patient: str) -> None:
        super().__init__(patient)
        self.typed: dict[str, tuple[Variable, Value | None]] = {}

    @property
    def has_unsaved_work(self) -> bool:
        return False

    def follow(self, records: Library, removals: Removals) -> bool:
        return False  # the stored values are read anew for each answer

    def on_set_aside(self) -> None:
        self.typed.clear()


class RiskWorkspace(Workspace[Library, RiskSession]):
    view, outcome = PATIENT, ""

    def __init__(self, cache: RecordCache[Library], examples: dict[str, str]) -> None:
        super().__init__(cache, examples)
        self._patients: dict[str, RecordCache[Records]] = {}
        self.session = self.session_of("")

    @staticmethod
    def make_cache(store: Store, name: str) -> RecordCache:
        return library_cache(store)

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
            if key in variables
            and not difference(variables[key], variable)
            and (value is None or variable.type == "number" or variables[key].admits(value))
        }

    def sources(self) -> dict[str, str]:
        """The stored conditions that a card can be fitted to, with their titles."""
        return {
            condition.name: condition.title
            for condition in self._conditions()
            if flag_aspects(condition)
        }

    def _conditions(self) -> list[Condition]:
        with self.store.reading() as connection:
            return [stored.condition for stored in stored_conditions(connection).values()]

    def records_of(self, name: str) -> Records:
        if name not in self._patients:
            # A clinic's records are loaded once, for all tabs and tools.
            self._patients[name] = (
                condition_cache(self.store, name)
                if self.simulated
                else workspace_on(ConditionWorkspace, name).cache
            )
        return self._patients[name].records()

    def patient_records(self) -> Records | None:
        """Those of the condition that has the chosen outcome."""
        return next((self.records_of(name) for name, _ in self.outcome_sources()), None)

    def outcome_sources(self) -> list[tuple[str, str]]:
        """The stored conditions and aspects with the chosen outcome, those with its key first."""
        pool = self.pool
        found = [
            (condition.name, key)
            for condition in self._conditions()
            for key in flag_aspects(condition)
            if pool and pool.outcome.reads_as(outcome_of(condition, key))
        ]
        return sorted(found, key=lambda source: not pool or source[1] != pool.outcome.key)

    def ids(self, records: Library) -> Ids:
        return patients.ids if (patients := self.patient_records()) else Ids([])

    def watched(self) -> list[str]:
        return [self.name, *self._patients]

    def begin(self, records: Library, patient: str, day: date | None) -> RiskSession:
        return RiskSession(patient)

    def choose_first_view(self, session: RiskSession) -> None:
        self.view = PATIENT

    def close(self) -> None:
        super().close()
        self.view = PATIENT
