import numpy as np
import pytest
from scipy.linalg import block_diag

from tandem.engine.measures.gaps import GapFiller, gap_precision
from tandem.engine.therapy.methods.pooled.shrinkage import Family, Shrinkage
from tandem.engine.therapy.methods.pooled.tree import Posterior, Tree


def test_message_passing_agrees_with_one_joint_solve():
    random, width = np.random.default_rng(0), 3
    tree = Tree.of_classes(["x", None, "x", "y"])
    assert tree.parents == (-1, 0, 1, 0, 1, 0)
    designs = random.normal(size=(4, 6, width)) * np.array([1, 1, 1, 0])[:, None, None]
    precisions, shifts = designs.transpose(0, 2, 1) @ designs, designs.sum(axis=1)
    variances = random.uniform(0.1, 2, (6, width))
    posterior = Posterior(tree, precisions, shifts, variances)

    paths = np.zeros((4, 6))
    for option, nodes in enumerate([(0, 1, 2), (0, 3), (0, 1, 4), (0, 5)]):
        paths[option, nodes] = 1
    sums = np.kron(paths, np.eye(width))
    steps = np.linalg.inv(sums.T @ block_diag(*precisions) @ sums + np.diag(1 / variances.ravel()))
    step_means = steps @ sums.T @ shifts.ravel()
    rows = random.normal(size=(4, width))
    scores = block_diag(*rows) @ sums

    np.testing.assert_allclose(np.ravel([posterior.mean(o) for o in range(4)]), sums @ step_means)
    np.testing.assert_allclose(posterior.covariance(0), (sums @ steps @ sums.T)[:width, :width])
    np.testing.assert_allclose(
        posterior.joint_covariance(rows[:, None])[0], scores @ steps @ scores.T
    )
    alone = 1 / np.diag(steps) - 1 / variances.ravel()
    np.testing.assert_allclose(posterior.step_precisions.ravel(), alone, atol=1e-9)
    np.testing.assert_allclose(
        posterior.step_shifts.ravel(), step_means / np.diag(steps), atol=1e-9
    )


def test_a_strong_effect_is_kept_while_noise_is_shrunk_away():
    estimates, error = np.array([1.0, *np.random.default_rng(0).normal(0, 0.1, 30)]), 0.1
    shrinkage = Shrinkage(np.arange(31), [Family.MODIFIER] * 31, unit=1)
    for _ in range(10):
        variances, _ = shrinkage.update(np.full(31, error**-2), estimates / error**2)
    kept = variances / (variances + error**2)
    assert kept[0] > 0.95
    assert np.median(kept[1:]) < 0.15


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
