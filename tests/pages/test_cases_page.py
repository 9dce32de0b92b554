from pypdf import PdfReader

from tandem.data.oropharynx import demo
from tandem.engine.conditions.loading import built_in_source, parse_condition
from tandem.engine.io.exporting import as_import_file
from tests.support.helpers import (
    TODAY,
    ago,
    cohort,
    stored_visits,
)


def test_a_board_enters_a_case_records_it_and_starts_the_adjuvant_case_from_it(terminal, app):
    for source, rows in demo.demo_visits(TODAY).items():
        # The built-in condition, without the demo's survival.
        condition = parse_condition(built_in_source(parse_condition(source).name))
        terminal(
            "import",
            condition.name,
            terminal.file(
                as_import_file(
                    condition, rows.loc[rows["date"].dt.date < TODAY, condition.column_keys][-90:]
                )
            ),
        )
    screen = app("cases")
    screen.choose("Records", "cancer: primary")
    screen.tap("New patient")
    screen.type("Patient id", "Board 1")
    screen.type("Age (years)", "58")
    screen.answer("T category", "T2")
    screen.answer("ECOG status", "1")
    screen.tap("See similar cases")
    screen.sees("not what works best")
    screen.sees("most of its details are not known")
    screen.choose("The board’s decision", "Surgery, selective")
    shown = screen.page.locator(".board").first.inner_text()
    screen.tap("Record the decision")
    screen.sees("✓ Recorded")
    assert screen.page.locator(".board").first.inner_text() == shown
    stored = stored_visits(terminal.store, "oropharynx").set_index("patient").loc["Board 1"]
    assert list(stored[["age", "t", "option"]]) == [58, "T2", "surgery_selective"]
    with screen.page.expect_download() as download:
        screen.tap("Print (PDF)")
    assert "Surgery, selective" in PdfReader(download.value.path()).pages[0].extract_text()
    screen.tap("What matters")
    screen.sees("How much two states differ")
    screen.choose("Records", "cancer: adjuvant")
    screen.find("Board 1")
    screen.sees("Primary treatment: surgery selective")
    screen.sees("Age: 58 years")


def test_an_earlier_decision_is_reprinted_and_corrected_in_a_store_of_three(terminal, app):
    terminal.load(cohort(3).assign(option="a", date=ago(1)))
    screen = app("cases")
    screen.find("P00001")
    with screen.page.expect_download() as download:
        screen.tap("Print (PDF)")
    assert "Drug A" in PdfReader(download.value.path()).pages[0].extract_text()
    screen.tap("Open to correct")
    screen.choose("The board’s decision", "Drug B")
    screen.tap("Replace the decision")
    screen.tap("Expected outcomes")
    screen.sees("Clinician’s view")
    assert screen.page.locator(".patient h1").inner_text() == "P00001"
    stored = terminal("cases", "asthma", "--show", "decisions", "--format", "csv").table
    assert stored.to_numpy().tolist()[1:] == [
        ["P00001", str(ago(1)), "b", "b"],
        ["P00002", str(ago(1)), "a", "a"],
    ]
