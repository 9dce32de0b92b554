"""The sheets of .xlsx and .xls files: their values, and the formatting that changes a meaning."""

import io
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property, partial
from typing import Any
from xml.etree.ElementTree import fromstring

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xlrd
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils import column_index_from_string
from python_calamine import CalamineWorkbook

from tandem.engine.common.errors import InputError, listing
from tandem.engine.io.tables.table import check_size

Cell = tuple[int, int]  # its row and column, from 0
EPOCHS = date(1899, 12, 30), date(1904, 1, 1)
# The reader holds every cell between the first value and the last, however empty.
MOST_EMPTY_CELLS = 20_000_000

_CELL = rb"<(?:\w+:)?c (?=[^>]*?\br=\"([A-Z]+)(\d+)\")"
_FILLED = re.compile(_CELL + rb"[^>]*(?<!/)><(?!/)")
_FORMULA = re.compile(
    _CELL + rb"([^>]*)><(?:\w+:)?f\b(?:[^>]*/>|[^>]*>[^<]*<[^>]*>)(?:<(?:\w+:)?v>([^<]*))?"
)
_HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row (?=[^>]*?\bhidden="(?:1|true)")[^>]*?\br="(\d+)"')


@dataclass(frozen=True)
class Worksheet:
    values: list[list[Any]]
    merged: list[tuple[Cell, Cell]] = field(default_factory=list)
    hidden_rows: list[int] = field(default_factory=list)  # as the spreadsheet numbers them
    formats: dict[Cell, str] = field(default_factory=dict)  # where they pad or show a percentage
    uncomputed: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Workbook:
    visible: Mapping[str, Callable[[], Worksheet]]
    hidden: Mapping[str, Callable[[], Worksheet]]
    epoch: date


def is_padded(number_format: str) -> bool:
    return bool(re.fullmatch("00+", number_format))


def _changes_meaning(number_format: str) -> bool:
    return is_padded(number_format) or "%" in re.sub(r'"[^"]*"|\\.', "", number_format)


def open_xlsx(content: bytes, name: str) -> Workbook:
    book, visible, hidden = _Xlsx(content, name), {}, {}
    for sheet, link in book.package.parser.find_sheets():
        if link.Type.endswith("/worksheet"):
            read = partial(book.sheet, sheet.name, link.target)
            if sheet.state == "visible":
                visible[sheet.name] = read
            else:
                hidden[sheet.name] = read
    return Workbook(visible, hidden, book.package.wb.epoch.date())


class _Xlsx:
    """Calamine reads the values fast, but knows no formats, hidden rows or formulas."""

    def __init__(self, content: bytes, name: str) -> None:
        self.name, self.content = name, content
        self.package = ExcelReader(io.BytesIO(content), read_only=True, keep_links=False)
        check_size(name, size=sum(part.file_size for part in self.package.archive.infolist()))
        self.package.read_manifest()
        self.package.read_workbook()

    @cached_property
    def values(self) -> CalamineWorkbook:
        return CalamineWorkbook.from_filelike(io.BytesIO(self.content))

    def sheet(self, title: str, part: str) -> Worksheet:
        xml = self.package.archive.read(part)
        self._check_extent(title, xml)
        sheet = self.values.get_sheet_by_name(title, load_merged_cells=True)
        return Worksheet(
            sheet.to_python(skip_empty_area=False, preserve_errors=True),
            sheet.merged_cell_ranges,
            list(map(int, _HIDDEN_ROW.findall(xml))) if _has(xml, "hidden=") else [],
            self._formats(xml),
            self._uncomputed(xml) if _has(xml, "[<:]f[ >]") else [],
        )

    def _check_extent(self, title: str, xml: bytes) -> None:
        if _is_compact(xml):
            return
        cells = _FILLED.findall(xml)
        letters = {column for column, _ in cells}
        last = max(letters, key=lambda column: (len(column), column), default=b"A").decode()
        rows = max((int(row) for _, row in cells), default=0)
        if rows * column_index_from_string(last) > MOST_EMPTY_CELLS + 10 * len(cells):
            raise InputError(
                f"{self.name}, sheet {title!r}, has stray values far from its table, as far as "
                f"column {last} and row {rows}. Delete them."
            )

    def _formats(self, xml: bytes) -> dict[Cell, str]:
        if "xl/styles.xml" not in self.package.valid_files:
            return {}
        styles = fromstring(self.package.archive.read("xl/styles.xml"))
        codes = BUILTIN_FORMATS | {
            int(code.attrib["numFmtId"]): code.attrib["formatCode"]
            for code in styles.iterfind("{*}numFmts/{*}numFmt")
        }
        formats = {}
        for number, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
            if _changes_meaning(code := codes.get(int(style.get("numFmtId", 0)), "")):
                for tag in _cells_with(xml, number):
                    if not (place := re.match(_CELL, tag)):
                        raise InputError(f"Open {self.name} in Excel and save it again.")
                    column = column_index_from_string(place[1].decode())
                    formats[int(place[2]) - 1, column - 1] = code
        return formats

    def _uncomputed(self, xml: bytes) -> list[str]:
        """A program that writes a formula leaves its result out, or writes 0 for every one."""
        formulas = _FORMULA.findall(xml)
        book = self.package.archive.read(self.package.parser.workbook_part_name)
        are_stand_ins = re.search(rb'fullCalcOnLoad="(1|true)"', book) and all(
            result in (b"", b"0") for *_, result in formulas
        )
        return [
            (column + row).decode()
            for column, row, attributes, result in formulas
            if (not result and b't="str"' not in attributes) or (result and are_stand_ins)
        ]


