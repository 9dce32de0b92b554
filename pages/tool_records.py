"""One browser session's work in a tool that keeps records of its own."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from typing import TypeVar

import streamlit as st

from tandem.engine.records.cache import RecordCache
from tandem.engine.records.demo import DemoStore
from tandem.engine.store.database import Store
from tandem.engine.store.revisions import revision_of
from tandem.engine.store.sql import Connection
from tandem.pages.access import is_demo_only, user_store
from tandem.pages.patient_session import RecordsT
from tandem.pages.records_choice import DEMO, choose_records, in_session
from tandem.pages.workspace import SessionT, Workspace

OWN = "@own"


class ToolWorkspace(Workspace[RecordsT, SessionT]):
    def __init__(self, live: RecordCache, simulated: bool, examples: dict[str, str]) -> None:
        super().__init__(live.store, live.name, simulated, examples)
        self.live = live


@dataclass(frozen=True)
class ToolRecords:
    """How a tool reads its records, and what stands in for them in its demo."""

    name: str
    load: Callable[[Connection], object]
    demo_title: str
    fill_demo: Callable[[Store, date], None]
    examples: dict[str, str]


WorkspaceT = TypeVar("WorkspaceT", bound=ToolWorkspace)


def choose_tool_workspace(kind: type[WorkspaceT], tool: ToolRecords) -> WorkspaceT:
    """The demo comes first until the clinic has records of its own."""
    titles = {DEMO: f"Demo: {tool.demo_title} (simulated)"}
    if not is_demo_only():
        with user_store().reading() as connection:
            has_records = revision_of(connection, tool.name) is not None
        own = {OWN: "This clinic’s records"}
        titles = own | titles if has_records else titles | own

    def on_the_demo() -> WorkspaceT:
        store, live = _demo(tool.name, date.today(), tool)
        workspace = kind(live.on(store.for_visitor()), True, tool.examples)
        workspace.open(next(iter(tool.examples)))
        return workspace

    if choose_records(f"records:{tool.name}", titles) == DEMO:
        return in_session(f"{tool.name}:demo", on_the_demo)
    return in_session(f"{tool.name}:own", lambda: kind(_stored(tool.name, tool), False, {}))


@st.cache_resource(show_spinner=False)
def _stored(name: str, _tool: ToolRecords) -> RecordCache:
    return RecordCache(user_store(), name, _tool.load)


@st.cache_resource(ttl="1d", show_spinner="Simulating the demo…")
def _demo(name: str, today: date, _tool: ToolRecords) -> tuple[DemoStore, RecordCache]:
    store = DemoStore(lambda empty: _tool.fill_demo(empty, today))
    return store, RecordCache(store, name, _tool.load)
