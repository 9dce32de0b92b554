"""The paper's methods against small cases worked out here, and against libraries."""

import gower
import numpy as np
import pandas as pd
import pytest
import surprise
from hypothesis import given, strategies as st
from metric_learn import LMNN
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import cosine_similarity, nan_euclidean_distances
from sklearn.neighbors import KNeighborsRegressor
from skrebate import ReliefF
from statsmodels.stats.proportion import proportion_confint

from tandem.engine.measures.distance import MixedDistance, nearest
from tandem.engine.records.decision_points import at_latest_visits
from tandem.engine.therapy.methods.published import similarities as kinds
from tandem.engine.therapy.methods.published.collaborative import Collaborative
from tandem.engine.therapy.methods.published.features import Features
from tandem.engine.therapy.methods.published.itml import itml_transform, labelled_pairs
from tandem.engine.therapy.methods.published.lmnn import Loss, lmnn_transform
from tandem.engine.therapy.methods.published.matrix import OutcomeMatrix
from tandem.engine.therapy.methods.published.relief import relief_weights
from tandem.engine.therapy.methods.published.tuning import best_size
from tandem.engine.therapy.ranking.weights import is_good
from tandem.engine.therapy.training.data import TrainingData
from tests.support.helpers import CONDITION, TODAY, ago, answer, cohort, treated_twice, visits
from tests.support.wide import matrix_of

pytestmark = pytest.mark.filterwarnings("ignore:'force_all_finite':FutureWarning")
GOOD, BAD = {"gain": 100, "attack": "no"}, {"gain": 0, "attack": "yes"}


def matrix(rows):
    training = TrainingData(CONDITION, visits(rows), TODAY)
    return OutcomeMatrix.of(training, pd.factorize(training.visits["patient"])[0])


def gains(kind, rows, question, size, as_published=True):
    """By option, from the `size` nearest."""
    training = TrainingData(CONDITION, visits(rows), TODAY)
    method = Collaborative(training, kind, lambda _, learn: learn(), as_published, size)
    found = method.answer(at_latest_visits(visits(question), CONDITION, TODAY))
    return found.estimates["gain"].value[0]


def history(patient, **results):
    """Only the gain is recorded, so the affinity is a hundredth of it."""
    return [
        {"patient": patient, "date": ago(900 - 200 * turn), "option": option, "gain": gain}
        for turn, (option, gain) in enumerate(results.items())
    ]


def asking(**results):
    return [*history("Q", **results), {"patient": "Q", "date": TODAY}]


TRIO = [
    {"patient": "1", "age": 20, "sex": "male", "option": "a", "gain": 10},
    {"patient": "2", "age": 40, "sex": "female", "option": "a", "gain": 40},
    {"patient": "3", "age": 60, "option": "b", "gain": 90},
]
MAN = [{"patient": "Q", "age": 30, "sex": "male"}]


def test_gower_divides_by_the_neighbours_who_had_the_option():
    one, two = (0.75 + 1) / 2, (0.75 + 0) / 2
    expected = [(10 * one + 40 * two) / (one + two), 90, np.nan]
    assert gains(kinds.Gower, TRIO, MAN, 3) == pytest.approx(expected, nan_ok=True)
    assert gains(kinds.Gower, TRIO, MAN, 1) == pytest.approx([10, np.nan, np.nan], nan_ok=True)


def test_euclidean_counts_a_category_by_its_indicators():
    one, two = np.exp(-np.array([0.25**2 / 3, (0.25**2 + 2) / 3]) / (2 * 0.25**2))
    assert gains(kinds.Euclidean, TRIO, MAN, 3)[0] == pytest.approx(
        (10 * one + 40 * two) / (one + two)
    )


