"""Commands that move records into the store."""

from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from tandem.cli.options import DateOrder, Decimal
from tandem.cli.output import note, note_columns
from tandem.engine.conditions.schema import PATIENT
from tandem.engine.errors import listing
from tandem.engine.importing import condition_source, import_file
from tandem.engine.tables.cells import Conventions
from tandem.engine.therapy.courses import unused_outcomes


def import_table(
    context: typer.Context,
    condition: Annotated[str, typer.Argument(help="A .toml file, or a stored or built-in name.")],
    file: Annotated[Path, typer.Argument(help="CSV or Excel, a row per consultation.")],
    decimal: Decimal = None,
    date_order: DateOrder = None,
) -> None:
    """Store a table of consultations: all of it, or nothing."""
    source = condition_source(context.obj, condition)
    result = import_file(context.obj, source, file, Conventions(decimal, date_order), date.today())
    visits, saved = result.table.visits, result.saved
    note_columns(result.table)
    if unused := unused_outcomes(visits, result.condition):
        note(
            f"Courses with an outcome on a later row only: {unused:,}. An outcome is read from the "
            "row that started the option, so these count as unknown."
        )
    if saved.clashes:
        clashes = [
            f"{clash.patient}, {clash.date or 'undated'}, {clash.field}: "
            f"kept {clash.stored_value!r}, the file has {clash.offered_value!r}"
            for clash in saved.clashes
        ]
        note(listing("Entered in the app, so not overwritten:", clashes))
    print(
        f"{result.condition.name}: read {len(visits):,} consultations of "
        f"{visits[PATIENT].nunique():,} patients. New consultations: {saved.new_consultations:,}. "
        f"Stored values changed: {saved.replaced_values:,}."
    )
