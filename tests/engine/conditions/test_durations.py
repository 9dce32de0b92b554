import duckdb
import pytest

from tandem.engine.conditions.loading import parse_condition
from tests.support.helpers import ASTHMA, cohort


def with_period(text):
    return ASTHMA.replace('"12 months"', f'"{text}"')


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("3 Monate", 91),
        ("1,5 years", 548),
        ("1.5 years", 548),
        ("1 year 6 months", 548),
        ("1 Jahr und 6 Monate", 548),
        ("six months", 183),
        ("a year", 365),
        ("1 an", 365),
        ("12 wks", 84),
        ("30-day", 30),
        ("week 12", 84),
        ("48h", 2),
        ("within 6 months of surgery", 183),
        ("6 weeks after cycle 4", 42),
        ("at angiography", 0),
        ("at visit 2", 0),
    ],
)
def test_a_period_is_read_whole(terminal, text, days):
    terminal.file(with_period(text), "asthma.toml")
    assert terminal.load(cohort(3)).code == 0
    assert parse_condition(with_period(text)).aspects["attack"].period_days == days


@pytest.mark.parametrize(
    "text",
    [
        "3-6 months",
        "3 to 6 months",
        "3 months or 1 year",
        "6 months, 12 months",
        "1 1/2 years",
        "1½ years",
        "a year and a half",
        "half a year",
        "twenty-four months",
        "eighteen months",
        "1,000 days",
        "3 kuukautta",
        "6",
        "6 m",
        "the first year",
        "999999 years",
    ],
)
def test_a_period_that_cannot_be_read_whole_is_refused(terminal, text):
    terminal.file(with_period(text), "asthma.toml")
    ran = terminal.load(cohort(3))
    assert ran.code == 2
    assert f"aspects.attack.period: cannot read {text!r}" in ran.err


@pytest.mark.parametrize("stored", ["3-6 months", '1,5 years"\nwindow = "2 years'])
def test_a_condition_stored_with_such_a_period_opens_and_says_so(terminal, stored):
    terminal.load(cohort(40))
    with duckdb.connect(terminal.store) as connection:
        for table in ("conditions", "condition_versions"):
            connection.execute(f"UPDATE {table} SET source = ?", [with_period(stored)])

    ran = terminal("recommend", "asthma", terminal.file(cohort(1), "new.csv"), "--format=csv")
    assert ran.table["rank"].notna().all()
    assert "aspects.attack" in ran.err
    assert terminal("import", "asthma", "table.csv").code == 0

    terminal.file(with_period("18 months"), "asthma.toml")
    assert terminal.load(cohort(40)).code == 0
    assert "aspects.attack" not in terminal("recommend", "asthma", "new.csv").err
