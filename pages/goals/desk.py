"""One therapist's session: whose records, and which child."""

from collections.abc import Callable
from dataclasses import dataclass, field
from uuid import UUID, uuid4

import streamlit as st

from tandem.data.goals import demo
from tandem.engine.conditions.variables import Value
from tandem.engine.errors import TandemError
from tandem.engine.goals.adviser import Adviser
from tandem.engine.goals.planning import Plan
from tandem.engine.goals.records import GoalRecords
from tandem.engine.store.revisions import GOALS
from tandem.pages.desk import OwnRecords, ToolDesk

PLAN, PROGRESS, ASSESSMENT, EVALUATION = "Plan", "Progress", "Assessment", "Evaluation"
RECORDS = OwnRecords(
    GOALS,
    lambda connection: Adviser(GoalRecords.load(connection)),
    "therapy centre",
    demo.fill,
    demo.NOTES,
)


@dataclass
class GoalsDesk(ToolDesk[Adviser]):
    view: str = PLAN
    patient: str | None = None
    is_new: bool = False
    # What is typed for today's assessment, by child, so that looking at another loses nothing.
    typed: dict[str, dict[str, Value | None]] = field(default_factory=dict)
    form: UUID = field(default_factory=uuid4)

    @property
    def plan(self) -> Plan:
        return Plan(self.live.store, self.patient or "")

    def adviser(self) -> Adviser:
        adviser = self.live.records()
        ids = adviser.records.ids
        self.typed = {
            own: values for own, values in self.typed.items() if not own or ids.matching(own)
        }
        if self.patient and not (self.is_new or ids.matching(self.patient)):
            self.close()
        return adviser

    def open(self, patient: str | None) -> None:
        self.patient, self.is_new, self.form = patient or "", patient is None, uuid4()
        self.view, self.search = ASSESSMENT if self.is_new else PLAN, ""
        self.typed.pop("", None)

    def close(self) -> None:
        self.patient, self.is_new, self.view = None, False, PLAN


def attempt(change: Callable[..., object], *arguments: object) -> None:
    """For a button's callback, which has no place on the page to show an error."""
    try:
        change(*arguments)
    except TandemError as error:
        st.session_state["problem"] = str(error)
