"""From measurements to findings."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score

from tandem.data.hearing.simulate import draw_people, examine, label, simulate
from tandem.engine.common.errors import InputError
from tandem.engine.hearing import paper
from tandem.engine.hearing.alerts import alerts
from tandem.engine.hearing.assessing import Settings, classify_file
from tandem.engine.hearing.calibrated import PRIOR_SCALES, _laplace
from tandem.engine.hearing.evaluation import EXPERTS, HearingEvaluation
from tandem.engine.hearing.features import _interpolated
from tandem.engine.hearing.prediction import REGRESSORS
from tandem.engine.hearing.scheme import CAFPAS, SETS, TREES
from tandem.engine.hearing.waiting import queue
from tests.support.datasets import MODELS, PUBLISHED, real_records
from tests.support.helpers import TODAY, hearing_file, hearing_records

LABELS = simulate(200, 20, 0, TODAY)


@cache
def clinic():
    return hearing_records(LABELS)


@cache
def newcomers():
    random = np.random.default_rng(5)
    people = draw_people(300, random)
    tests = examine(people, random, complete=True).assign(patient=[f"N{i}" for i in range(300)])
    return tests, label(people, np.full(300, "Simulated B"), random)


def classified(rows, records=None, **settings):
    return classify_file(records or clinic(), hearing_file(rows), Settings(**settings))[0]


@pytest.fixture(scope="module")
def real(trial_data):
    return HearingEvaluation(real_records())


def test_the_real_labels_fall_into_the_papers_sets(real):
    labels = real_records().labels.query("used_in_study")
    counts = [tuple(labels[name].value_counts().sort_index()) for name in SETS]
    assert counts == [(30, 196), (136, 14), (106, 44), (69, 158), (144, 9)]


@pytest.mark.parametrize(("model", "published"), [*zip(MODELS, PUBLISHED["uniform"], strict=True)])
def test_the_papers_method_gives_its_table(real, model, published):
    assert list(real.same_category(model, "uniform")) == pytest.approx(published, abs=0.06)


@pytest.mark.parametrize("source", [EXPERTS, *MODELS])
def test_the_default_beats_the_base_rate_on_the_real_labels(real, source):
    ratios = real.brier(source)["calibrated"]
    assert (len(ratios), ratios.mean() <= 0.75, ratios.max() <= 1.02) == (5, True, True)


def test_the_papers_decision_and_certainty_by_hand():
    random = np.random.default_rng(0)
    cafpas, is_second = random.beta(2, 4, (60, 10)), np.arange(60) >= 30
    cafpas[is_second] += 0.1
    cafpas[0, 0], case = 0, np.array([[0.0, 0.7, *[np.nan] * 8]])
    densities = [
        [
            stats.beta.pdf(value, *stats.beta.fit(np.maximum(side, 0.001), floc=0, fscale=1))
            for side in (cafpas[~is_second, column], cafpas[is_second, column])
        ]
        for column, value in enumerate([0.001, 0.7])
    ]
    weights = np.array([1.0, 3, *[1] * 8])
    chosen, certainty = paper.decide(paper.Densities(cafpas, is_second).evidence(case), weights)
    assert chosen[0] == ([1, 3] @ np.log(densities)).argmax()
    assert certainty[0] == pytest.approx(
        np.average([b / (a + b) for a, b in densities], weights=[1, 3])
    )


def test_youdens_index_for_all_combinations_is_the_one_by_one_result():
    random = np.random.default_rng(0)
    is_second = random.random(80) < 0.3
    evidence = random.normal(is_second[:, None] - 0.5, 2, (80, 10))
    found = paper.youden(evidence, is_second, paper.COMBINATIONS)
    assert (
        len({tuple(combination) for combination in paper.COMBINATIONS if combination.any()})
        == len(found)
        == 1023
    )
    for place in range(0, 1023, 37):
        chosen = evidence[:, paper.COMBINATIONS[place] == 1].sum(axis=1) > 0
        assert found[place] == pytest.approx(
            balanced_accuracy_score(is_second, chosen, adjusted=True)
        )


def test_relative_weights_count_the_combinations_near_the_best_for_all():
    experts, model = np.zeros((2, 1023))
    experts[[0, 2, 6]], model[[2, 6, 100]] = [1, 0.95, 0.9], [0.5, 0.5, 0.52]
    assert list(paper.relative_weights([experts, model])[:4]) == [1, 1, 0.5, 0]
    model[[2, 6]] = 0
    assert list(paper.relative_weights([experts, model])) == list(paper.COMBINATIONS[100])


@pytest.mark.parametrize("weights", ["rel-model", "rel-all"])
def test_the_papers_weights_change_its_certainty(weights):
    rows = newcomers()[0][:20]
    plain, weighed = (
        classified(rows, method="paper", weights=weighting) for weighting in ("uniform", weights)
    )
    assert not np.allclose(plain["conductive"], weighed["conductive"])


def test_the_default_chooses_the_likeliest_category_and_is_calibrated():
    tests, truth = newcomers()
    found = classified(tests)
    for key, tree in TREES.items():
        upper, lower = found[tree.upper], found[tree.lower]
        shares = np.array([1 - upper, upper * (1 - lower), upper * lower])
        assert list(found[key]) == [tree.leaves[place].key for place in shares.argmax(axis=0)]
        assert list(found[f"{key}_certainty"]) == pytest.approx(shares.max(axis=0))
    is_right = (found["tree_3"] == "none") == (truth["treatment_none"] == 1)
    assert np.maximum(found["device"], 1 - found["device"]).mean() == pytest.approx(
        is_right.mean(), abs=0.06
    )


@pytest.mark.parametrize("regression", REGRESSORS)
def test_intervals_hold_an_experts_value_and_widen_without_a_test(regression):
    tests, truth = newcomers()
    widths = []
    for rows in (tests, tests.filter(regex="patient|air_")):
        found = classified(rows, regression=regression)
        inside = [truth[key].between(found[f"{key}_low"], found[f"{key}_high"]) for key in CAFPAS]
        assert 0.92 < np.mean(inside) < 0.995
        assert (found["CA4"] - truth["CA4"]).abs().mean() < 0.07
        widths.append((found["CE_high"] - found["CE_low"]).mean())
    assert widths[1] > 1.05 * widths[0]


def test_no_response_counts_as_severe_and_the_worse_ear_decides():
    tones = [f"air_{ear}_{hertz}" for ear in ("right", "left") for hertz in (500, 1000, 2000, 4000)]
    rows = pd.DataFrame(
        [[5] * 8, [5] * 4 + ["NR"] * 4, ["no response"] * 4 + [5] * 4], columns=tones
    )
    found = classified(rows.assign(patient=list("abc")))
    assert list(found["tree_1"] == "normal") == [True, False, False]
    assert found.loc[1, "CA3"] == pytest.approx(found.loc[2, "CA3"])
    assert found.loc[1, "CA3"] > 0.7


def test_a_lone_cafpa_does_not_replace_the_audiogram_or_give_a_finding():
    tones = {
        f"air_{ear}_{hertz}": [100, None] for ear in ("right", "left") for hertz in (500, 4000)
    }
    for method in ("calibrated", "paper"):
        found = classified(
            pd.DataFrame({"patient": ["a", "b"], "CC": 0.05, **tones}), method=method
        )
        assert list(found.loc[0, ["tree_3", "CC"]]) == ["cochlear_implant", 0.05]
        assert found.loc[1, ["impaired", "tree_3"]].isna().all()


def test_normal_hearing_against_the_audiogram_is_never_passed_in_silence():
    tones = {f"air_{ear}_{hertz}": 60 for ear in ("right", "left") for hertz in (250, 500)}
    found = classified([{"patient": "a", **tones, **dict.fromkeys(CAFPAS, 0.02)}]).iloc[0]
    assert (found["tree_1"], "do not trust" in found["alerts"]) == ("normal", True)


def test_age_alone_gives_no_finding():
    rows = pd.DataFrame({"patient": ["a", "b"], "age": 80, "air_left_1000": [None, 60]})
    assert list(classified(rows)["impaired"].isna()) == [True, False]


def test_a_store_with_too_few_labels_says_how_many_more():
    few = hearing_records(LABELS[LABELS["patient"] <= "Demo 022"])
    with pytest.raises(InputError, match=r"needs 8 more .* enter the CAFPAs directly"):
        classified(newcomers()[0][:2], few)
    direct = newcomers()[1][:9].filter(CAFPAS).assign(patient=list("abcdefghi"))
    assert classified(direct, few)["impaired"].notna().all()
    with pytest.raises(InputError, match="needs 15 more labelled, among them 3 with “Normal"):
        classified(direct, hearing_records(newcomers()[0][:3]))


def test_a_tree_stops_at_a_set_that_lacks_labels():
    records = hearing_records(LABELS[LABELS["treatment_cochlear_implant"] != 1])
    for method in ("calibrated", "paper"):
        found = classified(newcomers()[0][:40], records, method=method)
        assert (set(found["tree_3"]), found["implant"].count()) == ({"none", "device"}, 0)


def test_a_second_expert_on_the_same_patient_does_not_flatter_the_scores():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.random((40, 10)), columns=list(CAFPAS)).assign(patient=range(40))
    rows = rows.assign(finding_normal=np.arange(40) % 2, finding_central=1 - np.arange(40) % 2)
    repeated = pd.concat(rows.assign(expert=name) for name in "abcdef")
    once, often = (HearingEvaluation(hearing_records(labels)) for labels in (rows, repeated))
    ratio = often.brier(EXPERTS)["calibrated"][0]
    assert ratio == pytest.approx(once.brier(EXPERTS)["calibrated"][0], abs=0.03)
    assert ratio > 0.95
    assert list(often.agreement[0].iloc[0, 1:]) == [40, 1, 1]


def test_the_queue_has_the_unlabelled_with_the_least_certain_first():
    waiting = queue(clinic(), Settings())
    assert set(waiting["patient"]) == set(LABELS.loc[LABELS["expert"].isna(), "patient"])
    assert waiting["certainty"].is_monotonic_increasing


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        (
            {"bone_right_500": 15, "bone_right_2000": 15},
            ["Air-bone gap in the right ear at 0.5 and 2 kHz"],
        ),
        ({"bone_right_500": 15, "bone_right_2000": 20}, []),
        ({"bone_left_1000": 5}, ["Air-bone gap in the left ear at 1 kHz"]),
        ({"bone_left_1000": "NR"}, []),
        (
            {"air_left_1000": 45, "air_left_2000": 45},
            ["Asymmetry: the left ear is worse at 1 and 2 kHz"],
        ),
        ({"air_left_500": 45, "air_left_2000": 45}, []),
        (
            {"air_right_2000": "NR"},
            ["Asymmetry: the right ear is worse at 2 kHz", "No response in the right ear at 2 kHz"],
        ),
        (
            {f"air_left_{hertz}": None for hertz in (500, 1000, 2000)},
            ["The left ear has no audiogram, and may be the worse one"],
        ),
    ],
)
def test_alerts(levels, expected):
    flat = {f"air_{ear}_{hertz}": 30 for ear in ("right", "left") for hertz in (500, 1000, 2000)}
    (found,) = alerts(hearing_file([{"patient": "a", **flat, **levels}]).examinations)
    assert list(map(str, found)) == expected


def test_the_speech_tests_alone_give_cafpas_and_the_worse_ear_decides():
    words = {
        "freiburg_right": [100, 10, 100, None, None],
        "freiburg_left": [100, 100, 10, None, None],
    }
    rows = pd.DataFrame(words | {"matrix_srt": [None, None, None, -7, 6], "patient": list("abcde")})
    found = classified(rows)["CA3"]
    assert found[0] + 0.15 < found[1] == pytest.approx(found[2])
    assert found[3] + 0.15 < found[4]


def test_the_papers_figures_on_the_real_labels(real):
    densities = real_records().classifiers.densities["impaired"]
    thresholds = real.thresholds[0].iloc[0].to_numpy()
    below, above = densities.evidence(thresholds + np.array([[-0.002], [0.002]]))
    assert (below * above < 0).all()
    assert list(above > 0) == list(densities.is_rising)
    assert real.weights("random_forest", "rel-model").iloc[0].idxmax() == "CA4"
    table, count = real.distances("lasso", "implant", 1)
    medians = table.groupby("source")["median"].mean()
    assert (count > 5, medians[EXPERTS] > 0 > medians["lasso"]) == (True, True)
    quartiles = real.certainty_quartiles("paper", "tree_3").set_index(["source", "row"])
    patterns = real.patterns("lasso", "paper", "tree_3")
    assert list(quartiles.loc["lasso", "median"]) == pytest.approx(list(patterns["certainty"]))
    published = [[0.54, 0.59, 0.69], [0.34, 0.36, 0.37], [0.41, 0.46, 0.52]]  # its Table A2
    assert quartiles.loc[EXPERTS].to_numpy() == pytest.approx(np.array(published), abs=0.05)


@pytest.mark.parametrize(("size", "noise"), [(15, 1), (400, 1), (3000, 0)])
def test_the_calibrated_modes_are_scikit_learns_even_without_overlap(size, noise):
    random = np.random.default_rng(0)
    inputs = random.normal(size=(size, 1)) + random.normal(0, 0.3, (size, 10))
    is_second = inputs[:, 0] + noise * random.normal(size=size) > 0.8
    weights = random.choice([0.5, 1], size)
    modes = _laplace(np.insert(inputs, 0, 1, axis=1), is_second, weights)[0]
    for mode, scale in zip(modes, PRIOR_SCALES, strict=True):
        peer = LogisticRegression(C=scale**2, solver="newton-cholesky", tol=1e-10)
        peer.fit(inputs, is_second, weights)
        assert mode == pytest.approx(np.append(peer.intercept_, peer.coef_), abs=1e-6)


def test_untested_frequencies_are_interpolated_as_by_pandas():
    random, hertz = np.random.default_rng(0), [250, 500, 750, 1000, 2000, 6000]
    levels = pd.DataFrame(random.random((60, 6)), columns=hertz).mask(random.random((60, 6)) < 0.5)
    expected = levels.set_axis(np.log2(hertz), axis=1).interpolate(
        "index", axis=1, limit_area="inside"
    )
    np.testing.assert_allclose(_interpolated(levels), expected)
