"""Typed values from a table's text, with every faulty cell noted instead of raised."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from tandem.engine.common.errors import SCREENFUL, InputError, listing
from tandem.engine.common.names import folded
from tandem.engine.conditions.reading import (
    DateOrder,
    DecimalMark,
    Limits,
    ReadingSettings,
    Results,
)
from tandem.engine.conditions.variables import EMPTY_LIST, NO, YES, Variable, list_value
from tandem.engine.io.tables import dates, numbers
from tandem.engine.io.tables.table import Table

# In front of a cell, as in a spreadsheet: take the rest as it is written.
LITERAL = "'"
LIST_MARKS = "[;,|+]"
ADVICE = (
    "Correct the cells, or declare the file's own spellings: as not known (--missing), or as "
    "another value (`codes` in the condition file)."
)
SWAPPED = (
    "a spreadsheet seems to have swapped day and month in the dates up to the 12th, as it left all "
    "later ones as text; correct them, and write the whole column in one way"
)
FLAG_SPELLINGS = {
    **dict.fromkeys(["yes", "y", "true", "t", "1", "ja", "j", "wahr", "oui", "checked"], YES),
    **dict.fromkeys(["no", "n", "false", "f", "0", "nein", "falsch", "non", "unchecked"], NO),
}


@dataclass(frozen=True)
class Conventions:
    """The user's word on what a file leaves ambiguous."""

    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    results: Results | None = None
    limits: Limits | None = None


