"""Typed values from a table's text, with every faulty cell noted instead of raised."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd

from tandem.engine.common.errors import SCREENFUL, InputError, listing
from tandem.engine.common.names import folded
from tandem.engine.conditions.variables import EMPTY_LIST, NO, YES, Variable, list_value
from tandem.engine.io.tables import dates, numbers
from tandem.engine.io.tables.reader import Table

# In front of a cell, as in a spreadsheet: take the rest as it is written.
LITERAL = "'"
LIST_MARKS = "[;,|+]"
ADVICE = (
    "Correct the cells, or declare the file's own spellings: as not known "
    "(`missing` in the condition file) or as another value (`codes`)."
)
FLAG_SPELLINGS = {
    **dict.fromkeys(["yes", "y", "true", "t", "1", "1.0", "ja", "wahr", "oui"], YES),
    **dict.fromkeys(["no", "n", "false", "f", "0", "0.0", "nein", "falsch", "non"], NO),
}


@dataclass(frozen=True)
class Conventions:
    """The user's word on what a file leaves ambiguous."""

    decimal: Literal[".", ","] | None = None
    date_order: Literal["day-first", "month-first"] | None = None
    outcomes_on_next_row: bool = False


class Cells:
    """Reads columns of one table by position. Call `raise_faults` before using the values."""

    def __init__(self, table: Table, conventions: Conventions) -> None:
        self._table = table
        self._conventions = conventions
        self._faults: list[tuple[int, int, str]] = []
        self._fault_count = 0
        self._faulty: dict[int, pd.Index] = {}

    def text(
        self, column: int, codes: Mapping[str, str], missing: Collection[str] = (), marks: str = ""
    ) -> pd.Series:
        """The column with the file's codes replaced, and NaN for "not known".

        Where a cell can hold several items between `marks`, codes apply to each of them too.
        """
        texts = self._table.cells[column]
        meanings = dict.fromkeys(map(folded, missing), "") | {
            folded(code): meaning for code, meaning in codes.items()
        }

        def meant(text: str) -> str | None:
            if text.startswith(LITERAL):
                return text[1:].strip()
            items = re.split(f"({marks})", text) if marks else []
            return _look_up(
                meanings, text, "".join(meanings.get(folded(item), item) for item in items) or text
            )

        if meanings or texts.str.startswith(LITERAL).any():
            texts = _each(texts, meant)
        return texts.where(texts != "").rename(column)

    def choices(
        self, texts: pd.Series, meaning: Callable[[str], str | None], expected: str
    ) -> pd.Series:
        values = _each(texts, meaning)
        self.fault(texts.name, texts.notna() & values.isna(), f"expected {expected}")
        return values

    def states(self, texts: pd.Series, variable: Variable) -> pd.Series:
        levels = ", ".join(variable.levels)
        expected = {
            "flag": "yes or no",
            "event": "yes, no, or other for a competing event",
            "list": f"{EMPTY_LIST}, or any of {levels} with ; between",
        }
        return self.choices(
            texts, state_meaning(variable), expected.get(variable.type, f"one of {levels}")
        )

    def numbers(self, columns: list[tuple[pd.Series, Variable]]) -> list[pd.Series]:
        """All number columns together, because one's decimal mark can settle another's."""
        read = [
            _readings(
                texts,
                _exact
                if texts.name in self._table.number_columns
                else partial(numbers.readings, unit=variable.unit),
            )
            for texts, variable in columns
        ]
        in_file = set().union(*map(_shown_conventions, read))
        results = []
        for (texts, variable), both in zip(columns, read, strict=True):
            marks = _shown_conventions(both) or in_file
            if not marks and self._table.decimal_point_likely:
                marks = set() if texts.str.contains(",").any() else {"."}
            values = self._settle(
                texts,
                both,
                {self._conventions.decimal} if self._conventions.decimal else marks,
                "a number",
                "the mark could be for decimals or thousands; name the decimal mark (--decimal)",
            )
            if variable.range:
                low, high = variable.range
                expected = f"expected {low:g} to {high:g} {variable.unit}".strip()
                self.fault(texts.name, (values < low) | (values > high), expected)
            results.append(values)
        return results

    def dates(self, columns: list[pd.Series]) -> list[pd.Series]:
        read = [_readings(texts, dates.readings) for texts in columns]
        in_file = set().union(*map(_shown_conventions, read))
        stated = self._conventions.date_order
        return [
            self._settle(
                texts,
                both,
                {stated} if stated else _shown_conventions(both) or in_file,
                "a date such as 2024-03-31",
                "day and month could be either way round; name the date order (--date-order)",
            )
            for texts, both in zip(columns, read, strict=True)
        ]

    def _settle(
        self, texts: pd.Series, both: pd.DataFrame, shown: set[str], expected: str, doubt: str
    ) -> pd.Series:
        """Chooses between two readings of a column, given the conventions that the file shows."""
        one, other = both.iloc[:, 0], both.iloc[:, 1]
        values = one.fillna(other)
        self.fault(texts.name, texts.notna() & values.isna(), f"expected {expected}")
        differ = one.notna() & other.notna() & (one != other)
        if len(shown) != 1:
            self.fault(texts.name, differ, doubt)
            return values.mask(differ)
        return values.mask(differ, both[next(iter(shown))])

    def fault(self, column: int, where: pd.Series, message: str | pd.Series) -> None:
        """Notes the cells of `column` at the rows that `where` marks, each cell once."""
        earlier = self.faulty_rows(column)
        rows = where.index[where.to_numpy(dtype=bool)].difference(earlier)
        self._faulty[column] = earlier.union(rows)
        self._fault_count += len(rows)
        for row in rows[:SCREENFUL]:
            value = self._table.cells.at[row, column]
            found = repr(value[:60]) if value else "empty"
            cause = message if isinstance(message, str) else message[row]
            place = f"row {row}, column {self._table.headers[column]!r}"
            self._faults.append((row, column, f"{place}: {found}; {cause}"))

    def faulty_rows(self, column: int) -> pd.Index:
        return self._faulty.get(column, pd.Index([], dtype=int))

    def raise_faults(self, advice: str = ADVICE) -> None:
        if self._faults:
            lines = [line for *_, line in sorted(self._faults)]
            message = listing(f"{self._table.name} has problems:", lines, self._fault_count)
            raise InputError(f"{message}\n{advice}".strip())


