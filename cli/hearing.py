"""`tandem hearing …`"""

from datetime import date
from pathlib import Path
from typing import Annotated, Literal

import typer

from tandem.cli.options import DateOrder, Decimal, Format
from tandem.cli.output import note, print_table
from tandem.engine.hearing.reading import read_hearing, read_mapping
from tandem.engine.hearing.storing import import_hearing
from tandem.engine.io.tables.cells import Conventions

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
    rows = read_hearing(file, read_mapping(mapping), Conventions(decimal, date_order), date.today())
    report = import_hearing(context.obj, rows)
    note(*report.notes)
    print(f"hearing: {report.summary}")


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
    # Slow to import, and no other command needs them.
    from tandem.engine.hearing.assessing import Settings, classify_file
    from tandem.engine.hearing.records import HearingRecords

    rows = read_hearing(file, read_mapping(mapping), Conventions(decimal, date_order), date.today())
    with context.obj.reading() as connection:
        records = HearingRecords.load(connection)
    table, notes = classify_file(records, rows, Settings(method, weights, model))
    note(*notes)
    if form == "table":
        table = table.loc[:, ~table.columns.str.endswith(("_low", "_high"))].dropna(
            axis=1, how="all"
        )
    print_table(table, form)
