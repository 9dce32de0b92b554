"""Commands that rank treatments."""

from datetime import date
from pathlib import Path
from typing import Annotated, Literal

import typer

from tandem.cli.options import DateOrder, Decimal, FileOnly, Format, Jobs, NextRow
from tandem.cli.output import note, print_table, progress
from tandem.engine.common.errors import InputError
from tandem.engine.common.parallel import Workers
from tandem.engine.io.tables.cells import Conventions
from tandem.engine.io.tables.consultations import read_questions
from tandem.engine.records.snapshot import Clinic
from tandem.engine.text.wording import RULES_NOTE
from tandem.engine.therapy.evaluation.self_check import save_self_check
from tandem.engine.therapy.methods.registry import DEFAULT, METHODS, checked_method
from tandem.engine.therapy.ranking.table import recommendations
from tandem.engine.therapy.ranking.weights import checked_weights

METHOD_HELP = f"One of {', '.join(METHODS)}."


def recommend(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="A condition in the store.")],
    file: Annotated[Path, typer.Argument(help="Each patient's latest row is the question.")],
    weight: Annotated[
        list[str] | None, typer.Option(metavar="ASPECT=W", help="Replaces a starting weight.")
    ] = None,
    method: Annotated[str, typer.Option(help=METHOD_HELP)] = DEFAULT,
    form: Format = "table",
    decimal: Decimal = None,
    date_order: DateOrder = None,
    outcomes_on_next_row: NextRow = False,
    file_only: FileOnly = False,
) -> None:
    """Rank the options for each patient in FILE. Nothing from FILE is stored."""
    checked_method(method)
    clinic = Clinic(context.obj, name)
    records = clinic.records(date.today())
    condition = records.condition
    weights = checked_weights(condition, _parse_weights(weight or []))
    questions = read_questions(
        file, condition, Conventions(decimal, date_order, outcomes_on_next_row)
    )
    if not file_only:
        questions = clinic.with_stored_rows(questions, records)
    note(*questions.notes, *records.condition_warnings)
    note(*filter(None, [records.recommender.training.pending_note]))
    if condition.rules:
        note(f"{condition.provenance} {RULES_NOTE}".strip())
    if method == DEFAULT:
        note(*filter(None, records.cautions[:1]))
    table = recommendations(records.recommender, questions.visits, weights, method)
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
        Literal["methods", "tests", "aspects", "curves", "weights", "options"],
        typer.Option(help="Which table to print."),
    ] = "methods",
    jobs: Jobs = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run the folds on this Dask cluster.")
    ] = None,
    form: Format = "table",
) -> None:
    """Cross-validate the methods by patient, and say whether the default's figures are personal."""
    from tandem.engine.therapy.evaluation import report  # slow to import

    records = Clinic(context.obj, name).records(date.today())
    if show == "options":
        print_table(records.recommender.training.head_counts(), form)
        return
    with progress("Evaluating") as advance:
        workers = Workers(jobs, scheduler, advance)
        found = report.evaluate(records, method or list(METHODS), workers, protocol == "paper")
    for own in found.verdict.statements if found.verdict else []:
        note(f"{own.question} {own.answer}. {own.detail}")
    note(found.basis, *found.remarks)
    tables = {
        "methods": lambda: found.summary,
        "tests": lambda: found.tests,
        "aspects": lambda: found.relative_errors.reset_index(names="method"),
        "curves": lambda: found.curves,
        "weights": lambda: found.attribute_weights,
    }
    print_table(tables[show](), form)
    if found.verdict:
        save_self_check(context.obj, name, found.verdict)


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
