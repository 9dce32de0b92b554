import csv
import io
from datetime import date

import pandas as pd
import pytest

from tandem.engine.common.errors import InputError
from tandem.engine.conditions.loading import parse_condition
from tandem.engine.io.onboarding import columns, drafting
from tandem.engine.io.tables.reader import read_table
from tandem.engine.io.tables.reshaping import row_per_patient
from tandem.engine.risk.fitting import Cohort
from tests.support.clinic import Clinic, column

DICTIONARY = """\
field_name,form_name,field_type,field_label,select_choices_or_calculations,\
text_validation_type_or_show_slider_number,identifier
record_id,intake,text,Study number,,,y
surname,intake,text,Surname,,,y
drug,intake,radio,Drug,"1, Drug B | 2, Drug A",,
smk,intake,radio,Smoker,"1, No | 2, Yes",,
crp,intake,text,C-reactive protein,,number_comma_decimal,
relapse,result,yesno,Any relapse,,,
"""
RAW = """\
record_id,surname,drug,smk,crp,intake_complete,relapse,result_complete
1,Miller,1,1,"1,234",2,1,2
2,Jones,2,2,,2,0,2
"""
LABELLED = """\
Study number,Surname,Drug,Smoker,C-reactive protein,Complete?,Any relapse,Complete?
1,Miller,Drug B,No,"1,234",Complete,Yes,Complete
2,Jones,Drug A,Yes,,Complete,No,Complete
"""
PROJECTS = {
    "checkboxes-1": 4,
    "clinical-trial-1": 500,
    "decimal-comma-and-dot": 4,
    "longitudinal": 3,
    "repeating-instruments": 2,
    "repeating-instruments-sparse": 5,
    "simple": 5,
    "survey": 2,
    "validation-types-1": 1,
    "vignette-repeating": 2,
}


@pytest.fixture
def clinic(tmp_path, inputs):
    return Clinic(tmp_path, inputs)


def test_events_bring_the_baseline_and_the_result_to_the_treatment(clinic, inputs):
    stored = clinic.load("redcap_events.csv", "demo_redcap")
    starts = stored.dropna(subset="option")
    relapses = (starts["relapse"] == "yes").groupby(starts["option"]).agg(["sum", "count"])
    assert relapses.values.tolist() == [[12, 20], [3, 20]]
    assert starts[["age", "smoker", "relapse"]].notna().all(axis=None)
    condition = parse_condition((inputs / "demo_redcap.toml").read_text())
    cohort = Cohort.of(condition, "relapse", stored, date.today())
    assert sorted(cohort.rows["crp"]) == sorted(starts["crp"])


def test_a_result_counts_only_near_its_period_and_never_from_the_baseline(clinic):
    rows = [
        "record_id,redcap_event_name,visit_date,drug,relapse",
        *("1,start,2021-01-01,a,1", "1,month_1,2021-02-01,,0", "1,month_6,2021-07-01,,0"),
        *("2,start,2021-01-01,a,1", "2,month_1,2021-02-01,,0"),
        *("3,start,2021-01-01,b,0", "3,month_1,2021-02-01,,1", "3,month_6,2021-07-01,,0"),
    ]
    stored = clinic.load("\n".join(rows), "demo_redcap")
    assert column(stored.dropna(subset="option"), "relapse") == ["no", None, "yes"]
    assert "does not count for 1 courses" in clinic.said


def test_events_without_dates_become_one_consultation(clinic, inputs):
    rows = pd.read_csv(inputs / "redcap_events.csv", dtype=str).drop(columns="visit_date")
    stored = clinic.load(rows, "demo_redcap")
    assert (len(stored), (stored["relapse"] == "yes").sum()) == (40, 15)
    assert stored.set_index("patient").loc["1", ["age", "crp"]].tolist() == [31, 4]
    rows.loc[rows["redcap_event_name"] == "month_1_arm_1", "relapse"] = "0"
    with pytest.raises(InputError, match="relapse at month_1, relapse at month_6"):
        clinic.load(rows, "demo_redcap")


@pytest.mark.parametrize("export", [RAW, LABELLED])
def test_the_dictionary_settles_codes_and_keeps_identifiers_out(clinic, export):
    (dictionary := clinic.folder / "dictionary.csv").write_text(DICTIONARY)
    stored = clinic.load(export, "demo_redcap", dictionary=dictionary)
    assert [column(stored, key) for key in ("option", "smoker", "crp", "relapse")] == [
        ["b", "a"], ["no", "yes"], [1.234, None], ["yes", "no"],
    ]  # fmt: skip
    assert "identify a person: surname" in clinic.said
    with pytest.raises(InputError, match="not the dictionary of"):
        clinic.load("visits.xls", dictionary=dictionary)


