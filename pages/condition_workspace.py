"""Whose records a page works on: a condition in the store, or a demo."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import streamlit as st

from tandem.data.oropharynx import demo as oropharynx
from tandem.data.psoriasis import demo as psoriasis
from tandem.engine.common import Ids
from tandem.engine.conditions import Condition
from tandem.engine.records import RecordCache, Records, Visit, condition_cache
from tandem.engine.store import Event, Store, stored_conditions
from tandem.pages import finder, markup, staged_demo
from tandem.pages.access import is_demo_only, note_once, user_store
from tandem.pages.consultation.session import ConsultationSession, Step, first_step
from tandem.pages.records_choice import DEMO, Demo, choose_records, workspace_on
from tandem.pages.workspace import Workspace

if TYPE_CHECKING:
    from tandem.engine.therapy import Evaluation


@dataclass(frozen=True)
class Tool:
    name: str
    serves: Callable[[Condition], object]
    demos: tuple[str, ...]


DEMOS = {
    "psoriasis": Demo("psoriasis", psoriasis.fill, psoriasis.NOTES),
    "oropharynx": Demo("throat cancer, primary", oropharynx.fill, oropharynx.PRIMARY_NOTES),
    "oropharynx_adjuvant": Demo(
        "throat cancer, adjuvant", oropharynx.fill, oropharynx.ADJUVANT_NOTES
    ),
}
THERAPY = Tool("therapy", lambda condition: condition.options and condition.aspects, ("psoriasis",))
CASES = Tool(
    "cases",
    lambda condition: condition.options and condition.predictors,
    ("oropharynx", "oropharynx_adjuvant"),
)


class ConditionWorkspace(Workspace[Records, ConsultationSession]):
    predecessor: RecordCache[Records] | None = None
    evaluation: "Evaluation | None" = None
    make_cache = staticmethod(condition_cache)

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
        return ConsultationSession(visit, earlier.records)

    def choose_first_view(self, session: ConsultationSession) -> None:
        is_unfinished = session.visit.is_new or session.visit.changes or session.has_unsaved_outcome
        session.step = (
            Step.RECORD
            if is_unfinished
            else Step.DECISION
            if session.has_unsaved_work
            else first_step(self.simulated)
        )


def choose_patient(tool: Tool) -> tuple[ConditionWorkspace, Records, ConsultationSession | None]:
    """Draws the top bar and, while nobody is chosen, the way to somebody."""
    with st.container(horizontal=True, vertical_alignment="center", key="top-bar"):
        workspace = choose_workspace(tool)
        records = finder.top_bar(workspace)
    session = workspace.session
    if session is None:
        markup.simulated_badge(workspace.simulated)
        finder.matches(workspace, workspace.ids(records))
    elif not session.visit.is_new:
        workspace.note_view("a patient", session.patient)
    return workspace, records, session


def go_to_consultation(workspace: ConditionWorkspace) -> None:
    """With the same records, so that the patient and what was entered come along."""
    st.session_state[f"records:{THERAPY.name}"] = f"{DEMO}:" * workspace.simulated + workspace.name
    markup.go_to("consultation")


def choose_for_staff(remark: str) -> ConditionWorkspace:
    """Draws the top bar of a page that is about no one patient."""
    with st.container(horizontal=True, vertical_alignment="center"):
        workspace = choose_workspace(THERAPY)
        markup.simulated_badge(workspace.simulated)
        st.caption(f"For staff: {remark}")
    return workspace


def choose_workspace(tool: Tool) -> ConditionWorkspace:
    stored = stored_by_name()
    titles = {
        name: title for name, title in distinct_titles(stored).items() if tool.serves(stored[name])
    }
    titles |= {
        key: f"Demo: {demo.title} (simulated)"
        for name, demo in DEMOS.items()
        # Another tool's demo is listed once that tool has led here with a patient of it.
        if (key := f"{DEMO}:{name}") == st.session_state.get(f"records:{tool.name}")
        or name in tool.demos
    }
    titles |= {staged_demo.STAGED: staged_demo.TITLE} if tool is THERAPY else {}
    if (choice := choose_records(tool.name, titles)) == staged_demo.STAGED:
        return staged_demo.choose_stage(ConditionWorkspace)
    name, demos = choice.removeprefix(f"{DEMO}:"), {} if choice in stored else DEMOS
    workspace = workspace_on(ConditionWorkspace, name, demos.get(name))
    follows = (stored[name] if choice in stored else workspace.load().condition).follows
    if follows and (earlier := follows.condition) in (demos or stored):
        workspace.predecessor = workspace_on(ConditionWorkspace, earlier, demos.get(earlier)).cache
    return workspace


def distinct_titles(conditions: dict[str, Condition]) -> dict[str, str]:
    """An older store can hold two with one title, and a select box goes by what it shows."""
    titles = [condition.title for condition in conditions.values()]
    return {
        name: condition.title + f" ({name})" * (titles.count(condition.title) > 1)
        for name, condition in conditions.items()
    }


def stored_by_name() -> dict[str, Condition]:
    if is_demo_only() or not (store := user_store()).stamp():  # nothing has been stored yet
        return {}
    stamp = store.settled_stamp()
    return _while_unchanged(store.path, stamp, store) if stamp else _read_conditions(store)


@st.cache_resource(max_entries=1, show_spinner=False)
def _while_unchanged(path: Path, stamp: object, _store: Store) -> dict[str, Condition]:
    return _read_conditions(_store)


def _read_conditions(store: Store) -> dict[str, Condition]:
    # An error stops the page. Falling back on the demo would let a real visit be typed into it.
    with store.reading() as connection:
        return {name: stored.condition for name, stored in stored_conditions(connection).items()}
