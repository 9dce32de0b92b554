import pytest

from tandem.engine.records.editing import edit_consultation
from tandem.engine.store import consultations, entries
from tandem.engine.store.audit import Event
from tandem.engine.store.database import FileStore
from tests.support.helpers import ASTHMA, CONDITION, ago, cohort, stored_visits

DAY = ago(500)


def test_every_faulty_cell_is_reported_and_nothing_is_stored(terminal):
    ran = terminal.load("patient,option,age,sex\nw,a,40,male\nx,a,430,male\ny,b,old,m\n")
    assert (ran.code, ran.out) == (2, "")
    assert "row 3, column 'age': '430'; expected 0 to 120 years" in ran.err
    assert "row 4, column 'age': 'old'; expected a number" in ran.err
    assert "row 4, column 'sex': 'm'; expected one of female, male" in ran.err
    assert not terminal.store.exists()


def test_faults_stop_at_a_screenful(terminal):
    ran = terminal.load(cohort(100).assign(age="x"))
    assert ran.err.count("expected") == 20
    assert "and 80 more" in ran.err


def test_ignored_and_absent_columns_are_listed(terminal):
    ran = terminal.load(cohort(10).drop(columns="sex").assign(shoe=1))
    assert ran.code == 0
    assert "does not name them: shoe" in ran.err
    assert "unknown: sex" in ran.err


def test_importing_again_updates_and_an_empty_cell_wipes_nothing(terminal):
    terminal.load(f"patient,date,option,age,gain\nAb,{DAY},a,40,\n")
    ran = terminal(
        "import", "asthma", terminal.file(f"patient,date,option,age,gain\nAB,{DAY},b,,9\n")
    )
    assert "New consultations: 0. Stored values changed: 1." in ran.out
    assert stored_visits(terminal.store)[["patient", "option", "age", "gain"]].values.tolist() == [
        ["Ab", "b", 40, 9]
    ]


def test_an_entry_made_in_the_app_is_listed_not_overwritten(terminal):
    terminal.load(f"patient,date,option\nx,{DAY},a\n")
    with FileStore(terminal.store).writing(Event("test")) as connection:
        edit_consultation(connection, CONDITION, "x", DAY, {"gain": 5.0}, {"option": "a"})
    ran = terminal.load(f"patient,date,option,age,gain\nx,{DAY},a,40,9\n")
    assert "gain: kept '5.0', the file has '9.0'" in ran.err
    assert stored_visits(terminal.store)[["age", "gain"]].values.tolist() == [[40, 5]]


def test_an_undated_row_cannot_join_dated_ones(terminal):
    terminal.load(f"patient,date,option\nx,{DAY},a\n")
    assert "their rows need a date" in terminal.load("patient,option\nx,b\n").err


def test_a_failure_halfway_leaves_the_store_as_it_was(terminal, monkeypatch):
    terminal.load(cohort(10))
    before = stored_visits(terminal.store)

    def fail_late(columns, ids, clear=None):
        for batch in entries.entry_batches(columns, ids):
            yield batch
            if clear is not None:
                raise MemoryError

    monkeypatch.setattr(entries, "VALUES_PER_BATCH", 40)
    monkeypatch.setattr(consultations, "entry_batches", fail_late)
    with pytest.raises(MemoryError):
        terminal.load(cohort(20, seed=1))
    assert stored_visits(terminal.store).equals(before)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("options.c", "options.d", "the option 'c' is gone"),
        ("attributes.count", "attributes.cells", "count is gone"),
        ('"years"', '"months"', "unit changed"),
        ("[0, 120]", "[0, 30]", "no longer allowed"),
        ('"male"]', '"man"]', "'male' is no longer allowed"),
        ('"12 months"', '"6 months"', "period changed"),
        ('"category"', '"ordinal"', "type changed"),
    ],
)
def test_a_condition_file_cannot_orphan_or_reinterpret_stored_values(terminal, old, new, cause):
    terminal.load(cohort(30))
    changed = terminal.file(ASTHMA.replace(old, new), "changed.toml")
    ran = terminal("import", changed, terminal.file("patient,option\nnew,a\n"))
    assert ran.code == 2
    assert cause in ran.err
    assert len(stored_visits(terminal.store)) == 30


def test_a_condition_file_may_add_things(terminal):
    terminal.load(cohort(30))
    grown = terminal.file(ASTHMA + '[options.d]\nlabel = "Drug D"', "grown.toml")
    assert terminal("import", grown, terminal.file("patient,option\nnew,d\n")).code == 0


def test_a_built_in_condition_goes_by_its_name(terminal):
    table = terminal.file("patient,option\nx,Methotrexate\n")
    assert terminal("import", "psoriasis", table).code == 0
    assert "'psoriasis'" in terminal("import", "psorisis", table).err


def test_an_outcome_on_a_later_row_of_a_course_is_pointed_out(terminal):
    ran = terminal.load(f"patient,date,option,gain\nx,{DAY},a,\nx,{ago(400)},a,9\n")
    assert "Gain: 1, as they are on a later row of a course" in ran.err


def test_a_result_on_the_next_row_reaches_a_visit_stored_earlier(terminal):
    terminal.load(f"patient,date,option\nAb,{ago(900)},c\nAb,{DAY},a\n")
    later = f"patient,date,option,gain\nAB,{ago(400)},b,9\nnew,{DAY},a,1\n"
    assert "no visit before them: 1" in terminal.load(later, "--outcomes-on-next-row").err
    assert list(stored_visits(terminal.store)["gain"].fillna(-1)) == [-1, 9, -1, -1]


def test_changed_fields_and_a_likely_wrong_sign_are_pointed_out(terminal):
    terminal.load("patient,option\nx,a\n")
    ran = terminal.load("patient,option,gain\nx,b,-75\n")
    assert "as a correction: Treatment 1" in ran.err
    assert "Check their sign" in ran.err
