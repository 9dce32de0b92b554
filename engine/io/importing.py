"""From a clinic's file into the store, all or nothing."""

from dataclasses import dataclass, field
from datetime import date, datetime

import numpy as np
import pandas as pd

from tandem.engine.common.errors import InputError, listing
from tandem.engine.common.names import is_among
from tandem.engine.conditions.loading import parse_condition
from tandem.engine.conditions.schema import DATE, OPTION, PATIENT, STOP_DATE, Condition
from tandem.engine.conditions.visits import as_visits, places_among
from tandem.engine.io.doubts import DoubtError
from tandem.engine.io.identities import refuse_shared_ids, stored_spellings
from tandem.engine.io.sheet_versions import KEYS, SheetChanges, no_longer_has, sheet_changes
from tandem.engine.io.tables.consultations import Consultations
from tandem.engine.io.tables.sheet import unknown_numbers
from tandem.engine.records.editing import field_label
from tandem.engine.records.uncounted import uncounted_outcomes
from tandem.engine.store.audit import Event
from tandem.engine.store.conditions import save_condition, versions
from tandem.engine.store.consultations import (
    HAS_APP_ENTRIES,
    ID,
    Saved,
    consultation_days,
    load_visits,
    on_visits_before,
    provenance,
    save_visits,
)
from tandem.engine.store.database import FileStore, Store
from tandem.engine.store.imports import change_keys, import_moment
from tandem.engine.store.origins import kept_out_notes
from tandem.engine.store.removal import importable, moved_from
from tandem.engine.store.sql import Connection, run

REPLACE_ADVICE = (
    "Say whether the store is to follow the file, or only take from it (--replace, --add)."
)


@dataclass(frozen=True)
class Report:
    summary: str
    notes: list[str]
    no_longer_has: str = ""  # for a file that looks like a new version of an earlier one


def start_condition(store: Store, source: str, file: str | None = None) -> None:
    with store.writing(Event("started a condition", parse_condition(source).name)) as connection:
        save_condition(connection, source, store.account(), file)


def import_table(
    store: FileStore,
    source: str,
    table: Consultations,
    rehearse: bool = False,
    replace: bool | None = None,
    file: str | None = None,
) -> Report:
    """With `rehearse`, tells what an import would do and stores nothing.

    With `replace` left open, it adds and updates, but stops rather than double a row.
    `file` is the condition file as the user gave it.
    """
    condition = parse_condition(source)

    def event() -> Event:
        return Event(
            f"imported {len(table.visits):,} consultations. {work.counts}",
            condition.name,
            file=table.file,
        )

    with store.rehearsing() if rehearse else store.writing_aside(event) as connection:
        before = len(versions(connection, condition.name))
        save_condition(connection, source, store.account(), file)
        work = _Import(connection, condition, table, import_moment(connection, condition.name))
        report = work.run(replace)
        run(
            connection,
            "insert_import",
            condition=condition.name,
            now=work.moment,
            added=work.saved.new_consultations,
            version_before=before,
            version_after=len(versions(connection, condition.name)),
        )
    return report


