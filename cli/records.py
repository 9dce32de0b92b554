"""Commands that move records into and out of the store."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from tandem.cli.options import DateOrder, Decimal, Format, NextRow, options_of
from tandem.cli.output import print_table, working
from tandem.engine import io, risk, store as storage

Part = Literal["assessments", "programme", "curriculum", "wishes"]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask.")]


def import_table(
    context: typer.Context,
    condition: Annotated[str, typer.Argument(help="A .toml file, or a stored or built-in name.")],
    file: Annotated[
        Path | None, typer.Argument(help="CSV, Excel, Parquet, SPSS, Stata or SAS.")
    ] = None,
    replace: Annotated[
        bool | None,
        typer.Option("--replace/--add", help="FILE is the whole sheet, or only adds and updates."),
    ] = None,
    dictionary: Annotated[
        Path | None, typer.Option(help="REDCap's data dictionary, or a SAS catalogue of formats.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="The sheet of a workbook.")] = None,
    visit: Annotated[
        str | None, typer.Option(help="The header of visit numbers, in place of dates.")
    ] = None,
    decimal: Decimal = None,
    date_order: DateOrder = None,
    outcomes_on_next_row: NextRow = None,
    missing: Annotated[
        list[str] | None, typer.Option(help='VALUE or COLUMN=VALUE means "not known".')
    ] = None,
    real: Annotated[
        list[str] | None, typer.Option(help="A far-out VALUE or COLUMN=VALUE is a measurement.")
    ] = None,
    limits: Annotated[
        Literal["limit", "half", "unknown"] | None, typer.Option(help="What <5 counts as.")
    ] = None,
    ids: Annotated[
        Literal["per-site", "shared", "rows"] | None,
        typer.Option(help="Each site has its own ids, sites share them, or rows are numbered."),
    ] = None,
    leading_zeros: Annotated[
        Literal["ignore", "keep"] | None, typer.Option(help="Whether 417 and 00417 are one id.")
    ] = None,
) -> None:
    """Store a table of consultations: all of it, or nothing. With no FILE, only the condition."""
    with working("Importing"):
        report = context.obj.import_table(table=file, **options_of(context, "file"))
    print(report)


def undo(context: typer.Context, name: str, yes: Yes = False) -> None:
    """Take back the last import of the condition NAME."""
    print(context.obj.undo(name, confirm=lambda last: yes or _confirmed(f"{last}\nTake it back?")))


def export(
    context: typer.Context,
    name: str,
    form: Format = "csv",
    part: Annotated[Part, typer.Option(help="Which table of goals.")] = "programme",
) -> None:
    """Print a condition's records, or a tool's, as their import takes them."""
    store = storage.FileStore(context.obj.path)
    if name == storage.RISK:
        sys.stdout.write(risk.exported_cards(store))
    elif name in storage.TOOLS:
        print_table(context.obj.export(name, part=part), form)
    elif form == "csv":
        with working("Exporting"):
            text = io.as_import_file(*io.exported(store, name))
        sys.stdout.write(text)
    else:
        print_table(io.exported(store, name)[1], form)


def backup(context: typer.Context, file: Path) -> None:
    """Copy the whole store to a new FILE. The app may keep running."""
    with working("Backing up"):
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
