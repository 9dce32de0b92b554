import json

import pytest

from tests.support.helpers import ago, cohort

QUESTION = "patient,age,sex\n007,50,male\n=1+1,30,female\n"


@pytest.fixture
def ask(terminal):
    terminal.load(cohort())
    return lambda *options, table=QUESTION: terminal(
        "recommend", "asthma", terminal.file(table), *options
    )


def test_the_public_columns_and_the_fit(ask):
    ran = ask("--format", "csv")
    table = ran.table
    per_aspect = [
        key + end for key in ("gain", "attack") for end in ("", "_low", "_high", "_n", "_missing")
    ]
    assert list(table) == [
        "patient",
        "option",
        "rank",
        "fit",
        "rules",
        "tried",
        "evidence",
        "reasons",
        *per_aspect,
        "versus",
        *(f"{key}_diff{end}" for key in ("gain", "attack") for end in ("", "_low", "_high")),
        "chance_first",
        "verdict",
        "gain_source",
        "attack_source",
    ]
    assert list(table["fit"]) == pytest.approx(
        list((table["gain"] / 100 + 2 * (1 - table["attack"])) / 3)
    )
    assert list(table["rank"]) == [1, 2, 3] * 2
    assert list(table["patient"].unique()) == ["007", "'=1+1"]
    assert "unknown: count, smoker" in ran.err
    assert ask("--format", "csv").out == ran.out


def test_a_weight_changes_the_ranking(ask):
    assert ask("--format", "csv").table["option"][0] == "b"
    assert ask("--format", "csv", "--weight", "gain=20").table["option"][0] == "a"


def test_json_and_the_table_hold_the_same_rows(ask):
    rows = json.loads(ask("--format", "json").out)
    assert (rows[0]["patient"], rows[0]["rank"], rows[0]["option"]) == ("007", 1, "b")
    assert ask().out.splitlines()[1].split()[:3] == ["007", "b", "1"]


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (["gian=1"], "'gain'"),
        (["gain"], "ASPECT=W"),
        (["gain=-1"], "from 0 up"),
        (["gain=nan"], "from 0 up"),
        (["gain=1", "gain=2"], "twice"),
        (["gain=0", "attack=0"], "Every weight is 0"),
    ],
)
def test_a_bad_weight_exits_2_with_the_cause(ask, weights, message):
    ran = ask(*(f"--weight={weight}" for weight in weights))
    assert (ran.code, ran.out) == (2, "")
    assert message in ran.err


def test_the_latest_row_is_the_question_and_its_result_is_not_looked_at(ask):
    header = f"patient,date,option,age,gain\nx,{ago(900)},a,40,10\n"
    blank, filled = (
        ask("--format", "csv", table=f"{header}x,{ago(0)},{rest}\n")
        for rest in (",42,", "??,42,??")
    )
    assert blank.out == filled.out
    assert dict(blank.table.set_index("option")["tried"]) == {"a": "yes", "b": "no", "c": "no"}


def test_nothing_from_the_file_is_stored(ask, terminal):
    before = terminal.store.read_bytes()
    assert ask().code == 0
    assert terminal.store.read_bytes() == before


def test_the_stroke_trials_known_bleeding_rates_come_back(terminal, trial_data):
    folder = trial_data / "ist"
    terminal("import", folder / "condition.toml", folder / "train.csv")
    table = terminal("recommend", "ist", folder / "test.csv", "--format", "csv").table
    bleeding = table.groupby("option")["bleeding"].mean()[
        ["neither", "aspirin", "aspirin_heparin_medium"]
    ]
    assert list(bleeding) == pytest.approx([0.007, 0.019, 0.105], rel=0.25)


def test_versus_names_the_option_that_differences_are_taken_from(ask):
    table = ask("--format", "csv", "--versus", "c").table
    on_c = table["patient"].map(table[table["option"] == "c"].set_index("patient")["gain"])
    assert set(table["versus"]) == {"c"}
    assert list(table["gain_diff"]) == pytest.approx(list(table["gain"] - on_c))
    refused = ask("--versus", "d")
    assert (refused.code, "unknown option 'd'" in refused.err) == (2, True)
