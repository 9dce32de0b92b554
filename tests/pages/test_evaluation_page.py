from playwright.sync_api import expect

from tests.support.helpers import cohort


def with_effects(general, on_a):
    rows = cohort(400).assign(attack="no")
    older = (rows["age"] - 50) / 17
    return rows.assign(gain=rows["gain"] + older * (general + on_a * (rows["option"] == "a")))


def test_the_page_evaluates_and_the_consultation_repeats_a_no(terminal, app):
    terminal.load(with_effects(10, 0)[:200])
    screen = app()
    screen.find("P00001")
    screen.sees("still to be checked")
    # The check arrives by itself, and closes no dialog.
    screen.tap("Side by side")
    screen.sees("do not show that they change which option suits you")
    screen.page.wait_for_timeout(2500)  # until the page has looked for changes
    expect(screen.page.get_by_role("dialog")).to_contain_text("than with Drug")
    screen.escape()
    screen.tap("Clinician’s view")
    screen.sees("something unrecorded would have to be at least")
    screen.choose("Method", "dr-gower")
    screen.sees("does not adjust for who got what")
    screen.tap("Full table")
    screen.tap("Evaluation")
    screen.sees("What to do next: use the figures for prognosis")
    screen.tap("Methods and protocol")
    for slow in ("dr-lmnn", "dr-itml"):
        screen.tap(slow)
    screen.escape()
    screen.button("Run the evaluation").click()
    screen.sees("Evaluating:")
    screen.settle()
    screen.sees("No, not on these records")
    expect(screen.page.locator("body")).not_to_contain_text("function")
    for tab, text in [
        ("Differences", "Friedman’s test"),
        ("Neighbours", "Neighbours (K)"),
        ("Outcomes", "Predicted"),
        ("Attributes", "Per cent of all weight"),
    ]:
        screen.page.get_by_role("tab", name=tab).click()
        screen.sees(text)
    screen.tap("Consultation")
    screen.sees("do not show that they change which option suits you")
    screen.tap("New patient")
    screen.tap("Clinician’s view")
    screen.choose("Method", "cf-cosine")
    screen.sees("needs an earlier treatment result")
