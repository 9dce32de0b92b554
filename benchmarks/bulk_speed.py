"""Whole commands on long and on wide tables: imports, an export and first fits."""

import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from openpyxl import Workbook

from benchmarks.meter import CPU, GB, WALL, cost
from benchmarks.released import released
from benchmarks.scaling import ASK, ATTRIBUTES, OPTIONS, write_files
from benchmarks.targets import target
from tests.support.browser import TANDEM
from tests.support.wide import wide_condition

LONG, EXCEL, FITTED, REPEATS = 1_000_000, 50_000, 10_000, 3
MOST_GB = 4
IMPORT = ["import", "wide.toml"]
FIRST = [*IMPORT, "visits.csv"]


def measure() -> dict[str, pd.DataFrame]:
    with tempfile.TemporaryDirectory() as root:
        long, excel = _long_table(_folder(root, "long")), _excel(_folder(root, "excel"))
        fits, updated = _fits(root), _one_more_outcome(_folder(root, "updated"))
    new, old = long["Import"], long["Import, by the released commit"]
    usual = f"{ATTRIBUTES} attributes", fits["usual"]
    targets = [
        target("Import a million rows (wall)", new[WALL], "The released commit", old[WALL], 0.333),
        target("Import 50,000 rows of Excel", excel["xlsx"], "The same as CSV", excel["csv"], 2),
        target("Fit 300 attributes with gaps", fits["attributes"], *usual, 6),
        target("Fit a category of 500 levels", fits["levels"], *usual, 3),
    ]
    costs = pd.DataFrame(long).T
    costs[f"Under {MOST_GB} GB"] = (costs[GB] < MOST_GB).map({True: "met", False: "missed"})
    return {
        "Targets": pd.DataFrame(targets),
        "300 attributes at 2,000 consultations": updated.round(1).reset_index(names="Command"),
        "A million rows": costs.round(1).reset_index(names="Command"),
    }


def _long_table(folder: Path) -> dict[str, pd.Series]:
    write_files(folder, LONG)
    _write_next_month(folder)
    with released() as environment:
        costs = {"Import, by the released commit": _cost(folder, "old", FIRST, environment)}
    return costs | {
        "Import": _cost(folder, "new", FIRST),
        "Next month, with --add": _cost(folder, "new", [*IMPORT, "next.csv", "--add"]),
        "Undo that": _cost(folder, "new", ["undo", "wide", "--yes"]),
        "Next month, with --replace": _cost(folder, "new", [*IMPORT, "next.csv", "--replace"]),
        "Export": _cost(folder, "new", ["export", "wide"]),
    }


def _write_next_month(folder: Path) -> None:
    """One row in 200 has a corrected value, and new patients add 5% to the rows."""
    header, *rows = (folder / "visits.csv").read_text().splitlines()
    added = [f"N{row}" for row in rows[: len(rows) // 20]]
    rows[::200] = [row.replace(",yes,", ",no,", 1) for row in rows[::200]]
    (folder / "next.csv").write_text("\n".join([header, *rows, *added]))


def _excel(folder: Path) -> pd.Series:
    write_files(folder, EXCEL)
    visits, book = pd.read_csv(folder / "visits.csv", parse_dates=["date"]), Workbook(True)
    sheet = book.create_sheet()
    sheet.append(list(visits))
    for row in visits.astype(object).where(visits.notna(), None).itertuples(False, None):
        sheet.append(row)
    book.save(folder / "visits.xlsx")
    runs = [
        {
            kind: _cost(folder, f"{kind}{run}", [*IMPORT, f"visits.{kind}"])[CPU]
            for kind in ("csv", "xlsx")
        }
        for run in range(REPEATS)
    ]
    return pd.DataFrame(runs).median()


def _fits(root: str) -> pd.Series:
    conditions = {
        "usual": wide_condition(ATTRIBUTES, OPTIONS),
        "attributes": wide_condition(300, OPTIONS),
        "levels": wide_condition(ATTRIBUTES, OPTIONS, last_levels=500),
    }
    for name, condition in conditions.items():
        write_files(folder := _folder(root, name), FITTED, condition)
        _cost(folder, "store", FIRST)

    def fit(folder: Path) -> float:
        seconds = _cost(folder, "store", ASK)[CPU]
        shutil.rmtree(folder / "store.duckdb.models")
        return seconds

    # The slowest runs only once, to keep the benchmark short.
    rounds = [list(conditions), *[["usual", "levels"]] * (REPEATS - 1)]
    runs = [{name: fit(Path(root, name)) for name in names} for names in rounds]
    return pd.DataFrame(runs).median()


def _one_more_outcome(folder: Path) -> pd.DataFrame:
    write_files(folder, 2000, wide_condition(300, OPTIONS))
    header, row, *_ = (folder / "visits.csv").read_text().splitlines()
    (folder / "more.csv").write_text(f"{header}\n{row.replace('P0', 'Q0')}")
    _cost(folder, "store", FIRST)
    first = _cost(folder, "store", ASK)
    _cost(folder, "store", [*IMPORT, "more.csv", "--add"])
    return pd.DataFrame({"Fit": first, "After one more course": _cost(folder, "store", ASK)}).T


def _folder(root: str, name: str) -> Path:
    (folder := Path(root, name)).mkdir()
    return folder


def _cost(
    folder: Path, store: str, words: list[str], environment: Mapping[str, str] | None = None
) -> pd.Series:
    return cost([*TANDEM, "--db", f"{store}.duckdb", *words], folder, environment)
