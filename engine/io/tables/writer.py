"""Tables as CSV that is safe to open in a spreadsheet."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tandem.engine.io.tables.cells import LITERAL

# The apostrophe itself is here so that a reader can always take one off.
NEEDS_MARK = rf"^\s*[=+\-@{LITERAL}]"
NEEDS_QUOTES = r'[,"\r\n]'


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    """Numbers with all their digits, and text marked where it would run as a formula."""
    texts = {key: _texts(column) for key, column in table.items()}
    return pd.DataFrame(texts, table.index, copy=False)


def _texts(column: pd.Series) -> pd.Series:
    if column.dtype == float:  # each distinct one is spelled once; its bits tell 0 from -0
        places, bits = pd.factorize(column.to_numpy().view(np.int64))
        return pd.Series(pd.Series(bits.view(float)).astype("str").array.take(places), column.index)
    texts = column.astype("str")
    if column.dtype not in ("str", object) or not _any_matches(texts, NEEDS_MARK):
        return texts
    marked = texts.str.replace(f"({NEEDS_MARK})", rf"{LITERAL}\1", regex=True)
    return (
        marked.mask(column.map(pd.api.types.is_float), texts) if column.dtype == object else marked
    )


def _any_matches(texts: pd.Series, pattern: str) -> bool:
    return bool(texts.drop_duplicates().str.contains(pattern).any())


def csv_of(cells: pd.DataFrame, headers: pd.Series) -> str:
    """From `as_text`. Pandas takes ten times as long, and Arrow's writer quotes every text."""

    def quoted(texts: pd.Series) -> pd.Series:
        if _any_matches(texts, NEEDS_QUOTES):
            marked = '"' + texts.str.replace('"', '""') + '"'
            return texts.mask(texts.str.contains(NEEDS_QUOTES), marked)
        return texts

    columns = [pa.array(quoted(texts)) for _, texts in cells.items()]
    comma = pa.scalar(",", pa.large_string())
    lines = pc.binary_join_element_wise(*columns, comma, null_handling="replace").to_pylist()
    return "\r\n".join([",".join(quoted(headers)), *lines, ""])


def as_csv(table: pd.DataFrame) -> str:
    return as_text(table).to_csv(index=False, lineterminator="\n")
