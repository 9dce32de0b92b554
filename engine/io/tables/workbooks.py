"""Excel workbooks as rows of text."""

import io
import re
from collections.abc import Iterator
from datetime import date
from typing import Any
from zipfile import ZipFile

import openpyxl

Rows = Iterator[list[str]]


def unpacked_size(workbook: bytes) -> int:
    return sum(part.file_size for part in ZipFile(io.BytesIO(workbook)).infolist())


def has_uncomputed_formula(workbook: bytes) -> bool:
    """A program can write a formula without its result, which would read as an empty cell."""
    archive = ZipFile(io.BytesIO(workbook))
    bare = rb'<c (?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
    return any(
        re.search(bare, archive.read(name)) for name in archive.namelist() if "worksheets/" in name
    )


def sheets(workbook: bytes) -> list[Any]:
    return openpyxl.load_workbook(io.BytesIO(workbook), read_only=True, data_only=True).worksheets


def sheet_rows(sheet: Any) -> Rows:
    sheet.reset_dimensions()  # some programs write a wrong size, which would cut rows off
    width = 0
    for cells in sheet.iter_rows():
        width = max(width, len(cells))  # a workbook leaves out a row's last, empty cells
        yield [_cell_text(cell) for cell in cells] + [""] * (width - len(cells))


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
    if "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format):
        return _unmistakable(f"{value * 100:.15g}") + "%"
    return str(value) if isinstance(value, int) else _unmistakable(f"{value:.15g}")


def _unmistakable(number: str) -> str:
    """A fourth decimal keeps a true number from looking like thousands beside typed commas."""
    return re.sub(r"(\.\d{3})$", r"\g<1>0", number)
