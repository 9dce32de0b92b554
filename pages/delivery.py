"""Keeps the poll from undoing a run.

Streamlit treats a poll as it does a click, and has no public hook to change that. pyproject.toml
holds its version.
"""

from typing import Any

from streamlit import config
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.runtime.app_session import AppSession
from streamlit.runtime.scriptrunner import ScriptRunner, ScriptRunnerEvent

HANDLER = "_handle_scriptrunner_event_on_event_loop"
_handle = getattr(AppSession, HANDLER)
_receive = AppSession.request_rerun


def keep_ends_of_runs() -> None:
    """If a poll comes just as a run ends, Streamlit drops what that run has not yet sent."""
    # Only without fast reruns has a replaced runner always finished before the next one began.
    if not config.get_option("runner.fastReruns"):
        setattr(AppSession, HANDLER, _as_if_current)


def keep_polls_on_their_page() -> None:
    """A slow browser's poll names the page before, and Streamlit would go back to that."""
    AppSession.request_rerun = _unless_from_earlier_page  # type: ignore[method-assign]


def _as_if_current(
    session: AppSession, sender: ScriptRunner | None, event: ScriptRunnerEvent, *details: Any
) -> None:
    is_ending = event is ScriptRunnerEvent.SHUTDOWN
    _handle(session, sender if is_ending else session._scriptrunner, event, *details)


def _unless_from_earlier_page(self: AppSession, client_state: ClientState | None) -> None:
    request = client_state or ClientState()
    if not request.is_auto_rerun or request.page_script_hash == self.page_script_hash:
        _receive(self, client_state)
