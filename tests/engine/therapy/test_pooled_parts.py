import numpy as np
import pytest
from scipy.linalg import block_diag
from statsmodels.miscmodels.ordinal_model import OrderedModel
from threadpoolctl import threadpool_info, threadpool_limits

from tandem.engine.measures.gaps import GapFiller, gap_precision
from tandem.engine.therapy.methods.pooled import learning
from tandem.engine.therapy.methods.pooled.likelihood import Response
from tandem.engine.therapy.methods.pooled.links import HazardLink, Link
from tandem.engine.therapy.methods.pooled.predictive import reaching, recentred, standard_normals
from tandem.engine.therapy.methods.pooled.shrinkage import Family, Shrinkage
from tandem.engine.therapy.methods.pooled.tree import Posterior, Tree
from tandem.engine.therapy.methods.pooled.working import WorkingModel
from tests.support.helpers import answer, cohort


@pytest.mark.parametrize("shared", [[], [1], [0, 2], [0, 1, 2]])
def test_message_passing_agrees_with_one_joint_solve(shared):
    random, width = np.random.default_rng(0), 3
    tree = Tree.of_classes(["x", None, "x", "y"])
    assert tree.parents == (-1, 0, 1, 0, 1, 0)
    designs = random.normal(size=(4, 6, width)) * np.array([1, 1, 1, 0])[:, None, None]
    precisions, shifts = designs.transpose(0, 2, 1) @ designs, designs.sum(axis=1)
    variances = random.uniform(0.1, 2, (6, width))
    variances[1:, shared] = 0
    posterior, is_step = Posterior(tree, precisions, shifts, variances), variances > 0
    variances = variances[is_step]

    paths = np.zeros((4, 6))
    for option, nodes in enumerate([(0, 1, 2), (0, 3), (0, 1, 4), (0, 5)]):
        paths[option, nodes] = 1
    sums = np.kron(paths, np.eye(width))[:, is_step.ravel()]
    steps = np.linalg.inv(sums.T @ block_diag(*precisions) @ sums + np.diag(1 / variances))
    step_means = steps @ sums.T @ shifts.ravel()
    rows = random.normal(size=(4, width))
    scores = block_diag(*rows) @ sums

    np.testing.assert_allclose(np.ravel([posterior.mean(o) for o in range(4)]), sums @ step_means)
    np.testing.assert_allclose(posterior.covariance(0), (sums @ steps @ sums.T)[:width, :width])
    np.testing.assert_allclose(
        posterior.joint_covariance(rows[:, None])[0], scores @ steps @ scores.T
    )
    with_scores = posterior.covariance_with(np.eye(4)[:, :, None] * rows[:, None])
    np.testing.assert_allclose(np.hstack(with_scores), scores @ steps @ sums.T)
    alone = 1 / np.diag(steps) - 1 / variances
    np.testing.assert_allclose(posterior.step_precisions[is_step], alone, atol=1e-9)
    np.testing.assert_allclose(
        posterior.step_shifts[is_step], step_means / np.diag(steps), atol=1e-9
    )


def test_a_strong_effect_is_kept_while_noise_is_shrunk_away():
    estimates, error = np.array([1.0, *np.random.default_rng(0).normal(0, 0.1, 30)]), 0.1
    no_odds, must_hold = np.full(31, -np.inf), np.zeros(31, bool)
    shrinkage = Shrinkage(np.arange(31), [Family.MODIFIER] * 31, 1, no_odds, must_hold)
    for _ in range(10):
        variances = shrinkage.update(np.full(31, error**-2), estimates / error**2, 0)
    kept = variances / (variances + error**2)
    assert kept[0] > 0.95
    assert np.median(kept[1:]) < 0.15


@pytest.mark.parametrize("doubt", [0.1, 1, 9])
@pytest.mark.parametrize("is_hazard", [False, True])
def test_recentring_keeps_rare_and_common_shares(is_hazard, doubt):
    none, scores, variance = np.zeros(0), np.linspace(-6, 3, 19)[None], np.full(19, 0.05)
    hazard = HazardLink(False, 0, 1, 0, np.zeros(1), np.ones(1), none, none, 100)
    link = hazard if is_hazard else Link(True, 0, 1)
    moved = recentred(link, scores, variance, np.full(19, doubt))
    shares = link.expected(scores, variance)
    assert link.expected(moved, variance + doubt) == pytest.approx(shares, rel=0.01)


