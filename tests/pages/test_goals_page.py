from pypdf import PdfReader

from tandem.data.goals.simulate import LADDERS, simulate
from tandem.engine.goals.storing import import_goals
from tandem.engine.store.database import FileStore
from tests.support.helpers import HOSTILE, TODAY

CLINIC = simulate(80, 0, TODAY)


def test_a_family_declines_one_goal_and_masters_another(terminal, app):
    rename = {"target": {target: f"{target} {HOSTILE}" for target in LADDERS["Play"]}}
    import_goals(
        FileStore(terminal.store), CLINIC.assessments, CLINIC.programme.replace(rename), None
    )
    screen = app("goals")
    screen.tap("New child")
    screen.type("Patient id", "Pia")
    for label, text in (
        ("Age (months)", "45"),
        ("Communication score", "30"),
        ("Everyday skills score", "30"),
    ):
        screen.type(label, text)
    screen.tap("Save today’s assessment")

    def suggested():
        return screen.page.locator(".goal p:has(.badge) b").all_inner_texts()

    declined, accepted, *_ = suggested()
    screen.tap("Decline")
    screen.tap("Add to plan")
    assert not {declined, accepted} & set(suggested())
    with screen.page.expect_download() as download:
        screen.tap("Print (PDF)")
    assert accepted[:12] in PdfReader(download.value.path()).pages[0].extract_text()
    screen.tap("Mastered")
    screen.sees("Mastered (1)")
    stored = terminal("export", "goals").table.query("patient == 'Pia'")
    assert stored[["target", "started", "mastered"]].to_numpy().tolist() == [
        [accepted, str(TODAY), str(TODAY)]
    ]
    screen = app("goals")
    screen.type("Find a child", "pia")
    screen.sees("Declined (1)")
    assert declined not in suggested()
    screen.tap("Mastered (1)")
    screen.choose("Reopen a goal", accepted[:12])
    screen.sees("delete its mastery of")
    screen.tap("Compare")
    screen.tick("Show the most similar")
    screen.sees("at their closest assessment")
    screen.tap("Progress")
    screen.sees("Goals so far")
    assert not screen.dialogs
