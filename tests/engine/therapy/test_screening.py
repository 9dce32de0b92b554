import numpy as np
import pandas as pd
import pytest

from tandem.engine.common.model_cache import ModelCache
from tandem.engine.records.decision_points import at_latest_visits
from tandem.engine.therapy.methods.pooled import screening
from tandem.engine.therapy.methods.pooled.method import Pooled
from tandem.engine.therapy.training.data import TrainingData
from tests.support.helpers import TODAY
from tests.support.wide import wide_condition, wide_visits

CONDITION = wide_condition(13, options=3, last_levels=60)


@pytest.fixture
def rows():
    return wide_visits(CONDITION, 1200, missing=0.1)


def fitted(rows, condition=CONDITION):
    return Pooled(TrainingData(condition, rows, TODAY), ModelCache()).model("relief")


@pytest.mark.parametrize(("spread", "faint"), [(0, range(55, 61)), (25, [0])])
def test_rare_levels_give_the_exact_estimates_and_intervals(rows, monkeypatch, spread, faint):
    cells = rows.groupby(["x12", "option"], dropna=False).ngroup()
    rows["relief"] += np.random.default_rng(0).normal(0, spread, cells.max() + 1)[cells]
    questions, exact = at_latest_visits(rows[:40], CONDITION, TODAY), fitted(rows)
    monkeypatch.setattr(screening, "MANY_LEVELS", 50)
    screened = fitted(rows)
    assert screened._learned["faint"].sum() in faint
    for part in ("value", "low", "high"):
        found, expected = (getattr(one.estimate(questions), part) for one in (screened, exact))
        assert found == pytest.approx(expected, abs=0.3)
    normals = np.random.default_rng(0).normal(size=(500, 3 * exact.parameter_count))
    found, expected = (np.diff(one.draws(questions, normals)).std(0) for one in (screened, exact))
    assert found == pytest.approx(expected, rel=0.05)


def differences(spread, lead, seed, condition=CONDITION):
    """Their 95% intervals and the truth. Each level has its own effect on each option."""
    random, rows = np.random.default_rng(seed), wide_visits(CONDITION, 1200, missing=0)
    levels, given = pd.factorize(rows["x12"])[0], pd.factorize(rows["option"], sort=True)[0]
    truth = 50 + lead * np.arange(3) + random.normal(0, spread, (60, 3))[levels]
    rows["relief"] = random.normal(truth[np.arange(len(rows)), given], 10)
    questions, model = at_latest_visits(rows[:200], condition, TODAY), fitted(rows, condition)
    draws = model.draws(questions, random.normal(size=(500, 3 * model.parameter_count)))
    return *np.percentile(np.diff(draws), [2.5, 97.5], axis=0), np.diff(truth[:200])


@pytest.mark.parametrize("drug_class", [None, "one for all"])
def test_intervals_hold_where_levels_differ_by_less_than_the_records_show(drug_class):
    options = {
        key: option.model_copy(update={"drug_class": drug_class})
        for key, option in CONDITION.options.items()
    }
    condition = CONDITION.model_copy(update={"options": options})
    low, high, truth = np.hstack([differences(1.5, 0, seed, condition) for seed in range(6)])
    assert np.mean((low <= truth) & (truth <= high)) > 0.9


def test_an_idle_category_does_not_hide_a_plain_lead():
    low, _, _ = np.hstack([differences(0, 6, seed) for seed in range(3)])
    assert np.mean(low > 0) > 0.8
