"""A table's columns under their keys. Every kind of file is read through this."""

from collections.abc import Callable, Iterable, Mapping

import pandas as pd

from tandem.engine.common.names import folded, respelled
from tandem.engine.conditions.schema import DATE, PATIENT, UNDATED
from tandem.engine.conditions.variables import Variable
from tandem.engine.conditions.visits import DAY
from tandem.engine.io.tables.cells import FLAG_SPELLINGS, LITERAL, Cells, Conventions, state_meaning
from tandem.engine.io.tables.headers import Layout, match_columns
from tandem.engine.io.tables.numbers import typed_number
from tandem.engine.io.tables.table import Table

SUMMARY_WORDS = r"(totals?|sum|summe|gesamt|mean|average|median|mittelwert|durchschnitt)(:| .*)?"
ID_PROBLEMS = {
    "this is a spreadsheet's error, not an id": (
        r"#(N/?[AV]|(NULL|DIV/0|VALUE|WERT|REF|BEZUG|NUM|ZAHL|SPILL|CALC)!|NAME\?|#+)"
    ),
    "a spreadsheet has rounded this id; export the column as text": r"\d([.,]\d+)?E\+\d+",
    "this stands for a gap, not for an id": r"[-?.]+|n/a|unknown|missing|null|nan",
}


