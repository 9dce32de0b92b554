from playwright.sync_api import expect

import tandem
from tests.support.evidence import EVERY_KIND_SOURCE, PUBLISHED
from tests.support.helpers import HOSTILE
from tests.support.screen import serious_faults


def upload(screen, path):
    screen.page.locator("input[type=file]").set_input_files(path)
    screen.settle()


def pick(screen, way):
    screen.page.get_by_text(way).click()
    screen.settle()


def test_from_an_empty_store_through_lindes_trials_to_a_printed_decision(app, trial_data):
    screen = app("", ready="See an example")
    screen.tap("No records yet? Start from published trials")
    pick(screen, "Use a condition file")
    upload(screen, PUBLISHED / "depression_linde2015.toml")
    screen.tap("Start “Depression in primary care”")
    upload(screen, PUBLISHED / "depression_linde2015.csv")
    screen.tap("Store these 66 studies")
    screen.sees("59 studies of 12,681 patients")
    screen.sees("1.68 (1.40 to 2.01)")
    screen.sees("Mynor-Wallis 1995 #24 disagrees sharply")
    assert serious_faults(screen) == []
    screen.tap("Consultation")
    screen.tap("New patient")
    screen.type("Patient id", "Eve")
    screen.tap("Confirm and see options")
    screen.to_table()
    assert (screen.order[0], screen.order[-1]) == ("hypericum", "placebo")
    expect(screen.row("ssri")).to_contain_text("34 trials; low certainty")
    screen.sees("and are not personal")
    screen.tap("Decision")
    screen.choose("Decision", "SSRI")
    screen.tap("Record decision")
    printed = screen.pdf_text()
    for words in ("Basedon34studies", "notaboutyouinperson", "SSRI:Thase2011#131"):
        assert words in printed
    assert tandem.open().export("depression")["option"].tolist() == ["ssri"]


def test_a_condition_is_described_from_a_table_of_trials(app, tmp_path):
    table = tmp_path / "trials.csv"
    table.write_text(
        "study,option,aspect,weeks,n,events\nS,Rest,Healed,6,80,30\nS,Cast,Healed,6,80,60\n"
    )
    screen = app("evidence", ready="New condition")
    screen.tap("New condition")
    upload(screen, table)
    screen.type("Name of the condition", "Sprain")
    screen.tap("Start this condition")
    screen.sees("The outcome Healed needs “Good” or “Bad”.")
    screen.tap("Good")
    screen.tap("Start this condition")
    screen.sees("Stored: 2 results of 1 study")
    assert tandem.open().evidence_show("sprain", versus="Rest").at[0, "effect"].round(2) == 1.61


def test_typed_results_survive_a_mistake_and_reach_a_second_tab(terminal, app):
    terminal("import", terminal.file(EVERY_KIND_SOURCE, "trial.toml"))
    screen, other = (app("evidence", ready="Add the first trials") for _ in range(2))
    screen.tap("Add the first trials")
    pick(screen, "Type in a trial")
    screen.type("Name of the study", HOSTILE)
    for number, arm, events in ((1, "a", "60"), (2, "placebo", "140")):
        screen.choose(f"Arm {number}", arm)
        screen.type(f"Patients, arm {number}", "100")
        screen.type(f"Had this outcome, arm {number}", events)
    screen.tap("Store it")
    screen.sees("row 2, column 'events': '140'; expected no more events than patients")
    screen.type("Had this outcome, arm 2", "40")
    screen.tap("Store it")
    other.sees("1 study of 200 patients")
    screen.tap("Add trials")
    pick(screen, "Type in a review’s effect")
    for label, choice in {"Treatment": "b", "Against": "placebo", "Measure": "odds ratio"}.items():
        screen.choose(label, choice)
    typed = {"Name of the study": "Review", "Citation": "Doe 2020", "Trials in it": "9"}
    for label, text in (typed | {"Effect": "2", "from": "1,6", "interval to": "2,5"}).items():
        screen.type(label, text)
    screen.tap("Store it")
    screen.sees("2.00 (1.60 to 2.50)")
    other.tap("Studies")
    other.choose("Studies to remove", "Review")
    other.escape()
    other.tap("Remove 1 for good")
    screen.sees("1 study of 200 patients")
    assert set(tandem.open().evidence_export("trial")["study"]) == {HOSTILE}
    assert screen.dialogs == []
    assert not [url for url in screen.requests if ":9/" in url]


def test_the_demo_keeps_its_patient_as_the_clinic_grows(app):
    screen = app("consultation?view=table&records=@demo:psoriasis-trials")
    screen.tap("Bea")
    screen.sees("and are not personal")
    expect(screen.row("gus")).not_to_contain_text("of our patients")
    screen.tap("Avoid side effects")
    screen.tap("60 patients")
    expect(screen.row("ada")).to_contain_text("of our patients")
    expect(screen.page.locator(".patient h1")).to_have_text("Bea")
    expect(screen.page.get_by_role("slider").nth(2)).to_have_value("10")
    screen.tap("Evidence")
    screen.sees("Simulated trial")
    screen.tap("Beside our records")
    screen.sees("Our records alone")
