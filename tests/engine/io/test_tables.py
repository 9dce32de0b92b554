from datetime import datetime

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, strategies as st

from tandem.engine.common.errors import InputError
from tandem.engine.conditions.loading import parse_condition
from tandem.engine.io.tables import dates, numbers, reader, table as table_limits
from tandem.engine.io.tables.cells import Conventions
from tandem.engine.io.tables.consultations import read_records
from tests.support.helpers import ASTHMA, CONDITION, PSORIASIS, TODAY

CLEAN = """patient,date,site,option,age,count,sex,smoker,gain
007,2021-04-03,Köln,a,41.5,1234,female,yes,-2.25
12E3,2021-04-25,Köln,b,60,,male,no,10
NA,2021-05-01,,,,7,,,
"""
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(content, condition=CONDITION, **conventions):
        path = tmp_path / "table.csv"
        if isinstance(content, openpyxl.Workbook):
            content.save(path)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_records(path, condition, Conventions(**conventions), TODAY).visits

    return read


def with_dates(*texts):
    table = CLEAN
    for old, new in zip(("2021-04-03", "2021-04-25", "2021-05-01"), texts, strict=True):
        table = table.replace(old, new)
    return table


def test_the_clean_file_reads_as_written(read):
    first = read(CLEAN).iloc[0]
    assert list(read(CLEAN)["patient"]) == ["007", "12E3", "NA"]
    assert (first["date"], first["age"], first["count"], first["gain"], first["site"]) == (
        pd.Timestamp(2021, 4, 3), 41.5, 1234, -2.25, "Köln",
    )  # fmt: skip


