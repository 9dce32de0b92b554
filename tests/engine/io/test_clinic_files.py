"""Files as clinics export them. Those in tests/inputs are invented."""

import io
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import xlwt

from tandem.engine.common.errors import InputError
from tandem.engine.io.far_out import far_out_values
from tandem.engine.io.tables.reader import parse_table
from tests.support.clinic import Clinic, column
from tests.support.helpers import CONDITION, visits

HEAD = ["patient", "date", "option", "age", "crp", "smoker", "relapse"]


@pytest.fixture
def clinic(tmp_path, inputs):
    return Clinic(tmp_path, inputs)


@pytest.mark.parametrize(
    ("file", "condition", "key", "expected"),
    [
        ("missing_with_decimals.csv", "demo_missing", "crp", [None, None, None, 3.25]),
        ("merged_cells.xlsx", "demo", "option", ["a", "a", "a", "b", "b"]),
        ("merged_cells.xlsx", "demo", "smoker", ["yes", "yes", "no", "no", "no"]),
        ("hidden_sheet.xlsx", "asthma", "patient", ["Cur1"]),
        ("weekday_dates.csv", "asthma", "date", ["2022-02-03", "2022-02-14"]),
        ("redcap_unopened_form.csv", "demo_checkbox", "relapse", ["yes", "no", None, None]),
        ("redcap_unopened_form.csv", "demo_checkbox", "smoker", ["yes", "no", "no", "no"]),
        ("redcap_labels.csv", "demo", "relapse", ["no", "yes"]),
        ("redcap_repeating.csv", "demo_redcap", "age", [54, 54, 61]),
        ("redcap_repeating.csv", "demo_redcap", "relapse", ["yes", "no", "no"]),
        (
            "german_dates.csv",
            "demo",
            "date",
            ["2021-03-04", "2021-10-15", "2021-05-06", "2021-01-06", "2021-03-07"],
        ),
        ("german_dates.csv", "demo", "smoker", ["no", "yes", "yes", "yes", "yes"]),
        ("serial_dates.xlsx", "demo", "date", ["2021-03-04", "2021-03-05"]),
        ("visits.sav", "demo", "crp", [3.5, None, 12]),
        ("visits.xls", "demo", "crp", [3.5, None, 12]),
        ("two_row_header.xlsx", "demo", "age", [54, 61]),
        ("unnamed_id_column.csv", "demo", "patient", list("123456")),
    ],
)
def test_a_file_gives_its_right_values(clinic, file, condition, key, expected):
    assert column(clinic.load(file, condition), key) == expected


@pytest.mark.parametrize(
    ("file", "condition", "message"),
    [
        ("code_999.csv", "code_999", "999 stands 17 times.*--missing gain=999"),
        ("negative_codes.csv", "demo", "-99 stands once.*-95 stands once"),
        ("uncomputed_formulas.xlsx", "asthma", "formulas with no result.*D2.*G4"),
        ("error_cells.xlsx", "asthma", "row 2.*#N/A.*not an id.*row 3"),
        ("rounded_ids.csv", "demo", "has rounded this id"),
        ("half_converted_dates.xlsx", "demo", "row 2.*swapped day and month.*row 4"),
        ("lab_limits.csv", "demo", "'<5'.*--limits"),
    ],
)
def test_a_file_that_would_be_misread_is_refused(clinic, file, condition, message):
    with pytest.raises(InputError, match=f"(?s){message}"):
        clinic.load(file, condition)
    assert not clinic.store.path.exists()


def test_the_meaning_of_a_code_is_asked_once(clinic):
    stored = clinic.load("code_999.csv", "code_999", missing=["gain=999"])
    assert list(stored.groupby("option")["gain"].mean().round(1)) == [4.0, 6.1]
    assert clinic.load("code_999.csv", "code_999").equals(stored)
    assert column(clinic.load("negative_codes.csv", missing=[-99, -95]), "crp") == [
        None,
        4.2,
        None,
        7.125,
    ]


