"""Options that several commands take."""

from typing import Annotated, Any, Literal

import typer

Format = Annotated[Literal["table", "csv", "json"], typer.Option("--format")]
Decimal = Annotated[
    Literal[".", ","] | None, typer.Option(help="The decimal mark, where FILE leaves it open.")
]
DateOrder = Annotated[
    Literal["day-first", "month-first"] | None,
    typer.Option(help="How to read 03/04/2021, where FILE leaves it open."),
]
NextRow = Annotated[
    bool | None,
    typer.Option(
        "--outcomes-on-next-row/--outcomes-on-own-row",
        help="Where FILE has a treatment's result. Default: as at the last import.",
    ),
]
Jobs = Annotated[int | None, typer.Option(min=1, help="How many cores to use.")]
FileOnly = Annotated[
    bool, typer.Option("--file-only", help="Ignore what the store knows about FILE's patients.")
]


def options_of(context: typer.Context, *others: str) -> dict[str, Any]:
    """Those that the Python interface takes under the same names, where they were given."""
    skipped = ("form", *others)
    return {
        key: value
        for key, value in context.params.items()
        if key not in skipped and value is not None
    }
