"""A screen follows the record, and keeps what was entered on it."""

import re
import subprocess

import pytest
from playwright.sync_api import expect

from tandem.data.goals import simulate as goals
from tandem.data.psoriasis import demo
from tandem.data.psoriasis.simulate import simulate
from tandem.engine.goals.storing import import_goals
from tandem.engine.hearing.storing import import_hearing
from tandem.engine.records.visit import Visit
from tandem.engine.store.database import FileStore
from tandem.engine.text import wording
from tandem.engine.therapy.consultation.decisions import decisions_of
from tests.support.browser import TANDEM, free_port, serving
from tests.support.helpers import TODAY, ago, clinic_with, cohort, hearing_file, stored_visits
from tests.support.screen import LAG, Screen

# Lets a test cut the page's connection, as a closed lid does.
SLEEP = """
const Real = WebSocket;
window.WebSocket = class extends Real {
  constructor(url, protocols) {
    super(window.asleep ? url.replace("stream", "asleep") : url, protocols);
    window.connection = this;
  }
};
"""


@pytest.fixture
def asthma(terminal):
    rows = cohort(60).assign(date=ago(365))
    rows.loc[:2, ["gain", "attack"]] = None
    return clinic_with(rows, store=FileStore(terminal.store))


def field(screen, label):
    return screen.page.get_by_role("textbox", name=label).last


def todays(terminal, key, name="asthma"):
    rows = stored_visits(terminal.store, name)
    return list(rows.loc[rows["date"].dt.date == TODAY, key])


def test_an_open_ranking_follows_the_record_and_drops_an_erased_patient(terminal, app):
    eve = {"patient": "Eve", "date": ago(120), "age": 30, "sex": "female"}
    rows = [*simulate(150, 1, TODAY).visits.to_dict("records"), eve]
    clinic = clinic_with(rows, demo.SOURCE, FileStore(terminal.store))
    screen = app()
    screen.find("Eve")
    screen.tap("Side by side")

    def save(patient, **values):
        visit = Visit.of(clinic.records(TODAY), patient, TODAY)
        visit.values |= values
        visit.save(clinic.store)

    save("Somebody else", age=50.0)
    screen.page.wait_for_timeout(3000)
    expect(screen.page.get_by_role("dialog")).to_be_visible()

    save("Eve", pregnant="yes")
    expect(screen.row("mtx")).to_contain_text("Ruled out")
    screen.sees("Pregnant is now yes")

    subprocess.run([*TANDEM, "erase", "Eve", "--yes"], check=True)
    screen.sees("Who is the patient?")
    expect(screen.page.get_by_text("Eve", exact=True)).to_have_count(0)


def test_a_click_on_a_slow_link_undoes_nothing_that_is_not_yet_shown(asthma, terminal, app):
    screen = app(script=LAG)
    screen.find("P00007")
    screen.tap("Record")
    with screen.lagging():
        visit = Visit.of(asthma.records(TODAY), "P00007", TODAY)
        visit.values["age"] = 91.0
        visit.save(asthma.store)
        screen.page.wait_for_function("held.some(data => text(data).includes('Age is now 91'))")
        screen.tap("Confirm and see options")
    screen.sees("Fit with your priorities")
    assert todays(terminal, "age") == [91]

    concern = screen.page.locator(".st-key-priorities [data-testid=stButtonGroup] button").first
    with screen.lagging():
        concern.click()
        screen.settle()
        screen.tap("Record")
    screen.tap("Confirm and see options")
    expect(concern).to_be_checked()


def test_the_other_tools_follow_the_record_too(terminal, app):
    store, children = FileStore(terminal.store), goals.simulate(8, 0, TODAY)
    import_goals(store, children.assessments, children.programme, None)
    import_hearing(store, hearing_file([{"patient": "Hal", "air_right_1000": 40}]))
    first, second, hearing = app("goals"), app("goals"), app("hearing")
    for screen, age in ((first, "71"), (second, "72")):
        screen.type("Find a child", "Demo 001")
        screen.tap("Assessment")
        screen.type("Age (months)", age)
    first.tap("Save today’s assessment")
    second.sees("Age is now 71 months; you had 72 months")

    hearing.sees("Hal")
    for patient in ("Hal", "Demo 001"):
        terminal("erase", patient, "--yes")
    hearing.sees("No examination waits")
    second.sees("Who is the child?")


@pytest.mark.parametrize("session_lasts", [True, False], ids=["a sleep", "a longer one"])
def test_an_unsaved_visit_survives_a_sleep(asthma, terminal, browser, monkeypatch, session_lasts):
    if not session_lasts:
        monkeypatch.setenv("STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL", "1")
    with serving([*TANDEM, "serve", "--port"], terminal.folder) as address:
        screen = Screen(browser, f"{address}/consultation?view=table", script=SLEEP)
        screen.find("P00007")
        screen.tap("Record")
        screen.type("Cell count", "777")
        field(screen, "Age").fill("99")  # the lid closes with the cursor in this field
        screen.page.evaluate("window.asleep = true; window.connection.close()")
        screen.page.wait_for_timeout(3000)
        screen.page.evaluate("window.asleep = false")
        screen.page.wait_for_function("window.connection.readyState == 1")
        expect(screen.button("New patient")).to_be_enabled()
        if not session_lasts:
            screen.sees("They are kept")
            screen.tap("Back to the unsaved patient")
        screen.tap("Confirm and see options")
        screen.sees("Fit with your priorities")
    assert todays(terminal, "count") == [777]
    assert not session_lasts or todays(terminal, "age") == [99]


