"""DataFrames and Parquet files, whose values have types, as cells that mean exactly the same."""

import io
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
from pyarrow import ArrowException

from tandem.engine.common.errors import InputError
from tandem.engine.io.tables.table import NoRowsError, Table, check_size


def typed_table(name: str, frame: pd.DataFrame, first_row: int) -> Table:
    """Its header is known, and a column of numbers is never read by a decimal mark."""
    frame = frame.reset_index(drop=frame.index.names == [None], allow_duplicates=True)
    check_size(name, len(frame), columns=frame.shape[1])
    columns = [column for _, column in frame.items()]
    cells = pd.DataFrame(dict(enumerate(map(column_texts, columns))), dtype="str")
    cells = cells.set_axis(cells.index + first_row)[(cells != "").any(axis=1).to_numpy()]
    if cells.empty:
        raise NoRowsError(f"{name} has a header and no rows.")
    numbers = frozenset(place for place, column in enumerate(columns) if is_number(column))
    headers = [str(header).strip() for header in frame]
    return Table(name, headers, first_row - 1, cells, True, numbers, has_typed_dates=True)


def parquet_table(content: bytes, name: str) -> Table:
    try:
        metadata = pq.read_metadata(io.BytesIO(content))
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        check_size(name, metadata.num_rows, sum(group.total_byte_size for group in groups))
        # As floats, long ids in a column with gaps would lose their last digits.
        frame = pq.read_table(io.BytesIO(content)).to_pandas(integer_object_nulls=True)
    except (ArrowException, OSError):
        raise InputError(f"{name} is not a readable Parquet file.") from None
    return typed_table(name, frame, first_row=2)


def is_number(column: pd.Series) -> bool:
    kinds = ("integer", "floating", "mixed-integer-float", "decimal")
    return pd.api.types.infer_dtype(np.asarray(column.dropna())) in kinds


def column_texts(column: pd.Series) -> np.ndarray:
    if column.dtype == object:
        column = column.map(value_text, na_action="ignore")
    codes, values = pd.factorize(column)
    return np.array([*map(value_text, values.array), ""], object)[codes]


def value_text(value: object) -> str:
    if isinstance(value, date):
        return value.strftime("%Y-%m-%d")
    if isinstance(value, float | np.floating):
        return np.format_float_positional(value, trim="-")
    if isinstance(value, list | tuple | set | np.ndarray):
        return "; ".join(map(str, value)) or "none"
    return f"{value:f}" if isinstance(value, Decimal) else str(value).strip()
