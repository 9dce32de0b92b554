"""The store follows the sheet, and an import can be taken back."""

import tempfile
from datetime import date
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import Phase, given, settings, strategies as st

from tandem.engine.common.errors import InputError
from tandem.engine.conditions.loading import parse_condition
from tandem.engine.io.tables.cells import Conventions
from tandem.engine.io.tables.consultations import read_records
from tandem.engine.records.editing import edit_consultation, values_on
from tandem.engine.store.audit import Event
from tandem.engine.store.database import FileStore
from tandem.engine.store.removal import move_visit
from tests.support.clinic import Clinic, column
from tests.support.helpers import ROOT, TODAY

INPUTS = ROOT / "tests/inputs"
DEMO = parse_condition((INPUTS / "demo.toml").read_text())
DAY = date(2021, 1, 10)
SHEET = pd.DataFrame(
    {
        "patient": [f"Patient-{letter}" for letter in "ABCDEFGH"],
        "date": str(DAY),
        "option": ["a", "b"] * 4,
        "age": range(30, 38),
        "crp": [1.5, 2.5, 3.5, 4.5] * 2,
        "smoker": "no",
    }
)


@pytest.fixture
def clinic(tmp_path):
    clinic = Clinic(tmp_path, INPUTS)
    clinic.first = clinic.load(SHEET)
    return clinic


def corrected():
    rows = SHEET.drop(index=2)
    rows.loc[0, "date"], rows.loc[1, "patient"], rows.loc[3, "crp"] = (
        "2021-01-20",
        "Patient-Z",
        None,
    )
    return rows


def enter(clinic, patient, day=DAY, **values):
    seen = values_on(clinic.visits().query("patient == @patient"), day)
    with FileStore(clinic.store.path).writing(Event("test")) as connection:
        edit_consultation(connection, DEMO, patient, day, values, seen)


def test_the_command_stops_rather_than_double_a_row(clinic):
    with pytest.raises(InputError) as error:
        clinic.load(corrected())
    for line in ("now Patient-A, 2021-01-20?", "now Patient-Z", "Patient-C", "CRP of Patient-D"):
        assert line in str(error.value)
    assert clinic.visits().equals(clinic.first)
    assert len(clinic.load(corrected(), replace=False)) == 10


def test_a_file_of_new_rows_or_fewer_rows_needs_no_answer(clinic):
    assert len(clinic.load(SHEET[:6])) == 8
    assert "no longer has" in clinic.said
    assert len(clinic.load(SHEET.assign(date="2022-01-10"))) == 16
    assert "no longer has" not in clinic.said


def test_entries_made_in_the_app_follow_a_corrected_date_and_outlast_a_deleted_row(clinic):
    for patient in ("Patient-A", "Patient-B", "Patient-C"):
        enter(clinic, patient, relapse="yes")
    stored = clinic.load(corrected(), replace=True).set_index("patient")
    assert column(stored[:3], "date") == ["2021-01-20", "2021-01-10", "2021-01-10"]
    assert column(stored[:3], "relapse") == ["yes"] * 3
    assert column(stored[:3], "option") == ["a", None, None]
    assert "Patient-C, 2021-01-10, relapse: kept 'yes', the file has nothing" in clinic.said


def test_a_visit_that_was_moved_in_the_app_is_not_removed(clinic):
    move_visit(FileStore(clinic.store.path), DEMO, "Patient-A", DAY, date(2021, 2, 2), TODAY)
    moved = clinic.visits()
    assert clinic.load(SHEET, replace=True).equals(moved)


def test_undo_leaves_what_was_entered_since(clinic):
    rows = corrected().assign(age=lambda rows: rows["age"] + 1)
    clinic.load(pd.concat([rows, SHEET[:2].assign(patient=["New", "Newer"], age=90)]), replace=True)
    enter(clinic, "Patient-E", age=77.0)
    enter(clinic, "Patient-F", age=None)
    enter(clinic, "New", relapse="no")
    clinic.store.undo("demo")
    stored = clinic.visits()
    assert column(stored, "age") == [None, 30, 31, 32, 33, 77, None, 36, 37]
    assert "New, 2021-01-10" in clinic.said