def test_a_visit_that_a_restart_lost_says_so(asthma, terminal, browser):
    command, port = [*TANDEM, "serve", "--port"], free_port()
    with serving(command, terminal.folder, port) as address:
        screen = Screen(browser, f"{address}/consultation?view=table")
        screen.find("P00007")
        screen.tap("Record")
        screen.type("Cell count", "777")
    with serving(command, terminal.folder, port):
        screen.sees("the entries that you had not saved are gone")
        expect(screen.button("Confirm and see options")).to_have_count(0)


def test_outcomes_stay_when_moving_to_another_patient(asthma, terminal, app):
    screen = app()
    screen.find("P00000")
    screen.tap("Record")
    screen.answer("Attack", "yes")
    screen.find("P00009")
    screen.tap("Follow-up")
    screen.choose("Record an outcome for", "P00001")
    screen.answer("Attack", "no")
    screen.choose("Record an outcome for", "P00002")
    for patient in ("P00000", "P00001"):
        screen.tap(re.compile(f"Not saved yet: {patient}"))
        screen.tap("Save outcome")
    assert list(stored_visits(terminal.store)["attack"][:2]) == ["yes", "no"]


def test_every_half_entered_child_and_hearing_patient_stays(terminal, app):
    for page, new, label in (
        ("goals", "New child", "Age (months)"),
        ("hearing", "New patient", "Age (years)"),
    ):
        screen = app(page)
        for name, age in (("Older", "31"), ("Newer", "32")):
            screen.tap(new)
            screen.type("Patient id", name)
            screen.type(label, age)
        screen.tap(new)
        screen.tap("Unsaved (2)")
        screen.tap(re.compile("Back to Older"))
        expect(field(screen, label)).to_have_value("31")
        screen.tap("Unsaved (1)")
        screen.tap("Discard")
        expect(screen.page.get_by_text("Back to the unsaved")).to_have_count(0)


def test_follow_up_tells_two_courses_apart_and_leaves_no_tick_behind(terminal, app):
    rows = [
        {"patient": "Twice", "date": ago(900), "option": "a", "gain": 1},
        {"patient": "Twice", "date": ago(500), "option": "b", "gain": 1, "attack": "no"},
        {"patient": "Twice", "date": ago(450), "option": "a", "gain": 1},
        {"patient": "Other", "date": ago(420), "option": "a", "gain": 1},
    ]
    clinic_with(rows, store=FileStore(terminal.store))
    screen = app("follow-up", ready=re.compile("^Due"))
    screen.tap(re.compile("^Lost"))
    screen.choose("Record an outcome for", f"Twice · Drug A, {wording.day(ago(450))}")
    ticked = screen.page.locator("canvas [role=row][aria-selected=true]")
    expect(ticked).to_contain_text("Twice")
    screen.answer("Attack", "yes")
    screen.tap("Save outcome")
    expect(ticked).to_have_count(0)
    saved = stored_visits(terminal.store).query("patient == 'Twice'")["attack"]
    assert list(saved.fillna("")) == ["", "no", "yes"]


def test_the_second_of_two_decisions_replaces_the_first_only_on_purpose(asthma, app):
    first, second = app(), app()
    for screen, note in ((first, "Mine"), (second, "Theirs")):
        screen.find("P00007")
        screen.tap("Decision")
        screen.choose("Decision", "Another treatment")
        screen.type("Note", note)
    second.page.reload()
    second.tap("Back to the unsaved patient")
    first.tap("Record decision")
    second.sees("A decision is recorded for this day")
    second.tap("Record decision")
    second.sees("Yours was not saved")
    assert [decision.note for decision in decisions_of(asthma, "P00007")] == ["Mine"]

    second.page.get_by_text("Replace it with this one").click()
    second.tap("Record decision")
    first.sees("Someone else has replaced your decision")
    assert [decision.note for decision in decisions_of(asthma, "P00007")] == ["Theirs", "Mine"]


def test_a_visit_is_moved_removed_and_put_back(asthma, terminal, app):
    def days():
        return list(stored_visits(terminal.store).query("patient == 'P00007'")["date"].dt.date)

    screen = app()
    screen.find("P00007")
    screen.tap("Record")
    screen.tap("Move or remove")
    screen.enter_date("Its right date", ago(300))
    screen.tap("Move it")
    assert days() == [ago(300)]

    screen.tap("Record")
    screen.tap("Move or remove")
    screen.tap(re.compile("^Remove it"))
    assert days() == []
    screen.tap("Put it back")
    assert days() == [ago(300)]
