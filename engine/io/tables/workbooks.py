"""Excel and Parquet files as rows of text."""

import io
import re
from collections.abc import Iterator
from datetime import date
from typing import Any
from zipfile import ZipFile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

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


def parquet_size(content: bytes) -> tuple[int, int]:
    """Its rows, and its bytes when unpacked."""
    metadata = pq.read_metadata(io.BytesIO(content))
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    return metadata.num_rows, sum(group.total_byte_size for group in groups)


def parquet_rows(content: bytes) -> Rows:
    file = pq.ParquetFile(io.BytesIO(content))
    yield file.schema_arrow.names
    for batch in file.iter_batches():
        yield from map(list, zip(*map(_column_texts, batch.columns), strict=True))


def _column_texts(column: pa.Array) -> list[str]:
    if pa.types.is_floating(column.type):
        texts = column.cast(pa.string()).to_pylist()
        return ["" if text in (None, "nan") else _unmistakable(text) for text in texts]
    values = column.to_pylist()
    if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
        return ["" if items is None else "; ".join(map(str, items)) or "none" for items in values]
    return ["" if value is None else str(value) for value in values]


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