def test_a_far_out_value_can_be_real_and_later_turn_out_to_be_a_code(clinic):
    assert clinic.load("code_999.csv", "code_999", real=[999])["gain"].max() == 999
    assert clinic.load("code_999.csv", "code_999")["gain"].max() == 999
    assert clinic.load("code_999.csv", "code_999", missing=["gain=999"])["gain"].max() < 20


@pytest.mark.parametrize(
    ("values", "extra", "is_code"),
    [
        (np.arange(18, 76), [99], False),
        (np.arange(18, 98), [99, 99, 98], False),
        (np.arange(18, 76), [-1, -1], True),
        (np.arange(18, 76), [555] * 4, True),
        (np.arange(17, 45), [99] * 4, True),
        (np.arange(17, 45), [99.9, 888, 888], True),
        (np.arange(-12, 12), [-9, -9, -1], False),
        (np.arange(200, 1400, 7), [999], False),
        (np.arange(200, 1400, 7), [999] * 12, True),
        ([0, 5, 10] * 9, [100] * 4, False),
    ],
)
def test_codes_are_told_from_measurements(values, extra, is_code):
    rows = visits({"patient": "x", "count": [*values, *extra]})
    assert bool(list(far_out_values(rows, CONDITION))) is is_code


@pytest.mark.parametrize(("rule", "value"), [("limit", 5), ("half", 2.5), ("unknown", None)])
def test_a_limit_is_asked_about_once(clinic, rule, value):
    assert column(clinic.load("lab_limits.csv", limits=rule), "crp")[0] == value
    assert column(clinic.load("lab_limits.csv"), "crp")[0] == value


def test_where_results_stand_is_kept_and_an_export_still_comes_back(clinic):
    stored = clinic.load("results_on_next_row.csv", "asthma", outcomes_on_next_row=True)
    assert clinic.load("results_on_next_row.csv", "asthma").equals(stored)
    assert clinic.load(clinic.store.export("asthma"), "asthma", replace=True).equals(stored)
    assert clinic.load("results_on_next_row.csv", "asthma").equals(stored)


def test_the_date_order_and_decimal_mark_are_kept_unless_a_file_contradicts_them(clinic):
    clinic.load("patient;date;option;crp\nA;25/03/2021;a;3,5\n")
    stored = clinic.load("patient;date;option;crp\nB;03/04/2021;a;1,234\n")
    assert (column(stored, "date")[1], column(stored, "crp")[1]) == ("2021-04-03", 1.234)
    assert clinic.load(clinic.exported_file(), replace=True).equals(stored)
    with pytest.raises(InputError, match="--date-order"):
        clinic.load("patient,date,option\nC,03/04/2021,a\nD,03/25/2021,a\n")
    with pytest.raises(InputError, match=r"row 3.*not month-first"):
        clinic.load("weekday_dates.csv", "asthma", date_order="month-first")


def test_ids_that_lost_their_zeros(clinic):
    stored = clinic.load("ids_with_zeros.csv")
    with pytest.raises(InputError, match="417 looks like the stored 00417"):
        clinic.load("ids_without_zeros.csv")
    assert clinic.load("ids_without_zeros.csv", leading_zeros="ignore").equals(stored)
    clinic.store.erase("00417")
    assert column(clinic.load("ids_without_zeros.csv"), "patient") == ["00418"]


def test_the_same_id_at_two_sites(clinic):
    head = "patient,date,site,Drug given,age,sex\n"
    clinic.load(head + "7,2021-01-05,North,laba,30,male\n", "asthma")
    other = head + "7,2021-06-05,South,ltra,71,female\n"
    with pytest.raises(InputError, match="7: North, 30, male; South, 71, female"):
        clinic.load(other, "asthma")
    assert column(clinic.load(other, "asthma", ids="per-site"), "patient") == ["7", "7 (South)"]
    stored = clinic.load(other + "7,2021-06-05,North,ltra,30,male\n", "asthma", replace=False)
    assert column(stored, "patient") == ["7", "7", "7 (South)"]
    assert clinic.load(clinic.exported_file("asthma"), "asthma", replace=True).equals(stored)


