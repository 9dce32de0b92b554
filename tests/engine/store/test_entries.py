import pandas as pd
import pytest

from tandem.engine.conditions.visits import as_visits
from tandem.engine.store import entries
from tandem.engine.store.audit import Event
from tandem.engine.store.consultations import load_visits, patient_ids, save_visits
from tests.support.helpers import CONDITION, TODAY, clinic_with, cohort, visits


def test_the_loaded_rows_are_those_of_the_view_in_any_batches(monkeypatch):
    monkeypatch.setattr(entries, "VALUES_PER_BATCH", 900)
    monkeypatch.setattr(entries, "VALUES_PER_GROUP", 200)
    rows = cohort(250).assign(date=TODAY, stop_date=TODAY, site="Zürich")
    rows.loc[::3, ["age", "smoker", "date", "stop_date"]] = None
    store = clinic_with(rows[1::2]).store
    with store.writing(Event("test")) as connection:
        save_visits(connection, CONDITION, visits(rows)[::-1], "app")
        loaded = load_visits(connection, CONDITION)
        view = connection.sql("FROM condition_views.asthma_consultations").df()
        pd.testing.assert_frame_equal(loaded, as_visits(view, CONDITION))
        pd.testing.assert_frame_equal(loaded, visits(rows))
        one = load_visits(connection, CONDITION, loaded["patient"][7])
        pd.testing.assert_frame_equal(one, loaded[7:8].reset_index(drop=True))
        pd.testing.assert_frame_equal(load_visits(connection, CONDITION, ""), loaded[:0])


@pytest.mark.parametrize(
    ("stored", "typed"),
    [
        ("Ab 1", "aB  1"),
        ("a  B", "A b"),
        ("Straße", "STRASSE"),
        ("MASSE", "maße"),
        ("É", "e\u0301"),
    ],
)
def test_a_save_finds_the_patient_under_another_spelling(stored, typed):
    store = clinic_with([{"patient": stored, "age": 1}, {"patient": "other"}]).store
    with store.writing(Event("test")) as connection:
        assert patient_ids(connection, CONDITION, like=typed).matching(typed) == stored
        saved = save_visits(connection, CONDITION, visits([{"patient": typed, "age": 2}]), "app")
        assert (saved.new_consultations, saved.replaced) == (0, {"age": 1})
        assert list(load_visits(connection, CONDITION, stored)["age"]) == [2]