@pytest.mark.parametrize("patient", ["Patient-B", "Patient-Z", "Patient-C", "Patient-D"])
def test_undo_brings_back_nobody_who_was_erased(clinic, patient):
    corrected().to_csv(file := clinic.folder / f"{patient}.csv", index=False)
    clinic.load(file, replace=True)
    clinic.store.erase(patient)
    assert patient.encode() not in clinic.store.path.read_bytes()
    clinic.store.undo("demo")
    assert len(clinic.visits()) == 7 + (patient == "Patient-B")
    assert patient not in column(clinic.visits(), "patient")
    with FileStore(clinic.store.path).reading() as connection:
        strays = (
            "FROM (SELECT consultation AS id FROM corrections) ANTI JOIN consultations USING (id)"
        )
        assert connection.execute(strays).fetchall() == []


def test_the_commands_and_the_audit_trail(terminal):
    terminal.load("patient,option,age\nx,a,40\ny,b,50\n")
    second = terminal.file("patient,option,age\nx,a,41\n", "second.csv")
    assert "Consultations removed: 1" in terminal("import", "asthma", second, "--replace").out
    trail = terminal("audit", "--format", "csv").table
    assert list(trail["file"]) == ["second.csv", "table.csv"]
    assert "Stored values changed: 1" in trail["action"][0]
    refused = terminal("undo", "asthma")
    assert (refused.code, "second.csv" in refused.err) == (2, True)
    terminal("undo", "asthma", "--yes")
    assert list(terminal("export", "asthma").table["age"]) == [40, 50]
    assert "has gone with it" in terminal("undo", "asthma", "--yes").err


ROW = st.fixed_dictionaries(
    {
        "patient": st.sampled_from("wxyz"),
        "date": st.sampled_from(["undated", "2021-01-01", "2021-02-01", "2021-03-01"]),
        "option": st.sampled_from([None, "a", "b"]),
        "crp": st.sampled_from([None, 1.0, 2.0]),
        "smoker": st.sampled_from([None, "yes", "no"]),
        "relapse": st.sampled_from([None, "yes", "no"]),
    }
)


@st.composite
def edited_sheets(draw):
    rows, sheets = draw(st.lists(ROW, min_size=3, max_size=6)), []
    for _ in range(draw(st.integers(2, 4))):
        edits = st.lists(st.sampled_from(["delete", *rows[0]]), max_size=2, unique=True)
        changed = [(row, draw(edits), draw(ROW)) for row in rows]
        rows = [
            row | {key: new[key] for key in keys}
            for row, keys, new in changed
            if "delete" not in keys
        ]
        rows += draw(st.lists(ROW, min_size=not rows, max_size=2))
        sheet = pd.DataFrame(rows).drop_duplicates(["patient", "date"])
        sheets.append(sheet.drop(columns=draw(st.sampled_from([[], [], ["smoker"]]))))
    return sheets


@settings(max_examples=12, phases=[Phase.generate])  # each takes too long to shrink
@given(edited_sheets())
def test_any_series_of_sheets_ends_as_the_last_one_alone_and_undoes_step_by_step(sheets):
    alone = [read_records(sheet, DEMO, Conventions(), TODAY).visits for sheet in sheets]
    with tempfile.TemporaryDirectory() as folder:
        clinic = Clinic(Path(folder), INPUTS)
        for sheet, expected in zip(sheets, alone, strict=True):
            pd.testing.assert_frame_equal(clinic.load(sheet, replace=True), expected)
        for expected in alone[-2::-1]:
            clinic.store.undo("demo")
            pd.testing.assert_frame_equal(clinic.visits(), expected)


def test_an_erased_patient_stays_out_under_the_id_that_was_corrected(clinic):
    clinic.load(corrected(), replace=True)
    clinic.store.erase("Patient-Z")
    assert "Patient-B" not in column(clinic.load(SHEET, replace=True), "patient")
    assert list(clinic.store.audit()["action"]).count("erased a patient") == 1


def test_an_id_that_is_corrected_together_with_a_value_is_not_doubled(clinic):
    rows = SHEET.copy()
    rows.loc[1, ["patient", "crp"]] = "Patient-Z", 9.0
    with pytest.raises(InputError, match="now Patient-Z"):
        clinic.load(rows)
