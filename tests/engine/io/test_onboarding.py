import numpy as np
import pandas as pd
import pytest

from tandem.engine.common.errors import InputError
from tandem.engine.conditions.loading import built_in_source, parse_condition
from tandem.engine.io.importing import import_table
from tandem.engine.io.onboarding import columns, concerns, drafting, events, mapping
from tandem.engine.io.onboarding.completeness import completeness
from tandem.engine.io.tables.cells import Conventions
from tandem.engine.io.tables.consultations import parse_records
from tandem.engine.io.tables.reader import parse_table
from tandem.engine.store.database import FileStore
from tests.support.helpers import PSORIASIS, TODAY, ago, clinic_with, cohort


def table_of(frame):
    return parse_table(frame.to_csv(index=False).encode(), "upload.csv")


@pytest.fixture(scope="module")
def upload():
    rows = cohort(60).rename(columns={"patient": "Pat. no", "option": "Drug given"})
    rows = rows.assign(
        **{"Visit date": ago(900), "Surname": "Miller", "Code": np.arange(60) + 900_000},
        **{
            "Cells week 12": [1.5, 2] * 30,
            "Delta": rows["gain"] * 2,
            "Mood": ["Good", "poor", "N/A"] * 20,
        },
    )
    table = table_of(rows)
    return table, columns.columns_of(table, columns.missing_words(table))


def test_roles_types_and_levels_are_proposed(upload):
    _, found = upload
    assert columns.proposed_roles(found) == {
        "patient": "Pat. no",
        "date": "Visit date",
        "option": "Drug given",
        "site": None,
    }
    assert [found[name].type for name in ("age", "sex", "smoker", "Mood")] == [
        "number",
        "category",
        "flag",
        "ordinal",
    ]
    assert found["Mood"].levels == ["poor", "Good"]


@pytest.mark.parametrize(
    ("header", "up"),
    [
        ("cd4_gain", True),
        ("Died", False),
        ("score", None),
        ("Progression-free", None),
        ("weight gain", None),
        ("Loss of response", None),
        ("Relapse prevented", None),
    ],
)
def test_a_direction_is_proposed_only_where_the_header_says_it(header, up):
    assert columns.Column(header, None).higher_is_better is up


def test_identifiers_and_later_knowledge_are_pointed_out(upload):
    _, found = upload
    said = {
        name: concerns.concern(found[name], concerns.Context([found["gain"]], 60))
        for name in ("Surname", "Code", "Cells week 12", "Delta", "age", "count")
    }
    assert {name for name, text in said.items() if "identifier" in text} == {"Surname", "Code"}
    assert {name for name, text in said.items() if "after" in text or "outcome away" in text} == {
        "Cells week 12",
        "Delta",
    }


def test_a_drafted_file_reads_its_table_and_a_rehearsal_stores_nothing(upload, tmp_path):
    table, found = upload
    source = drafting.new_source(
        'Our "asthma"',
        ["our_asthma"],
        ["N/A"],
        columns.proposed_roles(found),
        {"a": "a", "b": "b", "c": "other"},
        {"Mood": {"label": "Mood", "type": "ordinal", "levels": found["Mood"].levels}},
        {"attack": {"label": "Attack", "type": "flag", "better": "no", "period": "1 year"}},
    )
    condition, store = parse_condition(source), FileStore(tmp_path / "store")
    rows = parse_records(table, condition, Conventions(), TODAY)
    assert (condition.name, set(rows.visits["option"]), rows.visits["mood"].count()) == (
        "our_asthma_2",
        {"a", "b", "c"},
        40,
    )
    assert "New consultations: 60" in import_table(store, source, rows, rehearse=True).summary
    assert not store.path.exists()
    import_table(store, source, rows)
    rows.visits["attack"] = "yes"
    for _ in range(2):
        assert "changed: 0" not in import_table(store, source, rows, rehearse=True).summary


