"""Lets go of tabs that have gone. Streamlit would keep 128, each with the records it showed."""

from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

# So many may be laptops that sleep, and find their screens as they were.
KEPT = 10

# By Streamlit's session, the latest run last: whether it has unsaved entries about real patients.
_tabs: dict[str, bool] = {}


def note_run(has_unsaved: bool) -> None:
    if context := get_script_run_ctx():
        _tabs.pop(context.session_id, None)
        _tabs[context.session_id] = has_unsaved


def release() -> None:
    """Only the server's event loop may call this."""
    if not Runtime.exists():
        return
    runtime = Runtime.instance()
    gone = [
        tab
        for tab, has_unsaved in _tabs.copy().items()
        if not (has_unsaved or runtime.is_active_session(tab))
    ]
    for tab in gone[:-KEPT]:
        runtime.close_session(tab)
        _tabs.pop(tab, None)
