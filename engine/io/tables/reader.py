"""The one reader for every table: a DataFrame, CSV, Excel or Parquet in, and cells of text out."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeAlias
from zipfile import BadZipFile

import pandas as pd
from pyarrow import ArrowException

from tandem.engine.common.errors import InputError, listing
from tandem.engine.common.files import decoded, read_bytes
from tandem.engine.common.names import folded
from tandem.engine.io.tables import typed, workbooks

MAX_BYTES = 1_000_000_000
MAX_ROWS = 2_000_000
MAX_COLUMNS = 2_000
HEADER_SEARCH_ROWS = 50
DELIMITERS = ",;\t|"
ROWS_PER_CHUNK = 20_000

TableSource: TypeAlias = pd.DataFrame | Path | str | io.BytesIO  # an upload is bytes with a name
NumberedRow = tuple[int, list[str]]


class NoRowsError(InputError):
    pass


@dataclass(frozen=True)
class Table:
    name: str
    headers: list[str]
    header_row: int
    cells: pd.DataFrame  # columns by position; the index is the row number a spreadsheet shows
    decimal_point_likely: bool  # the format itself suggests that 1.234 is a little over one
    number_columns: frozenset[int] = frozenset()  # those that came typed as numbers

    def first_rows(self) -> pd.DataFrame:
        named = {header: self.cells[place].head(8) for place, header in enumerate(self.headers)}
        return pd.DataFrame(named)


def read_table(source: TableSource, landmarks: Collection[str]) -> Table:
    if isinstance(source, pd.DataFrame):
        return _typed_table("The DataFrame", source, first_row=0)
    if isinstance(source, io.BytesIO):
        return parse_table(source.getvalue(), source.name, landmarks)
    return parse_table(read_bytes(Path(source), MAX_BYTES), Path(source).name, landmarks)


def parse_table(
    content: bytes, name: str, landmarks: Collection[str] = (), header_row: int | None = None
) -> Table:
    """`landmarks` are headers to expect: the first row with the most of them is the header."""
    wanted = {header_form(landmark) for landmark in landmarks}
    delimiter = None
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(
            f"{name} is an old or password-protected Excel file. Save it as .xlsx or CSV."
        )
    if content.startswith(b"PK\x03\x04"):
        rows = _workbook_rows(content, name, wanted)
    elif content.startswith(b"PAR1"):
        return _parquet_table(content, name)
    else:
        _check_size(name, content.count(b"\n"), len(content))
        text = decoded(content)
        delimiter = max(DELIMITERS, key=lambda mark: _find_header(_preview(text, mark), wanted)[1])
        rows = _csv_rows(text, delimiter, name)
    return _assemble(name, rows, wanted, delimiter, header_row)


def header_form(header: str) -> str:
    return folded(re.sub(r"^'|[_-]", " ", header))


def _find_header(rows: list[list[str]], wanted: set[str]) -> tuple[int, int]:
    """The header's position, and how many landmarks it holds or, with none given, names."""
    if wanted:
        hits = [len({header_form(cell) for cell in row} & wanted) for row in rows]
        return (hits.index(max(hits)), max(hits)) if hits else (0, 0)
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    # A title has few cells beside the rows under it.
    wide = [place for place, count in enumerate(filled) if count > max(1, 0.6 * max(filled))]
    return (wide[0], min(filled[place] for place in wide)) if wide else (0, 0)


def _preview(text: str, delimiter: str) -> list[list[str]]:
    start = io.StringIO(text[: csv.field_size_limit()], newline="")
    rows = csv.reader(start, delimiter=delimiter, skipinitialspace=True)
    return list(islice(rows, HEADER_SEARCH_ROWS))


def _csv_rows(text: str, delimiter: str, name: str) -> Iterator[NumberedRow]:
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


def _workbook_rows(content: bytes, name: str, wanted: set[str]) -> Iterator[NumberedRow]:
    try:
        _check_size(name, 0, workbooks.unpacked_size(content))
        if workbooks.has_uncomputed_formula(content):
            raise InputError(f"{name} has formulas with no result. Open it in Excel and save it.")
        sheets = workbooks.sheets(content)
        hits = [
            _find_header(list(islice(workbooks.sheet_rows(sheet), HEADER_SEARCH_ROWS)), wanted)[1]
            for sheet in sheets
        ]
        tables = [sheet for sheet, count in zip(sheets, hits, strict=True) if count > max(hits) / 2]
        if len(tables) > 1:
            titles = ", ".join(repr(sheet.title) for sheet in tables)
            raise InputError(f"{name} has a table on several sheets ({titles}). Keep one.")
        yield from enumerate(workbooks.sheet_rows((tables or sheets)[0]), start=1)
    except (BadZipFile, KeyError, OSError, SyntaxError, ValueError):
        raise InputError(f"{name} is not a readable Excel workbook (.xlsx).") from None


