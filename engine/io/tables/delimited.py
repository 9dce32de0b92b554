"""The table in a CSV file. Python's reader sets the rules; Arrow reads all that is regular."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from tandem.engine.common.errors import InputError
from tandem.engine.io.tables.grid import HEADER_SEARCH_ROWS, NumberedRow, find_header, table_in
from tandem.engine.io.tables.table import MAX_COLUMNS, Table

DELIMITERS = ",;\t|"
BLOCK_BYTES = 16_000_000


def read(text: str, name: str, wanted: set[str], header_row: int | None) -> Table:
    delimiter = max(DELIMITERS, key=lambda mark: find_header(_preview(text, mark), wanted)[1])
    rows = _rows(text, delimiter, name)
    top = list(islice(rows, HEADER_SEARCH_ROWS))
    bulk = None
    if len(top) == HEADER_SEARCH_ROWS:
        width = max(len(row) for _, row in top)
        if 1 < width <= MAX_COLUMNS and (found := _in_bulk(text, delimiter, width)):
            bulk, others = found
            rows = ((number, next(_rows(line, delimiter, name))[1]) for number, line in others)
    return table_in(name, chain(top, rows), wanted, delimiter, header_row, bulk)


def _preview(text: str, delimiter: str) -> list[list[str]]:
    start = io.StringIO(text[: csv.field_size_limit()], newline="")
    rows = csv.reader(start, delimiter=delimiter, skipinitialspace=True)
    return list(islice(rows, HEADER_SEARCH_ROWS))


def _rows(text: str, delimiter: str, name: str) -> Iterator[NumberedRow]:
    lines = (line[0] for line in re.finditer(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text))
    number = 0
    try:
        rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
        for number, row in enumerate(rows, start=1):
            yield number, row
    except csv.Error as error:
        raise InputError(
            f"{name}, row {number + 1}: a quotation mark is misplaced or never closed ({error})."
        ) from None


def _in_bulk(
    text: str, delimiter: str, width: int
) -> tuple[pd.DataFrame, list[tuple[int, str]]] | None:
    """The rows under the top ones: those of this width as cells, and the others as they stand.

    None for a file that the two readers might read differently.
    """
    content = pa.array([text], pa.large_string())
    if '"' in text and not pc.match_substring_regex(content, _well_quoted(delimiter))[0].as_py():
        return None
    data, others = content[0].as_buffer(), []

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        others.append((row.number, row.text))
        return "skip"

    # Only a single thread knows the number of a row that it sets aside.
    if (cells := _parsed(data, delimiter, width, None)) is None and (
        cells := _parsed(data, delimiter, width, set_aside)
    ) is None:
        return None
    lengths = [pc.max(pc.binary_length(column)).as_py() or 0 for column in cells.columns]
    if max(*lengths, *(len(line) for _, line in others)) > csv.field_size_limit():
        return None
    numbers = np.delete(np.arange(len(cells) + len(others)), [n - 1 for n, _ in others]) + 1
    frame = cells.to_pandas().set_axis(numbers).set_axis(range(width), axis=1)
    below = [(number, line) for number, line in others if number > HEADER_SEARCH_ROWS]
    return frame.loc[HEADER_SEARCH_ROWS + 1 :], below


def _parsed(
    data: pa.Buffer, delimiter: str, width: int, on_uneven: Callable[..., str] | None
) -> pa.Table | None:
    names = list(map(str, range(width)))
    with suppress(pa.ArrowInvalid):
        return arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(
                column_names=names, use_threads=not on_uneven, block_size=BLOCK_BYTES
            ),
            arrow_csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_uneven,
            ),
            arrow_csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(names, pa.large_string())
            ),
        )
    return None


def _well_quoted(delimiter: str) -> str:
    """Arrow forgives a misplaced quotation mark, and overlooks one after a space."""
    ends = rf"\x{ord(delimiter):02x}\r\n"
    cell = rf'(?:"(?:[^"]|"")*"| *(?:[^" {ends}][^{ends}]*)?)'
    return rf"^{cell}(?:[{ends}]{cell})*$"