def test_collaborative_filtering_on_earlier_results():
    rows = history("1", b=80, a=60) + history("2", b=20, a=40) + history("3", c=99)
    # Each patient's first consultation knows of B alone, and the second of A too.
    cosines = [1, 1, 0.8 / np.hypot(0.8, 0.6), 0.2 / np.hypot(0.2, 0.4)]
    kernels = np.exp(-(np.array([0.1, 0.5, 0.1, 0.5]) ** 2) / (2 * 0.25**2))
    for kind, weights in ((kinds.HistoryCosine, cosines), (kinds.HistoryEuclidean, kernels)):
        on_a = np.average([60, 40], weights=weights[2:])
        on_b = np.average([80, 20, 80, 20], weights=weights)
        assert gains(kind, rows, asking(b=70), 9) == pytest.approx(
            [on_a, on_b, np.nan], nan_ok=True
        )


def test_the_unit_is_the_consultation_and_history_is_the_latest_known_result():
    rows = [
        {"patient": "1", "date": ago(days), "option": "a", "gain": gain}
        for days, gain in ((900, 10), (700, 30), (690, 80), (1, 99))
    ]
    found = matrix(rows)
    assert found.profiles.history[:, 0] == pytest.approx([np.nan, 0.1, 0.1, 0.8], nan_ok=True)
    assert found.experience[:, 0] == pytest.approx([0.1, 0.3, 0.8, 0.8])
    others = [{"patient": name, "option": "a", "gain": 0} for name in "2345"]
    average = answer(rows + others, method="base-eff", attack=0).loc["a"]
    assert (average["gain"], average["gain_n"]) == (pytest.approx(120 / 7), 5)


def test_the_averages_interval_is_wilsons_and_repeated_visits_do_not_narrow_it():
    rows = cohort(90).assign(date=ago(900))
    on_a = rows[rows["option"] == "a"]
    expected = proportion_confint((on_a["attack"] == "yes").sum(), len(on_a), method="wilson")
    once, thrice = (
        answer(pd.concat(rows.assign(date=ago(d)) for d in days), method="base-eff").loc["a"]
        for days in ([900], [900, 800, 700])
    )
    assert list(once[["attack_low", "attack_high"]]) == pytest.approx(expected)
    columns = ["gain", "gain_low", "gain_high", "attack_low", "attack_high", "gain_n"]
    assert list(thrice[columns]) == pytest.approx(list(once[columns]))


def test_a_stored_patient_is_not_their_own_neighbour():
    assert (
        gains(kinds.Gower, [*TRIO, {**MAN[0], "patient": "q", "option": "a", "gain": 77}], MAN, 1)[
            0
        ]
        == 10
    )


def test_the_next_nearest_on_an_option_join_until_there_are_five():
    rows = [
        {"patient": f"{option}{age}", "age": age, "option": option, "gain": age}
        for option, ages in (("a", range(0, 70, 10)), ("b", range(1, 5)), ("c", range(91, 101)))
        for age in ages
    ]
    found = gains(kinds.Gower, rows, [{"patient": "Q", "age": 0}], 3, as_published=False)
    on_a = np.average([0, 10, 20, 30, 40], weights=[1, 0.9, 0.8, 0.7, 0.6])
    # B has only four patients, and nobody on C is among the nearest.
    assert found == pytest.approx([on_a, np.nan, np.nan], nan_ok=True)


def test_all_who_tie_with_the_last_neighbour_count():
    twins = [{**MAN[0], "patient": str(gain), "option": "a", "gain": gain} for gain in (10, 20, 60)]
    assert gains(kinds.Gower, twins, MAN, 1)[0] == pytest.approx(30)


def test_distances_agree_with_the_libraries():
    complete, gappy = matrix_of(700, 0, attributes=12), matrix_of(700, 0.2, attributes=12)
    values = complete.profiles.attributes
    is_category = [
        attribute.type == "category" for attribute in complete.condition.attributes.values()
    ]
    shifted = values - values.min(axis=0)  # the gower package needs positive numbers
    assert kinds.Gower(complete).distances(complete.profiles)[:5] == pytest.approx(
        gower.gower_matrix(shifted[:5], shifted, cat_features=is_category), abs=1e-6
    )
    features = Features(gappy)
    indicators = features.indicators(features.columns.T)
    assert kinds.Euclidean(gappy).distances(gappy.profiles)[:5] == pytest.approx(
        nan_euclidean_distances(indicators[:5], indicators, squared=True) / indicators.shape[1]
    )
    twice = matrix(treated_twice(40))
    cosines = cosine_similarity(*map(np.nan_to_num, (twice.profiles.history, twice.experience)))
    found = kinds.HistoryCosine(twice).distances(twice.profiles)
    assert np.maximum(1 - found, 0) == pytest.approx(cosines)