def _readings(texts: pd.Series, read: Callable[[pd.Series], pd.DataFrame]) -> pd.DataFrame:
    """Reads each distinct text once."""
    codes, distinct = pd.factorize(texts)
    return read(pd.Series(distinct, dtype="str")).reindex(codes).set_axis(texts.index)


def _exact(texts: pd.Series) -> pd.DataFrame:
    """A typed number reads the same under either decimal mark."""
    values = texts.where(np.isfinite(pd.to_numeric(texts, errors="coerce"))).astype(float)
    return pd.DataFrame({".": values, ",": values})


def _shown_conventions(both: pd.DataFrame) -> set[str]:
    """The conventions under which alone some value of the column makes sense."""
    valid = both.notna()
    return set(both.columns[valid[valid.sum(axis=1) == 1].any()])


def _each(texts: pd.Series, meaning: Callable[[str], str | None]) -> pd.Series:
    return texts.map({text: meaning(text) for text in texts.dropna().unique()}).astype("str")


def state_meaning(variable: Variable) -> Callable[[str], str | None]:
    known = {folded(state): state for state in variable.states}
    if variable.type == "list":
        return lambda text: _as_list(text, known)
    if variable.type in ("flag", "event"):
        known |= FLAG_SPELLINGS
    return lambda text: _look_up(known, text)


def code_forms(text: str) -> tuple[str, str]:
    """Spreadsheets and data frames write the code 2 as 2.0 in a column with gaps."""
    return folded(text), re.sub(r"^(-?\d+)[.,]0$", r"\1", folded(text))


def _look_up(meanings: Mapping[str, str], text: str, default: str | None = None) -> str | None:
    return next((meanings[form] for form in code_forms(text) if form in meanings), default)


def _as_list(text: str, known: Mapping[str, str]) -> str | None:
    if folded(text) in (EMPTY_LIST, NO):
        return EMPTY_LIST
    items = [folded(item) for item in re.split(LIST_MARKS, text) if item.strip()]
    items = [item for item in items if item != EMPTY_LIST] or items
    if items and set(items) == {EMPTY_LIST}:
        return EMPTY_LIST
    if not items or any(item not in known for item in items):
        return None
    return list_value([known[item] for item in items], tuple(known.values()))