def test_a_clinics_export_maps_onto_psoriasis_and_keeps_its_rules():
    table = parse_table(b"Nr;Therapie;Geschlecht\n1;MTX;w\n2;Newmab;male\n3;Tar;w\n", "x")
    found = columns.columns_of(table, [])
    assert mapping.unmatched_values(PSORIASIS, "option", found["Therapie"]) == ["Newmab", "Tar"]
    assert mapping.unmatched_values(PSORIASIS, "sex", found["Geschlecht"]) == ["w"]
    keys = {"Nr": "patient", "Therapie": "option", "Geschlecht": "sex"}
    meanings = {"option": {"Newmab": mapping.NEW, "Tar": "other"}, "sex": {"w": "female"}}
    condition = parse_condition(
        mapping.mapped_source(built_in_source("psoriasis"), PSORIASIS, [], keys, meanings)
    )
    visits = parse_records(table, condition, Conventions(), TODAY).visits
    assert visits[["option", "sex"]].values.tolist() == [
        ["mtx", "female"],
        ["newmab", "male"],
        ["other", "female"],
    ]
    assert condition.rules == PSORIASIS.rules


def test_a_header_that_occurs_twice_is_named():
    with pytest.raises(InputError, match="'age' twice"):
        columns.columns_of(parse_table(b"id,Age,age\n1,2,3\n", "x"), [])


def test_completeness_leaves_out_outcomes_that_are_not_due():
    rows = cohort(10).assign(date=ago(900))
    rows.loc[:1, ["date", "attack"]] = ago(200), None
    rows.loc[:4, "sex"] = None
    known = completeness(clinic_with(rows).records(TODAY)).set_index("Column")["Known"]
    assert list(known[["Attack", "Sex"]]) == ["8 of 8", "5 of 10"]


def test_ids_and_visit_dates_win_over_names_sites_and_other_dates():
    text = "Patient,Site ID,PatientID,Dx date,Visit date,Drug,Therapy\n"
    text += "Ann Lee,1,7,2010-01-01,2020-01-01,a,b\n"
    found = columns.columns_of(parse_table(text.encode(), "x"), [])
    assert columns.proposed_roles(found) == {
        "patient": "PatientID",
        "site": "Site ID",
        "date": "Visit date",
        "option": None,
    }
    assert found["Patient"].looks_like_names


def test_spellings_and_combinations_of_a_drug_become_one_option():
    table = parse_table(
        b"id,drug,ok\n1,mtx,y\n2,Methotrexate,y\n3,Dupi,n\n4,MTX + Dupi,y\n5,Dupi+mtx,n\n", "x"
    )
    names = columns.columns_of(table, [])["drug"].values
    treatments = drafting.proposed_treatments(names) | {"mtx": "Methotrexate"}
    aspects = {"ok": {"label": "OK", "type": "flag", "better": "yes", "period": "1 year"}}
    condition = parse_condition(
        drafting.new_source(
            "X", [], [], {"patient": "id", "option": "drug"}, treatments, {}, aspects
        )
    )
    options = parse_records(table, condition, Conventions(), TODAY).visits["option"]
    assert list(options) == ["methotrexate"] * 2 + ["dupi"] + ["dupi+methotrexate"] * 2
    assert len(condition.options) == 3


def test_only_the_unknown_part_of_a_cell_is_asked_about():
    table = parse_table(b"patient,option,medication\n1,MTX + Amgevita,NSAID; ramipril\n", "x")
    found = columns.columns_of(table, [])
    asked = [
        mapping.unmatched_values(PSORIASIS, key, found[key]) for key in ("option", "medication")
    ]
    assert asked == [["Amgevita"], ["ramipril"]]
    meanings = {"option": {"Amgevita": "ada"}, "medication": {"ramipril": "something else"}}
    condition = parse_condition(
        mapping.mapped_source(built_in_source("psoriasis"), PSORIASIS, [], {}, meanings)
    )
    row = parse_records(table, condition, Conventions(), TODAY).visits.iloc[0]
    assert (row["option"], row["medication"]) == ("ada+mtx", "NSAID; something else")


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        (["futime", "death", "txtime"], {"death": ("futime", ["1"])}),
        (["er_status", "followup_months", "death"], {"death": ("followup_months", ["1"])}),
        (["pfs_time", "os_time", "os_status"], {"os_status": ("os_time", ["1"])}),
        (["relapse_free", "months"], {"relapse_free": ("months", [])}),
        (["pack_years", "smoking_status", "operation_time", "bleeding"], {}),
    ],
)
def test_a_time_is_proposed_with_its_status(headers, expected):
    is_time = {name: any(word in name for word in ("time", "months", "years")) for name in headers}
    rows = pd.DataFrame({name: np.arange(20) % (20 if is_time[name] else 2) for name in headers})
    found = columns.columns_of(table_of(rows), [])
    assert expected == {
        name: (event.beside, events.proposed_event_values(found[name]))
        for name, event in events.proposed_events(found, []).items()
    }
