"""Finds the table among a file's rows: under a title, over footnotes, with one header or two."""

import heapq
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice, zip_longest

import numpy as np
import pandas as pd
import pyarrow as pa
from openpyxl.utils import get_column_letter

from tandem.engine.common.errors import InputError, listing
from tandem.engine.io.tables.table import Definition, NoRowsError, Table, check_size, header_form

HEADER_SEARCH_ROWS = 50
ROWS_PER_CHUNK, THREADS = 20_000, 4
REMARK = re.compile(r"[*†‡].*|.*[=:].*|\S+ \S+ .*", re.DOTALL)
AFTERWARDS = re.compile(r"follow.?up|outcomes?|after|post|verlauf|(month|week|year) [1-9]", re.I)

NumberedRow = tuple[int, list[str]]


def find_header(rows: list[list[str]], wanted: set[str]) -> tuple[int, int]:
    """The header's position, and how many landmarks it holds or, with none given, names."""
    if wanted:
        hits = [len({header_form(cell) for cell in row} & wanted) for row in rows]
        return (hits.index(max(hits)), max(hits)) if hits else (0, 0)
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    # A title has few cells beside the rows under it.
    wide = [place for place, count in enumerate(filled) if count > max(1, 0.6 * max(filled))]
    return (wide[0], min(filled[place] for place in wide)) if wide else (0, 0)


def table_in(
    name: str,
    rows: Iterator[NumberedRow],
    wanted: set[str],
    delimiter: str | None,
    header_row: int | None,
    bulk: pd.DataFrame | None = None,
) -> Table:
    """`bulk` holds rows from under the top ones by their numbers, which `rows` then leaves out."""
    top = [(n, [cell.strip() for cell in row]) for n, row in islice(rows, HEADER_SEARCH_ROWS)]
    texts = [row for _, row in top]
    if not any(map(any, texts)):
        raise InputError(f"{name} is empty.")
    position, hits = find_header(texts, wanted)
    if header_row:
        position = min(header_row, len(top)) - 1
        hits = any(texts[position])
    if not hits:
        raise InputError(
            f"{name} has no header row with the columns expected; it starts with "
            f"{', '.join(next(filter(any, texts)))[:80]!r}."
        )
    if not header_row and any(
        _continues(texts[position], row) for row in texts[position + 1 :][:1]
    ):
        position += 1
    headers, sections = _headers(texts[position - 1] if position else [], texts[position])
    check_size(name, columns=len(headers))
    footnotes: list[str] = []
    plain, doubtful = _plain_rows(pd.DataFrame() if bulk is None else bulk, len(headers))
    last_plain = plain.index[-1] if len(plain) else 0
    check_size(name, last_plain)
    body: Iterator[NumberedRow] = heapq.merge(top[position + 1 :], rows, doubtful)
    body = _without_footnotes(body, len(headers), footnotes, last_plain)
    body = _even_rows(name, body, len(headers), can_shift=delimiter is not None)
    chunks = []
    while chunk := dict(islice(body, ROWS_PER_CHUNK)):
        chunks.append(_as_cells(chunk, len(headers)))
    if not (chunks := chunks + [plain] * bool(last_plain)):
        raise NoRowsError(f"{name} has a header and no rows.")
    cells = pd.concat(chunks).sort_index()
    definitions = {
        place: Definition(section=text, is_later=bool(AFTERWARDS.search(text)))
        for place, text in enumerate(sections)
        if text
    }
    for place in [place for place, header in enumerate(headers) if not header]:
        if (cells[place] != "").any():
            headers[place] = f"Column {get_column_letter(place + 1)}"
            definitions[place] = Definition(is_unnamed=True)
    return Table(
        name,
        headers,
        top[position][0],
        cells,
        delimiter in (None, ","),
        definitions=definitions,
        notes=(listing("Left out as footnotes:", footnotes),) * bool(footnotes),
    )


