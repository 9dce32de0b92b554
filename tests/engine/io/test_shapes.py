"""Visit numbers, a column per visit, and outcomes that follow from later visits."""

import pytest

from tandem.engine.common.errors import InputError
from tandem.engine.conditions.loading import parse_condition
from tandem.engine.records.courses import find_courses
from tests.support.clinic import Clinic, column
from tests.support.helpers import ASTHMA, TODAY, visits


@pytest.fixture
def clinic(tmp_path, inputs):
    return Clinic(tmp_path, inputs)


def test_visit_numbers_keep_the_baseline_apart_from_later_values(clinic, inputs):
    source = (inputs / "demo.toml").read_text() + '[columns]\nrelapse = "relapse at visit 10"'
    (file := clinic.folder / "visits.toml").write_text(source)
    rows = [
        "patient,visit,option,crp,relapse",
        *("x,10,a,1,yes", "x,2,a,5,no", "x,1,a,9,no"),
        *("y,1,a,,no", "y,2,b,4,no", "y,10,b,3,yes"),
    ]
    stored = clinic.load("\n".join(rows), file, visit="visit")
    assert [column(stored, key) for key in ("option", "crp", "relapse")] == [
        ["a", "a"], [9, None], ["yes", None],
    ]  # fmt: skip
    assert "change of treatment on are left out for this many patients: 1" in clinic.said
    with pytest.raises(InputError, match="visit twice"):
        clinic.load("\n".join([*rows, "x,2,a,6,no"]), file)


def test_columns_per_visit_become_dated_rows(clinic):
    head = "patient,smoker,date_1,option_1,crp_1,relapse_1,date_2,option_2,crp_2,relapse_2\n"
    stored = clinic.load(
        head + "x,yes,2020-01-01,a,9,yes,2021-01-01,b,4,no\ny,no,2020-02-01,b,3,no,,,,\n"
    )
    assert stored[["patient", "option", "smoker", "crp", "relapse"]].values.tolist() == [
        ["x", "a", "yes", 9, "yes"], ["x", "b", "yes", 4, "no"], ["y", "b", "no", 3, "no"],
    ]  # fmt: skip
    with pytest.raises(InputError, match="row 2, visit 2, column 'crp'"):
        clinic.load(head + "x,yes,2020-01-01,a,9,yes,2021-01-01,b,high,no\n")


DERIVED = """
[aspects.smoking]
label = "Still smokes"
type = "flag"
better = "no"
period = "3 months"
window = "2 weeks"
derived = { attribute = "smoker", measure = "value" }
[aspects.cleared]
label = "Cleared"
type = "flag"
better = "yes"
period = "3 months"
window = "2 weeks"
derived = { attribute = "count", measure = "percent_fall", at_least = 75 }
"""


def test_a_flag_follows_from_a_flag_or_from_a_threshold():
    condition = parse_condition(ASTHMA + DERIVED)
    rows = {
        "patient": list("xxyyzz"),
        "date": ["2021-01-01", "2021-04-01"] * 3,
        "option": ["a", None] * 3,
        "smoker": ["yes", "no", "no", "yes", "yes", None],
        "count": [1.2, 0.3, 1.2, 0.4, None, 0],
    }
    outcomes = find_courses(visits(rows, condition), condition, TODAY).outcomes
    assert (column(outcomes, "smoking"), column(outcomes, "cleared")) == (
        [0, 1, None],
        [1, 0, None],
    )
    with pytest.raises(InputError, match="the values of sex"):
        parse_condition(ASTHMA + DERIVED.replace('"smoker"', '"sex"'))


@pytest.mark.parametrize(
    ("text", "answers", "message"),
    [
        (
            "patient,m,option,relapse\nx,0,a,\nx,1,,no\ny,0,a,\ny,24,,yes\n",
            {"visit": "m"},
            "at m 24",
        ),
        (
            "patient,date_1,option_1,date_2,option_2,relapse\nx,2020-01-01,a,2021-01-01,b,no\n",
            {},
            "several treatments",
        ),
    ],
)
def test_a_result_that_could_be_of_another_visit_is_refused(clinic, text, answers, message):
    with pytest.raises(InputError, match=message):
        clinic.load(text, **answers)
