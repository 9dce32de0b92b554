"""No outcome passes as a predictor, whatever its header says."""

import numpy as np
import pandas as pd
import pytest

from tandem.engine.io.onboarding import columns, events
from tandem.engine.io.onboarding.concerns import Context, concern
from tandem.engine.io.tables.reader import read_table


def columns_in(source):
    table = read_table(source, ())
    return columns.columns_of(table, columns.missing_words(table))


def left_out(found, treatment, outcome, time=None):
    context = Context([found[outcome]], 1000, found[treatment], [found[time]] if time else [])
    rest = found.keys() - {treatment, outcome, time}
    return {header for header in rest if concern(found[header], context)}


@pytest.mark.parametrize(
    ("file", "treatment", "outcome", "time", "later"),
    [
        ("time_to_event/myeloid", "trt", "death", "futime", {"txtime", "crtime", "rltime"}),
        ("time_to_event/rotterdam", "hormon", "death", "dtime", {"rtime"}),
        ("time_to_event/pbc", "trt", "status", "time", set()),
        (
            "small_trials/strep_tb",
            "arm",
            "improved",
            None,
            {"dose_strep_g", "strep_resistance", "radiologic_6m", "rad_num"},
        ),
        ("small_trials/BtheB", "treatment", "bdi.2m", None, {"bdi.4m", "bdi.6m", "bdi.8m"}),
        ("small_trials/indo_rct", "rx", "outcome", None, {"bleed"}),
    ],
)
def test_later_values_are_found_with_the_headers_hidden(
    trial_data, file, treatment, outcome, time, later
):
    rows = pd.read_csv(trial_data / f"{file}.csv").drop(
        columns=["rownames", "id", "pid", "patient_id"], errors="ignore"
    )
    hidden = {header: f"x{place}x" for place, header in enumerate(rows)}
    found = columns_in(rows.rename(columns=hidden))
    doubted = left_out(found, hidden[treatment], hidden[outcome], hidden.get(time))
    names = {header for header in hidden if hidden[header] in doubted}
    assert later <= names
    assert len(names - later) <= 2, names - later


def test_a_strong_baseline_predictor_stays():
    random = np.random.default_rng(0)
    severity, arm = random.normal(size=400), random.choice(["a", "b"], 400)
    score = severity + random.normal(size=400)
    rows = pd.DataFrame(
        {"arm": arm, "x": severity, "y": score, "z": score + random.normal(0, 0.3, 400)}
    )
    assert left_out(columns_in(rows.round(2)), "arm", "y") == {"z"}


def test_a_cancer_registrys_columns(inputs):
    found = columns_in(inputs / "cancer_cohort.csv")
    assert (found["T"].type, found["T"].levels) == ("ordinal", ["1", "2", "3", "4", "4a"])
    assert events.proposed_events(found, [])["Alive or Dead"].beside == "Survival (months)"
    assert left_out(found, "treatment", "Alive or Dead") == set(list(found)[5:])


def test_gaps_and_limits_leave_a_column_a_number(inputs):
    assert columns.missing_words(read_table(inputs / "gap_words.csv", ())) == [
        "#N/A",
        "#NULL!",
        "-",
        ".",
        "NA",
        "n/a",
    ]
    found = columns_in(inputs / "lab_limits.csv")
    assert [found[name].type for name in ("crp", "weight")] == ["number", "number"]
    assert columns.missing_words(read_table(pd.DataFrame({"er": ["+", "-"]}), ())) == []


def test_what_stands_after_the_outcome_is_doubted_unless_the_table_opens_with_it():
    found = columns_in(
        pd.DataFrame(np.random.default_rng(0).random((50, 8)), columns=list("abcdefyz"))
    )
    doubted = [
        [
            name
            for name in "abcdefz"
            if concern(found[name], Context([found["y"]], 999, headers=order))
        ]
        for order in (list("abcdefyz"), list("yzabcdef"))
    ]
    assert doubted == [["z"], []]
