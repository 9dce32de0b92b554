"""`tandem risk …`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from tandem.cli.options import DateOrder, Decimal, Format, Jobs, options_of
from tandem.cli.output import evaluating, print_table, working

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Risk from model cards.")
Name = Annotated[str, typer.Argument(help="A condition in the store.")]
Aspect = Annotated[str, typer.Option(help="A yes-or-no aspect, or an event.")]
Site = Annotated[str | None, typer.Option(help="Only this site's patients.")]
Cards = Annotated[list[Path], typer.Argument(metavar="CARD...")]
Attributes = Annotated[
    list[str] | None,
    typer.Option("--attribute", help="Repeatable. Default: those that most patients have."),
]


@app.command()
def fit(
    context: typer.Context,
    name: Name,
    aspect: Aspect,
    out: Annotated[Path, typer.Option(metavar="CARD", help="The JSON file to write.")],
    site: Site = None,
    attributes: Attributes = None,
    origin: Annotated[str | None, typer.Option(help="Where the card says that it is from.")] = None,
) -> None:
    """Write a model card. It holds no patient's row."""
    with working("Fitting"):
        summary = context.obj.risk_fit(**options_of(context))
    print(summary)


@app.command()
def predict(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="Each patient's latest row is the question.")],
    cards: Cards,
    strategy: Literal["pooled", "adapt"] = "pooled",
    each: Annotated[bool, typer.Option("--each", help="Print every card's estimate.")] = False,
    condition: Annotated[
        str | None, typer.Option(help="A .toml file or a known name, for FILE's headers and codes.")
    ] = None,
    form: Format = "table",
    decimal: Decimal = None,
    date_order: DateOrder = None,
) -> None:
    """Give each patient in FILE one risk from a pool of cards. It needs no store."""
    with working("Estimating"):
        table = context.obj.risk_predict(file, **options_of(context, "file"))
    print_table(table, form)


@app.command()
def validate(
    context: typer.Context,
    name: Name,
    cards: Cards,
    aspect: Aspect,
    site: Site = None,
    show: Literal["summary", "calibration", "net-benefit"] = "summary",
    form: Format = "table",
) -> None:
    """Test the pooled cards on the stored patients."""
    with working("Validating"):
        table = context.obj.risk_validate(**options_of(context))
    print_table(table, form)


@app.command()
def recalibrate(
    context: typer.Context,
    name: Name,
    cards: Cards,
    aspect: Aspect,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Where to write the copies.")],
    site: Site = None,
) -> None:
    """Write copies of the cards that are recalibrated to the stored patients."""
    with working("Recalibrating"):
        summary = context.obj.risk_recalibrate(**options_of(context))
    print(summary)


@app.command()
def evaluate(
    context: typer.Context,
    name: Annotated[str | None, typer.Argument(help="Default: the paper's simulation.")] = None,
    aspect: Annotated[str | None, typer.Option(help="A yes-or-no aspect of NAME.")] = None,
    attributes: Attributes = None,
    repeats: Annotated[int, typer.Option(min=2, max=1000)] = 50,
    show: Literal["summary", "tests", "chosen"] = "summary",
    jobs: Jobs = None,
    form: Format = "table",
) -> None:
    """Compare the strategies, with a card per site."""
    with evaluating(context.obj):
        table = context.obj.risk_evaluate(**options_of(context))
    print_table(table, form)
