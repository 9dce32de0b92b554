"""What the store knows about a file's patients reaches the answer."""

import shutil

import pytest

from tandem.data.goals import simulate as goals
from tandem.engine.conditions.loading import built_in_source, parse_condition
from tandem.engine.goals.planning import Plan
from tandem.engine.goals.storing import import_goals
from tandem.engine.io.onboarding import mapping
from tandem.engine.store.database import FileStore
from tests.support.helpers import PSORIASIS, ROOT, TODAY, ago

EXAMPLES = ROOT / "docs/examples"


@pytest.fixture
def asthma(terminal):
    shutil.copy(EXAMPLES / "asthma.toml", terminal.folder)
    terminal("import", "asthma.toml", EXAMPLES / "visits.csv")
    terminal.load(f"patient,date,Drug given,age,depression\nAda,{ago(400)},ltra,40,yes\n")

    def ask(content, *options, command="recommend"):
        ran = terminal(command, "asthma", terminal.file(content), "--format=csv", *options)
        return ran.table.set_index(["patient", "option"]), ran.err

    return ask


def test_a_stored_patients_earlier_rows_count(asthma, terminal):
    table, notes = asthma("patient,sex\nada,female\nNew,female\n")
    assert tuple(table.loc[("ada", "ltra"), ["rules", "tried"]]) == ("caution", "yes")
    assert tuple(table.loc[("New", "ltra"), ["rules", "tried"]]) == ("none", "no")
    assert "Found in the store: 1 of 2 patients" in notes
    assert "viewed the stored rows" in terminal("audit").out

    table, notes = asthma("patient,sex\nada,female\n", "--file-only")
    assert tuple(table.loc[("ada", "ltra"), ["rules", "tried"]]) == ("none", "no")
    assert "Found in the store" not in notes


def test_one_history_gives_one_answer_from_the_store_or_from_a_file(asthma):
    whole = f"patient,date,Drug given,age,depression\nAda,{ago(400)},ltra,40,yes\nAda,{TODAY},,,\n"
    assert asthma(whole, "--file-only")[0].equals(asthma("patient\nAda\n")[0])
    assert asthma(whole)[0].equals(asthma("patient\nAda\n")[0])


def test_where_the_file_and_the_store_part_it_is_said(asthma):
    table, notes = asthma(f"patient,date,depression\nAda,{ago(400)},no\n")
    assert (table.loc[("Ada", "ltra"), "rules"], "Ada: depression" in notes) == ("none", True)
    table, notes = asthma(f"patient,date,age\nAda,{ago(500)},40\n")
    assert (table.loc[("Ada", "ltra"), "tried"], "later rows do not count" in notes) == ("no", True)


def test_an_unknown_input_to_a_relative_rule_is_named(asthma):
    reasons = asthma("patient,age\nNew,40\n")[0]["reasons"].fillna("")
    assert (reasons["New", "ltra"], reasons["New", "laba"]) == (
        "Check for a caution: Depression?",
        "",
    )


def test_similar_cases_take_the_stored_rows_and_the_rules(asthma):
    table, _ = asthma("patient,sex\nAda,female\n", command="cases")
    assert table.loc[("Ada", "ltra"), "reasons"] == "Caution: Can lower the mood"


def test_a_goal_mastered_in_the_app_is_not_suggested_beside_an_older_file(terminal):
    store, clinic = FileStore(terminal.store), goals.simulate(30, 0, TODAY)
    import_goals(store, clinic.assessments, clinic.programme, None)
    child = clinic.programme["patient"].iloc[0]
    files = [
        terminal.file(table[table["patient"] == child], name)
        for name, table in (("a.csv", clinic.assessments), ("p.csv", clinic.programme))
    ]

    def suggested(*options):
        table = terminal("goals", "suggest", *files, "--format=csv", *options).table
        return list(zip(table["domain"], table["target"], strict=True))

    first = suggested()[0]
    Plan(store, child).master(first, TODAY)
    assert (first in suggested(), first in suggested("--file-only")) == (False, True)


def pregnant_on(terminal, source, option):
    terminal.file(source, "ours.toml")
    terminal("import", "ours.toml", terminal.file(f"patient,option\nP,{option}\n"))
    asked = terminal.file("patient,age,sex,pregnant\nQ,30,female,yes\n")
    return terminal("recommend", "psoriasis", asked, "--format=csv").table.set_index("option")


@pytest.mark.parametrize(
    ("written", "key"),
    [("Metoject", "mtx"), ("METOJECT®", "mtx"), ("Humira + Lantarel", "ada+mtx")],
)
def test_a_listed_brand_is_its_drug(terminal, written, key):
    terminal("import", "psoriasis", terminal.file(f"patient,option\nP,{written}\n"))
    assert terminal("export", "psoriasis").table["option"].tolist() == [key]


def test_a_word_that_several_options_list_is_no_brand(terminal):
    assert (
        terminal("import", "psoriasis", terminal.file("patient,option\nP,biosimilars\n")).code == 2
    )
    assert mapping.options_mentioned(PSORIASIS, "Metoject 15mg s.c.") == ["mtx"]


def test_a_brand_that_was_stored_as_an_option_gets_its_drugs_rules(terminal):
    source = (
        'extends = "psoriasis"\n[options.metoject]\nlabel = "Metoject"\n'
        '[codes.option]\nMetoject = "metoject"\n'
    )
    assert pregnant_on(terminal, source, "Metoject").loc["metoject", "rules"] == "excluded"


def test_an_option_added_on_the_data_page_is_marked_until_it_is_reviewed(terminal):
    source = mapping.mapped_source(
        built_in_source("psoriasis"), PSORIASIS, [], {}, {"option": {"Newmab": mapping.NEW}}
    )
    row = pregnant_on(terminal, source, "Newmab").loc["newmab"]
    assert (row["rules"], "Nobody has reviewed" in row["reasons"]) == ("check", True)
    reviewed = source.replace("reviewed = false", "reviewed = true")
    assert "reviewed" not in pregnant_on(terminal, reviewed, "Newmab").loc["newmab", "reasons"]


@pytest.mark.parametrize(
    ("base", "addition", "is_reviewed"),
    [
        ("built in", '[options.new]\nlabel = "N"', False),
        ("built in", '[options.new]\nlabel = "N"\nclass = "TNF inhibitor"', True),
        ("own", '[options.new]\nlabel = "N"', True),
        ("own", '[options.new]\nlabel = "N"\n[codes.option]\nN = "new"', False),
    ],
)
def test_which_options_count_as_reviewed(base, addition, is_reviewed):
    source = (EXAMPLES / "asthma.toml").read_text() if base == "own" else 'extends = "psoriasis"'
    options = parse_condition(f"{source}\n{addition}").options
    assert {key for key in options if not options[key].reviewed} == (
        set() if is_reviewed else {"new"}
    )
