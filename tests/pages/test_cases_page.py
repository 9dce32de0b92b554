from pypdf import PdfReader

from tandem.data.oropharynx import demo
from tandem.engine.conditions.loading import built_in_source, parse_condition
from tandem.engine.io.exporting import as_import_file
from tests.support.helpers import (
    TODAY,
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
