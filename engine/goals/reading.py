"""The three files of a goals clinic: assessments, programmes and a curriculum."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from graphlib import CycleError, TopologicalSorter

import pandas as pd

from tandem.engine.common.errors import InputError
from tandem.engine.common.names import folded
from tandem.engine.conditions.schema import DATE, FIXED_COLUMNS, PATIENT
from tandem.engine.goals.tables import (
    DOMAIN,
    GOAL,
    MASTERED,
    NEEDS,
    PERSON,
    PROGRAMME,
    SEX,
    STARTED,
    TARGET,
    Goal,
    assessment_condition,
    empty_programme,
)
from tandem.engine.io.tables import numbers
from tandem.engine.io.tables.cells import Conventions
from tandem.engine.io.tables.headers import Form, header_meanings, recognised
from tandem.engine.io.tables.reader import TableSource, read_table
from tandem.engine.io.tables.sheet import Sheet
from tandem.engine.io.tables.table import NoRowsError, Table, header_form

PREREQUISITES = "prerequisites"
NO_NEED: list[tuple] = [(None, None)]
MOST_SCORES, MOST_TARGETS = 200, 3000
ASSESSMENT_FORM = Form([PATIENT, DATE], dict(PERSON), codes={SEX: {"f": "female", "m": "male"}})
PROGRAMME_FORM = Form(list(PROGRAMME), {})
CURRICULUM_FORM = Form([*GOAL, PREREQUISITES], {})
ADVICE = "Correct the cells, or name the file's word for “not known” (--missing)."


@dataclass(frozen=True)
class Reader:
    conventions: Conventions
    today: date
    missing: tuple[str, ...] = ()

    def children(
        self, assessments: TableSource, programme: TableSource | None, known: list[str]
    ) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
        """The assessments, the programme and notes. New children have no programme yet."""
        assessed, notes = self.assessments(
            read_table(assessments, header_meanings(ASSESSMENT_FORM)), known
        )
        with suppress(NoRowsError):
            if programme is not None:
                targets, more = self.programme(
                    read_table(programme, header_meanings(PROGRAMME_FORM))
                )
                return assessed, targets, [*notes, *more]
        return assessed, empty_programme(), notes

    def assessments(self, table: Table, known_scores: list[str]) -> tuple[pd.DataFrame, list[str]]:
        """With notes. A further column is a score if it is a known one, or mostly numbers."""
        scores = self._scores(table, known_scores)
        variables = dict(assessment_condition(scores).attributes)
        form = replace(ASSESSMENT_FORM, variables=dict(variables), missing=self.missing)
        sheet = Sheet(table, form, self.conventions, [PATIENT, DATE])
        rows = self._dated(sheet, [DATE])
        sheet.fault(DATE, rows[DATE].isna(), "expected the assessment's date")
        texts = {key: sheet.text(key) for key in variables if key in sheet.columns}
        rows = (
            rows.join(sheet.values(texts, variables))
            .reindex(columns=form.column_keys)
            .drop_duplicates()
        )
        sheet.refuse_repeats(
            rows, [PATIENT, DATE], "has the same patient and date with other values"
        )
        sheet.cells.raise_faults(ADVICE)
        notes = sheet.ignored("they are not numbers") + sheet.absent(PERSON)
        return rows.astype({SEX: "str"}).sort_values([PATIENT, DATE], ignore_index=True), notes

    def programme(self, table: Table) -> tuple[pd.DataFrame, list[str]]:
        form = replace(PROGRAMME_FORM, missing=self.missing)
        sheet = Sheet(table, form, self.conventions, list(PROGRAMME))
        rows = self._dated(sheet, [STARTED, MASTERED]).join(_goals(sheet))
        sheet.fault(
            MASTERED, rows[MASTERED] < rows[STARTED], "expected a date on or after the start"
        )
        sheet.fault(STARTED, rows[[STARTED, MASTERED]].isna().all(axis=1), "expected a date")
        rows = rows[list(PROGRAMME)].drop_duplicates()
        sheet.refuse_repeats(
            rows, [PATIENT, *GOAL], "has the same target with other dates; keep one"
        )
        sheet.cells.raise_faults(ADVICE)
        return rows.reset_index(drop=True), sheet.ignored("a programme does not have them")

    def curriculum(self, table: Table) -> pd.DataFrame:
        """A prerequisite is a target of the same domain, of just one other, or `domain: target`."""
        sheet = Sheet(table, CURRICULUM_FORM, self.conventions, GOAL)
        goals = _goals(sheet)
        sheet.cells.raise_faults("")
        known = list(dict.fromkeys(goals.itertuples(index=False, name=None)))
        meanings: dict[str, list[Goal]] = {}
        for goal in known:
            for name in (goal[1], ": ".join(goal)):
                meanings.setdefault(folded(name), []).append(goal)
        needs: dict[Goal, list[Goal]] = {goal: [] for goal in known}
        is_unclear = pd.Series(False, goals.index)
        for row, text in sheet.text(PREREQUISITES).dropna().items():
            goal = (goals.at[row, DOMAIN], goals.at[row, TARGET])
            for name in filter(str.strip, [text] if folded(text) in meanings else text.split(";")):
                meant = meanings.get(folded(re.sub(r"\s*:\s*", ": ", name))) or meanings.get(
                    folded(name), []
                )
                meant = [candidate for candidate in meant if candidate[0] == goal[0]] or meant
                is_unclear[row] |= len(meant) != 1
                needs[goal] += meant[:1]
        sheet.fault(PREREQUISITES, is_unclear, "expected targets of this file, with ; between")
        sheet.cells.raise_faults(
            "Write “domain: target” where a target's name is in several domains."
        )
        try:
            TopologicalSorter(needs).prepare()
        except CycleError as error:
            circle = " → ".join(target for _, target in error.args[1])
            raise InputError(f"{table.name}: these prerequisites form a circle: {circle}") from None
        rows: list[tuple] = [
            (*goal, *need) for goal, required in needs.items() for need in [*required] or NO_NEED
        ]
        return pd.DataFrame(rows, columns=[*GOAL, *NEEDS], dtype="str").drop_duplicates()

    def _dated(self, sheet: Sheet, days: list[str]) -> pd.DataFrame:
        rows = sheet.patients_and_days(days)
        for key in days:
            sheet.fault(key, rows[key] > pd.Timestamp(self.today), "expected a date up to today")
        return rows

    def _scores(self, table: Table, known: list[str]) -> list[str]:
        spellings, missing = (
            {header_form(name): name for name in known},
            set(map(folded, self.missing)),
        )
        scores = []
        for place, header in enumerate(table.headers):
            if not header or recognised(header, ASSESSMENT_FORM):
                continue
            if header_form(header) in map(header_form, FIXED_COLUMNS) or header.startswith(
                ("@", "Unnamed:")
            ):
                continue
            texts = table.cells[place].drop_duplicates()
            texts = texts[(texts != "") & ~texts.map(folded).isin(missing)]
            is_numeric = numbers.readings(texts, "").notna().any(axis=1).mean() >= 0.5
            if is_numeric or header_form(header) in spellings:
                scores.append(spellings.get(header_form(header), header.removeprefix("'")))
        if len(scores) > MOST_SCORES:
            raise InputError(f"{table.name} has more than the limit of {MOST_SCORES} scores.")
        return scores


def _goals(sheet: Sheet) -> pd.DataFrame:
    goals = pd.DataFrame({key: sheet.names(key) for key in GOAL})
    for key in GOAL:
        sheet.fault(key, goals[key].isna(), f"expected the {key}")
    if len(goals.drop_duplicates()) > MOST_TARGETS:
        raise InputError(f"{sheet.table.name} has more than the limit of {MOST_TARGETS:,} targets.")
    return goals