def test_one_patient_may_visit_two_sites(clinic):
    head = "patient,date,site,Drug given,age,sex\n7,2011-01-05,North,laba,30,male\n"
    assert len(clinic.load(head + "7,2021-06-05,South,ltra,40,male\n", "asthma")) == 2
    typo = head + "7,2022-06-05,South,ltra,41,female\n"
    assert len(clinic.load(typo, "asthma", ids="shared", replace=False)) == 3
    assert len(clinic.load(typo, "asthma", replace=False)) == 3


def test_row_numbers_never_overwrite_other_people(clinic):
    assert column(clinic.load("option,age\na,30\nb,40\n", ids="rows"), "patient") == ["1", "2"]
    with pytest.raises(InputError, match="row numbers"):
        clinic.load("option,age\nb,70\n")
    assert column(clinic.load("option,age\nb,70\n", replace=True), "age") == [70]


def test_hidden_rows_and_outcomes_that_do_not_count_are_named(clinic):
    clinic.load("hidden_row.xlsx")
    assert "read all the same:\n  row 3" in clinic.said
    today = f"{datetime.now():%Y-%m-%d}"
    clinic.load(
        f"patient,date,option,relapse\nx,2021-01-01,,no\ny,2021-01-01,other,no\nz,{today},a,no\n"
    )
    for reason in ("their row names no treatment", "their treatment is not ranked", "their period"):
        assert f"Relapse: 1, as {reason}" in clinic.said
    clinic.load("patient,date,option,relapse\nP1,2021-03-04,,yes\n")
    assert "do not count" not in clinic.said


def workbook(*rows, title="Sheet"):
    book = openpyxl.Workbook()
    book.active.title = title
    for row in rows:
        book.active.append(row)
    return book


def saved(book):
    book.save(content := io.BytesIO())
    return content.getvalue()


def test_far_cells_cost_nothing_if_they_are_empty_and_are_refused_if_not():
    book = workbook(HEAD, ["P1", datetime(2021, 3, 4), "a", 54, 3, "no", "no"])
    for far in ("XFD1", "A1048576"):
        book.active[far].number_format = "0%"
    assert parse_table(saved(book), "x").cells.shape == (1, 7)
    book.active["XFD1"] = book.active["A1048576"] = 1
    with pytest.raises(InputError, match=r"stray values.*XFD and row 1048576"):
        parse_table(saved(book), "x")


def test_a_sheet_can_be_chosen(clinic):
    book = workbook(HEAD[:3], ["Jan", "2021-01-04", "a"], title="January")
    book.copy_worksheet(book.active)["A2"] = "Feb"
    with pytest.raises(InputError, match=r"several sheets.*--sheet"):
        clinic.load(saved(book))
    assert column(clinic.load(saved(book), sheet="January Copy"), "patient") == ["Feb"]


def test_an_old_workbook_reads_as_it_looks():
    book = xlwt.Workbook()
    sheet = book.add_sheet("Visits")
    cells = [(7, "000"), (datetime(2021, 4, 3), "DD.MM.YY"), (0.75, "0%"), (True, "General")]
    for place, (value, form) in enumerate(cells):
        sheet.write(0, place, f"c{place}")
        sheet.write_merge(1, 2, place, place, value, xlwt.easyxf(num_format_str=form))
    sheet.write(0, 4, "c4"), sheet.write(2, 4, "x")
    sheet.row(2).hidden = True
    table = parse_table(saved(book), "x.xls")
    assert list(table.cells.loc[3]) == ["007", "2021-04-03", "75%", "True", "x"]
    assert "row 3" in table.notes[0]


@pytest.mark.parametrize(
    ("text", "headers"),
    [
        (
            "id,drug,Before,,After\n,,age,crp,crp\n1,a,2,3,4\n",
            ["id", "drug", "age", "Before crp", "After crp"],
        ),
        (
            ",,Before,,After\nid,drug,age,crp,crp\n1,a,2,3,4\n",
            ["id", "drug", "age", "Before crp", "After crp"],
        ),
        ("id,drug,age\n1,a,2\n\n* checked in May\n", ["id", "drug", "age"]),
    ],
)
def test_headings_and_footnotes(text, headers):
    table = parse_table(text.encode(), "x")
    assert (table.headers, len(table.cells)) == (headers, 1)


