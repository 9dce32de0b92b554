"""Tables as CSV that is safe to open in a spreadsheet."""

import pandas as pd

from tandem.engine.io.tables.cells import LITERAL

# The apostrophe itself is here so that a reader can always take one off.
NEEDS_MARK = rf"^(\s*[=+\-@{LITERAL}])"


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    """Numbers with all their digits, and text marked where it would run as a formula."""
    cells = table.astype("str")
    for key in table.select_dtypes(["str", "object"]):
        marked = cells[key].str.replace(NEEDS_MARK, rf"{LITERAL}\1", regex=True)
        is_mixed = table[key].dtype == object
        cells[key] = (
            marked.mask(table[key].map(pd.api.types.is_float), cells[key]) if is_mixed else marked
        )
    return cells


def as_csv(table: pd.DataFrame) -> str:
    return as_text(table).to_csv(index=False, lineterminator="\n")
