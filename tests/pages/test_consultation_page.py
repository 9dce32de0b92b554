import re
import socket
import subprocess
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tandem.data.psoriasis import demo
from tandem.data.psoriasis.simulate import simulate
from tandem.engine.store.audit import Event
from tandem.engine.store.database import FileStore
from tandem.engine.therapy.consultation.decisions import decisions_of
from tests.support.browser import TANDEM
from tests.support.helpers import HOSTILE, TODAY, ago, clinic_with, stored_visits


@pytest.fixture
def clinic(tmp_path):
    eve = {"patient": "Eve", "date": ago(120), "option": "mtx", "pasi": 20, "age": 30}
    eve |= {"sex": "female", "arthritis": "none"}
    rows = [*simulate(500, 1, TODAY).visits.to_dict("records"), eve]
    return clinic_with(rows, demo.SOURCE, FileStore(tmp_path / "store.duckdb"))


def test_the_demo_follows_a_tap_loads_nothing_from_outside_and_stores_nothing(app, tmp_path):
    screen = app()
    before = screen.order
    screen.sees("Simulated data, no real patients")
    assert screen.page.locator(".footnote").bounding_box()["y"] < 740
    screen.tap("Avoid side effects")
    assert screen.order[0] != before[0]
    screen.tap("Bea")
    expect(screen.page.get_by_role("slider").nth(2)).to_have_value("1")
    expect(screen.row("mtx")).to_contain_text("Ruled out")
    screen.tap("View")
    screen.choose("Compare with", "Adalimumab")
    screen.escape()
    screen.sees("Differences are from Adalimumab")
    screen.tap("Decision")
    screen.choose("Decision", "No decision yet")
    screen.tap("Record decision")
    printed = screen.pdf_text()
    assert "Simulateddemo" in printed
    assert re.search(r"(more|fewer)in100.*thanwith", printed)
    assert not (tmp_path / "store.duckdb").exists()
    assert {urlsplit(url).hostname for url in screen.requests if url.startswith("http")} == {
        "127.0.0.1"
    }
    # Another loopback address stands in for the network: a server on all addresses would answer.
    with socket.socket() as client:
        assert client.connect_ex(("127.0.0.2", urlsplit(screen.page.url).port)) != 0


def test_a_whole_visit_and_its_follow_up(clinic, app, tmp_path):
    screen = app()
    screen.find("Eve")
    expect(screen.row("mtx")).to_contain_text("Check first")

    screen.tap("Record")
    screen.tap("PASI calculator")
    for part, grade in (
        ("area", "4 ·"),
        ("redness", "3 ·"),
        ("thickness", "3 ·"),
        ("scaling", "4 ·"),
    ):
        screen.choose(f"Legs: {part}", grade)
    screen.tap("Use PASI 16")
    screen.type("DLQI", "14,0")
    screen.answer("Response", "bad")
    screen.answer("Any side effect", "yes")
    screen.sees("Fall in skin score: 20%")
    screen.tap("Confirm and see options")

    screen.tap(re.compile("Safety questions"))
    screen.tick("Also ask the")
    screen.tap("Pregnant")
    screen.tap("These, and none of the others")
    screen.sees("The current treatment, Methotrexate, is ruled out: Pregnant.")
    expect(screen.row("aci")).to_contain_text("Ruled out")
    expect(screen.row("ada")).to_contain_text("Caution")
    screen.tap("View")
    for shown in ("Fit", "Guideline"):
        expect(screen.button(shown)).to_have_attribute("data-selected", "true")
    screen.tap("Illness or life situation")
    screen.tap("Name")
    screen.escape()
    expect(screen.row("ada")).not_to_contain_text("Pregnant")
    expect(screen.row("aci")).to_contain_text("Pregnant")
    expect(screen.row("mtx")).to_contain_text("Current")
    assert screen.order[:2] == ["ada", "bim"]

    screen.tap("Few injections")
    screen.tap("Side by side")
    expect(screen.page.locator("img.icons")).to_have_count(6)
    screen.escape()
    screen.tap("One outcome")
    screen.choose("Outcome", "Any side effect")
    screen.sees("Any side effect: no, within 4 months")
    screen.escape()
    screen.tap("Clinician’s view")
    screen.sees("What drives this estimate")
    screen.tap("Full table")
    screen.row("czp").get_by_role("button").press("Enter")
    screen.sees("Cimzia")
    screen.sees("Typical of them")
    screen.tap("Choose this option")
    screen.type("Note", "Back in April")
    screen.button("Record decision").dblclick()
    screen.sees("The decision is recorded: Certolizumab.")
    assert "BackinApril" in screen.pdf_text()

    (decision,) = decisions_of(clinic, "Eve")
    assert {criterion.key: criterion.weight for criterion in decision.comparison.criteria}[
        "injections"
    ] == 10
    first, second = (
        stored_visits(tmp_path / "store.duckdb", "psoriasis").query("patient == 'Eve'").itertuples()
    )
    assert (first.effectiveness, first.adverse_event) == ("bad", "yes")
    assert (second.option, second.pasi, second.dlqi, second.pregnant) == ("czp", 16, 14, "yes")

    # A colleague's patient, imported while the app runs, falls due and teaches the system.
    (tmp_path / "due.csv").write_text(f"patient,date,option\nFinn,{ago(125)},czp\n")
    subprocess.run([*TANDEM, "import", "psoriasis", tmp_path / "due.csv"], check=True)
    patients = decision.comparison.choice("czp").figures["effectiveness"].patients
    screen.tap("Follow-up")
    screen.choose("Record an outcome for", "Finn")
    screen.answer("Response", "good")
    screen.tap("Save outcome")
    screen.tap("Consultation")
    screen.tap("New patient")
    screen.tap("See options")
    expect(screen.row("czp").locator("td").nth(1)).to_contain_text(f"{patients + 1} patients")