def test_the_history_distance_is_surprises_mean_squared_difference():
    twice = matrix(treated_twice(20))
    ratings = pd.DataFrame(twice.experience).stack().dropna().reset_index()
    data = surprise.Dataset.load_from_df(ratings, surprise.Reader(rating_scale=(0, 1)))
    alike = surprise.KNNBasic(verbose=False).fit(data.build_full_trainset()).sim
    queries = type(twice.profiles)(
        twice.profiles.person, twice.profiles.attributes, twice.experience
    )
    assert 1 / (1 + kinds.HistoryEuclidean(twice).distances(queries)) == pytest.approx(alike)


def test_the_estimate_is_scikit_learns_weighted_neighbour_regression():
    rows = cohort(80).assign(option="a", sex=None, smoker=None)
    rows["count"] += np.arange(80) / 100  # no ties
    points = rows[["age", "count"]]
    low, width = points.min(), points.max() - points.min()
    peer = KNeighborsRegressor(7, p=1, weights=lambda distances: 1 - distances / 2)
    peer.fit((points - low) / width, rows["gain"])
    question = pd.DataFrame([{"age": 44, "count": 280}])
    found = gains(kinds.Gower, rows, question.assign(patient="Q"), 7)[0]
    assert found == pytest.approx(peer.predict((question - low) / width)[0])


@given(st.integers(0, 1000), st.sampled_from([1, 30, 513, 1100]), st.booleans())
def test_the_fast_search_is_the_plain_one(seed, rows, squared):
    random = np.random.default_rng(seed)
    values = np.column_stack([random.integers(3, size=(rows + 2, 3)), random.normal(size=rows + 2)])
    values[:, 0] += 2**24
    values[random.random(values.shape) < 0.4] = np.nan
    ranges, caps, weights = random.uniform(0.5, 2, (3, 4))
    gaps = np.minimum(np.abs(values[:2, None] - values[2:]) / ranges, caps) ** (1 + squared)
    shared = ~np.isnan(gaps) @ weights
    plain = np.where(shared, np.nan_to_num(gaps) @ weights / np.maximum(shared, 1e-9), np.inf)
    found = MixedDistance(values[2:].T, ranges, caps, weights, weights, squared)(values[:2])
    assert found == pytest.approx(plain, abs=1e-12)
    last = np.sort(plain)[:, [min(rows, 5) - 1]]
    assert (nearest(found, 5) == ((plain <= last + 1e-11) & np.isfinite(plain))).all()


LINE = [
    {"patient": str(place), "age": age, "count": count, "option": option, **result}
    for place, (age, count, option, result) in enumerate(
        [
            (0, 0, "a", GOOD),
            (10, 4, "a", GOOD),
            (90, 1, "a", BAD),
            (100, 5, "a", BAD),
            (5, 2, "b", BAD),
        ]
    )
]


def test_relief_by_hand():
    # Nearest hit and miss: 0 has 1 and 2, 1 has 0 and 3, 2 has 3 and 0, 3 has 2 and 1.
    # Patient 4 had another therapy, so is in no pair.
    weights = relief_weights(matrix(LINE), Features(matrix(LINE)), hits=1)
    assert weights[:2] == pytest.approx([4 * (0.9 - 0.1) / 5, 4 * (0.2 - 0.8) / 5])


