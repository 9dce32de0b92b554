"""One patient's visit, priorities and decision, from the first entry to the print-out."""

from collections.abc import Callable
from datetime import date
from enum import StrEnum
from uuid import UUID, uuid4
from weakref import ref

import streamlit as st

from tandem.engine.records import OutcomeDraft, Records, Visit, treatment_alerts
from tandem.engine.text import Message, language_of
from tandem.engine.therapy import (
    Comparison,
    PatientOptions,
    TradeOff,
    Weights,
    Words,
    cautions,
    recommender_of,
    shortlist,
    starting_weights,
)
from tandem.pages.patient_session import Removals, VisitSession


class Step(StrEnum):
    RECORD = "Record"
    CHOICE = "The choice"
    PRIORITIES = "What matters"
    OPTIONS = "Options"
    DECISION = "Decision"
    TABLE = "Full table"
    CLINICIAN = "Clinician’s view"


PATIENTS_STEPS = (Step.CHOICE, Step.PRIORITIES, Step.OPTIONS, Step.DECISION)


def first_step(is_demo: bool = False) -> Step:
    """A tab whose user last looked at the table, or whose address asks for it, opens on that."""
    if st.session_state.setdefault("prefers_table", st.query_params.get("view") == "table"):
        return Step.TABLE
    return Step.PRIORITIES if is_demo else Step.CHOICE


class ConsultationSession(VisitSession[Records]):
    def __init__(self, visit: Visit, predecessor: Callable[[], Records] | None = None) -> None:
        super().__init__(visit)
        self.weights: Weights = starting_weights(visit.condition)
        self.versus: str | None = None
        self.at: str | None = None  # in place of the events' periods
        self.step = Step.CHOICE
        self.in_view: list[str] | None = None  # the clinician's choice of options to talk about
        self.asked: set[str] = set()  # the safety questions that have been put
        self.preferences: list[tuple[TradeOff, bool | None]] = []
        self.decision_id = uuid4()
        # The day's decision that was recorded here, and the one that was last shown as recorded.
        self.recorded: UUID | None = None
        self.seen_decision: UUID | None = None
        self.outcomes: dict[date | None, OutcomeDraft] = {}
        self._predecessor = predecessor
        self._alerts: tuple[object, list[Message]] | None = None
        self._patient_options: tuple[tuple, Records, PatientOptions] | None = None

    @property
    def words(self) -> Words:
        return Words(self.visit.condition, language_of(self.language))

    def shortlist(self, comparison: Comparison) -> list[str]:
        return shortlist(comparison, self.visit.condition.reference, self.in_view)

    @property
    def has_unsaved_outcome(self) -> bool:
        return any(draft.edits for draft in self.outcomes.values())

    @property
    def has_unsaved_work(self) -> bool:
        texts = (self.inputs.get(name) for name in ("note", f"reason:{self.inputs.get('option')}"))
        has_note = bool(self.inputs.get("deciding")) and any(texts)
        return super().has_unsaved_work or self.has_unsaved_outcome or has_note

    def follow(self, records: Records, removals: Removals = list) -> bool:
        if self.visit.condition != records.condition:
            self.weights, self.at = starting_weights(records.condition), None
            self.inputs = {"note": self.inputs.get("note", "")}
        has_news = super().follow(records, removals)
        if self.visit.is_new and self.patient == self.opened_as != "" and self._predecessor:
            self.visit.start_from(self._predecessor())
        return has_news

    def on_set_aside(self) -> None:
        super().on_set_aside()
        self._patient_options, self.preferences = None, []

    def start_deciding(self, option: str | None) -> None:
        """Opens the decision form. A note written for another option does not come along."""
        if self.inputs.get("option") != option:
            self.inputs["note"] = ""
        self.inputs |= {"option": option, "deciding": True}
        self.decision_id, self.step = uuid4(), Step.DECISION

    def move_to(self, records: Records, day: date | None) -> None:
        """Takes up another day's visit. Unsaved changes go along unless that day has its own."""
        self.visit = self.visit.reopened(records, day or self.visit.day)
        self.decision_id, self.recorded, self.asked = uuid4(), None, set()
        self.inputs.pop("deciding", None)

    def alerts(self, records: Records) -> list[Message]:
        """Every click draws them, and only a change to the record can alter them."""
        visit = self.visit
        asked = (ref(records), visit.patient, visit.day, dict(visit.values))
        if self._alerts is None or self._alerts[0] != asked:
            visits = visit.with_history(visit.stored_in(records))
            self._alerts = asked, treatment_alerts(records.condition, visits, records.today)
        return self._alerts[1]

    @property
    def figures_from(self) -> Records:
        """The records behind the latest `patient_options`."""
        assert self._patient_options
        return self._patient_options[1]

    def patient_options(self, records: Records) -> PatientOptions:
        """A colleague's save in a large clinic neither moves the figures nor costs a wait."""
        visit, known = self.visit, self._patient_options
        asked = (visit.patient, visit.day, dict(visit.values), self.at, records.self_check)
        if known and known[0] == asked and records.hardly_differs_from(known[1], visit.patient):
            return known[2]
        visits = visit.with_history(visit.stored_in(records))
        found = PatientOptions(recommender_of(records, self.at), visits, cautions(records))
        if known:
            # The answers hold for as long as the patient's details do.
            is_same = known[0][:-1] == asked[:-1]
            self.preferences = [
                answer
                for answer in self.preferences
                if is_same and found.elicitation.knows(answer[0])
            ]
        self._patient_options = asked, records, found
        return found
