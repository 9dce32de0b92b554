"""The five tools as one product."""

from tandem.data.goals import simulate as goals
from tandem.data.hearing import simulate as hearing
from tandem.engine.goals.storing import import_goals
from tandem.engine.hearing.storing import import_hearing
from tandem.engine.store.database import FileStore
from tests.support.helpers import TODAY, cohort, hearing_file
from tests.support.screen import serious_faults

# Per page: what its example shows, and its other views.
TOOLS = {
    "Consultation": ("Fit with your priorities", ["Record", "Full table", "Clinician’s view"]),
    "Similar cases": ("The closest cases", ["The case", "What matters"]),
    "Risk": ("Back in hospital", ["Library"]),
    "Hearing": ("Where they lead", ["Tests", "Queue"]),
    "Goals": ("Suggestions show", ["Progress", "Assessment"]),
}


def test_the_start_page_leads_to_each_example_and_every_view_is_accessible(terminal, app):
    screen = app("", ready="See an example")
    faults = serious_faults(screen)
    for place, (shown, views) in enumerate(TOOLS.values()):
        screen.tap("Start")
        screen.page.get_by_role("button", name="See an example").nth(place).click()
        screen.sees(shown)
        screen.settle()
        faults += serious_faults(screen)
        for view in views:
            screen.tap(view)
            screen.sees("Simulated data, no real patients")
            faults += serious_faults(screen)
    assert faults == []
    assert not terminal.store.exists()  # the demos leave nothing in the user's store
    assert all(url.startswith(("http://127.0.0.1", "data:", "blob:")) for url in screen.requests)
    screen.page.evaluate("document.querySelector('.patient').innerHTML += '<img src=data:,>'")
    assert [rule for rule, _ in serious_faults(screen)] == ["image-alt"]


def test_with_ten_patients_every_tool_answers_or_says_what_it_needs(terminal, app):
    terminal.load(cohort(10))
    store, clinic = FileStore(terminal.store), goals.simulate(10, 0, TODAY)
    import_hearing(store, hearing_file(hearing.simulate(9, 1, 0, TODAY)))
    import_goals(store, clinic.assessments, clinic.programme, None)
    screen = app("cases")
    screen.tap("New patient")
    screen.tap("See similar cases")
    screen.sees("most of its details are not known")
    screen.tap("Hearing")
    screen.tap("Demo 010")
    screen.sees("needs 21 more labelled patients")
    screen.tap("Goals")
    screen.type("Find a child", "Demo 001")
    screen.sees("Working on now")
    screen.tap("Evaluation")
    screen.tap("Run the evaluation")
    screen.sees("Too few patients to tell")
    screen.tap("Risk")
    screen.choose("Records", "This clinic")
    screen.sees("There is no model card yet")
    actions = terminal("audit", "--format", "csv").table.query("action == 'viewed a patient'")
    assert set(actions["condition"]) == {"hearing", "goals"}
