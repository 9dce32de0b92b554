import os

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

from tandem.data.psoriasis import demo
from tandem.engine.records.demo import DemoStore
from tandem.engine.records.snapshot import condition_cache
from tests.support.browser import CHROMIUM, HEADLESS_SHELL, TANDEM, chromium, serving
from tests.support.helpers import ASTHMA, ROOT, TODAY, Terminal
from tests.support.screen import Screen
from tests.support.trials import DATA

# Tests run side by side, and their processes would otherwise fight over the cores.
threadpool_limits(1)
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


def require(available, reason):
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session", autouse=True)
def never_the_users_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def trial_data():
    require(DATA.is_dir(), "the public trial data is not in ../shared/data")
    return DATA


@pytest.fixture(scope="session")
def running_chromium():
    require(executable := HEADLESS_SHELL or CHROMIUM, "chromium is not on PATH")
    with chromium(executable) as started:
        yield started


@pytest.fixture
def browser(running_chromium):
    yield running_chromium
    for context in running_chromium.contexts:
        context.close()


@pytest.fixture(scope="session")
def psoriasis_demo():
    return condition_cache(
        DemoStore("psoriasis", lambda empty: demo.fill(empty, TODAY)), "psoriasis"
    )


@pytest.fixture(autouse=True)
def never_the_users_store(tmp_path, monkeypatch):
    monkeypatch.setenv("TANDEM_DB", str(tmp_path / "store.duckdb"))


@pytest.fixture
def terminal(tmp_path, monkeypatch, capsys):
    """The command line, in a folder that holds asthma.toml."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "asthma.toml").write_text(ASTHMA)
    return Terminal(tmp_path, monkeypatch, capsys)


@pytest.fixture
def app(browser, tmp_path):
    """Opens browser sessions on a server of this test's own."""
    with serving([*TANDEM, "serve", "--port"], tmp_path) as address:
        yield lambda page="consultation?view=table", **options: Screen(
            browser, f"{address}/{page}", **options
        )
    assert "Traceback" not in (tmp_path / "server.log").read_text()


@pytest.fixture(scope="session")
def inputs():
    return ROOT / "tests" / "inputs"
