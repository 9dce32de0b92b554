import json

from pypdf import PdfReader

from tests.support.helpers import HOSTILE, ROOT, cohort

EXAMPLE = json.loads((ROOT / "docs/examples/card.json").read_text())


def test_an_uploaded_card_is_used_and_can_be_removed(terminal, app):
    terminal.load(cohort(100))
    screen = app("risk")
    screen.sees("Back in hospital")
    screen.tap("Library")
    outcome = {"key": "attack", "label": "Attack", "period": "12 months"}
    file = terminal.file(
        json.dumps(EXAMPLE | {"name": HOSTILE[:70], "outcome": outcome}), "card.json"
    )
    screen.page.locator("input[type=file]").set_input_files(file)
    screen.tap("Add it to this clinic’s library")
    screen.page.get_by_role("tab", name="Fit one").click()
    screen.tap("Fit the card")
    screen.tap("This patient")
    screen.sees("To get an answer, measure: Age, Smokes")
    screen.type("Age (years)", "50")
    screen.answer("Smokes", "yes")
    screen.sees("28 in 100")
    screen.sees("left out: needs Cell count, Sex")
    screen.find("P00003")
    screen.sees("From 2 models")
    with screen.page.expect_download() as download:
        screen.tap("Print (PDF)")
    assert "onerror" in PdfReader(download.value.path()).pages[0].extract_text()
    assert len(json.loads(terminal("export", "risk").out)) == 2
    screen.tap("Library")
    screen.tap("Remove")
    screen.page.get_by_role("button", name="for good").first.click()
    screen.settle()
    assert [exported["name"] for exported in json.loads(terminal("export", "risk").out)] == [
        "Our patients"
    ]
    assert not screen.dialogs
