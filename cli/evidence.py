"""Commands for published trials."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from tandem.cli.options import Decimal, Format, options_of
from tandem.cli.output import print_table

app = typer.Typer(no_args_is_help=True, help="Published trials, which the estimates start from.")
Name = Annotated[str, typer.Argument(help="A condition in the store.")]


@app.command("import")
def import_trials(
    context: typer.Context,
    name: Name,
    file: Annotated[Path, typer.Argument(help="A row per study, arm and aspect.")],
    sheet: Annotated[str | None, typer.Option(help="The sheet of a workbook.")] = None,
    decimal: Decimal = None,
) -> None:
    """Store a table of trials: all of it, or nothing. It replaces studies of the same name."""
    print(context.obj.evidence_import(name, file, sheet=sheet, decimal=decimal))


@app.command()
def show(
    context: typer.Context,
    name: Name,
    versus: Annotated[
        str | None, typer.Option(metavar="ARM", help="What the effects are measured against.")
    ] = None,
    show: Annotated[
        Literal["effects", "comparisons", "heterogeneity", "studies", "sources"],
        typer.Option(help="Which table to print."),
    ] = "effects",
    form: Format = "table",
) -> None:
    """Print the trials' log odds ratios, log hazard ratios or mean differences."""
    print_table(context.obj.evidence_show(**options_of(context)), form)


@app.command()
def export(context: typer.Context, name: Name, form: Format = "csv") -> None:
    """Print the stored trials, as their import takes them."""
    print_table(context.obj.evidence_export(name), form)


@app.command()
def remove(
    context: typer.Context,
    name: Name,
    studies: Annotated[list[str], typer.Argument(metavar="STUDY...")],
) -> None:
    """Remove studies from a condition's evidence."""
    print(f"Studies removed: {context.obj.evidence_remove(name, studies):,}.")