def test_users_text_stays_text_and_an_excluded_option_needs_a_reason(clinic, app):
    screen, name = app(), HOSTILE[:78].strip()
    screen.tap("New patient")
    screen.type("Patient id", name)
    screen.type("Age", "12")
    screen.tap("Confirm and see options")
    screen.sees("Every option is ruled out")
    screen.tap("Decision")
    screen.choose("Decision", "Methotrexate")
    screen.tap(re.compile("Safety questions"))
    screen.tap("None of these")
    screen.type("Note", HOSTILE)
    screen.tap("Record decision")
    screen.sees("Write down why")
    screen.type("Why is it chosen", "Children's clinic")
    screen.tap("Record decision")
    expect(screen.page.locator(".patient h1")).to_have_text(name)
    expect(screen.page.locator(".talk .typed").last).to_have_text(HOSTILE)
    assert "".join(HOSTILE.split()) in screen.pdf_text()
    screen.type("Find a patient", "onerror")
    match = screen.page.get_by_role("button", name="onerror")
    assert match.inner_text().replace("\u2060", "") == name
    assert match.locator("img, a, strong").count() == 0
    assert not screen.dialogs
    assert not [url for url in screen.requests if ":9/" in url or url.endswith("/x")]


def test_the_second_of_two_editors_is_told(clinic, app, tmp_path):
    first, second = app(), app()
    for screen, pasi in ((first, "5"), (second, "9")):
        screen.find("Eve")
        screen.tap("Record")
        screen.type("PASI", pasi)
    first.tap("Confirm and see options")
    second.sees("Someone else changed this record")
    second.sees("PASI is now 5; you had 9.")
    second.tap("Confirm and see options")
    assert (
        stored_visits(tmp_path / "store.duckdb", "psoriasis")
        .query("patient == 'Eve'")["pasi"]
        .iloc[-1]
        == 5
    )


def test_the_page_shows_both_real_trials(app, trial_data):
    for name in ("actg175", "ist"):
        files = trial_data / name / "condition.toml", trial_data / name / "train.csv"
        subprocess.run([*TANDEM, "import", *files], check=True)
    screen = app()
    screen.find("P10056")
    assert len(screen.order) == 4
    screen.choose("Records", "stroke")
    screen.find("S00002")
    screen.tap("Avoid: Bleeding")
    assert (screen.order[0], screen.order[-1]) == ("neither", "aspirin_heparin_medium")


def test_a_slider_works_while_the_store_is_out_of_reach(clinic, app, tmp_path):
    screen = app()
    screen.find("Eve")
    before = screen.page.locator(".ranking").inner_text()
    with FileStore(tmp_path / "store.duckdb").writing(Event("test")):
        screen.page.get_by_role("slider").nth(2).press("End")
        expect(screen.page.locator(".ranking")).not_to_have_text(before, use_inner_text=True)
