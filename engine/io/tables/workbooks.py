"""The table in an Excel workbook, as it looks on the screen."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from functools import lru_cache
from itertools import islice
from struct import error as PackingError
from zipfile import BadZipFile
from zlib import error as CompressionError

from python_calamine import CalamineError, CellError
from xlrd import XLRDError
from xlrd.compdoc import CompDocError

from tandem.engine.common.errors import InputError, listing, unknown_name
from tandem.engine.io.tables.grid import HEADER_SEARCH_ROWS, find_header, table_in
from tandem.engine.io.tables.numbers import unmistakable
from tandem.engine.io.tables.table import Table
from tandem.engine.io.tables.worksheets import (
    Workbook,
    Worksheet,
    is_padded,
    open_xls,
    open_xlsx,
    refuse_uncomputed,
)

XLSX, XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
DISTINCT_NUMBERS = 200_000  # whose texts are remembered
UNREADABLE = (
    *(BadZipFile, CompressionError, CalamineError, XLRDError, CompDocError, PackingError),
    *(AssertionError, LookupError, OSError, OverflowError, SyntaxError, TypeError, ValueError),
)


def is_workbook(content: bytes) -> bool:
    return content.startswith((XLSX, XLS))


def sheet_titles(content: bytes, name: str) -> list[str]:
    """The visible ones first. None for a file that is no readable workbook."""
    try:
        book = _open(content, name) if is_workbook(content) else None
    except UNREADABLE:
        return []
    return [*book.visible, *book.hidden] if book else []


def read(
    content: bytes, name: str, wanted: set[str], header_row: int | None, title: str | None
) -> Table:
    try:
        book = _open(content, name)
        title, sheet = _chosen(book, name, wanted, title)
    except UNREADABLE:
        raise InputError(
            f"{name} is not a readable Excel workbook, or it has a password."
        ) from None
    refuse_uncomputed(name, sheet)
    table = table_in(name, enumerate(_rows(sheet), start=1), wanted, None, header_row)
    notes = [f"Read from the sheet {title!r}."] * (len(book.visible) + len(book.hidden) > 1)
    if hidden := [f"row {row}" for row in table.cells.index.intersection(sheet.hidden_rows)]:
        heading = "Hidden or filtered out in the sheet, and read all the same:"
        notes.append(listing(heading, hidden))
    return replace(table, notes=(*notes, *table.notes), has_typed_dates=True, epoch=book.epoch)


def _open(content: bytes, name: str) -> Workbook:
    return (open_xlsx if content.startswith(XLSX) else open_xls)(content, name)


def _chosen(
    book: Workbook, name: str, wanted: set[str], title: str | None
) -> tuple[str, Worksheet]:
    if title is not None:
        if title not in (readers := {**book.visible, **book.hidden}):
            raise InputError(f"{name}: {unknown_name('sheet', title, readers)}.")
        return title, readers[title]()
    sheets = {title: read() for title, read in book.visible.items()}
    hits = {
        title: find_header(list(islice(_rows(sheet), HEADER_SEARCH_ROWS)), wanted)[1]
        for title, sheet in sheets.items()
    }
    tables = [title for title in sheets if hits[title] > max(hits.values()) / 2]
    if len(tables) > 1:
        raise InputError(
            f"{name} has a table on several sheets ({', '.join(map(repr, tables))}). "
            "Name the one to read (--sheet)."
        )
    title = (tables or list(sheets))[0]
    return title, sheets[title]


def _rows(sheet: Worksheet) -> Iterator[list[str]]:
    """A cell that is merged downwards holds for each of its rows."""
    special: dict[int, dict[int, str]] = {}
    for (row, column), code in sheet.formats.items():
        if row < len(sheet.values) and column < len(sheet.values[row]):
            special.setdefault(row, {})[column] = _formatted(sheet.values[row][column], code)
    for (top, left), (bottom, _) in sheet.merged:
        if top < len(sheet.values) and left < len(sheet.values[top]):
            text = special.get(top, {}).get(left, _shown(sheet.values[top][left]))
            for row in range(top + 1, min(bottom + 1, len(sheet.values))):
                special.setdefault(row, {})[left] = text
    number_text = lru_cache(DISTINCT_NUMBERS)(_shown)
    for number, values in enumerate(sheet.values):
        texts = [
            value
            if type(value) is str
            else number_text(value)
            if type(value) is float
            else _shown(value)
            for value in values
        ]
        for column, text in special.get(number, {}).items():
            texts[column] = text
        yield texts


def _shown(value: object) -> str:
    if isinstance(value, CellError):
        return value.value
    if isinstance(value, date):
        return f"{value.year:04}-{value.month:02}-{value.day:02}"
    return unmistakable(f"{value:.15g}") if type(value) is float else str(value)


def _formatted(value: object, number_format: str) -> str:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return _shown(value)
    if not is_padded(number_format):
        return unmistakable(f"{value * 100:.15g}") + "%"
    return _shown(value).zfill(len(number_format) * (value == int(value)))
