"""A visit on the wrong date."""

import pytest

from tandem.engine.common.errors import InputError
from tandem.engine.hearing.measurements import EXAMINATION
from tandem.engine.hearing.storing import exported_hearing, import_hearing
from tandem.engine.records.editing import ConflictError
from tandem.engine.records.snapshot import condition_cache
from tandem.engine.records.visit import Visit
from tandem.engine.store.database import FileStore
from tandem.engine.store.removal import move_visit, put_back, removals, remove_visit
from tests.support.helpers import CONDITION, TODAY, ago, hearing_file, stored_visits

ROWS = (
    "patient,date,option,count,stop_date,stop_reason\n"
    f"Zebedee,{ago(300)},a,4321.5,{ago(200)},other\nZebedee,{ago(100)},b,2,,\n"
)


@pytest.fixture
def store(terminal):
    terminal.load(ROWS)
    return FileStore(terminal.store)


def days(store):
    rows = stored_visits(store.path)
    return dict(zip(rows["option"], rows["date"].dt.date, strict=True))


def test_a_moved_visit_keeps_its_values_and_no_import_brings_the_old_date_back(store, terminal):
    move_visit(store, CONDITION, "Zebedee", ago(100), ago(90), TODAY)
    assert f"moved to {ago(90)}" in terminal.load(ROWS).err
    assert days(store) == {"a": ago(300), "b": ago(90)}
    assert list(stored_visits(store.path)["count"]) == [4321.5, 2]
    assert "moved a visit" in terminal("audit").out


@pytest.mark.parametrize(
    ("day", "to", "message"),
    [
        (300, 100, "There is a visit on"),
        (300, 150, "was stopped on"),
        (100, -1, "future"),
        (50, 40, "moved or removed meanwhile"),
    ],
)
def test_an_impossible_move_is_refused(store, day, to, message):
    with pytest.raises(InputError, match=message):
        move_visit(store, CONDITION, "Zebedee", ago(day), ago(to), TODAY)
    assert days(store) == {"a": ago(300), "b": ago(100)}


def test_a_removed_visit_counts_for_nothing_until_it_is_put_back(store, terminal):
    before = stored_visits(store.path)
    open_elsewhere = Visit(CONDITION, "Zebedee", ago(300), before)
    remove_visit(store, CONDITION, "Zebedee", ago(300))
    assert "removed" in terminal.load(ROWS).err
    with pytest.raises(ConflictError, match="moved or removed"):
        open_elsewhere.save(store)
    assert days(store) == {"b": ago(100)}

    (removal,) = removals(store, "asthma", "zebedee")
    put_back(store, "asthma", removal)
    with pytest.raises(InputError, match="cannot be put back"):
        put_back(store, "asthma", removal)
    assert stored_visits(store.path).equals(before)
    assert {"removed a visit", "put a removed visit back"} <= set(
        terminal("audit", "--format=csv").table["action"]
    )


def test_erasure_reaches_removed_visits(store, terminal):
    for day in (300, 100):
        remove_visit(store, CONDITION, "Zebedee", ago(day))
    assert terminal("erase", "Zebedee", "--yes").code == 0
    assert b"Zebedee" not in store.path.read_bytes()
    with store.reading() as connection:
        assert connection.sql("FROM entries").fetchall() == []


def test_a_hearing_examination_moves_with_its_label(tmp_path):
    store = FileStore(tmp_path / "store.duckdb")
    rows = hearing_file([{"patient": "a", "air_right_1000": 40, "expert": "X", "CA1": 0.4}])
    import_hearing(store, rows)
    move_visit(store, EXAMINATION, "a", None, ago(3), TODAY)
    import_hearing(store, rows)
    assert exported_hearing(store)[["date", "CA1"]].values.tolist() == [[str(ago(3)), 0.4]]
    remove_visit(store, EXAMINATION, "a", ago(3))
    assert exported_hearing(store).empty


def test_an_open_form_follows_its_visit_with_its_unsaved_changes(store):
    cache = condition_cache(store, "asthma")
    visit = Visit.of(cache.records(), "Zebedee", ago(100))
    visit.values["age"] = 50.0

    def followed():
        return visit.followed(cache.records(), lambda: removals(store, "asthma", "Zebedee"))

    move_visit(store, CONDITION, "Zebedee", ago(100), ago(90), TODAY)
    move_visit(store, CONDITION, "Zebedee", ago(90), ago(80), TODAY)
    visit = followed()
    assert (visit.day, visit.changes, visit.values["count"]) == (ago(80), {"age": 50}, 2)
    assert [update.key for update in visit.updates] == ["records.moved"]

    remove_visit(store, CONDITION, "Zebedee", ago(80))
    visit = followed()
    assert (visit.changes, [update.key for update in visit.updates]) == (
        {"age": 50},
        ["records.removed"],
    )
