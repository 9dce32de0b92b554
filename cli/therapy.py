"""Commands that rank treatments."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from tandem.cli.options import DateOrder, Decimal, FileOnly, Format, Jobs, NextRow, options_of
from tandem.cli.output import evaluating, print_table, working
from tandem.engine.common import InputError
from tandem.engine.therapy import DEFAULT, METHODS

METHOD_HELP = f"One of {', '.join(METHODS)}."


def recommend(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="A condition in the store.")],
    file: Annotated[Path, typer.Argument(help="Each patient's latest row is the question.")],
    weight: Annotated[
        list[str] | None, typer.Option(metavar="ASPECT=W", help="Replaces a starting weight.")
    ] = None,
    versus: Annotated[
        str | None, typer.Option(metavar="OPTION", help="What the differences are taken from.")
    ] = None,
    at: Annotated[
        str | None, typer.Option(metavar="TIME", help='For events, such as "5 years".')
    ] = None,
    method: Annotated[str, typer.Option(help=METHOD_HELP)] = DEFAULT,
    form: Format = "table",
    decimal: Decimal = None,
    date_order: DateOrder = None,
    outcomes_on_next_row: NextRow = None,
    file_only: FileOnly = False,
) -> None:
    """Rank the options for each patient in FILE. Nothing from FILE is stored."""
    weights = _parse_weights(weight or [])
    with working("Learning from the records"):
        table = context.obj.recommend(
            name, file, weights, **options_of(context, "name", "file", "weight")
        )
    if form == "table":
        table["reasons"] = table.pop("reasons")  # last, where its length pushes nothing aside
    print_table(table, form)


def evaluate(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="A condition in the store.")],
    method: Annotated[list[str] | None, typer.Option(help=f"{METHOD_HELP} Default: all.")] = None,
    protocol: Annotated[
        Literal["grouped", "paper"],
        typer.Option(help="Five folds of patients, or the paper's: one patient out at a time."),
    ] = "grouped",
    show: Annotated[
        Literal["methods", "tests", "aspects", "events", "curves", "weights", "options"],
        typer.Option(help="Which table to print."),
    ] = "methods",
    jobs: Jobs = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run the folds on this Dask cluster.")
    ] = None,
    form: Format = "table",
) -> None:
    """Cross-validate the methods by patient, and say whether the default's figures are personal."""
    with evaluating(context.obj):
        table = context.obj.evaluate(name, method or (), **options_of(context, "name", "method"))
    print_table(table, form)


def _parse_weights(arguments: list[str]) -> dict[str, float]:
    weights = {}
    for argument in arguments:
        key, _, number = (part.strip() for part in argument.partition("="))
        if key in weights:
            raise InputError(f"--weight names {key} twice.")
        try:
            weights[key] = float(number)
        except ValueError:
            raise InputError(
                f"--weight {argument!r}: expected ASPECT=W, such as {key}=2."
            ) from None
    return weights