class Cells:
    """Reads columns of one table by position. Call `raise_faults` before using the values."""

    def __init__(self, table: Table, conventions: Conventions, usual: ReadingSettings) -> None:
        self._table, self._conventions, self._usual = table, conventions, usual
        self.shown: dict[str, str] = {}  # the conventions that the file's own values settle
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
        declared = dict.fromkeys(missing, "") | dict(codes)
        meanings = {code_forms(code)[1]: meaning for code, meaning in declared.items()}
        meanings |= {folded(code): meaning for code, meaning in declared.items()}

        def meant(text: str) -> str | None:
            if text.startswith(LITERAL):
                return text[1:].strip()
            items = re.split(f"({marks})", text) if marks else []
            return _look_up(
                meanings, text, "".join(meanings.get(folded(item), item) for item in items) or text
            )

        if meanings or texts.str.startswith(LITERAL).any():
            texts = each(texts, meant)
        return texts.where(texts != "").rename(column)

    def choices(
        self, texts: pd.Series, meaning: Callable[[str], str | None], expected: str
    ) -> pd.Series:
        values = each(texts, meaning)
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

    def numbers(self, columns: list[tuple[pd.Series, Variable, list[float]]]) -> list[pd.Series]:
        """All number columns together, because one's decimal mark can settle another's.

        Each comes with the numbers that stand for "not known" in it, however they are written.
        """
        read = [self._number_readings(texts, variable) for texts, variable, _ in columns]
        in_file = set().union(*map(_shown_conventions, read))
        self._note_shown("decimal", in_file)
        results = []
        for (texts, variable, unknown), both in zip(columns, read, strict=True):
            marks = _shown_conventions(both) or in_file
            if not marks and self._table.decimal_point_likely:
                marks = set() if texts.str.contains(",").any() else {"."}
            values = self._settle(
                texts,
                both,
                _agreed(self._conventions.decimal, self._usual.decimal, marks),
                "a number",
                "the mark could be for decimals or thousands; name the decimal mark (--decimal)",
            )
            if unknown:
                is_literal = self._table.cells[texts.name].str.startswith(LITERAL)
                values = values.mask(values.isin(unknown) & ~is_literal)
            values = self._beyond_limits(texts, values)
            if variable.range:
                low, high = variable.range
                expected = f"expected {low:g} to {high:g} {variable.unit}".strip()
                self.fault(texts.name, (values < low) | (values > high), expected)
            results.append(values)
        return results

    def _number_readings(self, texts: pd.Series, variable: Variable) -> pd.DataFrame:
        if texts.name in self._table.number_columns:
            return _readings(texts, _exact)

        def read(distinct: pd.Series) -> pd.DataFrame:
            bare = distinct.str.replace(numbers.LIMIT_SIGN, "", regex=True)
            return numbers.readings(bare, variable.unit)

        return _readings(texts, read)

    def _beyond_limits(self, texts: pd.Series, values: pd.Series) -> pd.Series:
        signed = texts.drop_duplicates().loc[
            lambda distinct: distinct.str.contains(numbers.LIMIT_SIGN)
        ]
        if signed.empty:
            return values
        is_beyond = texts.isin(signed) & values.notna()
        rule = self._conventions.limits or self._usual.limits
        if rule is None:
            self.fault(
                texts.name, is_beyond, "say what a value beyond a limit counts as (--limits)"
            )
        elif rule == "half":
            return values.mask(texts.str.startswith(("<", "≤")), values / 2)
        return values.mask(is_beyond) if rule == "unknown" else values

    def dates(self, columns: list[pd.Series]) -> list[pd.Series]:
        table, stated = self._table, self._conventions.date_order
        read = [_readings(texts, partial(dates.readings, epoch=table.epoch)) for texts in columns]
        in_file = set().union(*map(_shown_conventions, read))
        self._note_shown("date_order", in_file)
        results = []
        for texts, both in zip(columns, read, strict=True):
            if table.has_typed_dates:
                self.fault(texts.name, dates.swapped_by_a_spreadsheet(texts, both), SWAPPED)
            if stated:
                is_against = both[stated].isna() & both.notna().any(axis=1)
                self.fault(texts.name, is_against, f"this is not {stated} (--date-order)")
            orders = _agreed(stated, self._usual.date_order, _shown_conventions(both) or in_file)
            doubt = "day and month could be either way round; name the date order (--date-order)"
            results.append(self._settle(texts, both, orders, "a date such as 2024-03-31", doubt))
        return results

    def _note_shown(self, name: str, conventions: set[str]) -> None:
        if len(conventions) == 1:
            self.shown[name] = next(iter(conventions))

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
        if not (is_faulty := where.to_numpy(dtype=bool)).any():
            return
        earlier = self.faulty_rows(column)
        rows = where.index[is_faulty].difference(earlier)
        self._faulty[column] = earlier.union(rows)
        self._fault_count += len(rows)
        for row in rows[:SCREENFUL]:
            value = self._table.cells.at[row, column]
            found = repr(value[:60]) if value else "empty"
            cause = message if isinstance(message, str) else message[row]
            place = f"{self._table.row_name(row)}, column {self._table.headers[column]!r}"
            self._faults.append((row, column, f"{place}: {found}; {cause}"))

    def faulty_rows(self, column: int) -> pd.Index:
        return self._faulty.get(column, pd.Index([], dtype=int))

    def raise_faults(self, advice: str = ADVICE) -> None:
        if self._faults:
            lines = [line for *_, line in sorted(self._faults)]
            message = listing(f"{self._table.name} has problems:", lines, self._fault_count)
            raise InputError(f"{message}\n{advice}".strip())


def _agreed(stated: str | None, usual: str | None, shown: set[str]) -> set[str]:
    """A file that contradicts the condition's earlier ones leaves two, and so is asked about."""
    return {stated} if stated else shown | {usual} if usual else shown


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
    one, other = both.notna().to_numpy().T
    return set(both.columns[[(one & ~other).any(), (other & ~one).any()]])


def each(texts: pd.Series, meaning: Callable[[str], str | None]) -> pd.Series:
    """Asks for the meaning of each distinct text once."""
    codes, distinct = pd.factorize(texts.array)
    meant = [meaning(text) for text in distinct.tolist()]
    if meant == distinct.tolist():
        return texts.astype("str")
    values = pd.array(meant, dtype="str").take(codes, allow_fill=True)
    return pd.Series(values, texts.index, name=texts.name)


def state_meaning(variable: Variable) -> Callable[[str], str | None]:
    known = {folded(state): state for state in variable.states}
    if variable.type == "list":
        return lambda text: _as_list(text, known)
    if variable.type in ("flag", "event"):
        known |= FLAG_SPELLINGS
    return lambda text: _look_up(known, text)


def code_forms(text: str) -> tuple[str, str]:
    """Spreadsheets and data frames write the code 2 as 2.0 in a column with gaps."""
    return folded(text), re.sub(r"^(-?\d+)[.,]0+$", r"\1", folded(text).replace("−", "-"))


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
