"""One therapist's session: whose records, and which child."""

from collections.abc import Callable
from datetime import date

import streamlit as st

from tandem.data.goals import demo
from tandem.engine.common.errors import TandemError
from tandem.engine.common.names import Ids
from tandem.engine.goals.planning import Plan, with_scores
from tandem.engine.goals.recommender import GoalRecommender
from tandem.engine.goals.records import GoalRecords
from tandem.engine.records.visit import Visit
from tandem.engine.store.revisions import GOALS
from tandem.pages.patient_session import VisitSession
from tandem.pages.tool_records import ToolRecords, ToolWorkspace

PLAN, PROGRESS, ASSESSMENT, EVALUATION = "Plan", "Progress", "Assessment", "Evaluation"
RECORDS = ToolRecords(
    GOALS,
    lambda connection: GoalRecommender(GoalRecords.load(connection)),
    "therapy centre",
    demo.fill,
    demo.NOTES,
)


class GoalsSession(VisitSession[GoalRecords]):
    def follow(self, records: GoalRecords) -> bool:
        further = [*self.visit.changes, self.inputs.get("further", "")]
        return super().follow(with_scores(records, further))


class GoalsWorkspace(ToolWorkspace[GoalRecords, GoalsSession]):
    person, view = "child", PLAN

    @property
    def plan(self) -> Plan:
        return Plan(self.store, self.patient or "")

    @property
    def form(self) -> str:
        """Makes the widgets' keys those of the child on the screen."""
        return self.session.key("plan") if self.session else ""

    def recommender(self) -> GoalRecommender:
        return self.live.records()

    def load(self) -> GoalRecords:
        return self.recommender().records

    def ids(self, records: GoalRecords) -> Ids:
        return records.ids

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
