"""The choice between the clinic's records and a demo, and the workspace on what is chosen."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from typing import TypeVar

import streamlit as st

from tandem.engine.records import DemoStore, RecordCache
from tandem.engine.store import Store, revision_of
from tandem.pages.access import is_demo_only, user_store
from tandem.pages.binding import bound, in_session
from tandem.pages.workspace import Workspace

DEMO, CLINIC = "@demo", "@own"
WorkspaceT = TypeVar("WorkspaceT", bound=Workspace)


@dataclass(frozen=True)
class Demo:
    title: str
    fill: Callable[[Store, date], None]  # demos with the same one share a store
    examples: dict[str, str]
    variant: str = ""  # tells apart demos of the same condition


def choose_records(tool: str, titles: dict[str, str]) -> str:
    """The first title is the default."""
    state, key = st.session_state, f"records:{tool}"
    if state.get(key) not in titles:
        asked = st.query_params.get("records")
        state[key] = asked if asked in titles else next(iter(titles))
    name = st.selectbox(
        "Records",
        list(titles),
        format_func=titles.__getitem__,
        label_visibility="collapsed",
        width=310,
        **bound(f"{key}:choice", state[key], lambda new: state.update({key: new}), list(titles)),
    )
    if len(titles) > 1 and st.query_params.get("records") != name:
        st.query_params["records"] = name  # so that a reload stays with these records
    return name


def choose_tool_workspace(kind: type[WorkspaceT], name: str, demo: Demo) -> WorkspaceT:
    """For a tool with records of its own. The demo comes first until the clinic has some."""
    titles = {DEMO: f"Demo: {demo.title} (simulated)"}
    if not is_demo_only():
        with user_store().reading() as connection:
            has_records = revision_of(connection, name) is not None
        clinic = {CLINIC: "This clinic’s records"}
        titles = clinic | titles if has_records else titles | clinic
    return workspace_on(kind, name, demo if choose_records(name, titles) == DEMO else None)


def workspace_on(kind: type[WorkspaceT], name: str, demo: Demo | None = None) -> WorkspaceT:
    """This tab's. All tabs share what is loaded, and each writes to a demo of its own."""

    def make() -> WorkspaceT:
        if demo is None:
            return kind(_stored(name, kind), {})
        family = demo.variant or demo.fill.__module__
        shared = _demo_store(family, date.today(), demo)
        store = in_session(f"demo:{family}", shared.for_visitor)
        workspace = kind(
            _simulated(name, family, date.today(), kind, shared).on(store), demo.examples
        )
        workspace.open(next(iter(demo.examples)))
        return workspace

    return in_session(f"workspace:{name}:{demo and demo.variant}", make)


@st.cache_resource(show_spinner=False)
def _stored(name: str, _kind: type[Workspace]) -> RecordCache:
    return _kind.make_cache(user_store(), name)


@st.cache_resource(ttl="1d", show_spinner=False)
def _simulated(
    name: str, family: str, today: date, _kind: type[Workspace], _store: Store
) -> RecordCache:
    return _kind.make_cache(_store, name)


@st.cache_resource(ttl="1d", show_spinner="Simulating the demo…")
def _demo_store(family: str, today: date, _demo: Demo) -> DemoStore:
    return DemoStore(family, lambda empty: _demo.fill(empty, today))