SAVED = {
    "semicolons and decimal commas": GERMAN,
    "thousands dots": GERMAN.replace("1234", "1.234"),
    "thousands commas": CLEAN.replace("1234", '"1,234"'),
    "tabs in UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Windows": GERMAN.replace("\n", "\r\n").encode("cp1252"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "separator hint": "sep=;\n" + GERMAN,
    "title and empty rows": "Export, May\n\n" + CLEAN.replace("\n12", "\n,,,,,,,,\n\n12"),
    "spaces": CLEAN.replace(",", " , "),
    "letter case": CLEAN.replace("patient", "PATIENT").replace("female,yes", "Female,YES"),
    "labels": CLEAN.replace("age", "Age (years)")
    .replace("count", "Cell count")
    .replace(",a,", ",Drug A,"),
    "codes": CLEAN.replace("female,yes", "1.0,TRUE").replace("male,no", "2,0"),
    "declared missing": CLEAN.replace("60,,", "60,unknown,"),
    "unit and minus sign": CLEAN.replace("41.5", "41.5 years").replace("-2.25", "−2.25"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "a repeated row": CLEAN + CLEAN.splitlines()[1],
    "day first": with_dates("03/04/2021", "25/04/2021", "01/05/2021"),
    "month first": with_dates("4/3/21", "4/25/21", "5/1/21"),
    "dots": with_dates("3.4.2021", "25.04.21", "01.05.2021"),
    "month names and times": with_dates("3-Apr-21", '"April 25, 2021"', "2021-05-01T09:30:00"),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it_reads_like_the_clean_one(read, name):
    pd.testing.assert_frame_equal(read(SAVED[name]), read(CLEAN))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (with_dates("03/04/2021", "05/04/2021", "01/05/2021"), "row 2.*03/04/2021.*--date-order"),
        (with_dates("03/04/2021", "25/04/2021", "05/13/2021"), "row 2.*--date-order"),
        (with_dates("April 2021", "2021-02-30", "44300"), "(?s)row 2.*row 3.*row 4"),
        (with_dates("2021-04-03", "2021-04-25", "2199-01-01"), "row 4.*up to today"),
        ("patient;option;count\nx;a;1,234\n", "'1,234'.*--decimal"),
        ("patient;option;count\nx;a;1.234\n", "'1.234'.*--decimal"),
        ("patient,option,count\nx,a,inf\ny,a,1e999\n", "(?s)row 2.*a number.*row 3"),
        ("patient,option,age,Age\nx,a,1,2\n", "columns 3 .* and 4 .* are both"),
        ("patient,option,age\nx,a,41,5\n", "row 2: 4 cells, but the header has 3"),
        ("patient,option,age,count\nx,a,41\n", "row 2: 3 cells"),
        ('patient,option\n"x,a\ny,b\n', "row 2: a quotation mark"),
        ("patient,option\nx,a\nX,b\n", "row 3.*row 2 has the same patient"),
        (
            "patient,date,option\nx,2021-01-01,a\nx,2021-01-01,b\n",
            "row 2 has the same patient and date",
        ),
        ("patient,date,option\nx,2021-01-01,a\nx,,b\n", "row 3.*expected a date"),
        ("patient,option,age\nx,a,40\nMean,,40\n", "row 3.*summary row"),
        ("patient,option\n,a\n", "expected the patient's id"),
        ("patient,option\nx,d\n", "'d'; expected one of a, b, c, other"),
        ("patient,date,option,stop_date\nx,2021-02-01,a,2021-01-01\n", "on or after"),
        ("id,option\nx,a\n", "no column 'patient'"),
        ("patient,drug\nx,a\n", "no column 'option'"),
        ("patient,option\n", "a header and no rows"),
        ("", "is empty"),
        (b"PK\x03\x04broken", "not a readable Excel workbook"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    "name",
    ["semicolons and decimal commas", "title and empty rows", "separator hint", "tabs in UTF-16"],
)
def test_the_header_is_found_without_a_condition(name):
    content = SAVED[name] if isinstance(SAVED[name], bytes) else SAVED[name].encode()
    assert reader.parse_table(content, "x").headers == CLEAN.splitlines()[0].split(",")


def test_parquet_reads_like_the_clean_file(read):
    clean = read(CLEAN)
    typed = clean.assign(smoker=pd.array([True, False, None]), sex=pd.Categorical(clean["sex"]))
    pd.testing.assert_frame_equal(read(typed.to_parquet()), clean)
    with pytest.raises(InputError, match="not a readable Parquet"):
        read(typed.to_parquet()[:200])


def test_results_on_the_next_row_move_to_the_row_that_chose_the_treatment(read):
    table = "patient,date,option,gain\nx,2021-05-01,b,7\nx,2021-01-01,a,\ny,2021-01-01,a,3\n"
    assert list(read(table, results="next-row")["gain"].fillna(-1)) == [7, -1, -1]


def test_the_user_can_settle_an_ambiguity(read):
    table = "patient;date;option;count\nx;03/04/2021;a;1,234\n"
    one = read(table, decimal=",", date_order="day-first").iloc[0]
    other = read(table, decimal=".", date_order="month-first").iloc[0]
    assert (one["count"], one["date"].month, other["count"], other["date"].month) == (
        1.234,
        4,
        1234,
        3,
    )


def test_combinations_have_one_spelling(read):
    table = "patient,option\nx,B + a\ny,Other\nz,c+a\n"
    condition = parse_condition(ASTHMA + '[options."c+a"]\nlabel = "Both"')
    assert list(read(table, condition)["option"]) == ["a+b", "other", "c+a"]


def test_a_list_tells_none_from_unknown(read):
    table = "patient,option,medication\nx,mtx,nsaid; Azole\ny,mtx,None\nz,mtx,\n"
    assert list(read(table, PSORIASIS)["medication"].fillna("?")) == ["azole; NSAID", "none", "?"]


def test_a_workbook_reads_as_it_looks(read):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    sheet.append(["patient", "date", "option", "pasi", "bmi", "diabetes", "pasi_change"])
    sheet.append([7, datetime(2021, 4, 3), "mtx", 1.234, "27,5", True, 0.75])
    sheet["A2"].number_format, sheet["G2"].number_format = "000", "0%"
    row = read(book, PSORIASIS).iloc[0]
    assert list(row[["patient", "pasi", "bmi", "diabetes", "pasi_change"]]) == [
        "007",
        1.234,
        27.5,
        "yes",
        75,
    ]
    assert row["date"] == pd.Timestamp(2021, 4, 3)
    sheet["J2"] = "a note in the margin"
    assert len(read(book, PSORIASIS)) == 1
    sheet["J2"] = "=1+1"
    with pytest.raises(InputError, match="formulas with no result"):
        read(book, PSORIASIS)
    sheet["J2"] = None
    book.copy_worksheet(sheet)
    with pytest.raises(InputError, match="several sheets"):
        read(book, PSORIASIS)


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_ROWS", "MAX_COLUMNS"])
def test_a_table_past_a_limit_is_refused(read, monkeypatch, limit):
    monkeypatch.setattr(table_limits, limit, 3)
    with pytest.raises(InputError, match="limit"):
        read(CLEAN)


@given(
    st.decimals(-(10**7), 10**7, places=3), st.sampled_from(["{}", "{:,}"]), st.sampled_from(".,")
)
def test_a_number_is_read_right_under_its_own_mark(number, form, mark):
    text = form.format(number).translate(str.maketrans(".,", ",.") if mark == "," else {})
    assert numbers.readings(pd.Series([text], dtype="str"), "")[mark][0] == pytest.approx(
        float(number)
    )


@given(
    st.dates(datetime(1990, 1, 1).date(), TODAY),
    st.sampled_from(["%d/%m/%Y", "%d.%m.%y", "%Y%m%d", "%d %B %Y", "%d-%b-%y", "%Y/%m/%d 10:00"]),
)
def test_a_date_is_read_right_under_its_own_order(day, form):
    assert dates.readings(pd.Series([day.strftime(form)]))[dates.DAY_FIRST][0].date() == day


@pytest.mark.parametrize(
    ("text", "value"),
    [("1,5", 1.5), ("1.234", 1.234), (" 80 kg", 80), ("1,234", "1,234"), ("x", "x"), (" ", None)],
)
def test_a_typed_number_is_read_or_left_for_the_form_to_refuse(text, value):
    assert numbers.typed_number(text, "kg") == value
