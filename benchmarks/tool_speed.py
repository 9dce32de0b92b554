"""What a click costs in Goals, Hearing and Similar cases, on simulated stores."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from datetime import date
from pathlib import Path

import pandas as pd

from benchmarks.released import released
from benchmarks.targets import target
from tandem.data.goals import demo as goals_demo, simulate as goals
from tandem.data.hearing import demo as hearing_demo, simulate as hearing
from tandem.data.oropharynx import demo as cases_demo, simulate as cases
from tandem.engine.goals.storing import import_goals
from tandem.engine.hearing.storing import import_hearing
from tandem.engine.store.database import FileStore
from tests.support.helpers import hearing_file

SEED, SIZES = 7, (1, 10)  # in demos
CLICKS = Path(__file__).with_name("tool_clicks.py")
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
IDLE, RELEASED = "A click that saves nothing", "The released commit"
LEARNING = {
    "Goals: the first child": ("goals", "open"),
    "Goals: add a goal to a plan": ("goals", "learn"),
    "Hearing: the first examination after a label": ("hearing", "learn"),
    "Hearing: rank the queue": ("hearing", "rank"),
}


def measure() -> dict[str, pd.DataFrame]:
    with tempfile.TemporaryDirectory() as folder, released() as earlier:
        clinics = {size: _clinic(Path(folder, f"{size}.duckdb"), size) for size in SIZES}
        now = _board(Path(folder, "now.duckdb"), os.environ)
        then = _board(Path(folder, "then.duckdb"), earlier)
    rows = [
        target(
            f"{task}, {size * count:,} {what}",
            clinic[tool]["save"],
            IDLE,
            clinic[tool]["nothing"],
            3,
        )
        for tool, task, count, what in (
            ("goals", "Decline a goal", goals_demo.CHILDREN, "children"),
            ("hearing", "Save a hearing label", hearing_demo.LABELLED, "labelled patients"),
        )
        for size, clinic in clinics.items()
    ]
    rows += [
        target(
            f"Similar cases at 5,100: {task}",
            sum(map(now.get, steps)),
            RELEASED,
            sum(map(then.get, steps)),
            0.25,
        )
        for task, steps in {
            "first opening": ["start", "open"],
            "first opening (wall)": ["start (wall)", "open (wall)"],
            "Accuracy": ["accuracy"],
            "Accuracy (wall)": ["accuracy (wall)"],
            "record a decision, and the next case": ["save", "next"],
        }.items()
    ]
    learning = [
        [task, *(round(clinic[tool][step], 1) for clinic in clinics.values())]
        for task, (tool, step) in LEARNING.items()
    ]
    return {
        "Targets": pd.DataFrame(rows),
        "Clicks that wait for a model": pd.DataFrame(
            learning, columns=["Task", "Seconds at the demo's size", "At ten times that"]
        ),
    }


def _clinic(path: Path, size: int) -> dict[str, dict[str, float]]:
    store, today = FileStore(path), date.today()
    centre = goals.simulate(size * goals_demo.CHILDREN, SEED, today)
    programme = pd.concat([centre.baseline, centre.programme])
    import_goals(store, centre.assessments, programme, goals.curriculum())
    rows = hearing.simulate(size * hearing_demo.LABELLED, size * hearing_demo.WAITING, SEED, today)
    import_hearing(store, hearing_file(rows))
    return {tool: _clicks(tool, path, os.environ) for tool in ("goals", "hearing")}


def _board(path: Path, environment: Mapping[str, str]) -> dict[str, float]:
    """Each commit imports the same file itself, as their stores differ."""
    table = path.with_suffix(".csv")
    rows = cases.simulate(max(SIZES) * cases_demo.COPIES, SEED, date.today())[0]
    rows.loc[rows["patient"].isin(["Demo 001", "Demo 002"]), "option"] = None  # before the board
    rows.drop(columns=["death", "death_time"]).to_csv(table, index=False)
    _run(["-m", "tandem", "import", "oropharynx", table], path, environment)
    return _clicks("cases", path, environment)


def _clicks(tool: str, store: Path, environment: Mapping[str, str]) -> dict[str, float]:
    return json.loads(_run([CLICKS, tool], store, environment))


def _run(arguments: list[str | Path], store: Path, environment: Mapping[str, str]) -> bytes:
    # -P keeps the benchmarks' folder, with its common names, off the import path.
    return subprocess.check_output(
        [sys.executable, "-P", *arguments],
        cwd=store.parent,
        env={**environment, **ONE_THREAD, "TANDEM_DB": str(store)},
    )
