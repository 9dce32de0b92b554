import csv
import io

import pandas as pd
from hypothesis import given, strategies as st

from tandem.engine.common.names import folded
from tandem.engine.conditions.loading import parse_condition
from tandem.engine.io.exporting import as_import_file, exported, template
from tandem.engine.io.tables.cells import Conventions
from tandem.engine.io.tables.consultations import parse_records
from tandem.engine.io.tables.headers import header_meanings
from tandem.engine.io.tables.reader import parse_table
from tests.support.helpers import ASTHMA, CONDITION, TODAY, clinic_with, cohort, stored_visits

# Its headers are swapped, and its codes would read some true values differently.
AWKWARD = ASTHMA.replace('["Unknown"]', '["Unknown", "999"]') + (
    '[columns]\nage = "count"\ncount = "=age"\n[codes.option]\na = "b"\nb = "a"\n'
)
NAMES = st.sampled_from(
    ["007", "NA", "Unknown", "=1+1", "'=x", "'", "-3", "@a", 'a,"b"\nc']
) | st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=6)
ROWS = st.fixed_dictionaries(
    {
        "patient": st.sampled_from(["x", "y"]) | NAMES,
        "date": st.none() | st.dates(pd.Timestamp(1990, 1, 1).date(), TODAY),
        "site": st.none() | st.sampled_from(["Unknown", "+1", "Köln; Süd"]),
        "option": st.sampled_from([None, "a", "b", "other", "a+c"]),
        "count": st.none()
        | st.sampled_from([999, 1.234, -5])
        | st.floats(allow_nan=False, allow_infinity=False),
        "sex": st.sampled_from([None, "female", "male"]),
        "attack": st.sampled_from([None, "yes", "no"]),
    }
)


def is_number(text):
    return not pd.isna(pd.to_numeric(text, errors="coerce"))


@given(
    st.lists(
        ROWS, min_size=1, max_size=6, unique_by=lambda row: (folded(row["patient"]), row["date"])
    )
)
def test_an_export_imports_back_the_same_and_holds_no_formula(rows):
    spelling = {folded(row["patient"]): row["patient"] for row in rows}
    clinic = clinic_with(
        [row | {"patient": spelling[folded(row["patient"])]} for row in rows], AWKWARD
    )
    text, condition = as_import_file(*exported(clinic.store, "asthma")), parse_condition(AWKWARD)
    table = parse_table(text.encode(), "export", header_meanings(condition))
    back = parse_records(table, condition, Conventions(), TODAY).visits
    pd.testing.assert_frame_equal(back, clinic.records(TODAY).visits, check_exact=True)
    cells = [cell for row in csv.reader(io.StringIO(text, newline="")) for cell in row]
    assert [cell for cell in cells if cell.startswith(tuple("=+-@")) and not is_number(cell)] == []


def test_the_commands_round_trip(terminal):
    terminal.load(cohort(50))
    text = terminal("export", "asthma").out
    assert terminal("--db", "second", "import", "asthma.toml", terminal.file(text)).code == 0
    assert stored_visits(terminal.folder / "second").equals(stored_visits(terminal.store))
    assert "New consultations: 0. Stored values changed: 0." in terminal.load(text).out


def test_the_template_is_the_header_alone():
    assert template(CONDITION).split() == [",".join(CONDITION.column_keys)]