@pytest.mark.parametrize("kind", ["sav", "dta"])
def test_value_labels_and_missing_codes(clinic, kind):
    rows = pd.DataFrame(
        {"patient": [1.0, 2, 3], "option": [2, 1, 1], "v1": [1, 2, 9], "crp": [3.5, 88, 77]}
    )
    labels = {
        "option": {1: "Drug A", 2: "Drug B"},
        "v1": {1: "No", 2: "Yes"},
        "crp": {88: "Refused"},
    }
    missing = {"missing_ranges": {"v1": [9], "crp": [77]}}
    if kind == "dta":
        rows = rows.astype({"v1": object}).assign(crp=[3.5, 88, np.nan])
        rows.loc[2, "v1"], missing = "a", {"missing_user_values": {"v1": ["a"]}}
    path = clinic.folder / f"visits.{kind}"
    getattr(pyreadstat, f"write_{kind}")(
        rows, path, column_labels={"v1": "Smoker"}, variable_value_labels=labels, **missing
    )
    stored = clinic.load(path)
    assert [column(stored, key) for key in ("patient", "option", "smoker", "crp")] == [
        ["1", "2", "3"], ["b", "a", "a"], ["no", "yes", None], [3.5, None, None],
    ]  # fmt: skip


def test_a_sas_transport_file(clinic):
    rows = pd.DataFrame({"patient": ["x"], "date": [datetime(2021, 3, 4).date()], "option": "a"})
    pyreadstat.write_xport(rows, path := clinic.folder / "visits.xpt")
    assert column(clinic.load(path), "date") == ["2021-03-04"]


@pytest.mark.parametrize("file", ["visits.sav", "visits.xls", "merged_cells.xlsx"])
def test_a_file_that_was_cut_short_is_refused(inputs, file):
    with pytest.raises(InputError, match="not a readable"):
        parse_table((inputs / file).read_bytes()[:600], file)


def test_a_stray_code_does_not_cost_a_column_its_labels(clinic):
    def load(relapses, **answers):
        rows = pd.DataFrame({"patient": list("vwxyz"), "option": "a", "relapse": relapses})
        labels = {"relapse": {1: "No", 2: "Yes"}, "crp": {40: "sample lost"}}
        path = clinic.folder / "visits.sav"
        pyreadstat.write_sav(rows.assign(crp=[3, 50, 40, 7, 9]), path, variable_value_labels=labels)
        return clinic.load(path, **answers)

    with pytest.raises(InputError, match=r"row 3.*no label"):
        load([1, 1, 0, 1, 2])
    with pytest.raises(InputError, match="sample lost"):
        load([1, 1, 1, 1, 2])
    assert column(load([1, 1, 1, 1, 2], missing=["crp=40"]), "relapse") == ["no"] * 4 + ["yes"]


def test_results_that_seem_to_stand_on_the_next_row_are_asked_about(clinic):
    with pytest.raises(InputError, match="--outcomes-on-next-row"):
        clinic.load("results_on_next_row.csv", "asthma")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (["Total (n=4)", None, None, 50], "summary row"),
        (["P2", "1900-01-01", "a"], "stands for no date"),
        ([datetime(2022, 3, 1), "2021-01-01", "a"], "made a date of this id"),
    ],
)
def test_what_a_spreadsheet_puts_in_place_of_data(clinic, row, message):
    with pytest.raises(InputError, match=message):
        clinic.load(saved(workbook(HEAD[:4], ["P1", "2021-01-04", "a", 50], row)))


def test_a_value_under_a_follow_up_heading_is_no_attribute(clinic):
    stored = clinic.load("patient,option,Follow-up,\n,,crp,relapse\nx,a,3,no\n")
    assert (column(stored, "crp"), column(stored, "relapse")) == ([None], ["no"])


def test_a_stata_number_in_single_precision_reads_as_it_was_typed(clinic):
    rows = pd.DataFrame({"patient": ["x"], "option": "a", "crp": np.float32(5.1)})
    rows.to_stata(path := clinic.folder / "visits.dta", write_index=False)
    assert column(clinic.load(path), "crp") == [5.1]
