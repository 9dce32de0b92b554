"""`tandem hearing …`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from tandem.cli.options import DateOrder, Decimal, Format, options_of
from tandem.cli.output import print_table, working

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="CAFPAs and hearing findings.")
MappingFile = Annotated[
    Path | None, typer.Option(help="A TOML file that names FILE's own headers and codes.")
]


@app.command("import")
def import_file(
    context: typer.Context,
    file: Path,
    mapping: MappingFile = None,
    decimal: Decimal = None,
    date_order: DateOrder = None,
) -> None:
    """Store measurements, expert labels, or CAFPAs that were predicted elsewhere."""
    with working("Importing"):
        summary = context.obj.hearing_import(file, **options_of(context, "file"))
    print(summary)


@app.command()
def classify(
    context: typer.Context,
    file: Path,
    method: Literal["calibrated", "paper"] = "calibrated",
    weights: Annotated[
        Literal["uniform", "rel-model", "rel-all"], typer.Option(help="For --method paper.")
    ] = "uniform",
    model: Annotated[
        Literal["elastic_net", "lasso", "random_forest"],
        typer.Option(help="What predicts CAFPAs for a row that has only measurements."),
    ] = "elastic_net",
    mapping: MappingFile = None,
    form: Format = "table",
    decimal: Decimal = None,
    date_order: DateOrder = None,
) -> None:
    """Classify each row's CAFPAs or measurements. Nothing from FILE is stored."""
    with working("Learning from the labels"):
        table = context.obj.hearing_classify(file, **options_of(context, "file"))
    if form == "table":
        table = table.loc[:, ~table.columns.str.endswith(("_low", "_high"))].dropna(
            axis=1, how="all"
        )
    print_table(table, form)