def _plain_rows(rows: pd.DataFrame, width: int) -> tuple[pd.DataFrame, Iterator[NumberedRow]]:
    """Those that are surely no footnote, blank or uneven, as cells; and the others one by one."""
    cells = _stripped(rows)
    is_filled = (cells != "").to_numpy(bool)
    is_plain = (is_filled.sum(axis=1) > 1) & ~is_filled[:, width:].any(axis=1)
    is_plain &= rows.shape[1] >= width
    others = (
        (number, [cell.lstrip(" ") for cell in row])
        for number, *row in rows[~is_plain].itertuples(name=None)
    )
    return (cells if is_plain.all() else cells[is_plain]).iloc[:, :width], others


def _as_cells(rows: dict[int, list[str]], width: int) -> pd.DataFrame:
    texts = pd.array(pa.array(list(chain.from_iterable(rows.values())), pa.string()), dtype="str")
    columns = {place: texts.take(np.arange(place, len(texts), width)) for place in range(width)}
    return _stripped(pd.DataFrame(columns, index=list(rows)))


def _stripped(cells: pd.DataFrame) -> pd.DataFrame:
    with ThreadPoolExecutor(THREADS) as pool:  # Arrow works outside Python's lock
        columns = pool.map(lambda column: column.str.strip(), [cells[place] for place in cells])
        return pd.DataFrame(dict(enumerate(columns)), cells.index)


def _continues(upper: list[str], lower: list[str]) -> bool:
    """Whether `lower` names the columns under a heading of `upper`, and leaves it the others."""
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    return (
        any(under and not over for over, under in pairs)
        and any(over and under in ("", over) for over, under in pairs[:1])
        and not any(re.fullmatch(r"[\d\W]+", under) for under in lower)
    )


def _headers(upper: list[str], lower: list[str]) -> tuple[list[str], list[str]]:
    """The names, and the heading over each. Names that repeat under headings take theirs along."""
    if not (_continues(upper, lower) or 1 < sum(map(bool, upper)) < sum(map(bool, lower))):
        upper = []
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    while not any(pairs[-1]):
        pairs.pop()
    joins = _continues(upper, lower)
    names = [under or over * joins for over, under in pairs]
    headings = pd.Series([over or None for over, _ in pairs], dtype="str").ffill().fillna("")
    sections = [heading * (heading != name) for heading, name in zip(headings, names, strict=True)]
    counts = Counter(map(header_form, names))
    headers = [
        f"{section} {name}".strip() if name and counts[header_form(name)] > 1 else name
        for section, name in zip(sections, names, strict=True)
    ]
    while not headers[-1]:
        headers.pop()
    return headers, sections[: len(headers)]


def _without_footnotes(
    rows: Iterable[NumberedRow], width: int, footnotes: list[str], last_plain: int
) -> Iterator[NumberedRow]:
    """A footnote is a lone remark with no row of the table under it."""
    held: list[NumberedRow] = []
    for number, row in rows:
        if width > 2 and sum(map(bool, row)) == 1 and REMARK.fullmatch("".join(row).strip()):
            held.append((number, row))
        elif any(map(str.strip, row)):
            yield from held
            held = []
            yield number, row
    yield from ((number, row) for number, row in held if number < last_plain)
    footnotes += [f"row {n}: {''.join(row)[:60]!r}" for n, row in held if n > last_plain]


def _even_rows(
    name: str, rows: Iterable[NumberedRow], width: int, can_shift: bool
) -> Iterator[NumberedRow]:
    """Rows cut to the header's width. In text, one of another width may have shifted."""
    uneven = []
    for number, row in rows:
        check_size(name, number)
        if can_shift and (len(row) < width or any(map(str.strip, row[width:]))):
            uneven.append(f"row {number}: {len(row)} cells, but the header has {width}")
        else:
            yield number, row[:width]
    if uneven:
        heading = f"{name} has rows that do not line up. Look for a missing or extra separator:"
        raise InputError(listing(heading, uneven))