def _typed_table(name: str, frame: pd.DataFrame, first_row: int) -> Table:
    """Its header is known, and a column of numbers is never read by a decimal mark."""
    frame = frame.reset_index(drop=frame.index.names == [None], allow_duplicates=True)
    _check_size(name, len(frame), 0)
    if frame.shape[1] > MAX_COLUMNS:
        raise InputError(f"{name} has more than the limit of {MAX_COLUMNS:,} columns.")
    columns = [column for _, column in frame.items()]
    cells = pd.DataFrame(dict(enumerate(map(typed.column_texts, columns))), dtype="str")
    cells = cells.set_axis(cells.index + first_row)[(cells != "").any(axis=1).to_numpy()]
    if cells.empty:
        raise NoRowsError(f"{name} has a header and no rows.")
    numbers = frozenset(place for place, column in enumerate(columns) if typed.is_number(column))
    return Table(
        name, [str(header).strip() for header in frame], first_row - 1, cells, True, numbers
    )


def _parquet_table(content: bytes, name: str) -> Table:
    try:
        _check_size(name, *typed.parquet_size(content))
        return _typed_table(name, typed.read_parquet(content), first_row=2)
    except (ArrowException, OSError):
        raise InputError(f"{name} is not a readable Parquet file.") from None


def _check_size(name: str, rows: int, size: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{name} has more than the limit of {MAX_ROWS:,} rows.")
    if size > MAX_BYTES:
        raise InputError(f"{name} holds more than the limit of {MAX_BYTES // 10**6:,} MB.")


def _assemble(
    name: str,
    rows: Iterator[NumberedRow],
    wanted: set[str],
    delimiter: str | None,
    header_row: int | None,
) -> Table:
    top = list(islice(rows, HEADER_SEARCH_ROWS))
    filled = [row for _, row in top if any(cell.strip() for cell in row)]
    if not filled:
        raise InputError(f"{name} is empty.")
    position, hits = _find_header([row for _, row in top], wanted)
    if header_row:
        position = min(header_row, len(top)) - 1
        hits = any(map(str.strip, top[position][1]))
    if not hits:
        raise InputError(
            f"{name} has no header row with the columns expected; it starts with "
            f"{', '.join(filled[0])[:80]!r}."
        )
    headers = [cell.strip() for cell in top[position][1]]
    while not headers[-1]:
        headers.pop()
    if len(headers) > MAX_COLUMNS:
        raise InputError(f"{name} has more than the limit of {MAX_COLUMNS:,} columns.")
    body = _even_rows(
        name, (top[position + 1 :], rows), len(headers), can_shift=delimiter is not None
    )
    chunks = []
    while chunk := dict(islice(body, ROWS_PER_CHUNK)):
        chunks.append(pd.DataFrame(list(chunk.values()), index=list(chunk), dtype="str"))
    if not chunks:
        raise NoRowsError(f"{name} has a header and no rows.")
    cells = pd.concat(chunks).apply(lambda column: column.str.strip())
    return Table(name, headers, top[position][0], cells, delimiter in (None, ","))


def _even_rows(
    name: str, sources: Iterable[Iterable[NumberedRow]], width: int, can_shift: bool
) -> Iterator[NumberedRow]:
    """Rows cut to the header's width. In text, one of another width may have shifted."""
    uneven = []
    for source in sources:
        for number, row in source:
            _check_size(name, number, 0)
            if not any(map(str.strip, row)):
                continue
            if can_shift and (len(row) < width or any(map(str.strip, row[width:]))):
                uneven.append(f"row {number}: {len(row)} cells, but the header has {width}")
            else:
                yield number, row[:width]
    if uneven:
        heading = f"{name} has rows that do not line up. Look for a missing or extra separator:"
        raise InputError(listing(heading, uneven))
