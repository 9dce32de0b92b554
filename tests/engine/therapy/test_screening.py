import numpy as np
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


def fitted(rows):
    return Pooled(TrainingData(CONDITION, rows, TODAY), ModelCache()).model("relief")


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
