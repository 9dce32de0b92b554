"""Nobody is let in. All traffic here goes to servers that the tests start on loopback."""

import sys

import httpx
import pytest
from starlette.requests import HTTPConnection
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tandem.pages import server
from tests.support.browser import TANDEM, free_port, serving
from tests.support.helpers import ROOT, cohort
from tests.support.provider import running_provider
from tests.support.screen import Screen

APP = ROOT / "app.py"
# Notes and stops any attempt to reach past loopback, before it leaves the process.
WATCHED = """
import sys
def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        host = arguments[1][0] if event == "socket.connect" else arguments[0]
        if host not in ("127.0.0.1", "localhost", None):
            print("OUTSIDE", host, flush=True)
            raise OSError("stopped by the test")
sys.addaudithook(watch)
from tandem.cli.main import main
main()
"""


def refusal(client="127.0.0.1", **headers):
    pairs = [
        (name.replace("_", "-").encode(), value.encode())
        for name, value in ({"host": "localhost:8501"} | headers).items()
    ]
    return server.refusal(
        HTTPConnection({"type": "http", "path": "/", "client": (client, 1), "headers": pairs})
    )


@pytest.mark.parametrize(
    "request_",
    [
        {"client": "192.0.2.7"},
        {"client": "2001:db8::1"},
        {"host": "clinic.example"},
        {"x_forwarded_for": "192.0.2.7"},
    ],
    ids=["another machine", "by IPv6", "a rebound name", "through a proxy"],
)
def test_without_a_login_only_this_machine_is_served_unless_it_is_the_demo(request_, monkeypatch):
    assert refusal() is None
    assert "needs a login" in refusal(**request_)
    monkeypatch.setenv("TANDEM_DEMO_ONLY", "1")
    assert refusal(**request_) is None


@pytest.mark.parametrize(
    "command",
    [["streamlit", "run", str(APP), "--server.port"], ["uvicorn", "tandem.app:app", "--port"]],
    ids=["streamlit", "uvicorn"],
)
def test_the_guard_holds_however_the_app_is_started(command, tmp_path):
    with serving([sys.executable, "-m", *command], tmp_path) as address:
        assert "default-src 'self'" in httpx.get(address).headers["content-security-policy"]
        assert httpx.get(address, headers={"x-forwarded-for": "192.0.2.7"}).status_code == 403
        with pytest.raises(InvalidStatus, match="403"):
            connect(f"ws{address[4:]}/_stcore/stream", additional_headers={"via": "proxy"})


def test_a_foreign_origin_makes_the_server_call_nobody(tmp_path):
    with serving([sys.executable, "-c", WATCHED, "serve", "--port"], tmp_path) as address:
        with pytest.raises(InvalidStatus, match="403"):
            connect(f"ws{address[4:]}/_stcore/stream", origin="http://elsewhere.example")
        assert (
            httpx.get(
                f"{address}/_stcore/health", headers={"origin": "http://elsewhere.example"}
            ).status_code
            == 403
        )
    assert "OUTSIDE" not in (tmp_path / "server.log").read_text()


def test_a_crash_shows_and_logs_no_value(browser, terminal):
    terminal.load(cohort(30))
    crashing = (
        "import tandem.engine.records.visit as draft\n"
        "def crash(self, visits): raise ValueError(self.patient)\n"
        "draft.Visit.with_history = crash\n"
        "from tandem.cli.main import main; main()"
    )
    with serving([sys.executable, "-c", crashing, "serve", "--port"], terminal.folder) as address:
        screen = Screen(browser, f"{address}/consultation?view=table")
        screen.type("Find a patient", "P00007")
        assert "P00007" not in screen.page.get_by_test_id("stException").inner_text()
        assert not [url for url in [screen.page.url, *screen.requests] if "P00007" in url]
    log = (terminal.folder / "server.log").read_text()
    assert "ValueError" in log
    assert "P00007" not in log


def test_demo_only_never_opens_the_store(browser, terminal):
    terminal.store.write_text("Opening this would be an error.")
    with serving([*TANDEM, "serve", "--demo-only", "--port"], terminal.folder) as address:
        screen = Screen(browser, f"{address}/consultation?view=table")
        assert len(screen.order) == 22
        screen.page.goto(f"{address}/data")
        screen.sees("Page not found")
    assert sorted(path.name for path in terminal.folder.glob("store*")) == ["store.duckdb"]


def test_only_listed_accounts_get_past_the_login(browser, terminal):
    terminal.load(cohort(30))
    port = free_port()
    with running_provider() as provider:
        (terminal.folder / ".streamlit").mkdir()
        (terminal.folder / ".streamlit/secrets.toml").write_text(
            f'[auth]\nredirect_uri = "http://127.0.0.1:{port}/oauth2callback"\n'
            f'cookie_secret = "{"s" * 40}"\nclient_id = "tandem"\nclient_secret = "x"\n'
            f'server_metadata_url = "{provider.issuer}/.well-known/openid-configuration"\n'
            '[tandem]\nallowed_accounts = ["Ann@clinic.example"]\n'
        )

        def signed_in(email, verified=True):
            provider.claims = {"email": email, "email_verified": verified}
            screen = Screen(browser, address, ready="Sign in")
            screen.button("Sign in").click()
            screen.sees("Sign out")
            return screen

        with serving([*TANDEM, "serve", "--port"], terminal.folder, port) as address:
            ann = signed_in("ann@clinic.example")
            ann.tap("Consultation")
            ann.find("P00003")
            for name in ("Data", "Stored records", "Export the records"):
                ann.tap(name)
            with ann.page.expect_download() as download:
                ann.tap("Download the export")
            link = download.value.url
            assert "P00003" in ann.page.request.get(link).text()
            assert httpx.get(link).status_code == 403

            for path in ("follow-up", "data", "?records=asthma"):
                visitor = Screen(browser, f"{address}/{path}", ready="Sign in")
                assert "Asthma" not in visitor.page.content()
            for stranger in (("eve@elsewhere.example", True), ("ann@clinic.example", False)):
                screen = signed_in(*stranger)
                screen.sees("not on the clinic’s list")
                assert screen.page.request.get(link).status == 403
                assert "Asthma" not in screen.page.content()
    trail = terminal("audit", "--format", "csv").table.query("account == 'ann@clinic.example'")
    assert trail[["action", "patient"]].fillna("").values.tolist() == [
        ["exported all records", ""],
        ["viewed a patient", "P00003"],
    ]


def test_downloads_are_not_cached_and_uploads_never_reach_the_disk(browser, terminal):
    watched = (
        "import tempfile\n"
        "tempfile.SpooledTemporaryFile.rollover = lambda self: print('SPOOLED', flush=True)\n"
        "from tandem.cli.main import main; main()"
    )
    table = terminal.folder / terminal.file(cohort(40_000))
    assert table.stat().st_size > 2**20
    with serving([sys.executable, "-c", watched, "serve", "--port"], terminal.folder) as address:
        screen = Screen(browser, f"{address}/data", ready="Stored records")
        screen.page.locator("input[type=file]").set_input_files(table)
        screen.sees("40,000 rows")
        screen.tap("Stored records")
        with screen.page.expect_download() as download:
            screen.tap("Empty template")
        assert httpx.get(download.value.url).headers["cache-control"] == "no-store"
    assert "SPOOLED" not in (terminal.folder / "server.log").read_text()
