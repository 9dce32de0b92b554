"""One therapist's session: whose records, and which child."""

from collections.abc import Callable
from datetime import date

import streamlit as st

from tandem.data.goals import demo
from tandem.engine.common import TandemError
from tandem.engine.goals import GoalRecords, Plan, goals_cache, with_scores
from tandem.engine.records import RecordCache, Visit
from tandem.engine.store import Store
from tandem.pages.patient_session import Removals, VisitSession
from tandem.pages.records_choice import Demo
from tandem.pages.workspace import Workspace

PLAN, PROGRESS, ASSESSMENT, EVALUATION = "Plan", "Progress", "Assessment", "Evaluation"
COMPARE = "Compare"
DEMO = Demo("therapy centre", demo.fill, demo.NOTES)


class GoalsSession(VisitSession[GoalRecords]):
    def follow(self, records: GoalRecords, removals: Removals = list) -> bool:
        further = [*self.visit.changes, self.inputs.get("further", "")]
        return super().follow(with_scores(records, further), removals)


class GoalsWorkspace(Workspace[GoalRecords, GoalsSession]):
    person, view = "child", PLAN

    @property
    def plan(self) -> Plan:
        return Plan(self.store, self.patient or "")

    @property
    def form(self) -> str:
        """Makes the widgets' keys those of the child on the screen."""
        return self.session.key("plan") if self.session else ""

    @staticmethod
    def make_cache(store: Store, name: str) -> RecordCache:
        return goals_cache(store)

    def begin(self, records: GoalRecords, patient: str, day: date | None) -> GoalsSession:
        return GoalsSession(Visit.of(records, patient, day))

    def choose_first_view(self, session: GoalsSession) -> None:
        self.view = ASSESSMENT if session.visit.is_new or session.has_unsaved_work else PLAN

    def close(self) -> None:
        super().close()
        self.view = PLAN


def attempt(change: Callable[..., object], *arguments: object) -> None:
    """For a button's callback, which has no place on the page to show an error."""
    try:
        change(*arguments)
    except TandemError as error:
        st.session_state["problem"] = str(error)
