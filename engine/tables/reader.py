"""The one reader for every table: CSV or Excel in, text cells out. It interprets no value."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import openpyxl
import pandas as pd

from tandem.engine.conditions.base import folded
from tandem.engine.errors import InputError, listing
from tandem.engine.files import decoded, read_bytes

MAX_BYTES = 1_000_000_000
MAX_ROWS = 2_000_000
MAX_COLUMNS = 2_000
HEADER_SEARCH_ROWS = 50
DELIMITERS = ",;\t|"
ROWS_PER_CHUNK = 20_000

NumberedRow = tuple[int, list[str]]


@dataclass(frozen=True)
class Table:
    name: str
    headers: list[str]
    cells: pd.DataFrame  # columns by position; the index is the row number a spreadsheet shows
    decimal_point_likely: bool  # the format itself suggests that 1.234 is a little over one


def read_table(path: Path, landmarks: Collection[str]) -> Table:
    return parse_table(read_bytes(path, MAX_BYTES), path.name, landmarks)


def parse_table(content: bytes, name: str, landmarks: Collection[str]) -> Table:
    """`landmarks` are headers to expect: the first row with the most of them is the header."""
    wanted = {header_form(landmark) for landmark in landmarks}
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(
            f"{name} is an old or password-protected Excel file. Save it as .xlsx or CSV."
        )
    if content.startswith(b"PK\x03\x04"):
        return _assemble(name, _workbook_rows(content, name, wanted), wanted, True)
    text = decoded(content)
    delimiter = max(DELIMITERS, key=lambda mark: _find_header(_preview(text, mark), wanted)[1])
    return _assemble(name, _csv_rows(text, delimiter, name), wanted, delimiter == ",")


def header_form(header: str) -> str:
    return folded(re.sub(r"[_-]", " ", header))


def _find_header(rows: list[list[str]], wanted: set[str]) -> tuple[int, int]:
    """The header's position and how many landmarks it holds."""
    hits = [len({header_form(cell) for cell in row} & wanted) for row in rows]
    return (hits.index(max(hits)), max(hits)) if hits else (0, 0)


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
        if sum(part.file_size for part in ZipFile(io.BytesIO(content)).infolist()) > MAX_BYTES:
            raise InputError(f"{name} unpacks to more than {MAX_BYTES // 10**6:,} MB.")
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        hits = {
            sheet: _find_header(list(islice(_sheet_rows(sheet), HEADER_SEARCH_ROWS)), wanted)[1]
            for sheet in book.worksheets
        }
        tables = [sheet for sheet, count in hits.items() if count > max(hits.values()) / 2]
        if len(tables) > 1:
            titles = ", ".join(repr(sheet.title) for sheet in tables)
            raise InputError(f"{name} has this table on several sheets ({titles}). Keep one.")
        width = 0
        for number, row in enumerate(_sheet_rows((tables or book.worksheets)[0]), start=1):
            width = max(width, len(row))  # a workbook leaves out a row's last, empty cells
            yield number, row + [""] * (width - len(row))
    except (BadZipFile, KeyError, OSError, SyntaxError, ValueError):
        raise InputError(f"{name} is not a readable Excel workbook (.xlsx).") from None


def _sheet_rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs write a wrong size, which would cut rows off
    return ([_cell_text(cell) for cell in row] for row in sheet.iter_rows())


def _cell_text(cell: Any) -> str:
    """What the cell shows, as far as that changes its meaning."""
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, date):
        return value.strftime("%Y-%m-%d")
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    if re.fullmatch("00+", cell.number_format) and value == int(value):
        return str(int(value)).zfill(len(cell.number_format))
    percent = "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format)
    text = f"{value * 100 if percent else value:.15g}"
    # A fourth decimal keeps a true number from looking like thousands beside typed commas.
    return re.sub(r"(\.\d{3})$", r"\g<1>0", text) + "%" * percent


def _assemble(
    name: str, rows: Iterator[NumberedRow], wanted: set[str], decimal_point_likely: bool
) -> Table:
    top = list(islice(rows, HEADER_SEARCH_ROWS))
    filled = [row for _, row in top if any(cell.strip() for cell in row)]
    if not filled:
        raise InputError(f"{name} is empty.")
    position, hits = _find_header([row for _, row in top], wanted)
    if not hits:
        raise InputError(
            f"{name} has no header row with the expected columns; it starts with "
            f"{', '.join(filled[0])[:80]!r}."
        )
    headers = [cell.strip() for cell in top[position][1]]
    while not headers[-1]:
        headers.pop()
    if len(headers) > MAX_COLUMNS:
        raise InputError(f"{name} has more than the limit of {MAX_COLUMNS:,} columns.")
    body = _even_rows(name, (top[position + 1 :], rows), len(headers))
    chunks = []
    while chunk := dict(islice(body, ROWS_PER_CHUNK)):
        chunks.append(pd.DataFrame(list(chunk.values()), index=list(chunk), dtype="str"))
    if not chunks:
        raise InputError(f"{name} has a header and no rows.")
    cells = pd.concat(chunks).apply(lambda column: column.str.strip())
    return Table(name, headers, cells, decimal_point_likely)


def _even_rows(
    name: str, sources: Iterable[Iterable[NumberedRow]], width: int
) -> Iterator[NumberedRow]:
    """Rows cut to the header's width. One of another width may have shifted, so it is refused."""
    uneven = []
    for source in sources:
        for number, row in source:
            if number > MAX_ROWS:
                raise InputError(f"{name} has more than the limit of {MAX_ROWS:,} rows.")
            if not any(map(str.strip, row)):
                continue
            if len(row) < width or any(map(str.strip, row[width:])):
                uneven.append(f"row {number}: {len(row)} cells, but the header has {width}")
            else:
                yield number, row[:width]
    if uneven:
        heading = f"{name} has rows that do not line up. Look for a missing or extra separator:"
        raise InputError(listing(heading, uneven))
