import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import MagicMock

import pytest
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.runtime import Runtime
from streamlit.runtime.app_session import AppSession
from streamlit.runtime.script_data import ScriptData
from streamlit.runtime.scriptrunner.script_cache import ScriptCache
from streamlit.testing.v1.util import patch_config_options

from tandem.pages import delivery

SCRIPT = """
import streamlit as st
st.fragment(lambda: None)()
st.text("The new figure")
"""


async def texts_sent(script):
    """The poll comes in when the run has ended, and before the server has passed on its output."""
    session = AppSession(ScriptData(str(script)), MagicMock(), ScriptCache(), None, {})
    others = set(threading.enumerate())

    def run(request):
        session.request_rerun(request)
        for thread in set(threading.enumerate()) - others:
            if thread.name.startswith("ScriptRunner"):
                thread.join(30)

    run(None)
    (poll,) = session._fragment_storage._fragments
    run(ClientState(fragment_id=poll, is_auto_rerun=True))
    await asyncio.sleep(0)
    texts = [message.delta.new_element.text.body for message in session.flush_browser_queue()]
    session.shutdown()
    return list(filter(None, texts))


@pytest.mark.parametrize(("is_mended", "sent"), [(True, ["The new figure"]), (False, [])])
def test_a_poll_at_the_end_of_a_run_does_not_drop_its_output(
    tmp_path, monkeypatch, is_mended, sent
):
    """Once Streamlit alone sends it too, pages/delivery.py can go."""
    (script := tmp_path / "page.py").write_text(SCRIPT)
    monkeypatch.setattr(Runtime, "_instance", MagicMock())
    monkeypatch.setattr(AppSession, delivery.HANDLER, delivery._handle)
    with patch_config_options({"runner.fastReruns": False, "server.fileWatcherType": "none"}):
        if is_mended:
            delivery.keep_ends_of_runs()
        with ThreadPoolExecutor() as other:  # Playwright may have an event loop in this thread
            assert other.submit(asyncio.run, texts_sent(script)).result() == sent
