"""A table of consultations, checked against its condition."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date

import pandas as pd

from tandem.engine.common.errors import InputError, listing
from tandem.engine.common.names import folded
from tandem.engine.conditions.schema import (
    DATE,
    OPTION,
    OTHER,
    PATIENT,
    SITE,
    STOP_DATE,
    STOP_REASON,
    UNDATED,
    Condition,
)
from tandem.engine.conditions.visits import as_visits
from tandem.engine.io.doubts import DoubtError
from tandem.engine.io.tables.cells import LITERAL, Conventions
from tandem.engine.io.tables.events import check_events, end_dates, implied_statuses
from tandem.engine.io.tables.gathering import gathered, results_on_first_rows
from tandem.engine.io.tables.headers import header_meanings, is_export
from tandem.engine.io.tables.reader import TableSource, read_table
from tandem.engine.io.tables.reshaping import shaped_for
from tandem.engine.io.tables.sheet import Sheet, one_spelling
from tandem.engine.io.tables.table import Table
from tandem.engine.io.tables.treatments import option_meaning, part_marks

FEWEST_SWITCHES = 10


@dataclass(frozen=True)
class Consultations:
    visits: pd.DataFrame
    notes: list[str]
    # With results on the next row: those on a patient's first row, which belong before the file.
    earlier_results: pd.DataFrame | None = None
    file: str | None = None
    shown: dict[str, str] = field(default_factory=dict)  # the conventions that the file settled
    codes: dict[str, dict[str, str]] = field(default_factory=dict)  # those that it labels itself
    has_row_numbers: bool = False  # for ids, so that they mean other people in another file
    marked: dict[str, dict[str, str]] = field(default_factory=dict)  # labelled measurements
    are_same_people: bool = False  # the user's word on ids whose age, sex or site differs
    # With results on later rows: each patient's first treatment here that has one on its own day.
    first_with_result: pd.DataFrame | None = None


def read_records(
    source: TableSource, condition: Condition, conventions: Conventions, today: date
) -> Consultations:
    return parse_records(
        read_table(source, header_meanings(condition)), condition, conventions, today
    )


def parse_records(
    table: Table, condition: Condition, conventions: Conventions, today: date
) -> Consultations:
    """Rows to store: things that have happened."""
    required = [PATIENT, OPTION] if condition.options else [PATIENT]
    parser = _Parser(table, condition, conventions, required)
    parser.read_values(unread=pd.Series(False, index=parser.rows.index))
    for key in (DATE, *condition.later_date_keys):
        parser.fault(key, parser.rows[key] > pd.Timestamp(today), "expected a date up to today")
    check_events(parser, parser.rows, condition, today)
    recorded = [key for key, aspect in condition.untimed_aspects.items() if not aspect.derived]
    recorded += [key for key in condition.recorded_events if parser.rows[key].isna().all()]
    return parser.finish([*condition.attributes, *recorded])


def read_questions(
    source: TableSource, condition: Condition, conventions: Conventions
) -> Consultations:
    """Rows to answer. What a patient's latest row says about the treatment is not looked at."""
    table = read_table(source, header_meanings(condition))
    parser = _Parser(table, condition, conventions, [PATIENT])
    days = parser.rows[DATE]
    is_last = ~(days < days.groupby(parser.rows[PATIENT]).transform("max"))
    parser.read_values(unread=is_last)
    check_events(parser, parser.rows, condition, date.max)
    return parser.finish(list(condition.attributes))


