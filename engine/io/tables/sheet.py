"""A table's columns under their keys. Every kind of file is read through this."""

from collections.abc import Iterable, Mapping

import pandas as pd

from tandem.engine.common.names import folded
from tandem.engine.conditions.schema import DATE, PATIENT, UNDATED
from tandem.engine.conditions.variables import Variable
from tandem.engine.conditions.visits import DAY
from tandem.engine.io.tables.cells import Cells, Conventions
from tandem.engine.io.tables.headers import Layout, match_columns
from tandem.engine.io.tables.reader import Table

SUMMARY_WORDS = r"(totals?|sum|summe|mean|average|median):?"


class Sheet:
    """Faults are noted as the columns are read. Call `cells.raise_faults` before using them."""

    def __init__(
        self, table: Table, layout: Layout, conventions: Conventions, required: list[str]
    ) -> None:
        self.table, self.layout = table, layout
        self.columns = match_columns(table, layout, required)
        self.cells = Cells(table, conventions)

    def fault(self, key: str, where: pd.Series, message: str | pd.Series) -> None:
        if key in self.columns:
            self.cells.fault(self.columns[key], where, message)

    def text(self, key: str, marks: str = "") -> pd.Series:
        if key not in self.columns:
            return pd.Series(index=self.table.cells.index, dtype="str")
        missing = self.layout.missing
        missing = {PATIENT: (), DATE: (*missing, UNDATED)}.get(key, missing)
        return self.cells.text(self.columns[key], self.layout.codes.get(key, {}), missing, marks)

    def names(self, key: str) -> pd.Series:
        return one_spelling(self.text(key))

    def patients_and_days(self, days: list[str]) -> pd.DataFrame:
        rows = pd.DataFrame(dict.fromkeys(days), self.table.cells.index).astype(DAY)
        rows[PATIENT] = self.names(PATIENT)
        self.fault(PATIENT, rows[PATIENT].isna(), "expected the patient's id")
        dated = [key for key in days if key in self.columns]
        for key, values in zip(dated, self.cells.dates(list(map(self.text, dated))), strict=True):
            rows[key] = values.astype(DAY)
        is_summary = rows[PATIENT].str.fullmatch(SUMMARY_WORDS, case=False) & rows[days[0]].isna()
        self.fault(PATIENT, is_summary, "this looks like a summary row; delete it")
        return rows

    def values(
        self, texts: Mapping[str, pd.Series], variables: Mapping[str, Variable]
    ) -> pd.DataFrame:
        numbers = [key for key in texts if variables[key].type == "number"]
        values = {
            key: self.cells.states(column, variables[key])
            for key, column in texts.items()
            if key not in numbers
        }
        read = self.cells.numbers([(texts[key], variables[key]) for key in numbers])
        return pd.DataFrame(values | dict(zip(numbers, read, strict=True)), self.table.cells.index)

    def refuse_repeats(self, rows: pd.DataFrame, keys: list[str], advice: str) -> None:
        """`rows` are distinct, so two with the same keys contradict each other."""
        rows = rows[rows.duplicated(keys, keep=False) & rows[PATIENT].notna()]
        numbers = rows.index.to_series()
        first = numbers.groupby([rows[key] for key in keys], dropna=False).transform("min")
        self.fault(PATIENT, numbers > first, "row " + first.astype("str") + f" {advice}")

    def absent(self, expected: Iterable[str]) -> list[str]:
        keys = [key for key in expected if key not in self.columns]
        return [f"Not in the file, so unknown: {', '.join(keys)}"] * bool(keys)

    def ignored(self, why: str) -> list[str]:
        used, headers = set(self.columns.values()), self.table.headers
        names = [name for place, name in enumerate(headers) if name and place not in used]
        return [f"Ignored, as {why}: {', '.join(names)}"] * bool(names)


def one_spelling(names: pd.Series) -> pd.Series:
    """Names that differ only in letter case are one name, whatever the order of the rows."""
    distinct = sorted(names.dropna().unique(), reverse=True)
    spelling = {folded(name): name for name in distinct}
    return names.map({name: spelling[folded(name)] for name in distinct}).astype("str")
