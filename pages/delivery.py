"""Keeps the poll from undoing a run.

Streamlit treats a poll as it does a click, and has no public hook to change that. pyproject.toml
holds its version.
"""

from dataclasses import replace
from typing import Any

from streamlit import config
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.runtime.app_session import AppSession
from streamlit.runtime.scriptrunner import ScriptRunner, ScriptRunnerEvent
from streamlit.runtime.scriptrunner_utils.script_requests import RerunData, ScriptRequests

HANDLER = "_handle_scriptrunner_event_on_event_loop"
_handle = getattr(AppSession, HANDLER)
_receive, _queue = AppSession.request_rerun, ScriptRequests.request_rerun


def keep_ends_of_runs() -> None:
    """If a poll comes just as a run ends, Streamlit drops what that run has not yet sent."""
    # Only without fast reruns has a replaced runner always finished before the next one began.
    if not config.get_option("runner.fastReruns"):
        setattr(AppSession, HANDLER, _as_if_current)


def keep_input_out_of_polls() -> None:
    """A poll repeats the browser's page and values, and a slow browser's are out of date.

    Streamlit would take them for new input, and so write an old value over a newer one.
    """
    AppSession.request_rerun = _unless_from_earlier_page  # type: ignore[method-assign]
    ScriptRequests.request_rerun = _without_polled_values  # type: ignore[method-assign]


def _as_if_current(
    session: AppSession, sender: ScriptRunner | None, event: ScriptRunnerEvent, *details: Any
) -> None:
    is_ending = event is ScriptRunnerEvent.SHUTDOWN
    _handle(session, sender if is_ending else session._scriptrunner, event, *details)


def _unless_from_earlier_page(self: AppSession, client_state: ClientState | None) -> None:
    request = client_state or ClientState()
    if not request.is_auto_rerun or request.page_script_hash == self.page_script_hash:
        _receive(self, client_state)


def _without_polled_values(self: ScriptRequests, new_data: RerunData) -> bool:
    return _queue(
        self, replace(new_data, widget_states=None) if new_data.is_auto_rerun else new_data
    )