class _Parser(Sheet):
    def __init__(
        self, table: Table, condition: Condition, conventions: Conventions, required: list[str]
    ) -> None:
        table, reading = shaped_for(table, condition), condition.reading
        required = [key for key in required if key != PATIENT or reading.ids != "rows"]
        super().__init__(table, condition, conventions, required)
        self.condition = condition
        self.notes: list[str] = []
        usual = "later-rows" if table.has_events else "own-row"
        self.results = conventions.results or reading.results or usual
        if DATE not in self.columns or is_export(table):
            self.results = conventions.results or "own-row"
        self.rows = self.patients_and_days([DATE, *condition.later_date_keys])
        self._is_placed = bool(conventions.results or reading.results or is_export(table))
        later = [
            key
            for key in condition.attributes.keys() - condition.columns.keys()
            if key in self.columns and table.definition(self.columns[key]).is_later
        ]
        self.columns = {key: place for key, place in self.columns.items() if key not in later}
        self.notes += [
            f"Left out, as the file has them only after the treatment: {', '.join(sorted(later))}"
        ] * bool(later)
        for key in condition.aspects.keys() & self.columns.keys():
            if table.definition(self.columns[key]).is_baseline:
                header = table.headers[self.columns[key]]
                later = [name for name in table.headers if name.startswith(f"{header} at ")]
                raise InputError(
                    f"{table.name} has {header!r} at several visits. Say which is the outcome "
                    f"(`columns` in the condition file): {', '.join(later)}."
                )

    def names(self, key: str) -> pd.Series:
        if key != PATIENT:
            return super().names(key)
        if PATIENT not in self.columns:
            rows = self.table.cells.index
            return pd.Series(range(1, len(rows) + 1), rows).astype("str")
        ids, reading = super().names(key), self.layout.reading
        if reading.ids != "per-site":
            return ids
        sites = super().names(SITE)
        sites = sites.fillna(
            sites.groupby(ids)
            .transform("first")
            .where(sites.groupby(ids).transform("nunique") == 1)
        )
        marks = (
            " ("
            + sites.mask(
                sites.map(folded, na_action="ignore").isin([*map(folded, reading.plain_sites)])
            )
            + ")"
        )
        is_bare = [
            pd.notna(mark) and not folded(str(name)).endswith(folded(mark))
            for name, mark in zip(ids, marks, strict=True)
        ]
        is_literal = self.table.cells[self.columns[PATIENT]].str.startswith(LITERAL)
        return ids.mask(pd.Series(is_bare, ids.index) & ~is_literal, ids + marks)

    def meaning(self, key: str) -> Callable[[str], str | None]:
        return option_meaning(self.condition) if key == OPTION else super().meaning(key)

    def read_values(self, unread: pd.Series) -> None:
        """Reads all but the patient and the dates; `unread` rows keep no treatment or result."""
        condition, days = self.condition, self.condition.later_date_keys
        self.rows[days] = self.rows[days].mask(unread, axis=0)
        declared = {}
        for key in self.columns.keys() - {PATIENT, DATE, *days}:
            texts = self.text(key, part_marks(self.condition, key))
            is_earlier_result = self.results == "next-row" and key in condition.untimed_aspects
            if key in (OPTION, STOP_REASON, *condition.result_keys) and not is_earlier_result:
                texts = texts.mask(unread)
            if key == SITE:
                self.rows[key] = one_spelling(texts)
            elif key == OPTION:
                self.rows[key] = self._options(texts)
            else:
                declared[key] = texts
        self.rows = pd.concat([self.rows, self.values(declared, self.condition.variables)], axis=1)
        if self.table.parts is not None and DATE in self.columns:
            self._check_results_per_patient()
            self.rows, notes = gathered(self.rows, self.table.parts, condition)
            self.notes += notes
        self.rows = self.rows.assign(**implied_statuses(self, self.rows, condition))

    def finish(self, expected: list[str]) -> Consultations:
        shares_a_day = self.rows.duplicated([PATIENT, DATE], keep=False)
        is_repeat = self.rows[shares_a_day].duplicated()
        distinct = self.rows.drop(is_repeat.index[is_repeat]) if is_repeat.any() else self.rows
        self._check_one_row_per_visit(distinct)
        self._check_stops()
        self.cells.raise_faults()
        notes = self.ignored("the condition does not name them")
        notes += self.absent(expected) + self.notes
        distinct = distinct.assign(**end_dates(distinct, self.condition))
        visits, aspects = as_visits(distinct, self.condition), list(self.condition.untimed_aspects)
        for key, aspect in self.condition.untimed_aspects.items():
            worst, best = aspect.ends
            outcomes = pd.Series(aspect.as_outcomes(visits[key])).dropna()
            if ((outcomes - worst) * (best - worst) < 0).mean() > 0.5:
                notes.append(
                    f"Most values of {aspect.label!r} are worse than its worst, {worst:g}. "
                    "Check their sign."
                )
        first = first_with_result = None
        if self.results == "own-row" and not self._is_placed:
            self._refuse_results_on_next_rows(visits, aspects)
        if self.results == "later-rows":
            own = visits.dropna(subset=OPTION).drop_duplicates(PATIENT)
            visits, more = results_on_first_rows(visits, self.condition)
            notes += more
            stays = (own[aspects].notna() & visits.loc[own.index, aspects].notna()).any(axis=1)
            first_with_result = own.loc[stays, [PATIENT, DATE]]
        elif self.results == "next-row" and aspects:
            first = visits.drop_duplicates(PATIENT)[[PATIENT, DATE, *aspects]]
            first = first.dropna(subset=aspects, how="all")
            visits[aspects] = visits.groupby(PATIENT)[aspects].shift(-1)
            notes.append("Each result is read from the row after its treatment's.")
        return Consultations(
            visits,
            notes,
            first,
            self.table.name,
            self.cells.shown,
            self.labelled_codes,
            self._has_row_numbers(),
            {key: self.table.definition(place).marked for key, place in self.columns.items()},
            first_with_result=first_with_result,
        )

    def _check_results_per_patient(self) -> None:
        if OPTION not in self.rows:
            return
        is_switched = self.rows.groupby(PATIENT, dropna=False)[OPTION].transform("nunique") > 1
        for key in self.condition.untimed_aspects.keys() & self.columns.keys():
            if self.table.definition(self.columns[key]).is_per_patient:
                problem = "this patient had several treatments; give it a column per visit"
                self.fault(key, is_switched & self.rows[key].notna(), problem)

    def _refuse_results_on_next_rows(self, visits: pd.DataFrame, aspects: list[str]) -> None:
        """No first treatment has a result, and later ones do: each would go to the wrong drug."""
        treated = visits.loc[visits[OPTION].notna(), [PATIENT, OPTION, *aspects]]
        has_result, is_first = treated[aspects].notna().any(axis=1), ~treated.duplicated(PATIENT)
        is_switch = ~is_first & (treated[OPTION] != treated[OPTION].shift())
        fewest = FEWEST_SWITCHES if self.table.row_names is None else 1
        if not has_result[is_first].any() and has_result[is_switch].sum() >= fewest:
            raise InputError(
                f"{self.table.name} has no result beside any first treatment, but has them beside "
                "later ones. Say where results stand "
                "(--outcomes-on-next-row, --outcomes-on-own-row)."
            )

    def _has_row_numbers(self) -> bool:
        if (place := self.columns.get(PATIENT)) is None:
            return True
        if not (self.table.definition(place).is_unnamed or self.table.headers[place] == "rownames"):
            return False
        return bool((pd.to_numeric(self.table.cells[place], errors="coerce").diff()[1:] == 1).all())

    def _options(self, texts: pd.Series) -> pd.Series:
        names = ", ".join(self.condition.options)
        expected = f"one of {names}, {OTHER}, or a combination such as a+b"
        return self.cells.choices(texts, self.meaning(OPTION), expected)

    def _check_one_row_per_visit(self, distinct: pd.DataFrame) -> None:
        rows = distinct.filter([PATIENT, DATE, SITE]).dropna(subset=PATIENT)
        if (
            SITE in rows
            and rows.duplicated([PATIENT, DATE]).any()
            and self.condition.reading.ids != "per-site"
        ):
            sites = rows.groupby([PATIENT, DATE], dropna=False)[SITE].nunique()
            if twice := [patient for patient, _ in sites.index[sites > 1]]:
                lines = listing(
                    "These ids have a row at more than one site on the same day:", twice
                )
                raise DoubtError(
                    "ids",
                    f"{lines}\nMerge the rows, or say that each site has ids of its own "
                    "(--ids per-site).",
                )
        if DATE in self.columns:
            rows = rows[~rows.index.isin(self.cells.faulty_rows(self.columns[DATE]))]
            undated = rows[DATE].isna() & rows.duplicated(PATIENT, keep=False)
            undated &= self.table.cells.loc[rows.index, self.columns[DATE]].str.lower() != UNDATED
            self.fault(DATE, undated, "expected a date, as this patient has several rows")
            rows = rows[~undated]
            advice = "has the same patient and date with other values; merge the two"
        else:
            advice = "has the same patient; add a date column, or keep one row per patient"
        self.refuse_repeats(rows, [PATIENT, DATE], advice)

    def _check_stops(self) -> None:
        stop = self.rows[STOP_DATE]
        too_early = stop.notna() & ~(stop >= self.rows[DATE])
        self.fault(STOP_DATE, too_early, "expected a date on or after the row's own date")
        if STOP_REASON in self.rows:
            undated = self.rows[STOP_REASON].notna() & stop.isna()
            self.fault(STOP_REASON, undated, f"expected a {STOP_DATE} beside it")
