from playwright.sync_api import expect

from tests.support.helpers import ROOT, stored_visits


def test_four_months_of_a_migraine_clinics_sheet_and_a_rule(app, inputs, tmp_path):
    def store():
        screen.tap("Store these records")
        screen.sees("Stored:")
        return stored_visits(tmp_path / "store.duckdb", "migraine")

    screen = app("", ready="Data")
    screen.upload(inputs / "migraine_1.xlsx")
    screen.type("Name of the condition", "Migraine")
    screen.type("Response: period", "3 months")
    screen.type("Side effects: period", "3 months")
    screen.choose("Propanolol", "Same as Propranolol")
    screen.tap("Start")  # the answers outlast a look elsewhere
    screen.tap("Data")
    screen.choose("Topamax", "Same as Topiramate")
    screen.choose("Botox", "history only")
    screen.sees("left out: Headache days at 3 months")
    screen.confirm_attributes()
    screen.tick("On the row of the visit that chose")
    stored = store()
    assert (len(stored), stored["patient"].nunique(), stored["option"].nunique()) == (270, 240, 5)
    assert "baseline_headache_days" in stored
    assert not [key for key in stored if "months" in key or key in ("name", "dob")]

    screen.upload(inputs / "migraine_2.xlsx")
    screen.choose("Erenumab", "Add as a new option")
    second = store()
    assert len(second) == 300

    screen.upload(inputs / "migraine_3.xlsx")
    screen.sees("now M911")
    screen.tick("Keep them")
    assert len(store()) == 302
    screen.tap("Undo the last import")
    screen.tap("Take it back")
    assert stored_visits(tmp_path / "store.duckdb", "migraine").equals(second)
    screen.tick("Follow the file")
    assert len(store()) == 299

    screen.upload(inputs / "migraine_4.xlsx")
    screen.choose("BMI", "Add: known before")
    screen.choose("vapes", "Add as a new level")
    screen.choose("Atogepant", "Add as a new option")
    screen.choose("Aquipta", "Same as Atogepant")
    screen.pick("Combinations to rank", "Topiramate")
    screen.confirm_attributes()
    screen.tick("Follow the file")
    stored = store()
    counts = stored["option"].value_counts()
    assert (counts["atogepant"], counts["propranolol+topiramate"]) == (16, 8)
    assert (stored["bmi"].count(), (stored["smoker"] == "vapes").sum()) == (324, 12)

    screen.tap("Conditions")
    screen.tap("Rules")
    screen.choose("Rule", "Add a rule")
    screen.type("Reason", "Not with aura")
    screen.pick("It applies when", "Aura")
    screen.pick("Aura is", "yes")
    screen.pick("Rules out, by local policy", "Propranolol")
    with_aura = (stored.groupby("patient")["aura"].last() == "yes").sum()
    screen.sees(f"It would touch {with_aura} of {stored['patient'].nunique()} patients")
    screen.tap("Save")
    screen.tap("Versions")
    screen.sees("Added rules")
    screen.tap("Consultation")
    screen.find("M001")
    screen.to_table()
    for option in ("propranolol", "propranolol+topiramate"):
        expect(screen.row(option)).to_contain_text("Not with aura")


def test_an_edit_stays_on_the_screen_when_another_tab_removes_its_rule(app, terminal):
    terminal("import", str(ROOT / "docs/examples/asthma.toml"))
    own, other = (app("data", ready="Conditions") for _ in range(2))
    for screen in (own, other):
        screen.tap("Conditions")
        screen.tap("Rules")
        screen.choose("Rule", "mood")
    own.type("Reason", "A longer reason")
    other.tap("Remove")
    other.tap("Remove it")
    other.sees("Saved.")
    own.tap("Save")
    own.sees("Someone else has removed this")
    own.sees("nothing was saved")
    expect(own.page.get_by_role("textbox", name="Reason")).to_have_value("A longer reason")
