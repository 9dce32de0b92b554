"""Whose records the pages work on: a condition in the store, or the demo."""

from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING

import streamlit as st

from tandem.data.psoriasis import demo as psoriasis
from tandem.engine.clinic import Clinic, Records
from tandem.engine.demo import Demo
from tandem.engine.store.audit import Event
from tandem.engine.store.conditions import stored_conditions
from tandem.pages.access import is_demo_only, user_store
from tandem.pages.records_choice import DEMO, choose_records, note_once
from tandem.pages.sitting import Sitting, Step

if TYPE_CHECKING:
    from tandem.engine.therapy.evaluation.report import Evaluation


@dataclass
class Workspace:
    """One browser session's work on one clinic."""

    clinic: Clinic
    examples: dict[str, str] = field(default_factory=dict)
    search: str = ""
    evaluation: "Evaluation | None" = None
    sitting: Sitting | None = None
    # Earlier sittings, so that looking at another patient loses nothing that was typed.
    set_aside: list[Sitting] = field(default_factory=list)

    @property
    def patient(self) -> str | None:
        return self.sitting.visit.patient if self.sitting else None

    def records(self) -> Records:
        with st.spinner("Reading the records…"):
            records = self.clinic.records(date.today())
        self.set_aside = [old for old in self.set_aside if old.outlives(records)]
        if self.sitting and not self.sitting.outlives(records):
            self.sitting = None
        return records

    def note_view(self, what: str, patient: str | None = None) -> None:
        note_once(self.clinic.store, Event(f"viewed {what}", self.clinic.name, patient))

    def open(self, patient: str | None, step: Step | None = None) -> None:
        """Turns to a stored patient or, with None, to an empty form."""
        self.close()
        records = self.clinic.records(date.today())
        earlier = (old for old in reversed(self.set_aside) if old.resumes(patient, records.today))
        self.sitting = next(earlier, None) or Sitting.begin(records, patient, records.today)
        if not self.sitting.visit.changes:
            self.sitting.catch_up(records)
        self.sitting.step = step or (Step.OPTIONS if patient else Step.RECORD)
        self.search = ""

    @property
    def unsaved_new(self) -> Sitting | None:
        """The latest new patient who was left with details entered and not saved."""
        others = (old for old in reversed(self.set_aside) if old is not self.sitting)
        return next((old for old in others if old.visit.is_new and old.visit.changes), None)

    def resume(self, sitting: Sitting) -> None:
        self.close()
        self.sitting = sitting

    def close(self) -> None:
        if self.sitting:
            self.sitting.drop_outlook()
            self.set_aside = [
                *(old for old in self.set_aside if old is not self.sitting),
                self.sitting,
            ]
        self.sitting = None


def choose_workspace() -> Workspace:
    titles = stored_titles() | {DEMO: "Demo: psoriasis (simulated)"}
    name = choose_records("workspace", titles)
    workspaces: dict[str, Workspace] = st.session_state.setdefault("workspaces", {})
    if name not in workspaces:
        workspaces[name] = _demo_workspace() if name == DEMO else Workspace(stored_clinic(name))
    return workspaces[name]


def stored_titles() -> dict[str, str]:
    """The stored conditions that can rank treatments."""
    if is_demo_only():
        return {}
    # An error stops the page. Falling back on the demo would let a real visit be typed into it.
    with user_store().reading() as connection:
        conditions = [own.condition for own in stored_conditions(connection).values()]
    return {own.name: own.title for own in conditions if own.options and own.aspects}


def _demo_workspace() -> Workspace:
    workspace = Workspace(_demo(date.today()).visitor_clinics()["psoriasis"], psoriasis.NOTES)
    workspace.open(next(iter(psoriasis.NOTES)))
    return workspace


@st.cache_resource(show_spinner=False)
def stored_clinic(name: str) -> Clinic:
    return Clinic(user_store(), name)


@st.cache_resource(max_entries=1, show_spinner="Simulating the demo clinic…")
def _demo(today: date) -> Demo:
    return Demo({psoriasis.SOURCE: psoriasis.demo_visits(today)}, today)
