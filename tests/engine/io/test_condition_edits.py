import pytest
from hypothesis import given, strategies as st

from tandem.engine.common.errors import InputError
from tandem.engine.conditions.editing import content_of, edited, value_at
from tandem.engine.conditions.loading import built_in_source, parse_condition, whole_content
from tandem.engine.io.condition_edits import change_condition, changed_source, changes_in_words
from tandem.engine.records.rule_preview import rule_preview
from tandem.engine.store.conditions import stored_condition, stored_conditions, versions
from tandem.engine.store.database import FileStore
from tandem.engine.store.deletion import delete_condition
from tests.support.helpers import ASTHMA, TODAY, ago, clinic_with, cohort, stored_visits

RULE = {
    "category": "comorbidity",
    "reason": "Smoke",
    "when": {"smoker": "yes"},
    "absolute": {"local": ["a"]},
}
BY_HAND = """# Ours
name = "x"  # short
codes.sex.m = "male"
[options.a]
label = "A"
[rules.r]  # from the label
when = { age = { above = 3 } }
relative.local = ["a"]
relative.label = ["b"]
[options.b]
label = "B"
"""
PLACES = [
    *(("title",), ("reading", "decimal"), ("codes", "sex", "f.1"), ("codes", "sex", "m")),
    *(("options", "a", "label"), ("options", "a+b", "label"), ("options", "b", "facts", "f")),
    *(("rules", "r", "when", "age", "below"), ("rules", "r", "when", "age", "above")),
    *(("rules", "r", "relative", "local"), ("rules", "r", "relative", "label")),
    *(("rules", "r", "relative", "guideline"), ("rules", "r", "absolute", "local")),
    *(("rules", "r", "reason"), ("rules", "s", "when", "age"), ("codes", "age", "999")),
]
VALUES = st.none() | st.text(max_size=5) | st.lists(st.text(max_size=2), max_size=2)


@given(st.lists(st.dictionaries(st.sampled_from(PLACES), VALUES, max_size=4), max_size=4))
def test_edits_take_and_comments_stay(edits):
    source = BY_HAND
    for changes in edits:
        source = edited(source, changes)
        assert {place: value_at(content_of(source), place) for place in changes} == changes
    assert all(comment in source for comment in ("# Ours", "# short", "# from the label"))


def edit(store, changes, seen=None):
    with store.reading() as connection:
        source = stored_condition(connection, "asthma").source
    change_condition(store, "asthma", changes, whole_content(seen or source))


def test_a_scripts_old_file_does_not_drop_a_rule_written_in_the_app(terminal):
    terminal.load(cohort(20))
    edit(FileStore(terminal.store, lambda: "Dr A"), {("rules", "smoke"): RULE})
    assert "rules.smoke" in terminal.load(cohort(20)).err
    terminal.file(ASTHMA.replace("Drug A", "Alpha"), "asthma.toml")
    terminal.load(cohort(20))
    with FileStore(terminal.store).reading() as connection:
        condition, history = (
            stored_condition(connection, "asthma").condition,
            versions(connection, "asthma"),
        )
    assert (condition.options["a"].label, list(condition.rules)) == ("Alpha", ["smoke"])
    assert history[2].account == "Dr A"
    assert "Smoke" in changes_in_words(*history[1:3])[0]


def test_two_people_can_edit_different_things_but_not_the_same(terminal):
    terminal.load(cohort(20))
    store = FileStore(terminal.store)
    edit(store, {("title",): "Ours"}, ASTHMA)
    edit(store, {("aspects", "gain", "weight"): 3}, ASTHMA)
    with pytest.raises(InputError, match="Someone else"):
        edit(store, {("title",): "Mine"}, ASTHMA)
    with pytest.raises(InputError, match="'a' is gone"):
        edit(store, {("options", "a"): None})


def test_a_built_in_rule_cannot_be_removed_by_mistake():
    source = built_in_source("psoriasis")
    rule = next(iter(parse_condition(source).rules))
    with pytest.raises(InputError, match="built-in"):
        changed_source(source, {("rules", rule): None})
    emptied = changed_source(source, {("options", "mtx", "dosing"): None})
    assert parse_condition(emptied).options["mtx"].dosing == ""


def test_two_conditions_cannot_share_a_title(terminal):
    terminal.load(cohort(5))
    twin = terminal.file(ASTHMA.replace('"asthma"', '"twin"'), "twin.toml")
    assert "has the title 'Asthma'" in terminal("import", twin, "table.csv").err


def test_a_deleted_condition_leaves_nothing_behind_and_can_be_restored(terminal):
    terminal.load(cohort(20))
    terminal.load(cohort(10), "--replace")
    store = FileStore(terminal.store)
    copy = delete_condition(store, "asthma")
    with store.reading() as connection:
        assert stored_conditions(connection) == {}
        for table in ("consultations", "entries", "corrections", "earlier_keys", "imports"):
            assert connection.execute(f"FROM {table}").fetchall() == []
    terminal("restore", copy, "--yes")
    assert len(stored_visits(terminal.store)) == 10


def test_an_export_keeps_the_names_of_added_and_unranked_drugs(terminal):
    extra = '[options.newmab]\nlabel = "Newmab"\n[codes.option]\nNewmab = "newmab"\n'
    terminal.file(ASTHMA + extra + '[history_only]\nbotox = "Botox"', "asthma.toml")
    terminal.load("patient,option\nx,Newmab\ny,BOTOX\n")
    assert list(terminal("export", "asthma").table["option"]) == ["newmab", "botox"]


def test_a_rules_preview_counts_patients_as_they_are_today():
    rows = {
        "patient": ["quit", "quit", "takes", "takes", "other", "unknown"],
        "date": [ago(days) for days in (90, 9, 90, 9, 9, 9)],
        "option": ["a", None, "a", None, "b", "a"],
        "smoker": ["yes", "no", "yes", None, "yes", None],
    }
    condition = parse_condition(edited(ASTHMA, {("rules", "smoke"): RULE}))
    found = rule_preview(clinic_with(rows).records(TODAY), condition, "smoke")
    assert (found.patients, found.touched, found.taking_one, found.unknown) == (
        4,
        ["other", "takes"],
        ["takes"],
        1,
    )
