"""The one reader for every table: a file or a DataFrame in, and cells of text out."""

import io
from collections.abc import Collection
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from tandem.engine.common.errors import InputError
from tandem.engine.common.files import decoded, read_bytes
from tandem.engine.io.tables import delimited, redcap, statistical, typed, workbooks
from tandem.engine.io.tables.table import MAX_BYTES, Table, check_size, header_form

TableSource: TypeAlias = pd.DataFrame | Path | str | io.BytesIO  # an upload is bytes with a name


def read_table(
    source: TableSource,
    landmarks: Collection[str],
    header_row: int | None = None,
    sheet: str | None = None,
    dictionary: TableSource | None = None,
) -> Table:
    """`dictionary` is a REDCap export's data dictionary, or a SAS file's catalogue of formats."""
    if isinstance(source, pd.DataFrame):
        table = typed.typed_table("The DataFrame", source, first_row=0)
    else:
        content, name = _content(source)
        if statistical.format_of(content, name) == statistical.SAS and dictionary is not None:
            return statistical.read(content, name, catalogue=_content(dictionary)[0])
        # A labelled export has none of the headers that the condition knows.
        landmarks = landmarks if dictionary is None else ()
        table = _table(content, name, landmarks, header_row, sheet)
    fields = None if dictionary is None else read_table(dictionary, redcap.DICTIONARY_HEADERS)
    return redcap.understood(table, fields)


def parse_table(content: bytes, name: str, landmarks: Collection[str] = ()) -> Table:
    """`landmarks` are headers to expect: the first row with the most of them is the header."""
    return redcap.understood(_table(content, name, landmarks, None, None), None)


def _content(source: TableSource) -> tuple[bytes, str]:
    if isinstance(source, io.BytesIO):
        return source.getvalue(), source.name
    return read_bytes(Path(source), MAX_BYTES), Path(source).name


def _table(
    content: bytes, name: str, landmarks: Collection[str], header_row: int | None, sheet: str | None
) -> Table:
    wanted = {header_form(landmark) for landmark in landmarks}
    if workbooks.is_workbook(content):
        return workbooks.read(content, name, wanted, header_row, sheet)
    if sheet is not None:
        raise InputError(f"{name} is not a workbook, so it has no sheet {sheet!r}.")
    if content.startswith(b"PAR1"):
        return typed.parquet_table(content, name)
    if statistical.format_of(content, name):
        return statistical.read(content, name)
    check_size(name, content.count(b"\n"), len(content))
    return delimited.read(decoded(content), name, wanted, header_row)
