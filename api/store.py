"""A store, with a method for each command."""

from collections.abc import Callable, Sequence
from datetime import date
from io import StringIO
from pathlib import Path
from typing import Literal

import pandas as pd

from tandem.api.base import DateOrder, Decimal, Rows, checked, print_note, results_on
from tandem.api.cases import CaseMethods
from tandem.api.evidence import EvidenceMethods
from tandem.api.goals import GoalMethods
from tandem.api.hearing import HearingMethods
from tandem.api.risk import RiskMethods
from tandem.api.therapy import TherapyMethods
from tandem.engine import goals, hearing, io, risk
from tandem.engine.common import InputError, StoreError, listing
from tandem.engine.conditions import parse_condition
from tandem.engine.store import (
    GOALS,
    HEARING,
    RISK,
    audit,
    backups,
    erasure,
    store_path,
    undo_import,
    undoable,
)


class ClinicStore(
    TherapyMethods, EvidenceMethods, CaseMethods, RiskMethods, HearingMethods, GoalMethods
):
    """It holds the file only during a call, so it needs no closing and the app may keep running."""

    @checked
    def import_table(
        self,
        condition: str | Path,
        table: Rows | None = None,
        *,
        replace: bool | None = None,
        dictionary: Rows | None = None,
        sheet: str | None = None,
        visit: str | None = None,
        decimal: Decimal = None,
        date_order: DateOrder = None,
        outcomes_on_next_row: bool | None = None,
        missing: Sequence[str | int | float] = (),
        real: Sequence[str | int | float] = (),
        limits: Literal["limit", "half", "unknown"] | None = None,
        ids: Literal["per-site", "shared", "rows"] | None = None,
        leading_zeros: Literal["ignore", "keep"] | None = None,
    ) -> str:
        """Stores all of a table or none of it. `condition` is a .toml file or a known name.

        With `replace=True` the table is the whole sheet, and with False it only adds and updates.
        """
        given = io.given_condition(self._store, str(condition))
        parsed = parse_condition(given.source)
        if table is None:
            if replace:
                raise InputError("Replacing the records needs a table to replace them with.")
            io.start_condition(self._store, given.source, given.file)
            self._note(given.note)
            return f"{parsed.name}: stored the condition, and added no records."
        conventions = io.Conventions(decimal, date_order, results_on(outcomes_on_next_row), limits)
        codes = tuple(map(str, missing)), tuple(map(str, real))
        source, rows = io.read_with_answers(
            self._store,
            given.source,
            io.read_table(table, io.header_meanings(parsed), sheet=sheet, dictionary=dictionary),
            io.ImportAnswers(conventions, *codes, ids, leading_zeros, visit),
            date.today(),
        )
        report = io.import_table(self._store, source, rows, replace=replace, file=given.file)
        self._note(given.note, *report.notes)
        return f"{parsed.name}: {report.summary}"

    @checked
    def undo(self, name: str, *, confirm: Callable[[str], bool] = bool) -> str:
        """Takes back the condition's last import. `confirm` is asked with a line about it."""
        last = undoable(self._store, name)
        if not confirm(str(last)):
            raise InputError(f"{last}\nNothing was taken back, as it was not confirmed (--yes).")
        summary, notes = undo_import(self._store, name, last)
        self._note(*notes)
        return f"{name}: took back {last.file or 'the last import'}. {summary}"

    @checked
    def export(
        self,
        name: str,
        *,
        part: Literal["assessments", "programme", "curriculum", "wishes"] = "programme",
    ) -> pd.DataFrame:
        """A condition's or a tool's records, as their import takes them. `part` is for goals."""
        if name == HEARING:
            return hearing.exported_hearing(self._store)
        if name == GOALS:
            return goals.exported_goals(self._store, part)
        if name == RISK:
            return pd.read_json(StringIO(risk.exported_cards(self._store)), precise_float=True)
        return io.as_import_table(*io.exported(self._store, name))

    @checked
    def backup(self, file: str | Path) -> None:
        """Copies the whole store to a new file."""
        backups.back_up(self._store, Path(file))

    @checked
    def restore(self, file: str | Path, *, overwrite: bool = False) -> int:
        """Makes a backup the store. Returns how many patients erased since it were left out."""
        restored = backups.restore(self._store, Path(file), overwrite)
        if restored.unrepeated:
            self._note(
                f"Erasures that an earlier Tandem made since that backup: {restored.unrepeated}. "
                "It kept no list of them, so erase those patients again."
            )
        self._note(restored.kept and f"The replaced store is kept as {restored.kept}")
        return restored.erased_again

    @checked
    def erase(
        self, patient: str, name: str | None = None, *, confirm: Callable[[list[str]], bool] = bool
    ) -> list[str]:
        """Removes a patient for good. `confirm` is asked about the places, which it returns."""
        found = erasure.locate(self._store, patient, name)
        if found.meant and not confirm(found.meant):
            raise InputError("Nothing was erased, as it was not confirmed (--yes).")
        damaged = erasure.erase(self._store, found.meant, patient) if found.meant else []
        self._caches.clear()
        if found.elsewhere:
            self._note(f"The same id is still in {', '.join(found.elsewhere)}. Erase it there too.")
        if damaged:
            heading = (
                "The patient is erased, but these copies are too damaged to clear. Delete them:"
            )
            raise StoreError(listing(heading, list(map(str, damaged))))
        return found.meant

    @checked
    def readmit(self, name: str, patient: str) -> None:
        """Lets imports bring back the rows of an erased id."""
        erasure.readmit(self._store, patient, name)

    def audit(self) -> pd.DataFrame:
        """Who viewed, changed, exported or erased what, the latest first."""
        if not self.path.exists():
            raise InputError(f"There is no store at {self.path}.")
        with self._store.reading() as connection:
            return audit.trail(connection)


@checked
def open(
    path: str | Path | None = None, *, on_note: Callable[[str], object] = print_note
) -> ClinicStore:
    """The store at `path`, or else the command line's default one. The first import creates it.

    `on_note` gets each note that a command would write to standard error.
    """
    return ClinicStore(store_path(Path(path) if path else None), on_note)
