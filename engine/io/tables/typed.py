"""DataFrames and Parquet files, whose values have types, as cells that mean exactly the same."""

import io
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow.parquet as pq


def parquet_size(content: bytes) -> tuple[int, int]:
    """Its rows, and its bytes when unpacked."""
    metadata = pq.read_metadata(io.BytesIO(content))
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    return metadata.num_rows, sum(group.total_byte_size for group in groups)


def read_parquet(content: bytes) -> pd.DataFrame:
    # As floats, long ids in a column with gaps would lose their last digits.
    return pq.read_table(io.BytesIO(content)).to_pandas(integer_object_nulls=True)


def is_number(column: pd.Series) -> bool:
    kinds = ("integer", "floating", "mixed-integer-float", "decimal")
    return pd.api.types.infer_dtype(np.asarray(column.dropna())) in kinds


def column_texts(column: pd.Series) -> np.ndarray:
    if column.dtype == object:
        column = column.map(_text, na_action="ignore")
    codes, values = pd.factorize(column)
    return np.array([*map(_text, values.array), ""], object)[codes]


def _text(value: object) -> str:
    if isinstance(value, date):
        return value.strftime("%Y-%m-%d")
    if isinstance(value, float | np.floating):
        return np.format_float_positional(value, trim="-")
    if isinstance(value, list | tuple | set | np.ndarray):
        return "; ".join(map(str, value)) or "none"
    return f"{value:f}" if isinstance(value, Decimal) else str(value).strip()