@dataclass
class _Import:
    connection: Connection
    condition: Condition
    table: Consultations
    moment: datetime
    saved: Saved = field(default_factory=Saved)
    corrected: int = 0
    dropped: int = 0

    def run(self, replace: bool | None) -> Report:
        connection, condition, table = self.connection, self.condition, self.table
        stored = load_visits(connection, condition).join(provenance(connection, condition))
        in_file = self._respelled(table.visits, stored)
        allowed, left_out = importable(connection, condition.name, in_file)
        visits, notes = in_file[allowed], [*table.notes, *left_out]
        if not table.are_same_people:
            refuse_shared_ids(visits, stored[:0] if replace else stored, condition)
        stored = stored[~stored[ID].isin(moved_from(connection, condition.name, in_file))]
        changes = sheet_changes(visits, stored, condition)
        lacks = no_longer_has(changes) * bool(changes.lines)
        if replace is None and changes.would_double:
            raise DoubtError("replace", f"{lacks}\n{REPLACE_ADVICE}")
        if replace:
            self._follow(changes)
        else:
            self._refuse_renumbering(visits, stored)
            self._refuse_results_of_stored_treatments(stored)
            self._clear_codes(visits, stored)
            notes += [
                f"{lacks}\nThese stay, unless the store is to follow the file (--replace)."
            ] * bool(lacks and replace is None)
        self._save(_news(visits, stored, bool(replace)), condition.column_keys if replace else [])
        notes += self._place_earlier_results()
        if not replace and len(stored):
            # A file may bring only outcomes, for treatments that are stored.
            visits = _with_stored_courses(visits, stored)
        if lines := uncounted_outcomes(as_visits(visits, condition), condition, date.today()):
            notes.append(listing("Outcomes that do not count:", lines))
        rows = f"{len(in_file):,} consultations of {in_file[PATIENT].nunique():,} patients."
        return Report(f"{rows} {self.counts}", notes + self._change_notes(), lacks)

    @property
    def counts(self) -> str:
        saved, changed = self.saved, self.saved.replaced.total()
        usual = {
            "New consultations": saved.new_consultations,
            "Stored values changed": changed,
            "Values added": saved.written_values - changed,
        }
        rare = {
            "Ids or dates corrected": self.corrected,
            "Consultations removed": self.dropped,
            "Values removed": saved.cleared,
        }
        counts = usual | {name: count for name, count in rare.items() if count}
        return " ".join(f"{name}: {count:,}." for name, count in counts.items())

    def _respelled(self, rows: pd.DataFrame, stored: pd.DataFrame) -> pd.DataFrame:
        rows = rows.assign(
            **{PATIENT: stored_spellings(rows[PATIENT], stored[PATIENT], self.condition)}
        )
        if twice := list(rows.loc[rows.duplicated(KEYS), PATIENT].unique()):
            raise InputError(
                listing("Without leading zeros, these have two rows on one day:", twice)
            )
        return rows

    def _save(self, rows: pd.DataFrame, clear: list[str]) -> None:
        if len(rows):
            rows = as_visits(rows, self.condition, in_order=False)
            self.saved += save_visits(
                self.connection, self.condition, rows, "import", frozenset(clear), self.moment
            )

    def _follow(self, changes: SheetChanges) -> None:
        change_keys(self.connection, changes.corrected, self.moment, drop=False)
        absent = changes.absent[~changes.absent[ID].isin(changes.corrected[ID])]
        self._save(absent[KEYS], self.condition.column_keys)
        dropped = absent[~absent[HAS_APP_ENTRIES]]
        change_keys(self.connection, dropped, self.moment, drop=True)
        self.corrected, self.dropped = len(changes.corrected), len(dropped)

    def _refuse_renumbering(self, visits: pd.DataFrame, stored: pd.DataFrame) -> None:
        if not self.table.has_row_numbers:
            return
        both = pd.concat([visits, stored]).groupby(KEYS, dropna=False)
        if both[[OPTION, *self.condition.attributes]].nunique().gt(1).any(axis=None):
            raise DoubtError(
                "replace",
                "This file's ids are row numbers, and the stored rows with those numbers differ, "
                "so they may be other people. Give the file real ids or, if it is the whole sheet, "
                "let the store follow it (--replace).",
            )

    def _refuse_results_of_stored_treatments(self, stored: pd.DataFrame) -> None:
        """The file alone would credit a result on the day of a switch to the new treatment."""
        if (firsts := self.table.first_with_result) is None or firsts.empty:
            return
        treated = stored.loc[stored[OPTION].notna(), KEYS]
        switched = on_visits_before(self._respelled(firsts, stored), treated, self.condition)
        if len(switched):
            heading = (
                "These patients' first treatment in the file has a result on its own day, which "
                "may be that of an earlier treatment in the store. Export all events for them, or "
                "say that results stand beside their own treatment (--outcomes-on-own-row):"
            )
            raise InputError(listing(heading, list(switched[PATIENT])))

    def _clear_codes(self, visits: pd.DataFrame, stored: pd.DataFrame) -> None:
        """A 999 that was stored before anyone said what it means goes when its row comes again."""
        for key in self.condition.variables:
            if stored[key].dtype == float and (codes := unknown_numbers(self.condition, key)):
                coded = stored.loc[stored[key].isin(codes), KEYS]
                self._save(coded.merge(visits.loc[visits[key].isna(), KEYS]), [key])

    def _place_earlier_results(self) -> list[str]:
        if (results := self.table.earlier_results) is None or results.empty:
            return []
        days = consultation_days(self.connection, self.condition)
        placed = on_visits_before(self._respelled(results, days), days, self.condition)
        self._save(placed, [])
        lost = len(results) - len(placed)
        return [f"Results left out, as the patient has no visit before them: {lost:,}"] * bool(lost)

    def _change_notes(self) -> list[str]:
        counts = ", ".join(
            f"{field_label(self.condition, key)} {count:,}"
            for key, count in sorted(self.saved.replaced.items())
        )
        changed = [f"Changed, with the earlier value kept as a correction: {counts}"] * bool(counts)
        return kept_out_notes(self.saved.kept_out) + changed


def _news(visits: pd.DataFrame, stored: pd.DataFrame, clears: bool) -> pd.DataFrame:
    """Without the rows that would change nothing, as most of next month's file will."""
    places = places_among(visits, stored)
    # Whether an undated row can be placed depends on its patient's other rows.
    is_news = (places < 0) | is_among(visits[PATIENT], visits.loc[visits[DATE].isna(), PATIENT])
    if is_news.all():
        return visits
    for key in visits.columns.difference(KEYS):
        new, old = visits[key].array, stored[key].array.take(places)
        is_news |= (new != old) & (~new.isna() | (clears & ~old.isna()))
    return visits[is_news]


def _with_stored_courses(visits: pd.DataFrame, stored: pd.DataFrame) -> pd.DataFrame:
    courses = stored.loc[is_among(stored[PATIENT], visits[PATIENT]), [*KEYS, OPTION, STOP_DATE]]
    places = places_among(visits, courses)
    known = {
        key: visits[key].fillna(
            pd.Series(courses[key].array.take(places, allow_fill=True), visits.index)
        )
        for key in (OPTION, STOP_DATE)
    }
    others = courses[~np.isin(np.arange(len(courses)), places)]
    return pd.concat([visits.assign(**known), others], ignore_index=True)
