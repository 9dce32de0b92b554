"""Hearing files, the store, and the page."""

import pandas as pd
import pytest

from tandem.data.hearing.simulate import simulate
from tandem.engine.common.errors import InputError
from tandem.engine.hearing.assessing import Settings
from tandem.engine.hearing.records import HearingRecords
from tandem.engine.hearing.review import Review
from tandem.engine.hearing.waiting import queue
from tandem.engine.records.editing import ConflictError
from tandem.engine.store.database import FileStore
from tests.support.helpers import ROOT, TODAY

NHANES = ROOT / "docs/examples/nhanes.toml"
LABELS = simulate(60, 3, 0, TODAY)
LABEL = "patient,survey_set,CA1,CA2,finding_normal,finding_central,air_right_500\n"


def stored(terminal):
    with FileStore(terminal.store).reading() as connection:
        return HearingRecords.load(connection)


def load(terminal, content, *options):
    return terminal("hearing", "import", terminal.file(content), *options)


def test_all_of_nhanes_is_read_through_its_mapping(terminal, trial_data):
    file = trial_data / "audiograms/nhanes_2011.csv"
    load(terminal, LABELS)
    found = terminal("hearing", "classify", file, "--mapping", NHANES, "--format", "csv")
    assert "Empty rows: 629 of 4,500" in found.err
    raw = pd.read_csv(file).drop(columns="SEQN")
    assert list(found.table["impaired"].isna()) == list(raw.replace(888, None).isna().all(axis=1))
    assert found.table["alerts"].str.contains("No response").sum() == (raw == 666).any(axis=1).sum()
    imported = terminal("hearing", "import", file, "--mapping", NHANES)
    assert "4,500 rows read" in imported.out
    assert stored(terminal).examinations.filter(regex=r"^air_\w+_\d+$").max().max() <= 120


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (
            "patient,air_right_500\na,666\n",
            "'666'; expected -20 to 130 dB HL\nCorrect the cells, or say which",
        ),
        ("patient,AUXU500R\na,20\n", "no column of a measurement"),
        (LABEL + "a,1,35,40,1,0,\n", "expected -0.5 to 1.5"),
        (LABEL + "a,1,1.2,0.4,1,0,\n", "run from 0 to 1"),
        (
            LABEL + "a,1,0.2,0.4,1,0,\nA,1,0.3,0.4,1,0,\n",
            "row 2 has the same patient, date and expert",
        ),
        (LABEL + "a,1,0.2,0.4,1,0,20\na,2,0.3,0.4,1,0,NR\n", "row 2 has other measurements"),
        ("patient,model,CA1,finding_normal\na,lasso,0.1,1\n", "either a model's CAFPAs or"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(terminal, content, words):
    ran = load(terminal, content)
    assert (ran.code, words in ran.err, len(stored(terminal).examinations)) == (2, True, 0)


def test_importing_again_changes_only_what_differs_and_wipes_nothing(terminal):
    load(terminal, LABEL + "a,1,0.2,0.4,1,0,20\na,2,0.3,0.4,0,1,20\n")
    assert "new or changed: 0" in load(terminal, LABEL + "a,1,0.2,0.4,1,0,20\n").out
    assert "new or changed: 1" in load(terminal, LABEL + "A,1,,0.5,,,NR\n").out
    records = stored(terminal)
    # The second expert saw another threshold.
    assert [
        labels[["CA1", "CA2", "impaired"]].to_numpy().tolist()
        for labels in (records.labels, records.outdated)
    ] == [[[0.2, 0.5, 0]], [[0.3, 0.4, 1]]]
    assert Review.open(records, "a", None).measurement("air_right_500") == "no response"


def test_an_empty_cell_beside_a_mark_means_no_and_still_wipes_nothing(terminal):
    header = "patient,expert,CA1,finding_high_frequency,finding_conductive\n"
    load(terminal, header + "a,Anna,0,x,\nb,Anna,0,X,x\n")
    assert list(stored(terminal).labels["conductive"]) == [0, 1]
    load(terminal, header + "b,ANNA,0.1,x,\n")
    assert stored(terminal).labels[["CA1", "conductive"]].to_numpy().tolist() == [[0, 0], [0.1, 1]]


def test_an_export_imports_as_the_same_records_and_erasure_reaches_labels(terminal):
    load(terminal, LABELS)
    load(terminal, "patient,model,CA1\n=P,lasso,-0.02\n")
    exported = terminal("export", "hearing").out
    assert all(text in exported for text in ("no response", "'=P", ",-5.0,"))
    terminal("--db", "other.duckdb", "hearing", "import", terminal.file(exported))
    assert terminal("--db", "other.duckdb", "export", "hearing").out == exported
    assert terminal("erase", "demo 001", "--yes").code == 0
    assert len(stored(terminal).labels) == LABELS["expert"].count() - 2
    assert b"Demo 001" not in terminal.store.read_bytes()


def test_a_label_made_in_the_app_is_kept_from_imports_and_from_a_stale_screen(terminal):
    load(terminal, LABELS)
    records, store = stored(terminal), FileStore(terminal.store)
    one, stale = (
        Review.open(records, "Demo 061", records.days_of("Demo 061")[0]) for _ in range(2)
    )
    one.findings, one.treatments = ["finding_normal", "finding_central"], ["treatment_none"]
    with pytest.raises(InputError, match="contradicts"):
        one.save_label(store, records, Settings(), "AB")
    one.findings, one.treatments = ["finding_central"], []
    with pytest.raises(InputError, match="Tick a treatment"):
        one.save_label(store, records, Settings(), "AB")
    one.treatments = ["treatment_other"]
    one.measure("air_left_500", "nr")
    one.save_label(store, records, Settings(), "AB")
    stale.findings, stale.treatments = one.findings, one.treatments
    with pytest.raises(InputError, match="labelled this already"):
        stale.save_label(store, stored(terminal), Settings(), "ab")
    stale.measure("age", 20.0)
    with pytest.raises(ConflictError):
        stale.save_tests(store)
    ran = load(terminal, f"patient,date,expert,finding_central\nDemo 061,{one.visit.day},AB,0\n")
    assert "Demo 061, by AB" in ran.err
    assert list(one.labels(stored(terminal).labels)["finding_central"]) == [True]


def test_two_tabs_that_start_from_one_label_do_not_replace_each_other(terminal):
    load(terminal, LABELS)
    store, day = FileStore(terminal.store), stored(terminal).days_of("Demo 061")[0]

    def opened(finding):
        review = Review.open(stored(terminal), "Demo 061", day, "AB")
        review.findings, review.treatments = [finding], ["treatment_other"]
        return review

    opened("finding_central").save_label(store, stored(terminal), Settings(), "AB")
    first, second = opened("finding_broadband"), opened("finding_fluctuating")
    first.save_label(store, stored(terminal), Settings(), "AB")
    with pytest.raises(InputError, match="labelled this already"):
        second.save_label(store, stored(terminal), Settings(), "AB")


def test_a_label_whose_tests_change_teaches_nothing_and_returns_to_the_queue(terminal):
    load(terminal, LABEL + "a,AB,0.8,0.8,0,1,80\nb,AB,0.8,0.8,0,1,\n")
    store, review = FileStore(terminal.store), Review.open(stored(terminal), "a", None, "ab")

    def measured(level):
        review.measure("air_right_500", level)
        review.save_tests(store)
        records = stored(terminal)
        review.drop_outdated(records)
        return list(records.classifiers.labels["patient"]), list(
            queue(records, Settings())["patient"]
        )

    assert (measured(5.0), review.changed_cafpas) == ((["b"], ["a"]), {})
    assert terminal("export", "hearing").table["expert"].count() == 1
    assert measured(80.0) == (["a", "b"], [])
    assert "back to the queue" not in load(terminal, "patient,air_right_500\nb,75\n").err
    assert "have changed: 1" in load(terminal, "patient,air_right_500\nb,5\n").err
    again = Review.open(stored(terminal), "b", None, "AB")
    again.set_cafpa("CA1", "0.1")
    again.findings, again.treatments = ["finding_normal"], ["treatment_none"]
    again.save_label(store, stored(terminal), Settings(), "AB")
    assert list(stored(terminal).labels["CA1"]) == [0.8, 0.1]


def test_a_name_opens_its_own_label_but_never_over_changes(terminal):
    load(terminal, LABEL + "a,AB,0.8,0.8,0,1,80\n")
    review = Review.open(records := stored(terminal), "a", None)
    review.turn_to(records, "ab")
    assert review.changed_cafpas["CA1"] == 0.8
    review.turn_to(records, "CD", "ab")
    assert review.changed_cafpas == {}
    review.set_cafpa("CA1", "0.3")
    review.turn_to(records, "AB", "CD")
    assert review.changed_cafpas == {"CA1": 0.3}


def test_an_examination_with_no_measurement_stays_out_of_the_queue(terminal):
    load(terminal, "patient,age,air_left_500,freiburg_left\na,70,,\nb,,NR,\nc,,,40\n")
    assert list(queue(stored(terminal), Settings())["patient"]) == ["b", "c"]
    with pytest.raises(InputError, match="Enter a measurement"):
        Review.open(stored(terminal), "d", TODAY).save_tests(FileStore(terminal.store))