class Sheet:
    """Faults are noted as the columns are read. Call `cells.raise_faults` before using them."""

    def __init__(
        self, table: Table, layout: Layout, conventions: Conventions, required: list[str]
    ) -> None:
        self.table, self.layout = table, layout
        self.columns = match_columns(table, layout, required)
        self.labelled_codes: dict[str, dict[str, str]] = {}
        self.cells = Cells(table, conventions, layout.reading)

    def fault(self, key: str, where: pd.Series, message: str | pd.Series) -> None:
        if key in self.columns:
            self.cells.fault(self.columns[key], where, message)

    def text(self, key: str, marks: str = "") -> pd.Series:
        if key not in self.columns:
            return pd.Series(index=self.table.cells.index, dtype="str")
        missing = self.layout.missing
        missing = {PATIENT: (), DATE: (*missing, UNDATED)}.get(key, missing)
        codes = self.layout.codes.get(key, {})
        labels = self._labels(key, dict.fromkeys(missing, "") | codes)
        self.labelled_codes[key] = {
            code: meant
            for code, meant in labels.items()
            if not meant or (code != meant and self.meaning(key)(meant))
        }
        self._refuse_unlabelled(key, [*missing, *codes])
        return self.cells.text(self.columns[key], codes | labels, missing, marks)

    def _refuse_unlabelled(self, key: str, declared: list[str]) -> None:
        """Beside 1 for no and 2 for yes, a stray 0 is not known to mean no."""
        said, variable = self.table.definition(self.columns[key]), self.layout.variables.get(key)
        if said.choices and said.type != "flag" and variable and variable.type in ("flag", "event"):
            texts = self.table.cells[self.columns[key]]
            is_stray = texts.str.fullmatch(r"\d+") & ~texts.isin([*said.choices, *declared])
            self.fault(key, is_stray, "the file has no label for this code")

    def meaning(self, key: str) -> Callable[[str], str | None]:
        variable = self.layout.variables.get(key)
        return state_meaning(variable) if variable else str

    def _labels(self, key: str, declared: dict[str, str]) -> dict[str, str]:
        """The meaning of the codes that the file labels. A known label outranks its code."""
        choices, variable = (
            self.table.definition(self.columns[key]).choices,
            self.layout.variables.get(key),
        )
        if not choices or key == PATIENT:
            return {}
        declared = {folded(text): meant for text, meant in declared.items()}
        labels = {code: declared.get(folded(label), label) for code, label in choices.items()}
        if variable and variable.type == "number":
            return {code: label for code, label in labels.items() if not label}
        meaning = self.meaning(key)
        known = {code: label for code, label in labels.items() if not label or meaning(label)}
        # Under labels of their own, 1 and 2 need not be yes and no.
        is_plain = not (known or (choices.keys() & FLAG_SPELLINGS and choices.keys() != {"0", "1"}))
        return known | {
            code: label
            for code, label in labels.items()
            if code not in declared and not (is_plain and meaning(code))
        }

    def names(self, key: str) -> pd.Series:
        return one_spelling(self.text(key))

    def patients_and_days(self, days: list[str]) -> pd.DataFrame:
        rows = pd.DataFrame(dict.fromkeys(days), self.table.cells.index).astype(DAY)
        rows[PATIENT] = self.names(PATIENT)
        self.fault(PATIENT, rows[PATIENT].isna(), "expected the patient's id")
        self._check_ids(rows[PATIENT])
        dated = [key for key in days if key in self.columns]
        for key, values in zip(dated, self.cells.dates(list(map(self.text, dated))), strict=True):
            rows[key] = values.astype(DAY)
            self.fault(key, values < pd.Timestamp(1901, 1, 1), "this stands for no date; clear it")
        is_summary = rows[PATIENT].str.fullmatch(SUMMARY_WORDS, case=False) & rows[days[0]].isna()
        self.fault(PATIENT, is_summary, "this looks like a summary row; delete it")
        return rows

    def _check_ids(self, ids: pd.Series) -> None:
        """Each of these would make several people one patient."""
        if PATIENT not in self.columns:
            return
        is_literal = self.table.cells[self.columns[PATIENT]].str.startswith(LITERAL)
        if self.table.epoch:
            is_date = ids.str.fullmatch(r"\d{4}-\d\d-\d\d") & ~is_literal
            self.fault(PATIENT, is_date, "a spreadsheet seems to have made a date of this id")
        for problem, pattern in ID_PROBLEMS.items():
            self.fault(PATIENT, ids.str.fullmatch(pattern, case=False) & ~is_literal, problem)

    def values(
        self, texts: Mapping[str, pd.Series], variables: Mapping[str, Variable]
    ) -> pd.DataFrame:
        numbers = [key for key in texts if variables[key].type == "number"]
        values = {
            key: self.cells.states(column, variables[key])
            for key, column in texts.items()
            if key not in numbers
        }
        read = self.cells.numbers(
            [(texts[key], variables[key], unknown_numbers(self.layout, key)) for key in numbers]
        )
        return pd.DataFrame(values | dict(zip(numbers, read, strict=True)), self.table.cells.index)

    def refuse_repeats(self, rows: pd.DataFrame, keys: list[str], advice: str) -> None:
        """`rows` are distinct, so two with the same keys contradict each other."""
        rows = rows[rows.duplicated(keys, keep=False) & rows[PATIENT].notna()]
        numbers = rows.index.to_series()
        first = numbers.groupby([rows[key] for key in keys], dropna=False).transform("min")
        self.fault(
            PATIENT, numbers > first, first.map(self.table.row_name).astype("str") + f" {advice}"
        )

    def absent(self, expected: Iterable[str]) -> list[str]:
        keys = [key for key in expected if key not in self.columns]
        return [f"Not in the file, so unknown: {', '.join(keys)}"] * bool(keys)

    def ignored(self, why: str) -> list[str]:
        """After the reader's own notes on the table."""
        used, headers = set(self.columns.values()), self.table.headers
        used |= {place for place, said in self.table.definitions.items() if said.is_bookkeeping}
        names = [name for place, name in enumerate(headers) if name and place not in used]
        return [*self.table.notes, *[f"Ignored, as {why}: {', '.join(names)}"] * bool(names)]


def unknown_numbers(layout: Layout, key: str) -> list[float]:
    codes = dict.fromkeys(layout.missing, "") | layout.codes.get(key, {})
    read = (
        typed_number(code, "") for code, meant in codes.items() if not meant and code[-1:].isdigit()
    )
    return [number for number in read if isinstance(number, float)]


def one_spelling(names: pd.Series) -> pd.Series:
    """Names that differ only in letter case are one name, whatever the order of the rows."""
    return respelled(names, names.dropna().drop_duplicates().sort_values(ascending=False))
