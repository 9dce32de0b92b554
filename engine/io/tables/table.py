"""A file's table as cells of text, with what the file itself says about its columns."""

import re
from dataclasses import dataclass, field
from datetime import date

import pandas as pd

from tandem.engine.common.errors import InputError
from tandem.engine.common.names import folded

MAX_BYTES = 1_000_000_000
MAX_ROWS = 2_000_000
MAX_COLUMNS = 2_000


class NoRowsError(InputError):
    pass


@dataclass(frozen=True)
class Definition:
    """Of one column, from a data dictionary, a statistics file or the table's shape."""

    label: str = ""
    type: str = ""  # number, flag, category, date or text
    choices: dict[str, str] = field(default_factory=dict)  # the label of each code
    marked: dict[str, str] = field(default_factory=dict)  # labelled values among measurements
    is_per_patient: bool = False  # in a table that has other columns for each visit
    section: str = ""  # a heading over several columns
    is_unnamed: bool = False
    is_bookkeeping: bool = False
    is_later: bool = False  # recorded after the treatment began
    is_baseline: bool = False  # the first of several visits' values


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    headers: list[str]
    header_row: int
    cells: pd.DataFrame  # columns by position; the index is the row number a spreadsheet shows
    decimal_point_likely: bool  # the format itself suggests that 1.234 is a little over one
    number_columns: frozenset[int] = frozenset()  # those that came typed as numbers
    definitions: dict[int, Definition] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    has_typed_dates: bool = False
    epoch: date | None = None  # from which a workbook counts its days
    # Where a patient's rows each hold only some of the columns: the `event` and the `instance`.
    parts: pd.DataFrame | None = None
    row_names: pd.Series | None = None  # where one row of the file became several

    @property
    def has_events(self) -> bool:
        """REDCap's, in which an outcome stands on the row of the follow-up that found it."""
        return self.parts is not None and self.row_names is None and any(self.parts["event"])

    def definition(self, place: int) -> Definition:
        return self.definitions.get(place, Definition())

    def row_name(self, row: int) -> str:
        return f"row {row if self.row_names is None else self.row_names[row]}"

    def labelled(self, place: int) -> pd.Series:
        """The column with labels in place of codes."""
        texts, choices = self.cells[place], self.definition(place).choices
        return texts.map(choices).astype("str").fillna(texts) if choices else texts

    def first_rows(self) -> pd.DataFrame:
        named = {header: self.labelled(place).head(8) for place, header in enumerate(self.headers)}
        return pd.DataFrame(named)


def header_form(header: str) -> str:
    return folded(re.sub(r"^'|[_-]", " ", header))


def check_size(name: str, rows: int = 0, size: int = 0, columns: int = 0) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{name} has more than the limit of {MAX_ROWS:,} rows.")
    if size > MAX_BYTES:
        raise InputError(f"{name} holds more than the limit of {MAX_BYTES // 10**6:,} MB.")
    if columns > MAX_COLUMNS:
        raise InputError(f"{name} has more than the limit of {MAX_COLUMNS:,} columns.")
