"""`tandem cases`"""

from datetime import date
from pathlib import Path
from typing import Annotated, Literal

import typer

from tandem.cli.options import DateOrder, Decimal, FileOnly, Format
from tandem.cli.output import note, print_table
from tandem.engine.common.errors import InputError
from tandem.engine.io.tables.cells import Conventions
from tandem.engine.io.tables.consultations import read_questions
from tandem.engine.records.snapshot import Clinic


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
        Literal["attributes", "accuracy"] | None,
        typer.Option(help="In place of FILE: each attribute's ϕK, or the methods' accuracy."),
    ] = None,
    form: Format = "table",
    decimal: Decimal = None,
    date_order: DateOrder = None,
    file_only: FileOnly = False,
) -> None:
    """Show what was decided for cases like each one in FILE. Nothing from FILE is stored."""
    # Slow to import, and no other command needs them.
    from tandem.engine.cases.association import Selection
    from tandem.engine.cases.board import Board
    from tandem.engine.cases.review import PRACTICE_NOTE

    if (file is None) == (show is None):
        raise InputError("Give either FILE or --show.")
    clinic = Clinic(context.obj, name)
    records = clinic.records(date.today())
    board, selection = Board(records), Selection(min_phik, min_z)
    if file:
        questions = read_questions(file, board.condition, Conventions(decimal, date_order))
        if not file_only:
            questions = clinic.with_stored_rows(questions, records)
        table = board.table(questions.visits, method, selection)
        note(*questions.notes, PRACTICE_NOTE)
    else:
        table = (
            board.accuracy(selection)[0]
            if show == "accuracy"
            else board.association_table(selection)
        )
    if show == "accuracy" or (file and method == "paper"):
        note(f"The paper's method: {board.paper_score(selection)}")
    print_table(table, form)
