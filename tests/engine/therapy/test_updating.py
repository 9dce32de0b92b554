"""A large clinic's model after a few saves, beside one that is fitted afresh."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tandem.engine.common.model_cache import FolderCache, ModelCache
from tandem.engine.conditions.schema import time_key
from tandem.engine.therapy.methods.pooled.learning import Learner
from tandem.engine.therapy.methods.pooled.method import Pooled
from tandem.engine.therapy.training.data import TrainingData
from tests.support import survival
from tests.support.evidence import TEN_DRUGS, TenDrugs, evidence_from
from tests.support.helpers import TODAY, visits
from tests.support.wide import wide_condition, wide_visits

WIDE = wide_condition(6, 3)


@pytest.fixture
def fits(monkeypatch):
    calls, real = [], Learner._learn
    monkeypatch.setattr(Learner, "_learn", lambda *a: calls.append(1) or real(*a))
    return calls


def estimates(condition, rows, cache, asked, trials=None):
    method = Pooled(TrainingData(condition, rows, TODAY, trials=trials), cache)
    return method.answer(asked).estimates


def wide():
    """Five patients had the worst outcomes. Three earlier results are corrected to them too."""
    rows = wide_visits(WIDE, 6000, missing=0.05)
    rows = rows.assign(relief=rows["relief"].clip(0, 100))
    on_it = rows.index[(rows["option"] == "o1") & (rows["harm"] == "no")]
    after = rows.copy()
    after.loc[on_it[:8], ["relief", "response", "harm"]] = 30.0, "a", "yes"
    return WIDE, rows.drop(on_it[:5]).reset_index(drop=True), after, None


def many_attributes():
    """Few courses, but a slow fit. Two patients on one option had the worst outcomes."""
    condition = wide_condition(110, 8)
    rows = wide_visits(condition, 1400, missing=0.05)
    on_it = rows.index[(rows["option"] == "o1") & (rows["response"] == "c")][:2]
    rows.loc[on_it, ["relief", "response", "harm"]] = 30.0, "a", "yes"
    return condition, rows.drop(on_it).reset_index(drop=True), rows, None


def events():
    """Seven patients who were followed for long have the event early, and two are new."""
    rows = visits(survival.simulate(6000, 0, competing=True)[0], survival.SIMULATED)
    (key,) = survival.SIMULATED.events
    time = time_key(key)
    on_it = rows.index[(rows["option"] == "b") & (rows[key] == "no")]
    after = rows.copy()
    after.loc[on_it[:7], key] = "yes"
    after.loc[on_it[:7], time] = rows[time].quantile(0.2)
    return survival.SIMULATED, rows.drop(on_it[:2]).reset_index(drop=True), after, None


def with_trials():
    world = TenDrugs(3)
    rows = visits(world.records(6000), TEN_DRUGS)
    on_it = rows.index[rows["option"] == rows["option"].mode()[0]]
    after = rows.copy()
    for key in TEN_DRUGS.aspects:
        after.loc[on_it[rows.loc[on_it, key] == "no"][:4], key] = "yes"
    return TEN_DRUGS, rows, after, evidence_from(world.trials, TEN_DRUGS)


@pytest.mark.parametrize("clinic", [wide, many_attributes, events, with_trials])
def test_an_updated_model_agrees_with_a_fresh_one(clinic, fits):
    condition, before, after, trials = clinic()
    asked, cache = TrainingData(condition, before[:200], TODAY).starts, ModelCache()
    old = estimates(condition, before, cache, asked, trials)
    fits.clear()
    updated = estimates(condition, after, cache, asked, trials)
    assert fits == []
    for key, fresh in estimates(condition, after, ModelCache(), asked, trials).items():
        width = np.nanmean(fresh.high - fresh.low)
        moved, left = (
            np.nanmean(found[key].value - fresh.value, axis=0) for found in (old, updated)
        )
        touched = np.abs(moved).argmax()
        assert abs(left[touched]) < 0.35 * abs(moved[touched])
        assert np.nanmean(np.abs(updated[key].value - fresh.value)) < 0.05 * width
        assert np.nanmean(updated[key].high - updated[key].low) == pytest.approx(width, rel=0.05)


def corrected_attribute(rows):
    rows.loc[0, "x0"] = 2.5


def one_outcome(rows):
    rows.loc[
        rows["response"].eq("c").mul(rows["harm"] == "no").idxmax(), ["relief", "response", "harm"]
    ] = 30.0, "a", "yes"


def many_outcomes(rows):
    rows.loc[:400, ["relief", "response", "harm"]] = 30.0, "a", "yes"


@pytest.mark.parametrize(
    ("size", "change"), [(6000, corrected_attribute), (6000, many_outcomes), (4000, one_outcome)]
)
def test_any_other_change_gets_a_whole_fit(size, change, fits):
    rows, cache = wide_visits(WIDE, size, missing=0.05), ModelCache()
    asked = TrainingData(WIDE, rows[:20], TODAY).starts
    estimates(WIDE, rows, cache, asked)
    change(rows)
    found, fresh = (estimates(WIDE, rows, kept, asked) for kept in (cache, ModelCache()))
    assert len(fits) == 9
    for key in fresh:
        np.testing.assert_array_equal(found[key].value, fresh[key].value)


def test_one_more_case_of_a_rare_harm_gets_a_whole_fit():
    rows, cache = wide_visits(WIDE, 6000, missing=0.05), ModelCache()
    on_it, asked = rows["option"] == "o1", TrainingData(WIDE, rows[:20], TODAY).starts
    rows.loc[:, "harm"] = "no"
    rows.loc[[*rows.index[~on_it][:8], *rows.index[on_it][:2]], "harm"] = "yes"
    estimates(WIDE, rows, cache, asked)
    rows.loc[rows.index[on_it][2], "harm"] = "yes"
    found, fresh = (estimates(WIDE, rows, kept, asked)["harm"] for kept in (cache, ModelCache()))
    np.testing.assert_array_equal(found.value, fresh.value)


def test_tabs_that_ask_at_once_share_one_fit(tmp_path, fits):
    """Each has saved a visit, and so has records and a cache of its own."""
    rows = wide_visits(WIDE, 600, missing=0.05)
    tabs = [Pooled(TrainingData(WIDE, rows, TODAY), FolderCache(tmp_path, "wide")) for _ in "abcd"]
    with ThreadPoolExecutor(len(tabs)) as threads:
        assert all(threads.map(lambda tab: tab.model("relief"), tabs))
    assert len(fits) == 1


def test_what_is_kept_is_given_while_somebody_else_fits(tmp_path, monkeypatch):
    rows, cache = wide_visits(WIDE, 600, missing=0.05), FolderCache(tmp_path, "wide")

    def ask():
        model = Pooled(TrainingData(WIDE, rows, TODAY), cache).model("relief")
        return model.converged, cache.recall("other", 1, lambda: {"x": np.array(2)})["x"]

    ask()
    monkeypatch.setattr(cache, "turn", lambda slot: pytest.fail(f"It waited for {slot}"))
    assert ask() == (True, 2)
