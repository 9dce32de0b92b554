"""Commands that move records into and out of the store."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from tandem.cli.options import DateOrder, Decimal, Format, NextRow, options_of
from tandem.cli.output import print_table
from tandem.engine import io, risk
from tandem.engine.goals import Part
from tandem.engine.store import RISK, TOOLS, FileStore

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
    print(context.obj.import_table(table=file, **options_of(context, "file")))


def export(
    context: typer.Context,
    name: str,
    form: Format = "csv",
    part: Annotated[Part, typer.Option(help="Which table of goals.")] = "programme",
) -> None:
    """Print a condition's records, or a tool's, as their import takes them."""
    store = FileStore(context.obj.path)
    if name == RISK:
        sys.stdout.write(risk.exported_cards(store))
    elif name in TOOLS:
        print_table(context.obj.export(name, part=part), form)
    elif form == "csv":
        sys.stdout.write(io.as_import_file(*io.exported(store, name)))
    else:
        print_table(io.exported(store, name)[1], form)


def backup(context: typer.Context, file: Path) -> None:
    """Copy the whole store to a new FILE. The app may keep running."""
    context.obj.backup(file)
    print(f"Backed up to {file}.")


def restore(context: typer.Context, file: Path, yes: Yes = False) -> None:
    """Make a backup the store."""
    store = context.obj
    agreed = yes or (store.path.exists() and _confirmed(f"Replace all that {store.path} holds?"))
    left_out = store.restore(file, overwrite=agreed)
    print(f"Restored to {store.path}. Patients erased since, and left out: {left_out}.")


def erase(
    context: typer.Context,
    patient: str,
    name: Annotated[str | None, typer.Option("--from", help="The condition.")] = None,
    yes: Yes = False,
) -> None:
    """Remove a patient from the store for good."""

    def confirm(places: list[str]) -> bool:
        return yes or _confirmed(f"Erase {patient!r} from {' and '.join(places)} for good?")

    places = " and ".join(context.obj.erase(patient, name, confirm=confirm))
    outcome = f"Erased from {places}." if places else "This patient has been erased already."
    print(f"{outcome} Older backups and exports still hold this patient.")


def readmit(context: typer.Context, name: str, patient: str) -> None:
    """Let imports bring back the rows of an id that was erased from NAME."""
    context.obj.readmit(name, patient)
    print("The next import takes this id's rows.")


def audit(context: typer.Context, form: Format = "table") -> None:
    """Print who viewed, changed, exported or erased what."""
    print_table(context.obj.audit(), form)


def _confirmed(question: str) -> bool:
    return sys.stdin.isatty() and typer.confirm(question, err=True)
