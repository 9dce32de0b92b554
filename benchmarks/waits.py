"""What a user waits for in the browser: a start, a save, and a click while a colleague writes."""

import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path
from statistics import mean, median
from time import perf_counter
from unittest.mock import patch

import pandas as pd
from playwright.sync_api import Browser

from benchmarks.repaint import BARE
from benchmarks.scaling import write_files
from benchmarks.targets import target
from tests.support.browser import TANDEM, chromium, serving
from tests.support.screen import Screen

SMALL, LARGE, REPEATS = 1_000, 100_000, 5
COMMAND = [*TANDEM, "--db", "store.duckdb"]
SERVE = [*COMMAND, "serve", "--port"]
RANKING, RECORD = ".ranking", "[class*=confirm]"
DONE = """selector => document.querySelector(selector)
  && document.querySelector("[data-test-script-state=notRunning]")"""


def measure() -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as root, chromium() as browser:
        folders = {size: _clinic(Path(root, str(size)), size) for size in (SMALL, LARGE)}
        starts = pd.DataFrame(
            _starts(browser, Path(root, f"run {run}"), folders) for run in range(REPEATS)
        ).median()
        saves = {}
        for size, folder in folders.items():
            with _screens(browser, folder) as (own, colleague):
                saves[size] = pd.DataFrame(_saves(own, run) for run in range(REPEATS)).median()
                if size == LARGE:
                    quiet, clicks = _clicks(own, colleague, folder)
    bare, small = ("A bare page", starts["bare"]), "At 1,000"
    rows = [
        target("Start, in the demo", starts["demo"], *bare, 2),
        target("The first start ever", starts["first"], *bare, 3),
        target("Start, at 100,000", starts[LARGE], small, starts[SMALL], 1.5),
        *(
            target(f"{task}, and rank, at 100,000", seconds, small, saves[SMALL][task], 1.5)
            for task, seconds in saves[LARGE].items()
        ),
        *(target(task, seconds, "When quiet", quiet, 2) for task, seconds in clicks.items()),
    ]
    return pd.DataFrame(rows)


def _clinic(folder: Path, size: int) -> Path:
    """As on any day but its first: with its models and its self-check. Some results are due."""
    folder.mkdir()
    write_files(folder, size)
    rows = pd.read_csv(folder / "visits.csv")
    rows.assign(patient="Other " + rows["patient"]).to_csv(folder / "more.csv", index=False)
    due = rows.head(2 * REPEATS).assign(
        patient=[f"Due {number}" for number in range(2 * REPEATS)],
        date=date.today() - timedelta(days=95),
    )
    rows = pd.concat([rows, due.drop(columns=["relief", "response", "harm"])])
    rows.to_csv(folder / "visits.csv", index=False)
    for arguments in (
        ["import", "wide.toml", "visits.csv"],
        ["evaluate", "wide", "--method", "pooled"],
        ["recommend", "wide", "new.csv"],
    ):
        subprocess.run([*COMMAND, *arguments], cwd=folder, capture_output=True, check=True)
    return folder


def _starts(browser: Browser, empty: Path, folders: dict[int, Path]) -> dict[object, float]:
    def start(command: list[str], folder: Path, path: str, shown: str, patient: str = "") -> float:
        with browser.new_page(viewport={"width": 1366, "height": 768}) as page:
            began = perf_counter()
            with serving(command, folder) as address:
                page.goto(f"{address}/{path}")
                if patient:
                    page.get_by_role("textbox", name="Find a patient").fill(patient)
                    page.keyboard.press("Enter")
                page.wait_for_function("s => document.querySelector(s)", arg=shown, timeout=120_000)
                return perf_counter() - began

    empty.mkdir()
    with patch.dict(os.environ, XDG_CACHE_HOME=str(empty / "cache")):
        return {
            "bare": start(BARE, empty, "", ".mark-rect"),
            **{
                name: start(SERVE, empty, "consultation", ".shortlist")
                for name in ("first", "demo")
            },
            **{
                size: start(SERVE, folder, "consultation?view=table", RANKING, "P0000007")
                for size, folder in folders.items()
            },
        }


@contextmanager
def _screens(browser: Browser, folder: Path) -> Iterator[tuple[Screen, Screen]]:
    with serving(SERVE, folder) as address:
        own, colleague = (Screen(browser, f"{address}/consultation?view=table") for _ in range(2))
        colleague.find("P0000007")
        yield own, colleague
        own.page.close()
        colleague.page.close()


def _click(screen: Screen, name: str, shown: str) -> float:
    button = screen.button(name).element_handle()
    began = perf_counter()
    button.dispatch_event("click")
    screen.page.wait_for_function(DONE, arg=shown, timeout=120_000)
    return perf_counter() - began


def _enter_outcome(screen: Screen, patient: str) -> None:
    screen.find(patient)
    screen.settle()
    screen.tap("Record")
    screen.answer("Harm", "yes")
    screen.answer("Response", "a")
    screen.type("Relief", "40")


def _saves(screen: Screen, run: int) -> dict[str, float]:
    screen.find(f"Due {run}")
    screen.settle()
    screen.tap("Record")
    screen.type("x3", "0.5")
    visit = _click(screen, "Confirm and see options", RANKING)
    before = screen.page.locator(RANKING).inner_text()
    _enter_outcome(screen, f"Due {run}")
    outcome = _click(screen, "Full table", RANKING)  # moving on saves it
    assert screen.page.locator(RANKING).inner_text() != before
    return {"Save a visit": visit, "Save an outcome": outcome}


def _clicks(own: Screen, colleague: Screen, folder: Path) -> tuple[float, dict[str, float]]:
    """The colleague goes back and forth between the Record step and the ranking."""

    def until(has_ended: Callable[[], object]) -> list[float]:
        times: list[float] = []
        while not times or not has_ended():
            times += [_click(colleague, "Full table", RANKING), _click(colleague, "Record", RECORD)]
        return times

    colleague.tap("Record")
    quiet, saves = [], []
    for run in range(REPEATS):
        _enter_outcome(own, f"Due {REPEATS + run}")
        quiet += until(lambda: True)
        own.button("Full table").dispatch_event("click")
        saves.append(until(lambda: own.page.evaluate(DONE, RANKING)))
    with subprocess.Popen([*COMMAND, "import", "wide", "more.csv"], cwd=folder) as importing:
        imports = until(lambda: importing.poll() is not None)
    assert importing.returncode == 0
    imports += until(lambda: True)  # else the wait for the new fit would count only by chance
    return mean(quiet), {
        "The mean click during a save": median(map(mean, saves)),
        "The slowest click during a save": median(map(max, saves)),
        "The mean click during an import": mean(imports),
        "The slowest click during an import": max(imports),
    }
