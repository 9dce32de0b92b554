"""Time and peak memory of whole commands, on simulated tables with 30 attributes."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import tomli_w

from benchmarks.meter import GB, WALL, cost
from benchmarks.targets import target
from tandem.engine.conditions.schema import Condition
from tests.support.browser import TANDEM
from tests.support.wide import wide_condition, wide_visits

SIZES, ATTRIBUTES, OPTIONS, VISITS_EACH = (10_000, 100_000, 1_000_000), 30, 8, 4
ASK = ["recommend", "wide", "new.csv"]
STEPS = {
    "Import": ["import", "wide.toml", "visits.csv"],
    "Fit and answer": ASK,
    "Answer again": ASK,
    "dr-gower: fit and answer": [*ASK, "--method", "dr-gower"],
    "dr-lmnn: fit and answer": [*ASK, "--method", "dr-lmnn"],
}


def measure() -> dict[str, pd.DataFrame]:
    runs = {size: _run(size) for size in SIZES}
    table = pd.DataFrame(
        {
            f"{size:,}": [f"{step[WALL]:.1f} s, {step[GB]:.2f} GB" for _, step in run.iterrows()]
            for size, run in runs.items()
        },
        list(STEPS),
    )
    growth = pd.concat(runs[size] / runs[size // 10] for size in SIZES[1:]).groupby(level=0).max()
    table["Tenfold: time"], table["Tenfold: memory"] = growth[WALL], growth[GB]
    again = [runs[size].at["Answer again", WALL] for size in (SIZES[-1], SIZES[0])]
    commands = [*TANDEM, "--help"], [sys.executable, "-c", "import pandas"]
    ours, peer = np.median([[cost(words)[WALL] for words in commands] for _ in range(9)], axis=0)
    targets = [
        target("`recommend` again, at 1,000,000", again[0], "At 10,000", again[1], 2),
        target("`tandem --help`", ours, "`import pandas`", peer, 1),
    ]
    return {
        "Commands": table.round(1).reset_index(names="Consultations"),
        "Targets": pd.DataFrame(targets),
    }


def write_files(folder: Path, size: int, condition: Condition | None = None) -> None:
    condition = condition or wide_condition(ATTRIBUTES, OPTIONS)
    source = condition.model_dump(mode="json", exclude_unset=True)
    (folder / "wide.toml").write_text(tomli_w.dumps(source))
    visits = wide_visits(condition, size, missing=0.05, visits_each=VISITS_EACH)
    visits.to_csv(folder / "visits.csv", index=False)
    visits.head(VISITS_EACH).assign(patient="New").to_csv(folder / "new.csv", index=False)


def _run(size: int) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), size)
        costs = [
            cost([*TANDEM, "--db", "store.duckdb", *words], Path(folder))
            for words in STEPS.values()
        ]
    return pd.DataFrame(costs, list(STEPS))
