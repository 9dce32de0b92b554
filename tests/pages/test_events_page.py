from datetime import timedelta
from urllib.parse import unquote

from playwright.sync_api import expect

from tandem.engine.store.database import FileStore
from tests.support.helpers import TODAY, ago, clinic_with
from tests.support.survival import RELAPSE, relapses


def test_from_a_trials_file_to_its_curves(app, trial_data):
    screen = app()
    screen.upload(trial_data / "time_to_event" / "myeloid.csv")
    screen.type("Name of the condition", "Myeloid")
    screen.type("death: period", "5 years")
    screen.sees("known only after the treatment, so left out: txtime, crtime")
    screen.confirm_attributes()
    screen.tap("Store these records")
    screen.tap("Go to the consultation")
    screen.find("1")
    assert screen.order == ["b", "a"]
    screen.tap("Over time")
    drawing = unquote(screen.page.locator("img.curves").get_attribute("src"))
    assert (drawing.count("<polyline"), ">329<" in drawing, ">317<" in drawing) == (2, True, True)
    screen.sees("without it in the first 5 years")
    screen.escape()
    screen.choose("Death: within", "1 year")
    expect(screen.page.locator(".ranking thead")).to_contain_text("within 1 year")
    screen.tap("Options")
    screen.tap("Over time")
    screen.sees("“Death” over time")
    screen.tap("Decision")
    screen.choose("Decision", "1. B")
    screen.tap("Record decision")
    assert "Peoplestillfollowed" in screen.pdf_text()


def test_an_overdue_contact_is_listed_and_its_event_recorded(app, tmp_path):
    eve = {"patient": "Eve", "date": ago(500), "option": "a", "relapse": "no", "relapse_time": 100}
    rows = [*relapses(60).to_dict("records"), eve]
    clinic = clinic_with(rows, RELAPSE, FileStore(tmp_path / "store.duckdb"))
    screen = app("follow-up", ready="Follow-up")
    screen.choose("Record an outcome for", "Eve")
    screen.sees("Relapse: not by 3 months, due")
    screen.choose("Relapse", "happened")
    screen.tap("Save outcome")
    screen.sees("needs both what happened and when")
    screen.enter_date("Relapse: on", TODAY - timedelta(20))
    screen.tap("Save outcome")
    screen.sees("Outcome saved")
    (row,) = clinic.records().visits_of("Eve").dropna(axis=1).to_dict("records")
    assert (row["relapse"], row["relapse_date"].date()) == ("yes", TODAY - timedelta(20))
    assert "relapse_time" not in row
