"""One therapist's session: whose records, and which child."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from uuid import UUID, uuid4

import streamlit as st

from tandem.data.goals import demo
from tandem.engine.conditions.variables import Value
from tandem.engine.demo import DemoStore
from tandem.engine.errors import TandemError
from tandem.engine.goals.adviser import Adviser
from tandem.engine.goals.planning import Plan
from tandem.engine.goals.records import GoalRecords
from tandem.engine.live import Live
from tandem.engine.store.revisions import GOALS
from tandem.engine.store.sql import Connection
from tandem.pages.access import user_store
from tandem.pages.records_choice import choose_own_or_demo, in_session, visitors_copy

PLAN, PROGRESS, ASSESSMENT, EVALUATION = "Plan", "Progress", "Assessment", "Evaluation"


@dataclass
class GoalsDesk:
    live: Live[Adviser]
    simulated: bool = False
    examples: dict[str, str] = field(default_factory=dict)
    search: str = ""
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


def choose_desk() -> GoalsDesk:
    if choose_own_or_demo(GOALS, "therapy centre"):
        return in_session("goals:demo", _demo_desk)
    return in_session("goals:own", lambda: GoalsDesk(_stored()))


def _load(connection: Connection) -> Adviser:
    return Adviser(GoalRecords.load(connection))


def _demo_desk() -> GoalsDesk:
    desk = GoalsDesk(visitors_copy(_demo(date.today())), True, demo.NOTES)
    desk.open(next(iter(demo.NOTES)))
    return desk


@st.cache_resource(show_spinner=False)
def _stored() -> Live[Adviser]:
    return Live(user_store(), GOALS, _load)


@st.cache_resource(max_entries=1, show_spinner="Simulating the demo clinic…")
def _demo(today: date) -> Live[Adviser]:
    return Live(DemoStore(partial(demo.fill, today=today)), GOALS, _load)