def test_a_ticked_box_is_yes_in_a_labelled_export(inputs):
    found = columns.columns_of(read_table(inputs / "redcap_labels.csv", ()), [])
    assert found["Illnesses (choice=Diabetes)"].type == "flag"
    assert not [header for header in found if "Complete" in header]


@pytest.mark.parametrize("project", PROJECTS)
def test_a_public_project_is_stored_with_no_question(clinic, trial_data, project):
    data, dictionary = (
        trial_data / "redcap" / project / f"{name}.csv" for name in ("data", "dictionary")
    )
    table = read_table(data, (), dictionary=dictionary)
    if table.parts is not None:
        table = row_per_patient(table, 0, None, None)
    missing = columns.missing_words(table)
    found = columns.columns_of(table, missing)
    fields = csv.reader(io.StringIO(dictionary.read_text(encoding="utf-8-sig")))
    assert not {row[0] for row in list(fields)[2:] if row[10] == "y"} & found.keys()
    patient = columns.proposed_roles(found)["patient"]
    attributes = {
        header: {"label": item.label, "type": item.type}
        | ({"levels": item.levels} if item.type == "category" else {})
        for header, item in found.items()
        if item.type in ("number", "flag", "category") and header != patient
    }
    source = drafting.new_source("P", [], missing, {"patient": patient}, {}, attributes, {})
    (file := clinic.folder / "p.toml").write_text(source)
    stored = clinic.load(data, file, dictionary=dictionary)
    assert len(stored) == PROJECTS[project]
    expected = {
        "clinical-trial-1": ("race", "White"),
        "decimal-comma-and-dot": ("height_comma", 1.54),
        "checkboxes-1": ("check_one___1", "yes"),
        "repeating-instruments": ("bp_systolic_at_bp_2", 111),
    }
    if project in expected:
        assert stored.loc[0, expected[project][0]] == expected[project][1]


def test_a_result_on_the_day_of_a_switch_belongs_to_the_treatment_before(clinic):
    rows = [
        "record_id,redcap_event_name,visit_date,drug,relapse",
        *("1,start,2021-01-01,a,", "1,month_6,2021-07-01,b,1"),
        *("2,start,2021-01-01,a,", "2,month_6,2021-07-01,,0"),
    ]
    stored = clinic.load("\n".join(rows), "demo_redcap").dropna(subset="option")
    assert column(stored, "relapse") == ["yes", None, "no"]


def test_a_switch_exported_without_its_start_does_not_give_the_new_drug_the_result(clinic):
    header = "record_id,redcap_event_name,visit_date,drug,relapse"
    start, switch = "1,start,2021-01-01,a,", "1,month_6,2021-07-01,b,1"
    clinic.load(f"{header}\n{start}\n2,start,2021-01-01,a,", "demo_redcap")
    later = f"{header}\n{switch}\n2,month_7,2021-07-01,,0"
    with pytest.raises(InputError, match="Export all events"):
        clinic.load(later, "demo_redcap")
    assert column(clinic.visits(), "option") == ["a", "a"]
    stored = clinic.load(f"{later}\n{start}\n2,start,2021-01-01,a,", "demo_redcap")
    assert column(stored.dropna(subset="option"), "relapse") == ["yes", None, "no"]


def test_a_later_treatment_with_its_own_follow_up_needs_no_earlier_events(clinic):
    header = "record_id,redcap_event_name,visit_date,drug,relapse"
    clinic.load(f"{header}\n1,start,2020-01-01,a,\n1,month_6,2020-07-01,,0", "demo_redcap")
    stored = clinic.load(f"{header}\n1,start,2021-01-01,b,\n1,month_6,2021-07-01,,1", "demo_redcap")
    assert column(stored.dropna(subset="option"), "relapse") == ["no", "yes"]


@pytest.mark.parametrize("later", [["1,m24,,,1"], ["1,m1,,,0", "1,m6,,,1"]])
def test_an_undated_result_of_another_time_is_refused(clinic, later):
    rows = ["record_id,redcap_event_name,visit_date,drug,relapse", "1,start,2021-01-01,a,"]
    with pytest.raises(InputError, match="expected a date"):
        clinic.load("\n".join([*rows, *later]), "demo_redcap")
    assert column(clinic.load("\n".join([*rows, "1,m6,,,1"]), "demo_redcap"), "relapse") == ["yes"]


def test_an_undated_repeating_form_is_no_baseline(clinic):
    head = "record_id,redcap_repeat_instrument,redcap_repeat_instance,visit_date,drug,crp\n"
    stored = clinic.load(
        head + "1,labs,1,,,5\n1,labs,2,,,60\n1,visit,1,2021-01-01,a,\n", "demo_redcap"
    )
    assert (column(stored, "crp"), "no date to show" in clinic.said) == ([None], True)
