"""Commands that rank treatments."""

from datetime import date
from pathlib import Path
from typing import Annotated, Literal

import typer

from tandem.cli.options import DateOrder, Decimal, Format, NextRow
from tandem.cli.output import note, print_table
from tandem.engine.clinic import Clinic
from tandem.engine.errors import InputError
from tandem.engine.tables.cells import Conventions
from tandem.engine.tables.consultations import read_questions
from tandem.engine.therapy.ranking import checked_weights
from tandem.engine.therapy.table import recommendations
from tandem.engine.wording import RULES_NOTE


def recommend(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="A condition in the store.")],
    file: Annotated[Path, typer.Argument(help="Each patient's latest row is the question.")],
    weight: Annotated[
        list[str] | None, typer.Option(metavar="ASPECT=W", help="Replaces a starting weight.")
    ] = None,
    method: Literal["pooled"] = "pooled",
    form: Format = "table",
    decimal: Decimal = None,
    date_order: DateOrder = None,
    outcomes_on_next_row: NextRow = False,
) -> None:
    """Rank the options for each patient in FILE. Nothing from FILE is stored."""
    records = Clinic(context.obj, name).records(date.today())
    condition = records.condition
    weights = checked_weights(condition, _parse_weights(weight or []))
    questions = read_questions(
        file, condition, Conventions(decimal, date_order, outcomes_on_next_row)
    )
    note(*questions.notes)
    if condition.rules:
        note(f"{condition.provenance} {RULES_NOTE}".strip())
    table = recommendations(records.recommender, questions.visits, weights, records.today)
    if form == "table":
        table["reasons"] = table.pop("reasons")  # last, where its length pushes nothing aside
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
