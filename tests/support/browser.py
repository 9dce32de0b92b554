"""A server on loopback and a real Chromium, for the browser tests and the repaint benchmark."""

import shutil
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from playwright.sync_api import Browser, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
# The same engine without windows. Each window costs the full browser a second of CPU.
HEADLESS_SHELL = shutil.which("chromium-headless-shell")
TANDEM = [sys.executable, "-m", "tandem"]
QUIET = ["background-networking", "component-update", "sync", "quic"]


@contextmanager
def chromium(executable: str | None = CHROMIUM) -> Iterator[Browser]:
    with sync_playwright() as playwright:
        flags = [f"--disable-{feature}" for feature in QUIET]
        yield playwright.chromium.launch(executable_path=executable, args=flags)


@contextmanager
def serving(command: list[str], folder: Path, port: int | None = None) -> Iterator[str]:
    """Runs `command` with a free port as its last argument, and gives the address."""
    port = port or free_port()
    with (folder / "server.log").open("w") as log:
        server = psutil.Popen([*command, str(port)], cwd=folder, stdout=log, stderr=log)
        try:
            _wait_for(port, server, folder / "server.log")
            yield f"http://127.0.0.1:{port}"
        finally:
            # A self-check's worker would go on, and slow whatever runs next.
            with suppress(psutil.NoSuchProcess):
                for process in (server, *server.children(recursive=True)):
                    with suppress(psutil.NoSuchProcess):
                        process.kill()
            server.wait()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _wait_for(port: int, server: psutil.Popen, log: Path) -> None:
    for _ in range(600):
        with socket.socket() as client:
            if client.connect_ex(("127.0.0.1", port)) == 0:
                return
        if server.poll() is not None:
            break
        time.sleep(0.1)
    raise RuntimeError(f"The server did not start: {log.read_text()}")
