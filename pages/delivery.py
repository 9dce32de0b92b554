"""Gets the end of every run to the browser.

If a rerun is asked for just as a run ends, Streamlit drops what that run has drawn and not yet
sent. Where the rerun is only a fragment's, such as the poll, the old figures would then stay
beside the new input. There is no public hook for this; pyproject.toml holds Streamlit's version.
"""

from typing import Any

from streamlit import config
from streamlit.runtime.app_session import AppSession
from streamlit.runtime.scriptrunner import ScriptRunner, ScriptRunnerEvent

HANDLER = "_handle_scriptrunner_event_on_event_loop"
_handle = getattr(AppSession, HANDLER)


def keep_ends_of_runs() -> None:
    # Only without fast reruns has a replaced runner always finished before the next one began.
    if not config.get_option("runner.fastReruns"):
        setattr(AppSession, HANDLER, _as_if_current)


def _as_if_current(
    session: AppSession, sender: ScriptRunner | None, event: ScriptRunnerEvent, *details: Any
) -> None:
    is_ending = event is ScriptRunnerEvent.SHUTDOWN
    _handle(session, sender if is_ending else session._scriptrunner, event, *details)