def _has(xml: bytes, pattern: str) -> bool:
    """Arrow's regular expressions scan many times as fast as Python's."""
    offsets = pa.py_buffer(np.array([0, len(xml)], np.int64))
    whole = pa.Array.from_buffers(pa.large_binary(), 1, [None, offsets, pa.py_buffer(xml)])
    return bool(pc.match_substring_regex(whole, pattern)[0].as_py())


def _is_compact(xml: bytes) -> bool:
    """Whether all cells, even empty ones, plainly lie close together, as in most sheets."""
    last_row = re.match(rb' r="[A-Z]*(\d{1,7})"', xml[xml.rfind(b' r="') :][:20])
    if not last_row:
        return False
    # Round limits, with a pattern for an address beyond each: 59,999 rows and column BZ, say.
    lead, digits = int(last_row[1][:1]), len(last_row[1])
    rows = (lead + 1) * 10 ** (digits - 1)
    lower = rf"\d{{{digits + 1}}}" + rf"|[{lead + 1}-9]\d{{{digits - 1}}}" * (lead < 9)
    allowed = MOST_EMPTY_CELLS + (10 * xml.count(b"</v>") if rows > MOST_EMPTY_CELLS / 702 else 0)
    alphabets = min(allowed // rows // 26, 27)
    wider = "[A-Z]{3}" + f"|[{chr(64 + alphabets)}-Z][A-Z]" * (alphabets < 27)
    return alphabets > 0 and not _has(xml, f'r="(?:{wider}|[A-Z]+(?:{lower}))')


def _cells_with(xml: bytes, style: int) -> Iterator[bytes]:
    """The opening tags of the cells in a style."""
    for found in re.finditer(rb's="%d"(?<=\ss="%d")[^>]*' % (style, style), xml):
        tag = xml[xml.rfind(b"<", 0, found.start()) : found.end()]
        if re.match(rb"<(?:\w+:)?c ", tag):
            yield tag


def open_xls(content: bytes, name: str) -> Workbook:
    book = xlrd.open_workbook(file_contents=content, formatting_info=True, logfile=io.StringIO())
    visible, hidden = (
        {
            sheet.name: partial(_xls_sheet, sheet)
            for sheet in book.sheets()
            if bool(sheet.visibility) == is_hidden
        }
        for is_hidden in (False, True)
    )
    return Workbook(visible, hidden, EPOCHS[book.datemode])


def _xls_sheet(sheet: Any) -> Worksheet:
    book, formats = sheet.book, {}
    codes = [book.format_map[style.format_key].format_str or "" for style in book.xf_list]
    special = {number: code for number, code in enumerate(codes) if _changes_meaning(code)}
    converters = {
        xlrd.XL_CELL_DATE: partial(xlrd.xldate_as_datetime, datemode=book.datemode),
        xlrd.XL_CELL_BOOLEAN: bool,
        xlrd.XL_CELL_ERROR: xlrd.error_text_from_code.get,
    }
    values = [sheet.row_values(row) for row in range(sheet.nrows)]
    for row, cells in enumerate(sheet.get_rows()):
        for column, cell in enumerate(cells):
            if cell.ctype in converters:
                values[row][column] = converters[cell.ctype](cell.value)
            elif cell.xf_index in special:
                formats[row, column] = special[cell.xf_index]
    return Worksheet(
        values,
        [((top, left), (end - 1, right - 1)) for top, end, left, right in sheet.merged_cells],
        [row + 1 for row, details in sheet.rowinfo_map.items() if details.hidden],
        formats,
    )


def refuse_uncomputed(name: str, sheet: Worksheet) -> None:
    if sheet.uncomputed:
        heading = f"{name} has formulas with no result. Open it in Excel and save it. They are in:"
        raise InputError(listing(heading, sheet.uncomputed))
