import json

from pypdf import PdfReader

from tandem.data.hearing.simulate import simulate
from tandem.engine.hearing.records import HearingRecords
from tandem.engine.store.database import FileStore
from tests.support.helpers import HOSTILE, TODAY

LABELS = simulate(60, 3, 0, TODAY)


def stored(terminal):
    with FileStore(terminal.store).reading() as connection:
        return HearingRecords.load(connection)


def load(terminal, content, *options):
    return terminal("hearing", "import", terminal.file(content), *options)


def test_an_audiologist_corrects_a_case_and_the_label_is_stored(terminal, app):
    load(terminal, LABELS.replace({"patient": {"Demo 061": HOSTILE[:60]}}))
    screen = app("hearing")
    screen.sees("3 examinations have no label")
    screen.tap("Demo 062")
    before = screen.page.locator(".tree").all_inner_texts()
    for key in ("CA3", "CA4"):
        screen.type(key, "0,02")
    assert screen.page.locator(".tree").all_inner_texts() != before
    for tick in screen.page.locator(
        "[data-testid=stTabs] button[aria-pressed=true]"
    ).all_inner_texts():
        screen.tap(tick, screen.page.get_by_test_id("stTabs"))
    screen.tap("Fluctuating")
    screen.tap("Other")
    screen.type("Your name or initials", "AB")
    screen.tap("Save the label")
    screen.sees("2 examinations have no label. They are not ranked")
    assert not screen.page.get_by_text("· certainty").count()
    screen.tap("Rank by certainty")
    screen.sees("· certainty")
    label = stored(terminal).labels.query("origin == 'app'").iloc[0]
    assert list(label[["patient", "expert", "CA4", "finding_fluctuating"]]) == [
        "Demo 062",
        "AB",
        0.02,
        True,
    ]
    assert json.loads(label["shown"])["cafpas"]["CA4"] > 0.02
    screen.find("Demo 062")
    assert screen.page.get_by_role("textbox", name="CA4").input_value() == "0.02"
    with screen.page.expect_download() as download:
        screen.tap("Print (PDF)")
    assert "AB: Fluctuating and Other" in PdfReader(download.value.path()).pages[0].extract_text()
    screen.choose("Examination", "Today")
    screen.page.set_viewport_size({"width": 390, "height": 800})
    screen.sees("Bone, left, 500 Hz")
    screen.page.set_viewport_size({"width": 1366, "height": 768})
    screen.type("Air, right, 1000 Hz", "40")
    screen.tap("Save and review")
    screen.type("CA1", "0.5")
    screen.sees("has no audiogram")
    screen.page.get_by_role("radio", name="Evaluation").click()
    for view, text in [("Youden’s index", "1,023"), ("Confusions", "ticks"), ("Experts", "Kappa")]:
        screen.tap(view)
        screen.sees(text)
    assert not screen.dialogs


def test_an_empty_store_offers_entering_cafpas_and_never_the_demos_model(terminal, app):
    screen = app("hearing")
    screen.sees("By elastic net")
    screen.choose("Records", "This clinic")
    screen.tap("New patient")
    screen.type("Age (years)", "70")
    screen.tap("New patient")
    assert screen.page.get_by_role("textbox", name="Age (years)").input_value() == ""
    screen.tap("Back to the unsaved patient")
    screen.type("Patient id", "First")
    screen.type("Air, right, 1000 Hz", "40")
    screen.type("Air, left, 1000 Hz", "NR")
    screen.tap("Save and review")
    screen.sees("needs 30 more labelled patients")
    screen.sees("No response in the left ear")
    assert screen.page.locator(".cafpas b").all_inner_texts() == ["–"] * 10
    screen.type("CA2", "0.8")
    for tick in ("Broadband loss", "Closed aid"):
        screen.tap(tick)
    screen.type("Your name or initials", "AB")
    screen.tap("Save the label")
    assert list(stored(terminal).labels.loc[0, ["CA2", "impaired", "implant"]]) == [0.8, 1, 0]
