"""`tandem goals …`"""

from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Annotated, Literal

import pandas as pd
import typer

from tandem.cli.options import DateOrder, Decimal, FileOnly, Format, Jobs
from tandem.cli.output import note, print_table, progress
from tandem.engine.common.errors import listing
from tandem.engine.common.parallel import Workers
from tandem.engine.conditions.schema import PATIENT
from tandem.engine.goals.reading import ASSESSMENT_FORM, CURRICULUM_FORM, PROGRAMME_FORM, Reader
from tandem.engine.goals.records import GoalRecords
from tandem.engine.goals.storing import import_goals
from tandem.engine.goals.tables import empty_programme, scores_of
from tandem.engine.io.questions import with_stored_rows
from tandem.engine.io.tables.cells import Conventions
from tandem.engine.io.tables.headers import Form, header_meanings
from tandem.engine.io.tables.reader import NoRowsError, Table, read_table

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
    reader = Reader(Conventions(decimal, date_order), date.today(), tuple(missing or ()))
    known = scores_of(_records(context).assessments)
    assessed, notes = reader.assessments(_table(assessments, ASSESSMENT_FORM), known)
    targets, more_notes = _programme(reader, programme)
    order = reader.curriculum(_table(curriculum, CURRICULUM_FORM)) if curriculum else None
    report = import_goals(context.obj, assessed, targets, order)
    note(*notes, *more_notes, *report.notes)
    print(f"goals: {report.summary}")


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
    from tandem.engine.goals.recommender import GoalRecommender  # slow to import

    records = _records(context)
    reader = Reader(Conventions(decimal, date_order), date.today(), tuple(missing or ()))
    known = scores_of(records.assessments)
    assessed, notes = reader.assessments(_table(assessments, ASSESSMENT_FORM), known)
    absent = [score for score in known if score not in assessed]
    targets, more_notes = _programme(reader, programme)
    notes += more_notes
    if not file_only:
        assessed, more_notes = with_stored_rows(assessed, records.assessments, date.today())
        targets = records.with_stored_targets(assessed[PATIENT], targets if programme else None)
        notes += more_notes
    recommender = GoalRecommender(records)
    table = recommender.suggest(assessed, targets, method, top, level)
    for heading, names in (
        ("Not in the file, so unknown", absent),
        (
            "Ignored, as no stored child has them",
            [own for own in scores_of(assessed) if own not in known],
        ),
    ):
        notes += [f"{heading}: {', '.join(names)}"] * bool(names)
    waiting = recommender.held_back(assessed, targets, top) if method == "next" else {}
    for heading, lines in (
        ("Ignored, as no stored record has these targets:", recommender.unknown_targets(targets)),
        (
            "Check these children's scores:",
            [f"{child}. {own}" for child, own in recommender.unusual(assessed, targets).items()],
        ),
        (
            "Some goals wait for prerequisites. Record as mastered what the child can do already:",
            [f"{child}: {'; '.join(need for _, need in own)}" for child, own in waiting.items()],
        ),
    ):
        notes += [listing(heading, lines)] * bool(lines)
    if (without := assessed[PATIENT].nunique() - table[PATIENT].nunique()) > 0:
        why = " als needs a child's programme, and others that overlap it." * (method == "als")
        notes.append(f"Children with nothing to suggest: {without:,}.{why}")
    note(*notes)
    print_table(table, form)


@app.command()
def evaluate(
    context: typer.Context,
    protocol: Literal["forward", "masking"] = "forward",
    level: Level = "target",
    show: Literal["summary", "roc"] = "summary",
    jobs: Jobs = None,
    form: Format = "table",
) -> None:
    """Compare the methods on children that they have not seen."""
    from tandem.engine.goals.evaluation import evaluate_goals
    from tandem.engine.goals.recommender import GoalRecommender  # slow to import

    caseload = GoalRecommender(_records(context)).caseload
    with progress("Evaluating") as advance:
        found = evaluate_goals(caseload, protocol, level, Workers(jobs, progress=advance))
    print_table(getattr(found, show), form)


def _records(context: typer.Context) -> GoalRecords:
    with context.obj.reading() as connection:
        return GoalRecords.load(connection)


def _table(path: Path, form: Form) -> Table:
    return read_table(path, header_meanings(form))


def _programme(reader: Reader, path: Path | None) -> tuple[pd.DataFrame, list[str]]:
    """New children have none yet."""
    with suppress(NoRowsError):
        if path:
            return reader.programme(_table(path, PROGRAMME_FORM))
    return empty_programme(), []
