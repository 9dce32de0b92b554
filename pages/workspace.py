"""Whose records a page works on: a condition in the store, or a demo."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING

import streamlit as st

from tandem.engine.clinic import Clinic, Records
from tandem.engine.conditions.schema import Condition
from tandem.engine.ids import Ids
from tandem.engine.store.audit import Event
from tandem.engine.store.conditions import stored_conditions
from tandem.pages import finder, markup
from tandem.pages.access import is_demo_only, user_store
from tandem.pages.demos import DEMOS, demo_of
from tandem.pages.records_choice import DEMO, choose_records, in_session, note_once
from tandem.pages.sitting import Sitting, Step

if TYPE_CHECKING:
    from tandem.engine.therapy.evaluation.report import Evaluation


@dataclass(frozen=True)
class Tool:
    name: str
    serves: Callable[[Condition], object]
    demos: tuple[str, ...]


THERAPY = Tool("therapy", lambda own: own.options and own.aspects, ("psoriasis",))
CASES = Tool(
    "cases", lambda own: own.options and own.predictors, ("oropharynx", "oropharynx_adjuvant")
)


@dataclass
class Workspace:
    """One browser session's work on one clinic."""

    clinic: Clinic
    examples: dict[str, str] = field(default_factory=dict)
    predecessor: Clinic | None = None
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

    def ids(self, records: Records) -> Ids:
        if self.predecessor is None:
            return records.ids
        earlier = self.predecessor.records(records.today).ids
        return Ids([*earlier.containing(""), *records.ids.containing("")])

    def note_view(self, what: str, patient: str | None = None) -> None:
        note_once(self.clinic.store, Event(f"viewed {what}", self.clinic.name, patient))

    def open(self, patient: str | None, step: Step | None = None) -> None:
        """Turns to a stored patient or, with None, to an empty form."""
        self.close()
        records = self.clinic.records(date.today())
        earlier = (old for old in reversed(self.set_aside) if old.resumes(patient, records.today))
        self.sitting = next(earlier, None) or Sitting.begin(records, patient, records.today)
        if patient and self.sitting.visit.is_new and self.predecessor:
            note_once(
                self.predecessor.store, Event("viewed a patient", self.predecessor.name, patient)
            )
            self.sitting.visit.start_from(self.predecessor.records(records.today))
        elif not self.sitting.visit.changes:
            self.sitting.catch_up(records)
        self.sitting.step = step or (Step.RECORD if self.sitting.visit.is_new else Step.OPTIONS)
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


def choose_patient(tool: Tool) -> tuple[Workspace, Records, Sitting | None]:
    """Draws the top bar and, while nobody is chosen, the way to somebody."""
    with st.container(horizontal=True, vertical_alignment="center"):
        workspace = choose_workspace(tool)
        records = workspace.records()
        finder.search_bar(workspace, workspace.ids(records))
        if unsaved := workspace.unsaved_new:
            st.button("Back to the unsaved patient", on_click=workspace.resume, args=[unsaved])
        finder.examples(workspace)
    sitting = workspace.sitting
    if sitting is None:
        markup.simulated_badge(workspace.clinic.simulated)
        finder.matches(workspace, workspace.ids(records))
        return workspace, records, None
    if sitting.visit.condition != records.condition:
        sitting.catch_up(records)
    if not sitting.visit.is_new:
        workspace.note_view("a patient", sitting.visit.patient)
    return workspace, records, sitting


def choose_for_staff(remark: str) -> Workspace:
    """Draws the top bar of a page that is about no one patient."""
    with st.container(horizontal=True, vertical_alignment="center"):
        workspace = choose_workspace(THERAPY)
        markup.simulated_badge(workspace.clinic.simulated)
        st.caption(f"For staff: {remark}")
    return workspace


def choose_workspace(tool: Tool) -> Workspace:
    stored = stored_by_name()
    titles = {name: own.title for name, own in stored.items() if tool.serves(own)}
    titles |= {f"{DEMO}:{name}": f"Demo: {DEMOS[name].title} (simulated)" for name in tool.demos}
    name = choose_records(f"records:{tool.name}", titles)
    if name not in stored:
        return in_session(f"workspace:{name}", lambda: _demo_workspace(name.partition(":")[2]))
    workspace, follows = (
        in_session(f"workspace:{name}", lambda: Workspace(stored_clinic(name))),
        stored[name].follows,
    )
    workspace.predecessor = (
        stored_clinic(follows.condition) if follows and follows.condition in stored else None
    )
    return workspace


def stored_by_name() -> dict[str, Condition]:
    if is_demo_only():
        return {}
    # An error stops the page. Falling back on the demo would let a real visit be typed into it.
    with user_store().reading() as connection:
        return {name: own.condition for name, own in stored_conditions(connection).items()}


@st.cache_resource(show_spinner=False)
def stored_clinic(name: str) -> Clinic:
    return Clinic(user_store(), name)


def _demo_workspace(name: str) -> Workspace:
    demo, today = DEMOS[name], date.today()
    clinics = in_session(
        f"clinics:{demo.family}", lambda: demo_of(demo.family, today).visitor_clinics()
    )
    follows = clinics[name].records(today).condition.follows
    workspace = Workspace(
        clinics[name], demo.examples, clinics[follows.condition] if follows else None
    )
    workspace.open(next(iter(demo.examples)))
    return workspace
