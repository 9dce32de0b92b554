import io

import pandas as pd
import pytest

from tandem.engine.io import Conventions, import_trials, parse_trials, trials_table
from tandem.engine.store import FileStore
from tests.support.evidence import EVERY_KIND, EVERY_KIND_SOURCE
from tests.support.helpers import HOSTILE

HEADER = (
    "study,option,aspect,n,events,mean,sd,level,versus,measure,effect,low,high,versus_percent\n"
)
TRIAL = "One,a,better,100,60,,,,,,,,,\nOne,Placebo,Better,100,40,,,,,,,,,\n"


@pytest.fixture
def evidence(terminal):
    assert terminal("import", terminal.file(EVERY_KIND_SOURCE, "trial.toml")).code == 0
    return lambda rows: terminal("evidence", "import", "trial", terminal.file(HEADER + rows))


def exported(terminal):
    return terminal("evidence", "export", "trial").table


def test_from_an_empty_store_to_a_ranking(terminal, evidence):
    assert "No trials are stored" in terminal("evidence", "show", "trial").err
    ran = evidence(TRIAL + "Two,b,better,90,30,,,,,,,,,\nTwo,placebo,better,90,36,,,,,,,,,\n"
                   "Two,b,sleep,90,lots,,,,,,,,,\nTwo,b,gain,90,,,,,,,,,,\n")  # fmt: skip
    assert "4 results of 2 studies" in ran.out
    for note in ("lacks these aspects: sleep", "hold no result: row 7", "not ranked: Placebo"):
        assert note in ran.err
    table = terminal("evidence", "show", "trial", "--versus", "B", "--format", "csv").table
    assert ",".join(table) == "aspect,option,versus,effect,se,tau,studies,patients"
    assert table.loc[0, ["option", "versus"]].tolist() == ["a", "b"]
    assert table.at[0, "effect"] == pytest.approx(1.0986, abs=1e-4)
    for name in ("comparisons", "heterogeneity", "studies", "sources"):
        assert len(terminal("evidence", "show", "trial", "--show", name, "--format", "csv").table)
    assert "unknown arm 'z'" in terminal("evidence", "show", "trial", "--versus", "z").err
    asked = ["recommend", "trial", terminal.file("patient\nQ\n"), "--format", "csv"]
    assert "Relief, Gain and Death: no trial of this" in terminal(*asked).table.at[0, "reasons"]
    ran = terminal(*asked, *(f"--weight={key}=0" for key in ("relief", "gain", "death")))
    assert ran.table["better_source"].fillna("").tolist() == ["trials", "trials", "", ""]
    assert "are not personal" in ran.err


def test_every_impossible_row_is_named_and_nothing_is_stored(terminal, evidence):
    faults = {
        "A,a,better,10,11,,,,,,,,,": "no more events than patients",
        "B,a,better,0,0,,,,,,,,,": "a whole number from 1 up",
        "C,a,better,10,0.4,,,,,,,,,": "a whole number from 0 up",
        "D,a,better,,3,,,,,,,,,": "the number of patients",
        "E,a,gain,10,,5,0,,,,,,,": "a standard deviation above 0",
        "F,a,gain,10,3,,,,,,,,,": "a mean and its sd",
        "G,a,relief,10,3,,,,,,,,,": "the level that was reached",
        "H,a,relief,10,3,,,none,,,,,,": "one of some, good",
        "I,a,relief,10,3,,,good,,,,,,\nI,a,relief,10,2,,,some,,,,,,": "more reached this level",
        "J,a,better,,,,,,b,,1.5,1.1,2,": "odds ratio, risk ratio or log odds ratio",
        "K,a,better,,,,,,b,RR,1.5,1.1,2,": "percentage for a risk ratio",
        "L,a,better,,,,,,b,OR,1.5,2,1.1,": "in rising order",
        "M,a,death,,,,,,b,,-0.2,-0.4,0.1,": "a ratio above 0",
        "N,a,gain,,,,,,b,,1.5,1.4,9,": "far from the middle",
        "O,a,gain,,,,,,a,,2,1,3,": "another arm",
        "One,A,better,50,20,,,,,,,,,": "row 2 has the same study, arm and aspect",
        "One,b,better,,,,,,a,OR,1.5,1.1,2,": "as in row 2, a study gives either",
    }
    ran, number = evidence(TRIAL + "\n".join(faults) + "\n"), 4
    assert ran.code == 2
    for rows, cause in faults.items():
        assert any(f"row {number}," in line and cause in line for line in ran.err.splitlines()), (
            rows
        )
        number += len(rows.splitlines())
    assert exported(terminal).empty


def test_a_study_is_replaced_whole_and_can_be_removed(terminal, evidence):
    evidence(TRIAL + "One,a,death,100,5,,,,,,,,,\n" + TRIAL.replace("One", "Two"))
    assert "Replaced: One" in evidence(TRIAL.replace("One", "ONE").replace("60", "70")).err
    assert exported(terminal)["events"].tolist() == [40, 70, 40, 60]
    assert "unknown study 'Tree'" in terminal("evidence", "remove", "trial", "one", "Tree").err
    assert terminal("evidence", "remove", "trial", "one").code == 0
    assert set(exported(terminal)["study"]) == {"Two"}
    actions = set(terminal("audit", "--format", "csv").table["action"])
    assert {"stored published trials", "removed published trials"} <= actions


def test_trials_outlast_an_export_a_backup_and_an_erasure(terminal, evidence):
    name = "=1+1 " + HOSTILE.replace('"', "")
    evidence(TRIAL.replace("One", name) + "R,b,death,,,,,,a,HR,0.8,0.64,1,\n")
    before = terminal("evidence", "export", "trial").out
    assert pd.read_csv(io.StringIO(before)).at[0, "study"] == f"'{name}"
    assert "replaced: 2" in terminal("evidence", "import", "trial", terminal.file(before)).out
    terminal("import", "trial", terminal.file("patient,option\nEve,a\n"))
    assert terminal("erase", "Eve", "--yes").code == terminal("backup", "copy").code == 0
    terminal("evidence", "remove", "trial", "R")
    terminal("restore", "copy", "--yes")
    assert terminal("evidence", "export", "trial").out == before


def test_a_reviews_effects_add_up_when_typed_one_at_a_time(terminal, evidence):
    review = {"study": "R", "aspect": "death", "versus": "placebo", "low": 0.5, "high": 1}
    for option, effect in (("a", 0.7), ("b", 0.7), ("a", 0.72)):
        table = trials_table(pd.DataFrame([review | {"option": option, "effect": effect}]))
        read = parse_trials(table, EVERY_KIND, Conventions())
        import_trials(FileStore(terminal.store), EVERY_KIND, read, whole_studies=False)
    assert exported(terminal)["effect"].tolist() == [0.72, 0.7]
