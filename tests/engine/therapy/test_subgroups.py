"""The doubt about subgroups that the search did not find."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from tandem.data import thresholds
from tandem.engine.records.decision_points import at_latest_visits
from tandem.engine.therapy.methods.pooled import subgroups, working
from tandem.engine.therapy.methods.pooled.groundwork import SampledCourses
from tandem.engine.therapy.methods.pooled.likelihood import Response
from tandem.engine.therapy.methods.pooled.search import Search
from tandem.engine.therapy.ranking.recommender import Recommender
from tests.support.helpers import TODAY


def estimates(clinics, size):
    """The truth, the value and the interval's ends, for new patients of each clinic."""
    found = []
    for clinic in clinics:
        rows, new = clinic.sample(size).visits, clinic.sample(100, "New")
        pooled = Recommender(thresholds.CONDITION, rows, TODAY).pooled
        harm = pooled.estimate("harm", at_latest_visits(new.visits, thresholds.CONDITION, TODAY))
        found.append([new.truth["harm"], harm.value, harm.low, harm.high])
    found = np.hstack(found)
    return found[:, ~np.isnan(found[1])]


def searched(linear, given, outcomes):
    model = working.WorkingModel(Response.unbounded(outcomes, 1), given, np.nan_to_num(linear), 1)
    search = Search(model, linear, np.vstack([given >= 0, given == np.unique(given)[:, None]]))
    search.run()
    return search


def variances(linear, given, outcomes, options=3):
    marks = given == np.arange(options)[:, None]
    learned = subgroups.learn_subgroups(searched(linear, given, outcomes), linear, marks)
    return subgroups.subgroup_variances(learned, linear)


def noise(size):
    random = np.random.default_rng(0)
    return random.normal(0, 0.5, (size, 8)), random.integers(3, size=size), random.normal(size=size)


def test_the_intervals_hold_in_small_clinics_with_subgroups_and_no_estimate_moves(monkeypatch):
    truth, value, low, high = estimates(map(thresholds.ThresholdClinic, range(300, 320)), 600)
    assert np.mean((low < truth) & (truth < high)) > 0.9
    monkeypatch.setattr(subgroups, "MOST_COLUMNS", 0)
    _, same, low, high = estimates(map(thresholds.ThresholdClinic, range(300, 320)), 600)
    assert np.mean((low < truth) & (truth < high)) < 0.88
    assert value == pytest.approx(same, abs=1e-3)


def test_clinics_without_subgroups_keep_nearly_their_intervals(monkeypatch):
    def width():
        clinics = (thresholds.ThresholdClinic(seed, own_risks=False) for seed in range(300, 305))
        _, _, low, high = estimates(clinics, 2000)
        return np.mean(high - low)

    allowing = width()
    monkeypatch.setattr(subgroups, "MOST_COLUMNS", 0)
    assert allowing < 1.03 * width()


def test_a_subgroup_on_one_option_casts_doubt_on_the_others():
    linear, given, outcomes = noise(600)
    planted = outcomes + 2.5 * ((given == 0) & (linear[:, 0] > 0) & (linear[:, 1] > 0))
    before, after = (variances(linear, given, y)[:, 1:].mean() for y in (outcomes, planted))
    assert after > 2 * before


def test_the_doubt_is_greatest_where_the_records_are_fewest():
    linear, given, outcomes = noise(3000)
    given[30:] %= 2
    linear[::3, 0] = np.nan
    many, _, few, none = variances(linear, given, outcomes, options=4).mean(axis=0)
    assert 0 < 10 * many < min(few, none)


def test_attributes_that_are_hardly_ever_known_add_no_doubt():
    linear, given, outcomes = noise(2000)
    linear[100:, 3:] = np.nan
    gappy, dropped = (variances(rows, given, outcomes)[100:] for rows in (linear, linear[:, :3]))
    assert gappy.mean() < 2 * dropped.mean()


def test_a_rare_option_keeps_its_courses_in_a_large_clinics_sample():
    given = np.r_[np.full(400, 2), np.arange(200_000) % 2]
    none = np.zeros((len(given), 0))
    sample = SampledCourses.of(none, none, given, np.arange(len(given)), given)
    assert np.bincount(sample.given) == pytest.approx([15_000, 15_000, 400], rel=0.02)


def test_a_bayes_factor_is_the_ratio_of_two_marginal_likelihoods():
    linear, given, outcomes = noise(90)
    response = Response.unbounded(outcomes + (given == 0) * (linear[:, 0] > 0), 1)
    model, rows = working.WorkingModel(response, given, linear, 1), given == 0
    steps = subgroups.Steps(np.array([0, 1]), np.zeros(2), np.full(2, 0.5))
    factors = subgroups._evidence(model, steps.above(linear), steps.to_sides, rows)[1]

    member = 1.0 * (rows & (linear[:, 0] > 0) & (linear[:, 1] <= 0))
    without = (
        np.diag(1 / model.weights)
        + working.BASE_SCALE**2 * linear @ linear.T
        + 4 * (given[:, None] == given)
    )
    wider = without + subgroups.SPREAD**2 * np.outer(member, member)
    by_sign = [
        multivariate_normal.pdf(response.values, sign * subgroups.SIZE * member, wider)
        for sign in (-1, 1)
    ]
    expected = np.mean(by_sign) / multivariate_normal.pdf(response.values, cov=without)
    assert factors[1, 4] == pytest.approx(expected, rel=1e-4)
