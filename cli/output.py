"""Results go to standard output, and everything else to standard error."""

from __future__ import annotations

import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from tqdm import tqdm

from tandem.engine import io

if TYPE_CHECKING:  # the help needs neither, and both are slow to load
    import pandas as pd

    from tandem.api.store import ClinicStore


def note(text: str) -> None:
    tqdm.write(_printable(text), sys.stderr)


@contextmanager
def evaluating(store: ClinicStore) -> Iterator[None]:
    with tqdm(desc="Evaluating", unit="task", leave=False, mininterval=1) as bar:

        def advance(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        store.on_progress = advance
        yield


@contextmanager
def working(label: str) -> Iterator[None]:
    """In a terminal, counts the seconds of a task that takes more than one."""
    is_done = threading.Event()

    def count() -> None:
        if not is_done.wait(1):
            with tqdm(
                desc=label, bar_format="{desc}… {elapsed}", leave=False, disable=None
            ) as line:
                while not is_done.wait(1):
                    line.refresh()

    (counter := threading.Thread(target=count)).start()
    try:
        yield
    finally:
        is_done.set()
        counter.join()


def print_table(table: pd.DataFrame, form: str) -> None:
    if form == "csv":
        sys.stdout.write(io.as_csv(table))
    elif form == "json":
        print(table.to_json(orient="records", double_precision=15, indent=1))
    else:
        cells = table.astype(object).map(_cell).mask(table.isna(), "-")
        widths = [max(map(len, [name, *cells[name]])) for name in cells]
        for row in (cells.columns, *cells.to_numpy()):
            print("  ".join(map(str.ljust, row, widths)).rstrip())


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3g}" if abs(value) < 1000 else f"{value:.0f}"
    return _printable(str(value)).replace("\n", " ")


def _printable(text: str) -> str:
    """A file's text must not steer the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)
