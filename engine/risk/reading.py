"""The patients in a file, as a pool of cards needs them. It takes no store."""

import pandas as pd

from tandem.engine.common.errors import InputError
from tandem.engine.common.names import folded
from tandem.engine.conditions.schema import DATE, PATIENT, Condition
from tandem.engine.io.tables.cells import Conventions, code_forms
from tandem.engine.io.tables.headers import Form, header_meanings
from tandem.engine.io.tables.reader import TableSource, read_table
from tandem.engine.io.tables.sheet import Sheet
from tandem.engine.risk.card import level_among
from tandem.engine.risk.pool import Pool, difference

ADVICE = "Correct the cells, or give --condition a file that declares this file's own spellings."


def read_patients(
    source: TableSource, pool: Pool, conventions: Conventions, condition: Condition | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """Each patient's latest row, and notes. A `condition` gives the file's headers and codes."""
    variables = pool.variables
    spellings: dict[str, dict[str, str]] = {}
    for key, attribute in (pair for card in pool.cards for pair in card.attributes.items()):
        for level in attribute.levels:
            if (meant := level_among(level, variables[key].levels)) and meant != level:
                spellings.setdefault(key, {})[level] = meant
    form = Form([PATIENT, DATE], variables, codes=spellings)
    if condition:
        for key in sorted(variables.keys() & condition.attributes.keys()):
            if clash := difference(condition.attributes[key], variables[key]):
                raise InputError(f"In the condition and the cards, {key} has {clash}.")
            variables[key] = condition.attributes[key]
        columns = {
            key: header for key, header in condition.columns.items() if key in form.column_keys
        }
        form = Form(
            form.fixed, variables, columns, condition.codes, condition.missing, condition.reading
        )
    sheet = Sheet(read_table(source, header_meanings(form)), form, conventions, [PATIENT])
    rows = sheet.patients_and_days([DATE])
    rows = rows.join(
        sheet.values({key: sheet.text(key) for key in variables if key in sheet.columns}, variables)
    )
    for card in [] if condition else pool.cards:
        for key, attribute in card.attributes.items():
            texts, codes = sheet.text(key), set(map(folded, attribute.codes))
            coded = [text for text in texts.dropna().unique() if code_forms(text)[1] in codes]
            doubt = f"where {card.name!r} was made, this is a code for something else"
            sheet.fault(key, texts.isin(coded), doubt)
    rows = rows.reindex(columns=form.column_keys).drop_duplicates()
    sheet.refuse_repeats(rows, [PATIENT, DATE], "has the same patient and date with other values")
    sheet.cells.raise_faults(ADVICE)
    notes = sheet.ignored("no card uses them") + sheet.absent(variables)
    latest = rows.sort_values([PATIENT, DATE], na_position="first").drop_duplicates(
        PATIENT, keep="last"
    )
    return latest.reset_index(drop=True), notes
