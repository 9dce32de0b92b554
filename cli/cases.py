"""`tandem cases`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from tandem.cli.options import DateOrder, Decimal, FileOnly, Format, options_of
from tandem.cli.output import print_table, working


def cases(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="A condition in the store.")],
    file: Annotated[
        Path | None, typer.Argument(help="Each patient's latest row is the case.")
    ] = None,
    method: Literal["vote", "paper"] = "vote",
    min_phik: Annotated[float, typer.Option(min=0, max=1, help="For the paper's selection.")] = 0.3,
    min_z: Annotated[float, typer.Option(help="For the paper's selection.")] = 2.5,
    show: Annotated[
        Literal["attributes", "accuracy", "decisions"] | None,
        typer.Option(help="In place of FILE: ϕK, accuracy, or what was advised and given."),
    ] = None,
    form: Format = "table",
    decimal: Decimal = None,
    date_order: DateOrder = None,
    file_only: FileOnly = False,
) -> None:
    """Show what was decided for cases like each one in FILE. Nothing from FILE is stored."""
    with working("Learning from the decisions"):
        table = context.obj.cases(name, file, **options_of(context, "name", "file"))
    print_table(table, form)
