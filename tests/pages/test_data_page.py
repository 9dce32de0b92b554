import subprocess

from playwright.sync_api import expect

from tandem.engine.conditions.loading import parse_condition
from tests.support.browser import TANDEM
from tests.support.helpers import ago, cohort, stored_visits


def test_from_a_spreadsheet_to_a_ranking_with_no_condition_file(app, trial_data, tmp_path):
    screen = app()
    screen.upload(trial_data / "actg175" / "train.csv")
    screen.type("Name of the condition", "HIV")
    for outcome, period in (
        ("cd4_gain", "20 weeks"),
        ("progression", "96 weeks"),
        ("stopped", "96 weeks"),
    ):
        screen.type(f"{outcome}: period", period)
    screen.sees("Still needed: your word on what was known")
    screen.confirm_attributes()
    screen.sees("To be stored: 1,497 consultations")
    assert not (tmp_path / "store.duckdb").exists()
    with screen.page.expect_download() as download:
        screen.tap("Condition file")
    condition = parse_condition(download.value.path().read_text())
    assert (len(condition.attributes), condition.aspects["progression"].better) == (11, "no")
    screen.tap("Store these records")
    screen.tap("Go to the consultation")
    screen.find("P10056")
    assert screen.order[-1] == "zdv"
    screen.tap("Data")
    screen.tap("Stored records")
    screen.sees("How complete the records are")


def test_a_registrys_export_maps_onto_psoriasis(app, tmp_path):
    (tmp_path / "export.csv").write_text(
        f"Pat-ID;Datum;Therapie;Schwanger;Response\nA1;{ago(300)};MTX;nein;\nA1;{ago(180)};Tar;ja;bad\n"
    )
    screen = app()
    screen.upload(tmp_path / "export.csv")
    screen.choose("These records are for", "psoriasis")
    screen.choose("Schwanger", "Pregnant")
    screen.choose("Tar", "history only")
    screen.tick("On the next visit’s row")
    screen.tap("Store these records")
    screen.tap("Go to the consultation")
    screen.find("A1")
    expect(screen.row("mtx")).to_contain_text("Pregnant")
    stored = stored_visits(tmp_path / "store.duckdb", "psoriasis")
    assert stored[["option", "effectiveness"]].fillna("").values.tolist() == [
        ["mtx", "bad"],
        ["tar", ""],
    ]


def test_twenty_users_an_import_and_a_backup_at_once(app, terminal):
    terminal.load(cohort(30))
    screens = [app() for _ in range(20)]
    for screen in screens:
        screen.button("New patient").click()
    for label, typed in (("Patient id", "User-{}-"), ("Age", "{}")):
        for number, screen in enumerate(screens):
            field = screen.page.get_by_role("textbox", name=label)
            field.fill(typed.format(number))
            field.blur()
    for number, screen in enumerate(screens):
        screen.sees(f"Age: {number} years")
    commands = [("import", "asthma", terminal.file(cohort(3000))), ("backup", "copy")]
    running = [subprocess.Popen([*TANDEM, *command]) for command in commands]
    for screen in screens:
        screen.button("Confirm and see options").dispatch_event("click")
    for number, screen in enumerate(screens):
        # The first tab may be served last, and all twenty are drawn on the server's own cores.
        screen.page.set_default_timeout(180_000)
        assert len(screen.order) == 3
        text = screen.page.locator("body").inner_text()
        assert (text.count("User-"), f"User-{number}-" in text) == (1, True)
    assert [process.wait() for process in running] == [0, 0]
    stored = stored_visits(terminal.store).set_index("patient")["age"]
    assert len(stored) == 3020
    assert [stored[f"User-{number}-"] for number in range(20)] == list(range(20))
    assert len(stored_visits(terminal.folder / "copy")) >= 30

    terminal("erase", "User-0-", "--yes")
    screens[0].tap("Record")
    screens[0].sees("Who is the patient?")
