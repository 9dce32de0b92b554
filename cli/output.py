"""Results go to standard output, and everything else to standard error."""

import re
import sys

import pandas as pd

from tandem.engine.tables.consultations import Consultations
from tandem.engine.tables.writer import as_csv


def note(text: str) -> None:
    print(_printable(text), file=sys.stderr)


def note_columns(table: Consultations) -> None:
    if table.ignored_columns:
        note(f"Ignored, as the condition does not name them: {', '.join(table.ignored_columns)}")
    if table.absent_columns:
        note(f"Not in the file, so unknown: {', '.join(table.absent_columns)}")


def print_table(table: pd.DataFrame, form: str) -> None:
    if form == "csv":
        sys.stdout.write(as_csv(table))
    elif form == "json":
        print(table.to_json(orient="records", double_precision=15, indent=1))
    else:
        cells = table.astype(object).map(_cell)
        widths = [max(len(name), cells[name].str.len().max()) for name in cells]
        for row in (cells.columns, *cells.to_numpy()):
            print("  ".join(map(str.ljust, row, widths)).rstrip())


def _cell(value: object) -> str:
    if pd.isna(value):
        return "-"
    if isinstance(value, float):
        return f"{value:.3g}" if abs(value) < 1000 else f"{value:.0f}"
    return _printable(str(value)).replace("\n", " ")


def _printable(text: str) -> str:
    """A file's text must not steer the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)
