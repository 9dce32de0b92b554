import re

from playwright.sync_api import expect

from tandem.data.psoriasis import demo
from tandem.data.psoriasis.simulate import simulate
from tandem.engine.store.database import FileStore
from tandem.engine.therapy.consultation.decisions import decisions_of
from tests.support.helpers import TODAY, clinic_with
from tests.support.screen import serious_faults


def test_a_visit_in_german_on_a_phone_and_the_next_one_in_english(app, tmp_path):
    eva = {"patient": "Eva", "date": TODAY, "age": 30, "sex": "female", "pasi": 20, "dlqi": 15}
    rows = [*simulate(500, 1, TODAY).visits.to_dict("records"), eva]
    clinic = clinic_with(rows, demo.SOURCE, FileStore(tmp_path / "store.duckdb"))
    screen, faults = app("consultation"), []

    def check():
        faults.extend(serious_faults(screen))
        main = screen.page.get_by_test_id("stMain")
        assert main.evaluate("main => main.scrollWidth <= main.clientWidth")

    screen.find("Eva")
    screen.resize(390, 844)
    screen.choose("Language", "Deutsch")
    screen.sees("Sie ist nicht ansteckend")
    check()
    screen.tap("Weiter: was Ihnen wichtig ist")
    ranking = screen.page.locator(".shortlist")
    expect(ranking.locator("li").nth(2)).to_be_in_viewport(ratio=1)
    screen.tap("Fragen Sie mich")
    screen.button("Ich würde B wählen").press("Enter")
    screen.sees("Frage 2 von höchstens 5")
    check()
    screen.tap("Mit Reglern")
    before = ranking.inner_html()
    screen.page.get_by_role("slider").nth(2).press("Home")
    screen.settle()
    assert ranking.inner_html() != before
    expect(ranking.locator("li").first).to_be_in_viewport()
    screen.tap("Eines wählen")
    screen.tap("Nebenwirkungen vermeiden")
    screen.tap("Weiter: Ihre Möglichkeiten")
    screen.sees(re.compile(r"\d+ von 100\s+haben eine Nebenwirkung \(innerhalb von 4 Monaten\)"))
    check()
    screen.tap("Alltag")
    screen.tap("Weiter: entscheiden")
    screen.choose("Entscheidung", "Certolizumab")
    expect(screen.button("Entscheidung speichern")).to_be_disabled()
    screen.tap(re.compile("Sicherheitsfragen"))
    screen.choose("Noch nicht bekannt", "Unbehandelte")
    screen.tick("Tippen Sie an")
    check()
    screen.tap("Diese, und keine der anderen")
    screen.type("Warum wird es trotzdem", "Test folgt")
    screen.tap("Entscheidung speichern")
    screen.sees("Die Entscheidung ist gespeichert: Certolizumab.")
    check()
    printed = screen.pdf_text("Blatt zum Mitnehmen (PDF)")
    for part in (
        "AmwichtigstenistIhnen:Nebenwirkungenvermeiden",
        "Testfolgt",
        "Nochzuklären:Unbeh",
    ):
        assert part in printed
    (decision,) = decisions_of(clinic, "Eva")
    assert "Entscheidung: Certolizumab." in decision.conversation.conclusion.health_record_note
    assert faults == []
    screen.resize(1366, 768)
    screen.tap("New patient")
    screen.tap("See options")
    screen.sees("You cannot catch it")
