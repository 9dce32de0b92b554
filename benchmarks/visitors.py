"""The server's memory while visitors come and go in the demo. Every other one saves a visit."""

import os
import tempfile
from pathlib import Path
from typing import Any
from unittest.mock import patch

import pandas as pd
import psutil
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import ClientConnection, connect

from tests.support.browser import TANDEM, serving

VISITORS, EVERY = 200, 40


def measure() -> pd.DataFrame:
    sizes = {}
    with (
        tempfile.TemporaryDirectory() as folder,
        patch.dict(os.environ, XDG_CACHE_HOME=f"{folder}/cache"),
        serving([*TANDEM, "serve", "--demo-only", "--port"], Path(folder)) as address,
    ):
        (server,) = (child for child in psutil.Process().children() if "serve" in child.cmdline())
        for number in range(1, VISITORS + 1):
            with connect(f"ws{address[4:]}/_stcore/stream", max_size=None) as socket:
                _visit(socket, saves=number % 2 == 0)
            if number == 10 or number % EVERY == 0:
                sizes[str(number)] = round(server.memory_info().rss / 1e6)
    return pd.DataFrame([{"Visitors": "Memory (MB)"} | sizes])


def _visit(socket: ClientConnection, saves: bool) -> None:
    """As a browser would, but without drawing anything."""
    widgets = _run(socket)
    if saves:
        step = {"id": widgets["Step"], "string_array_value": {"data": ["Record"]}}
        confirm = {"id": _run(socket, step)["Confirm and see options"], "trigger_value": True}
        assert "Next: what matters to you" in _run(socket, confirm)


def _run(socket: ClientConnection, *states: dict[str, Any]) -> dict[str, str]:
    """Gives the buttons' ids by their labels."""
    request = {"page_name": "consultation", "widget_states": {"widgets": states}}
    socket.send(BackMsg(rerun_script=request).SerializeToString())
    widgets = {}
    while True:
        message = ForwardMsg.FromString(socket.recv(timeout=120))
        element = message.delta.new_element
        widgets |= {widget.label: widget.id for widget in (element.button, element.button_group)}
        if message.HasField("script_finished") and not message.script_finished:
            return widgets
