"""Commands that move records into and out of the store."""

import sys
from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from tandem.cli.options import DateOrder, Decimal, Format, NextRow
from tandem.cli.output import note, print_table
from tandem.engine.common.errors import InputError, StoreError, listing
from tandem.engine.conditions.loading import parse_condition
from tandem.engine.goals.storing import Part, exported_goals
from tandem.engine.hearing.storing import exported_hearing
from tandem.engine.io import importing
from tandem.engine.io.exporting import as_import_file, exported
from tandem.engine.io.tables.cells import Conventions
from tandem.engine.io.tables.consultations import read_records
from tandem.engine.risk.library import exported_cards
from tandem.engine.store import audit as audit_trail
from tandem.engine.store import backups, erasure
from tandem.engine.store.revisions import GOALS, HEARING, RISK

Yes = Annotated[bool, typer.Option("--yes", help="Do not ask.")]


def import_table(
    context: typer.Context,
    condition: Annotated[str, typer.Argument(help="A .toml file, or a stored or built-in name.")],
    file: Annotated[Path, typer.Argument(help="CSV, Excel or Parquet, a row per consultation.")],
    decimal: Decimal = None,
    date_order: DateOrder = None,
    outcomes_on_next_row: NextRow = False,
) -> None:
    """Store a table of consultations: all of it, or nothing."""
    source = importing.condition_source(context.obj, condition)
    parsed, conventions = (
        parse_condition(source),
        Conventions(decimal, date_order, outcomes_on_next_row),
    )
    report = importing.import_table(
        context.obj, source, read_records(file, parsed, conventions, date.today())
    )
    note(*report.notes)
    print(f"{parsed.name}: {report.summary}")


def export(
    context: typer.Context,
    name: str,
    form: Format = "csv",
    part: Annotated[Part, typer.Option(help="Which table of goals.")] = "programme",
) -> None:
    """Print a condition's records, or a tool's, as their import takes them."""
    if name == HEARING:
        print_table(exported_hearing(context.obj), form)
        return
    if name == GOALS:
        print_table(exported_goals(context.obj, part), form)
        return
    if name == RISK:
        sys.stdout.write(exported_cards(context.obj))
        return
    condition, visits = exported(context.obj, name)
    if form == "csv":
        sys.stdout.write(as_import_file(condition, visits))
    else:
        print_table(visits, form)


def backup(context: typer.Context, file: Path) -> None:
    """Copy the whole store to a new FILE. The app may keep running."""
    backups.back_up(context.obj, file)
    print(f"Backed up to {file}.")


def restore(context: typer.Context, file: Path, yes: Yes = False) -> None:
    """Make a backup the store."""
    store = context.obj
    agreed = yes or (store.path.exists() and _confirmed(f"Replace all that {store.path} holds?"))
    restored = backups.restore(store, file, overwrite=agreed)
    print(
        f"Restored to {store.path}. Patients erased since, and left out: {restored.erased_again}."
    )
    if restored.unrepeated:
        note(
            f"Erasures that an earlier Tandem made since that backup: {restored.unrepeated}. "
            "It kept no list of them, so erase those patients again."
        )
    if restored.kept:
        note(f"The replaced store is kept as {restored.kept}")


def erase(
    context: typer.Context,
    patient: str,
    name: Annotated[str | None, typer.Option("--from", help="The condition.")] = None,
    yes: Yes = False,
) -> None:
    """Remove a patient from the store for good."""
    found = erasure.locate(context.obj, patient, name)
    names = " and ".join(found.meant)
    if found.meant and not (yes or _confirmed(f"Erase {patient!r} from {names} for good?")):
        raise InputError("Nothing was erased. Add --yes to confirm.")
    damaged = erasure.erase(context.obj, found.meant, patient) if found.meant else []
    outcome = f"Erased from {names}." if found.meant else "This patient has been erased already."
    print(f"{outcome} Older backups and exports still hold this patient.")
    if found.elsewhere:
        note(f"The same id is still in {', '.join(found.elsewhere)}. Erase it there with --from.")
    if damaged:
        heading = "These copies are too damaged to clear and may hold the patient. Delete them:"
        raise StoreError(listing(heading, list(map(str, damaged))))


def readmit(context: typer.Context, name: str, patient: str) -> None:
    """Let imports bring back the rows of an id that was erased from NAME."""
    erasure.readmit(context.obj, patient, name)
    print("The next import takes this id's rows.")


def audit(context: typer.Context, form: Format = "table") -> None:
    """Print who viewed, changed, exported or erased what."""
    if not context.obj.path.exists():
        raise InputError(f"There is no store at {context.obj.path}.")
    with context.obj.reading() as connection:
        trail = audit_trail.trail(connection)
    print_table(trail, form)


def _confirmed(question: str) -> bool:
    return sys.stdin.isatty() and typer.confirm(question, err=True)
