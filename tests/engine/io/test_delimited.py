from unittest.mock import patch

from hypothesis import given, settings, strategies as st

from tandem.engine.common.errors import InputError
from tandem.engine.io.tables import delimited
from tandem.engine.io.tables.grid import HEADER_SEARCH_ROWS

CELLS = ["", "", " ", "1", " x ", "é", "* a note", '"a;b"', '"a\r\nb"', '"a ""b"""', '""', '5" x']
MISQUOTED = [' "a;b"', '"a"b', '"a']
ROWS = st.one_of(
    st.lists(st.sampled_from(CELLS), min_size=3, max_size=3),
    st.lists(st.sampled_from(["", "", " ", "a = b"]), max_size=4),
    st.lists(st.sampled_from(CELLS * 3 + MISQUOTED), max_size=5),
)


def outcome(text):
    try:
        table = delimited.read(text, "t.csv", {"a", "b"}, None)
    except InputError as error:
        return str(error)
    return table.headers, table.notes, table.cells.to_dict("split"), set(table.cells.dtypes)


@settings(max_examples=100, deadline=None, derandomize=True, database=None)
@given(
    st.lists(ROWS, max_size=6),
    st.sampled_from(["a;b;c", "A title\n\na;b;c", "a;b;c;"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.booleans(),
)
def test_rows_read_in_bulk_are_those_read_one_by_one(rows, header, end, is_closed):
    lines = [header, *["1;2;3"] * (HEADER_SEARCH_ROWS - 3), *map(";".join, rows), "4;5;6"]
    text = end.join(lines + list(map(";".join, rows[:2]))) + end * is_closed
    with patch.object(delimited, "_in_bulk", return_value=None):
        expected = outcome(text)
    assert outcome(text) == expected


def test_quoted_and_uneven_rows_do_not_stop_reading_in_bulk():
    text = "a,b\n" * HEADER_SEARCH_ROWS + '"x\ny",1\n\nalone\n2,3'
    cells, others = delimited._in_bulk(text, ",", 2)
    assert list(cells.loc[HEADER_SEARCH_ROWS + 4]) == ["2", "3"]
    assert others == [(HEADER_SEARCH_ROWS + 3, "alone")]