def test_with_one_therapy_relief_is_skrebates():
    rows = cohort(80).assign(option="a", sex=None, smoker=None, attack=None)
    rows = rows.assign(
        gain=rows["age"] + rows["count"] % 20, count=np.random.default_rng(0).random(80)
    )
    made = matrix(rows)
    labels = is_good(made.affinities(partly=True)).astype(int)
    peer = ReliefF(n_neighbors=5).fit(made.profiles.attributes[:, :2], labels)
    assert relief_weights(made, Features(made), hits=5)[:2] == pytest.approx(
        peer.feature_importances_
    )


def test_the_margin_loss_by_hand():
    points = np.array([[0.0], [1.0], [1.2], [3.0], [0.1]])
    pull = 2 * 1**2 + 2 * 1.8**2
    # Within the perimeters: 2 for 0 and for 1, and 0 and 1 for 2, and 1 for 3. Never 4.
    push = (2 - 1.44) + (2 - 0.04) + (4.24 - 1.44) + (4.24 - 0.04) + (4.24 - 4)
    assert Loss(matrix(LINE), points, 1)(np.eye(1))[0] == pytest.approx((pull + push) / 2)


def test_with_one_therapy_the_margin_loss_is_metric_learns(capsys):
    made = matrix_of(90, 0, attributes=5)
    points, labels = made.profiles.attributes, is_good(made.affinities())
    peer = LMNN(n_neighbors=3, max_iter=12, learn_rate=1e-5, verbose=True).fit(points, labels)
    reported = float(capsys.readouterr().out.splitlines()[-2].split()[1])
    assert Loss(made, points, 3)(peer.components_)[0] == pytest.approx(reported)


def test_the_margin_losss_gradient_is_its_slope():
    random, made = np.random.default_rng(0), matrix(treated_twice(30))
    loss, at = Loss(made, random.normal(size=(len(made), 3))), random.normal(size=9)
    slope = approx_fprime(at, lambda flat: loss(flat.reshape(3, 3))[0])
    assert loss(at.reshape(3, 3))[1].ravel() == pytest.approx(slope, rel=1e-4)


@pytest.mark.parametrize("learn", [lmnn_transform, itml_transform])
def test_a_learned_metric_stretches_what_decides_the_result(learn):
    points = np.random.default_rng(0).random((200, 4))
    rows = cohort(200).assign(attack=None)
    # Opposite effects on two therapies, which would cancel if their patients were paired.
    rows["gain"] = 100 * ((points[:, 0] > 0.5) == (rows["option"] == "a"))
    stretch = np.linalg.norm(learn(matrix(rows), points), axis=0)
    assert stretch[0] > 1.5 * stretch[1:].max()


def test_itml_gets_only_pairs_on_one_therapy():
    similar, dissimilar = labelled_pairs(matrix(LINE), np.arange(5.0)[:, None])
    assert {frozenset(pair) for pair in similar} == {frozenset({0, 1}), frozenset({2, 3})}
    assert {frozenset(pair) for pair in dissimilar} == {
        frozenset({a, b}) for a in (0, 1) for b in (2, 3)
    }


@pytest.mark.parametrize("kind", [kinds.LargeMargin, kinds.InformationTheoretic])
def test_a_learned_distance_is_the_mahalanobis_distance(kind):
    made = matrix_of(60, 0, attributes=5)
    similarity, values = kind(made), made.profiles.attributes
    transform, points = similarity.learned["transform"], values / np.ptp(values, axis=0)
    expected = cdist(points, points, "mahalanobis", VI=transform.T @ transform) ** 2 / 5
    assert similarity.distances(made.profiles) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("overlap", "size"), [([0.74, 0.75, 1], 10), ([0.75, 0.9, 1], 1), ([0.1, 0.3, 0.4], 100)]
)
def test_k_has_the_lowest_error_among_those_with_enough_overlap(overlap, size):
    curve = {"size": [1, 10, 100], "rmse": [0.1, 0.2, 0.3], "overlap": overlap}
    assert best_size({key: np.array(values) for key, values in curve.items()}) == size
