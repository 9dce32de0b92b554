"""Whose records a page works on: a condition in the store, or a demo."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING

import streamlit as st

from tandem.engine.common.names import Ids
from tandem.engine.conditions.schema import Condition
from tandem.engine.records.snapshot import Clinic, Records
from tandem.engine.records.visit import Visit
from tandem.engine.store.audit import Event
from tandem.engine.store.conditions import stored_conditions
from tandem.pages import finder, markup
from tandem.pages.access import is_demo_only, user_store
from tandem.pages.consultation.session import ConsultationSession, Step
from tandem.pages.demos import DEMOS, demo_of
from tandem.pages.records_choice import DEMO, choose_records, in_session, note_once
from tandem.pages.workspace import Workspace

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


class ConditionWorkspace(Workspace[Records, ConsultationSession]):
    def __init__(self, clinic: Clinic, examples: dict[str, str] | None = None) -> None:
        super().__init__(clinic.store, clinic.name, clinic.simulated, examples or {})
        self.clinic = clinic
        self.predecessor: Clinic | None = None
        self.evaluation: Evaluation | None = None

    def load(self) -> Records:
        return self.clinic.records(date.today())

    def ids(self, records: Records) -> Ids:
        if self.predecessor is None:
            return records.ids
        earlier = self.predecessor.records(records.today).ids
        return Ids([*earlier.containing(""), *records.ids.containing("")])

    def watched(self) -> list[str]:
        return [self.name, *([self.predecessor.name] if self.predecessor else [])]

    def begin(self, records: Records, patient: str, day: date | None) -> ConsultationSession:
        visit, earlier = Visit.of(records, patient, day), self.predecessor
        if not (patient and visit.is_new and earlier):
            return ConsultationSession(visit)
        note_once(earlier.store, Event("viewed a patient", earlier.name, patient))
        return ConsultationSession(visit, lambda: earlier.records(date.today()))

    def choose_first_view(self, session: ConsultationSession) -> None:
        is_unfinished = session.visit.is_new or session.visit.changes or session.has_unsaved_outcome
        session.step = (
            Step.RECORD
            if is_unfinished
            else Step.DECISION
            if session.has_unsaved_work
            else Step.OPTIONS
        )


def choose_patient(tool: Tool) -> tuple[ConditionWorkspace, Records, ConsultationSession | None]:
    """Draws the top bar and, while nobody is chosen, the way to somebody."""
    with st.container(horizontal=True, vertical_alignment="center"):
        workspace = choose_workspace(tool)
        records = finder.top_bar(workspace)
    session = workspace.session
    if session is None:
        markup.simulated_badge(workspace.simulated)
        finder.matches(workspace, workspace.ids(records))
    elif not session.visit.is_new:
        workspace.note_view("a patient", session.patient)
    return workspace, records, session


def choose_for_staff(remark: str) -> ConditionWorkspace:
    """Draws the top bar of a page that is about no one patient."""
    with st.container(horizontal=True, vertical_alignment="center"):
        workspace = choose_workspace(THERAPY)
        markup.simulated_badge(workspace.simulated)
        st.caption(f"For staff: {remark}")
    return workspace


def choose_workspace(tool: Tool) -> ConditionWorkspace:
    stored = stored_by_name()
    titles = {name: own.title for name, own in stored.items() if tool.serves(own)}
    titles |= {f"{DEMO}:{name}": f"Demo: {DEMOS[name].title} (simulated)" for name in tool.demos}
    name = choose_records(f"records:{tool.name}", titles)
    if name not in stored:
        return in_session(f"workspace:{name}", lambda: _demo_workspace(name.partition(":")[2]))
    workspace, follows = (
        in_session(f"workspace:{name}", lambda: ConditionWorkspace(stored_clinic(name))),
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


def _demo_workspace(name: str) -> ConditionWorkspace:
    demo, today = DEMOS[name], date.today()
    clinics = in_session(
        f"clinics:{demo.family}", lambda: demo_of(demo.family, today).visitor_clinics()
    )
    follows = clinics[name].records(today).condition.follows
    workspace = ConditionWorkspace(clinics[name], demo.examples)
    workspace.predecessor = clinics[follows.condition] if follows else None
    workspace.open(next(iter(demo.examples)))
    return workspace
