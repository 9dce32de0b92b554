"""What the caches hold after a save, an import and an erasure."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from tandem.engine.common.errors import InputError
from tandem.engine.records import reloading
from tandem.engine.records.demo import DemoStore
from tandem.engine.records.snapshot import condition_cache
from tandem.engine.store import audit, files
from tandem.engine.store.audit import Event
from tandem.engine.store.consultations import save_visits
from tandem.engine.store.database import FileStore
from tandem.engine.store.erasure import erase
from tandem.engine.store.removal import move_visit, remove_visit
from tandem.engine.therapy.ranking.recommender import recommender_of
from tests.support.helpers import CONDITION, TODAY, ago, clinic_with, treated_twice, visits


@pytest.fixture
def clinic(tmp_path, monkeypatch):
    monkeypatch.setattr(reloading, "FEWEST_CONSULTATIONS", 10)
    return clinic_with(treated_twice(40), store=FileStore(tmp_path / "store.duckdb"))


def save(store, patient, day, **values):
    with store.writing(Event("test")) as connection:
        rows = visits([{"patient": patient, "date": day, **values}])
        save_visits(connection, CONDITION, rows, "app", clear=frozenset(values))


def test_reading_only_the_changed_patients_gives_what_is_stored(clinic):
    store, first = clinic.store, clinic.records()
    for change in (
        lambda: save(store, "A new one", TODAY, age=30),
        lambda: save(store, "P00003", ago(400), smoker="yes", attack="no"),
        lambda: save(store, "P00003", ago(400), smoker="no", attack="yes"),
        lambda: save(store, "P00003", ago(400), gain=None),
        lambda: save(store, "P00004", ago(3), age=None),
        lambda: move_visit(store, CONDITION, "P00005", ago(400), ago(1000), TODAY),
        lambda: remove_visit(store, CONDITION, "P00006", ago(400)),
    ):
        before = clinic.records()
        change()
        records = clinic.records()
        assert not records.visits.equals(before.visits)
        pd.testing.assert_frame_equal(
            records.visits, condition_cache(store, "asthma").records().visits
        )
        assert records.hardly_differs_from(first, "P00001")
    assert not records.hardly_differs_from(first, "P00003")
    clinic_with(treated_twice(90), store=store)
    assert not clinic.records().hardly_differs_from(first, "P00001")


def test_an_erased_patient_is_in_no_cache(clinic, tmp_path):
    before = clinic.records()
    recommender_of(before).pooled.model("gain")
    assert list(tmp_path.glob("*.models/*"))
    erase(clinic.store, ["asthma"], "P00002")
    recommender_of(before).pooled.model("attack")  # a fit that was under way
    assert not list(tmp_path.glob("*.models/*"))

    records = clinic.records()
    assert not records.hardly_differs_from(before, "P00001")
    assert "P00002" not in {*records.visits["patient"], *records.loading.digests.index}
    held = [weakref.ref(part) for part in (before.visits, recommender_of(before).training)]
    del before
    gc.collect()
    assert [part() for part in held] == [None, None]


def test_an_unchanged_store_is_not_opened_again(clinic, monkeypatch):
    monkeypatch.setattr("tandem.engine.store.database.COARSEST_FILE_TIME", 0)
    first = clinic.records()
    with files.turn_at(clinic.store.path):
        assert clinic.records() is first
    save(clinic.store, "P00001", TODAY, age=99)
    assert clinic.records().visits["age"].max() == 99


def test_others_read_and_are_audited_during_a_long_write_and_a_save_waits(clinic):
    store = clinic.store
    with ThreadPoolExecutor() as others:
        with store.writing_aside(Event("imported")) as connection:
            save_visits(connection, CONDITION, visits([{"patient": "Late", "age": 1}]), "import")
            assert others.submit(clinic.records).result(30).ids.matching("Late") is None
            others.submit(store.note, Event("viewed a patient", "asthma", "P00001")).result(30)
            saving = others.submit(save, store, "Saved", TODAY, age=2)
        saving.result(30)
    assert {"Late", "Saved"} <= {*clinic.records().visits["patient"]}
    with store.reading() as connection:
        assert list(audit.trail(connection)["action"]) == [
            "test",
            "imported",
            "viewed a patient",
            "test",
        ]


def test_a_long_write_that_fails_leaves_nothing(clinic, tmp_path):
    before = clinic.records()

    def write():
        with clinic.store.writing_aside(Event("imported")) as connection:
            save_visits(connection, CONDITION, visits([{"patient": "Late", "age": 1}]), "import")
            raise InputError("A later check fails.")

    with pytest.raises(InputError):
        write()
    assert clinic.records() is before
    assert not list(tmp_path.glob("*tandem-part*"))


def test_demo_visitors_share_the_records_until_they_write(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    demo = DemoStore("test", lambda store: clinic_with(treated_twice(40), store=store))
    shared = condition_cache(demo, "asthma")
    one, other = (shared.on(demo.for_visitor()) for _ in range(2))
    assert one.records() is other.records()
    recommender_of(one.records()).pooled.model("gain")
    on_disk = {path: path.read_bytes() for path in tmp_path.rglob("*.npz")}

    save(one.store, "Mine", ago(500), option="a", gain=1)
    recommender_of(one.records()).pooled.model("gain")
    assert (len(one.records().visits), len(other.records().visits)) == (81, 80)
    assert on_disk
    assert on_disk == {path: path.read_bytes() for path in tmp_path.rglob("*.npz")}

    del one
    gc.collect()
    with demo.reading() as connection:
        assert connection.execute("SHOW DATABASES").fetchall() == [("memory",)]


def test_a_save_that_changes_no_course_keeps_what_was_learned_and_an_outcome_does_not(clinic):
    def learned(cache):
        return recommender_of(cache.records()).pooled.model("gain").residuals

    first = learned(clinic)
    save(clinic.store, "P00001", TODAY, age=99)
    assert learned(clinic) is first
    assert recommender_of(clinic.records()).training.visits["age"].max() == 99
    for change in ({"gain": 77}, {"age": 18}):
        before = learned(clinic)
        save(clinic.store, "P00003", ago(400), **change)
        assert not np.array_equal(learned(clinic), before)
        assert np.array_equal(learned(clinic), learned(condition_cache(clinic.store, "asthma")))
