"""Each case also runs on Streamlit alone. Once that behaves too, its part of delivery.py can go."""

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
record = st.session_state.setdefault("record", {"polls": 0})
st.fragment(lambda: record.update(polls=record["polls"] + 1))()
st.text_input("Age")
"""


class Tab:
    """A browser's messages, each run to its end. Output is passed on only by `fields`."""

    def __init__(self, script):
        self.session = AppSession(ScriptData(str(script)), MagicMock(), ScriptCache(), None, {})
        self.others = set(threading.enumerate())
        self.send(None)
        self.record = self.session.session_state["record"]

    def send(self, request):
        self.session.request_rerun(request)
        for thread in set(threading.enumerate()) - self.others:
            if thread.name.startswith("ScriptRunner"):
                thread.join(30)

    def poll(self, **state):
        (fragment,) = self.session._fragment_storage._fragments
        state.setdefault("page_script_hash", self.session.page_script_hash)
        self.send(ClientState(fragment_id=fragment, is_auto_rerun=True, **state))

    async def fields(self):
        await asyncio.sleep(0)
        sent = [message.delta.new_element for message in self.session.flush_browser_queue()]
        return [element.text_input for element in sent if element.HasField("text_input")]


@pytest.fixture(params=["mended", "Streamlit alone"])
def is_mended(request):
    return request.param == "mended"


@pytest.fixture
def in_a_tab(tmp_path, monkeypatch, is_mended):
    (script := tmp_path / "page.py").write_text(SCRIPT)
    monkeypatch.setattr(Runtime, "_instance", MagicMock())
    monkeypatch.setattr(AppSession, delivery.HANDLER, delivery._handle)
    monkeypatch.setattr(AppSession, "request_rerun", delivery._receive)

    async def run(steps):
        tab = Tab(script)
        try:
            return await steps(tab)
        finally:
            tab.session.shutdown()

    with patch_config_options({"runner.fastReruns": False, "server.fileWatcherType": "none"}):
        if is_mended:
            delivery.keep_ends_of_runs()
            delivery.keep_polls_on_their_page()
        with ThreadPoolExecutor() as other:  # Playwright may have an event loop in this thread
            yield lambda steps: other.submit(asyncio.run, run(steps)).result()


def test_a_poll_at_the_end_of_a_run_does_not_drop_its_output(in_a_tab, is_mended):
    async def steps(tab):
        tab.poll()
        return [field.label for field in await tab.fields()], tab.record["polls"]

    assert in_a_tab(steps) == (["Age"] if is_mended else [], 2)


def test_a_late_poll_does_not_lead_back_to_the_page_before(in_a_tab, is_mended):
    async def steps(tab):
        await tab.fields()
        tab.poll(page_script_hash="the page before")
        await tab.fields()
        return tab.session.page_script_hash

    assert (in_a_tab(steps) == "the page before") != is_mended
