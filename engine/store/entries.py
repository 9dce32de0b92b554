"""Between the wide frame of visits and the table `entries`, which has one row per value."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow as pa

from tandem.engine.conditions.visits import DAY
from tandem.engine.store.sql import Connection, statement_text

VALUES_PER_BATCH = 3_000_000  # bounds the memory that a large table needs
# DuckDB's row group. It skips one that cannot hold the consultations asked for, and writes batches
# of this size without copying them again.
VALUES_PER_GROUP = 122_880
MOST_LISTED = 200  # consultations; more are asked for by the range of their ids


def load_columns(
    connection: Connection, ids: np.ndarray, types: dict[str, str]
) -> dict[str, pd.Series]:
    """A column per field, with a row for each of the consultations `ids`.

    The SQL views give the same, but a pivot in SQL takes ten times as long.
    """
    first, last = (int(ids.min()), int(ids.max())) if len(ids) else (0, -1)
    # A number, or a text's place in `texts`. The spare row takes what nobody asked for.
    values = np.full((len(types), len(ids) + 1), np.nan)
    is_number = np.array([kind == "float64" for kind in types.values()])
    texts: dict[str, int] = {}
    rows = np.full(last - first + 1, len(ids), dtype=np.int32)
    rows[ids - first] = np.arange(len(ids))
    listed = ids.tolist() if 0 < len(ids) <= MOST_LISTED else None
    asked = {"fields": list(types), "first": first, "last": last, "ids": listed}
    entries = connection.sql(statement_text("select_entries"), params=asked)
    for batch in entries.to_arrow_reader(VALUES_PER_GROUP):
        consultation, field, number = (
            column.to_numpy(zero_copy_only=False) for column in batch.columns[:3]
        )
        text = batch["text"].dictionary_encode()
        places = _places(text.dictionary.to_pylist(), texts)
        place = np.array([*places, np.nan])[text.indices.fill_null(-1).to_numpy()]
        values[field, rows[consultation - first]] = np.where(is_number[field], number, place)
    known = pd.array(list(texts), dtype="str")
    return {
        key: _typed(column, kind, known)
        for (key, kind), column in zip(types.items(), values[:, :-1], strict=True)
    }


def _typed(column: np.ndarray, kind: str, texts: pd.api.extensions.ExtensionArray) -> pd.Series:
    if kind == "float64":
        return pd.Series(column)
    places = np.where(np.isnan(column), -1, column).astype(np.int32)
    if kind == DAY:
        places, used = pd.factorize(places)
        texts = texts.take(used, allow_fill=True).astype(DAY)
    return pd.Series(texts.take(places, allow_fill=True))


def entry_batches(
    columns: pd.DataFrame, ids: np.ndarray, clear: frozenset[str] = frozenset()
) -> Iterator[pa.Table]:
    """One row per known value, and per empty cell of the fields `clear`.

    Neighbouring consultations stay together, so that one patient's values are found without
    reading the rest. Among those, a field's values stay together, and so compress well.
    """
    if (np.diff(ids) < 0).any():
        columns, ids = columns.iloc[np.argsort(ids)], np.sort(ids)
    # The next batch is made while DuckDB stores this one.
    with ThreadPoolExecutor(1) as helper:
        pending: list[Future[pa.Table]] = []
        for rows in _parts(len(ids), VALUES_PER_BATCH // columns.shape[1]):
            pending.append(helper.submit(_entries, columns.iloc[rows], ids[rows], clear))
            if len(pending) > 1:
                yield pending.pop(0).result()
        yield from (last.result() for last in pending)


def _entries(columns: pd.DataFrame, ids: np.ndarray, clear: frozenset[str]) -> pa.Table:
    numbers, places, texts = _as_arrays(columns)
    is_kept = ~np.isnan(numbers) | (places >= 0) | columns.columns.isin(clear)[:, None]
    groups = _parts(len(ids), VALUES_PER_GROUP // len(numbers))

    def kept(values: np.ndarray) -> np.ndarray:
        values = np.broadcast_to(values, is_kept.shape)
        return np.concatenate([values[:, rows][is_kept[:, rows]] for rows in groups])

    field, place = kept(np.arange(len(numbers), dtype=np.int16)[:, None]), kept(places)
    entries = {
        "consultation": kept(ids),
        "field": pa.DictionaryArray.from_arrays(field, pa.array(list(columns)), safe=False),
        "number": pa.array(kept(numbers), from_pandas=True),
        "text": pa.DictionaryArray.from_arrays(place, texts, mask=place < 0, safe=False),
    }
    table = pa.table(entries)
    return pa.Table.from_batches(table.to_batches(VALUES_PER_GROUP), table.schema)


def _places(words: list[str], texts: dict[str, int]) -> list[int]:
    """Those that are new among the texts join them."""
    return [texts.setdefault(word, len(texts)) for word in words]


def _parts(count: int, size: int) -> list[slice]:
    size = max(size, 1)
    return [slice(start, start + size) for start in range(0, count, size)]


def _as_arrays(columns: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, pa.Array]:
    """By field and row: the number, and the text's place in the list of texts or else -1."""
    numbers = np.full(columns.shape[::-1], np.nan)
    places = np.full(numbers.shape, -1, dtype=np.int32)
    texts: dict[str, int] = {}
    for field, (_, column) in enumerate(columns.items()):
        if column.dtype == float:
            numbers[field] = column.to_numpy()
        else:
            codes, distinct = pd.factorize(column.array)
            words = distinct.strftime("%Y-%m-%d") if column.dtype == DAY else distinct
            places[field] = np.array([*_places(words.tolist(), texts), -1])[codes]
    return numbers, places, pa.array(list(texts), pa.string())
