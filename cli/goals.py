"""`tandem goals …`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from tandem.cli.options import DateOrder, Decimal, FileOnly, Format, Jobs, options_of
from tandem.cli.output import evaluating, print_table, working

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Children's next goals.")
Missing = Annotated[list[str] | None, typer.Option(help="A word for “not known”. Repeatable.")]
Level = Literal["target", "domain"]


@app.command("import")
def import_files(
    context: typer.Context,
    assessments: Path,
    programme: Annotated[Path | None, typer.Argument()] = None,
    curriculum: Annotated[
        Path | None, typer.Option(help="Targets with their prerequisites.")
    ] = None,
    missing: Missing = None,
    decimal: Decimal = None,
    date_order: DateOrder = None,
) -> None:
    """Store children's assessments and targets: all of them, or nothing."""
    with working("Importing"):
        summary = context.obj.goals_import(**options_of(context))
    print(summary)


@app.command()
def suggest(
    context: typer.Context,
    assessments: Path,
    programme: Annotated[
        Path | None, typer.Argument(help="Default: these children's stored one.")
    ] = None,
    method: Literal["next", "similar", "als", "popular"] = "next",
    top: Annotated[int, typer.Option(min=1)] = 5,
    level: Level = "target",
    form: Format = "table",
    missing: Missing = None,
    decimal: Decimal = None,
    date_order: DateOrder = None,
    file_only: FileOnly = False,
) -> None:
    """Suggest the next targets for each child. Nothing from the files is stored."""
    with working("Learning from the programmes"):
        table = context.obj.goals_suggest(**options_of(context))
    print_table(table, form)


@app.command()
def evaluate(
    context: typer.Context,
    protocol: Literal["forward", "masking"] = "forward",
    level: Level = "target",
    show: Literal["summary", "roc", "mastery"] = "summary",
    jobs: Jobs = None,
    form: Format = "table",
) -> None:
    """Compare the methods on children that they have not seen."""
    with evaluating(context.obj):
        table = context.obj.goals_evaluate(**options_of(context))
    print_table(table, form)
