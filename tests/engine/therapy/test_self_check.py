from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tandem.engine.text.messages import say
from tandem.engine.therapy.evaluation.background import BackgroundChecks
from tandem.engine.therapy.evaluation.self_check import (
    ErrorRatio,
    SelfCheck,
    cautions,
    is_checked,
    save_self_check,
    self_check_of,
)
from tests.support.helpers import TODAY, clinic_with, cohort

GAIN = ErrorRatio(0.9, 0.85, 0.95, 600)
ROWS = cohort(600)


def records_of(rows):
    return clinic_with(rows).records(TODAY)


def shuffled(share):
    rows, count = ROWS.copy(), round(share * len(ROWS))
    rows.loc[: count - 1, "gain"] = np.random.default_rng(0).permutation(rows["gain"][:count])
    return rows


@pytest.mark.parametrize(
    ("rows", "stands"),
    [
        (ROWS[::-1], True),
        (ROWS[5:], True),
        (shuffled(0.01), True),
        (shuffled(0.15), False),
        (shuffled(0.5), False),
        (ROWS.assign(age=ROWS["age"].to_numpy()[::-1]), False),
        (ROWS.assign(option=ROWS["option"].to_numpy()[::-1]), False),
        (pd.concat([ROWS, ROWS[:90].assign(patient=lambda rows: "N" + rows["patient"])]), False),
    ],
)
def test_a_check_lapses_when_values_change(rows, stands):
    assert SelfCheck.of(records_of(ROWS)).is_current(records_of(rows)) == stands


def test_a_lapsed_yes_is_withdrawn_and_a_lapsed_no_still_warns():
    clinic = clinic_with(ROWS)
    yes = SelfCheck.of(clinic.records(TODAY), GAIN, GAIN, 0.3)

    def shown(check):
        save_self_check(clinic.store, clinic.name, check)
        return cautions(clinic.records(TODAY))

    assert shown(yes) == ("", "")
    assert shown(replace(yes, sketch="")) == ("", say("check.unchecked"))
    assert shown(replace(yes, sketch="", order=None)) == (say("check.warning_order"), "")


def test_the_background_check_is_stored_only_for_the_records_that_it_ran_on(monkeypatch):
    monkeypatch.setattr("tandem.engine.therapy.evaluation.background.MOST_CONSULTATIONS", 400)
    checks, clinic, other = BackgroundChecks(), clinic_with(ROWS), clinic_with(cohort(6))
    assert checks.is_running(clinic.records(TODAY))
    checks._job(clinic.records(TODAY)).wait(120)
    checks.store_result(other.store, other.records(TODAY))
    assert self_check_of(other.records(TODAY)) is None
    checks.store_result(clinic.store, clinic.records(TODAY))
    assert is_checked(clinic.records(TODAY))
    assert self_check_of(clinic.records(TODAY)).prognosis.patients == 400
    checks._job(other.records(TODAY)).wait(120)
    checks.store_result(other.store, other.records(TODAY))
    assert cautions(other.records(TODAY)) == (say("check.warning_too_few"), "")