def test_a_row_is_filled_alike_with_few_gaps_and_with_many():
    random = np.random.default_rng(0)
    covariance = np.cov(random.normal(size=(6, 20)))
    rows = np.where(np.tri(7, 6, -1, dtype=bool), np.nan, random.normal(size=(7, 6)))
    for row, filled in zip(rows, GapFiller(np.linalg.inv(covariance)).fill(rows), strict=True):
        known = ~np.isnan(row)
        weights = np.linalg.solve(covariance[np.ix_(known, known)], row[known])
        assert filled == pytest.approx(covariance[:, known] @ weights)


def test_a_gap_gets_the_conditional_mean_and_variance():
    columns = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 20_000)
    filler, question = GapFiller(gap_precision(columns)), np.array([[2.0, np.nan]])
    assert filler.fill(question)[0] == pytest.approx([2, 1.6], abs=0.03)
    assert filler.covariance(np.isnan(question), np.array([[5.0, 1]])).item() == pytest.approx(
        0.36, abs=0.02
    )


def test_an_option_with_no_data_keeps_its_prior_mean_and_data_overrule_it():
    precisions, shifts = np.array([[[1e6]], [[0.0]]]), np.array([[3e6], [0.0]])
    variances, prior_means = np.array([[0.0], [1], [1]]), np.array([[-1.0], [2.0]])
    posterior = Posterior(Tree.of_classes([None, None]), precisions, shifts, variances, prior_means)
    assert [posterior.mean(option)[0] for option in (0, 1)] == pytest.approx([3, 2], abs=1e-4)


def test_the_ordinal_likelihood_agrees_with_statsmodels():
    random = np.random.default_rng(0)
    x = random.normal(size=(400, 2))
    levels = np.digitize(random.logistic(x @ [1, -0.5]), [-1, 0, 2])
    response = Response.ordinal(levels / 3, 4)
    design = np.column_stack([np.ones(400), x])
    likelihood = response.likelihood(design, response.values, response.link)
    for _ in range(20):
        mean = np.linalg.solve(likelihood.precision, likelihood.shift)
        likelihood.move_to(mean, np.zeros((5, 5)))
    expected = OrderedModel(levels, x, distr="logit").fit(method="newton", disp=False)
    cuts = expected.model.transform_threshold_params(expected.params)[1:-1]
    errors = np.sqrt(np.diag(np.linalg.inv(likelihood.precision)))
    assert mean[1:3] == pytest.approx(expected.params[:2], abs=1e-4)
    assert response.link.cuts(mean[3:]) - mean[0] == pytest.approx(cuts, abs=1e-4)
    assert errors[1:3] == pytest.approx(expected.bse[:2], rel=1e-3)


def test_a_column_added_to_the_working_model_explains_its_like_until_it_is_removed():
    random = np.random.default_rng(0)
    base, (real, idle) = random.normal(size=(300, 3)), random.normal(size=(2, 300))
    response = Response.unbounded(random.normal(base[:, 0] + real / 2), 1)
    model = WorkingModel(response, np.zeros(300, int), base, dependence=1)
    before = model.evidence(np.array([real, idle]), slice(None))
    assert before[0] > 10 > 0 > before[1]
    model.add(real)
    assert model.evidence(real[None], slice(None))[0] < 0
    model.remove_oldest()
    assert model.evidence(np.array([real, idle]), slice(None)) == pytest.approx(before)


def test_narrow_draws_of_a_share_are_stretched_to_the_least_reach_and_wide_ones_are_not():
    draws = 0.5 + standard_normals(1000, 2)[:, None] * np.array([0.01, 0.1], np.float32)
    stretched = reaching(draws.copy(), np.array([0.1, 0.1]))
    assert np.percentile(stretched[:, 0, 0], [2.5, 97.5]) == pytest.approx([0.4, 0.6], abs=1e-3)
    assert (stretched[:, 0, 1] == draws[:, 0, 1]).all()


def test_a_fit_runs_on_one_thread_and_leaves_the_limit_as_it_was(monkeypatch):
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    seen, fit = [], learning.fit_regression
    monkeypatch.setattr(learning, "fit_regression", lambda *a: seen.append(threads()) or fit(*a))
    with threadpool_limits(2):
        answer(cohort(60))
        assert (seen, threads()) == ([{1}, {1}], {2})


def test_levels_with_one_yes_or_no_each_do_not_count_as_alike():
    def variance(levels, course_precision):
        group = [Family.BY_LEVEL], 2, np.array([-np.inf]), np.array([False])
        shrinkage = Shrinkage(np.zeros(levels, int), *group)
        errors = np.resize([0.5, -0.5], levels)
        return shrinkage.update(np.full(levels, 0.25), errors, course_precision)[1].mean()

    # Two levels tell nothing, so theirs is the prior's.
    assert variance(2000, 0) < variance(2, 0.25) / 5 < variance(2000, 0.25)
