import pickle

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from scipy import stats

from tandem.engine.common import parallel
from tandem.engine.common.errors import InputError
from tandem.engine.common.model_cache import ModelCache
from tandem.engine.common.parallel import Workers
from tandem.engine.measures.calibration import calibration
from tandem.engine.measures.folds import patient_folds
from tandem.engine.measures.significance import friedman, wilcoxon_holm
from tandem.engine.records.snapshot import Records
from tandem.engine.therapy.evaluation import predictions
from tandem.engine.therapy.evaluation.report import evaluate
from tandem.engine.therapy.methods.registry import METHODS
from tests.support.browser import free_port
from tests.support.helpers import (
    CONDITION,
    TODAY,
    ago,
    cohort,
    treated_twice,
    visits,
    yes_no,
)


def evaluated(rows, methods=("pooled",), as_published=False):
    records = Records(CONDITION, "", TODAY, visits(rows), ModelCache())
    return evaluate(records, list(methods), Workers(jobs=1), as_published)


def fit_of(rows):
    return (rows["gain"].clip(0, 100) / 100 + 2 * (rows["attack"] == "no")) / 3


def with_effects(general, on_a):
    rows = cohort(400).assign(attack="no")
    older = (rows["age"] - 50) / 17
    return rows.assign(gain=rows["gain"] + older * (general + on_a * (rows["option"] == "a")))


def test_folds_keep_patients_whole_and_are_even():
    patients = np.repeat(np.arange(60), np.arange(60) % 7 + 1)
    fold = pd.Series(patient_folds(patients, 5))
    assert (fold.groupby(patients).nunique() == 1).all()
    assert np.ptp(fold.value_counts()) <= 7
    assert list(patient_folds(patients[::-1], 5)) == list(fold[::-1])


def test_the_scores_by_hand():
    rows = cohort(150).assign(count=None, age=None, sex=None, smoker=None)
    rows = rows.assign(fit=fit_of(rows), fold=patient_folds(rows["patient"], 5))
    for fold, held_out in rows.groupby("fold"):
        means = rows[rows["fold"] != fold].groupby("option")["fit"].mean()
        rows.loc[held_out.index, "guess"] = held_out["option"].map(means)
        rows.loc[held_out.index, "rank"] = held_out["option"].map(means.rank(ascending=False))
    found = evaluated(rows, ["base-eff", "base-pop", "cf-cosine"]).summary.set_index("method")
    rmse = np.sqrt(((rows["fit"] - rows["guess"]) ** 2).mean())
    precision = (1 / rows["rank"])[rows["fit"] > 0.5].mean()
    columns = ["rmse", "map_at_3", "overlap", "coverage", "rmse_common"]
    assert list(found.loc["base-eff", columns]) == pytest.approx([rmse, precision, 1, 1, rmse])
    assert np.isnan(found.loc["base-pop", "rmse"])
    assert list(found.loc["cf-cosine", ["overlap", "coverage"]]) == [0, 0]


def test_the_papers_protocol_leaves_one_patient_out_and_averages_by_patient():
    first = cohort(14).assign(date=ago(900), option="a")
    rows = pd.concat([first, first[:5].assign(date=ago(500), gain=5)], ignore_index=True)
    fit, errors = fit_of(rows), []
    for _, values in fit.groupby(rows["patient"]):
        errors.append(np.sqrt(((values - fit.drop(values.index).mean()) ** 2).mean()))
    found = evaluated(rows, ["base-eff", "dr-gower"], as_published=True)
    assert found.summary["rmse"][0] == pytest.approx(np.mean(errors))
    assert (found.summary["n"][0], len(found.predictions["dr-gower"].sizes)) == (19, 14)
    assert evaluated(rows, ["base-eff"]).summary["n"][0] == 14


def test_methods_are_also_compared_on_what_all_of_them_cover():
    rows = treated_twice(120)
    found = evaluated(rows, ["base-eff", "cf-euclidean"])
    table = found.summary.set_index("method")
    assert list(table["overlap"]) == [1, 0.5]
    assert table.loc["cf-euclidean", "rmse_common"] == table.loc["cf-euclidean", "rmse"]
    errors = found.predictions["base-eff"].scores["fit"] - found.questions.fit
    second = found.questions.points.earlier_counts > 0
    assert table.loc["base-eff", "rmse_common"] == pytest.approx(
        np.sqrt((errors[second] ** 2).mean())
    )


def test_the_paired_tests():
    random = np.random.default_rng(0)
    scores = pd.DataFrame(random.normal([0, 0.1, 1], size=(40, 3)), columns=list("abc"))
    raw = np.array([stats.wilcoxon(scores[a], scores[b]).pvalue for a, b in ("ab", "ac", "bc")])
    found = wilcoxon_holm(scores)
    assert np.sort(found["p"]) == pytest.approx(np.maximum.accumulate(np.sort(raw) * [3, 2, 1]))
    assert list(found["higher"][1:]) == ["c", "c"]
    assert friedman(scores) < 0.001
    alike = scores.assign(b=scores["a"], c=scores["a"])
    assert (friedman(alike), *wilcoxon_holm(alike)["p"]) == (1, 1, 1, 1)
    assert np.isnan(friedman(scores[:3]))


def test_calibration_shows_a_model_that_is_too_sure():
    random = np.random.default_rng(0)
    chance = random.uniform(0.3, 0.7, 5000)
    events = 1.0 * (random.random(5000) < chance)
    right, bold = calibration(chance, events), calibration(2.5 * chance - 0.75, events)
    assert right["predicted"].between(right["low"], right["high"]).sum() >= 9
    assert bold["predicted"].between(bold["low"], bold["high"]).sum() <= 3


@pytest.mark.parametrize(
    ("general", "on_a", "prognosis", "order", "words"),
    [
        (0, 0, False, False, "Read these figures as averages"),
        (10, 0, True, False, "do not show that they change which option suits you"),
        (0, 20, True, True, None),
    ],
)
def test_the_verdict_tells_the_outlook_from_the_order(general, on_a, prognosis, order, words):
    verdict = evaluated(with_effects(general, on_a)).verdict
    assert (verdict.prognosis_is_personal, verdict.order_is_personal) == (prognosis, order)
    assert words in verdict.warning if words else not verdict.warning
    advice = ("as you would a trial’s", "for prognosis", "use the personal figures")
    assert advice[prognosis + order] in verdict.advice


def test_few_patients_give_no_verdict_and_fewer_a_refusal():
    verdict = evaluated(cohort(25)).verdict
    assert {statement.answer for statement in verdict.statements} == {"Too few patients to tell"}
    with pytest.raises(InputError, match=r"have 0\. Known for nobody: Attack"):
        evaluated(cohort(50).assign(attack=None))


def test_with_outcomes_shuffled_between_patients_no_method_gains():
    """Each patient's visits repeat one outcome, so any leak of their own rows would pay."""
    rows = with_effects(20, 0)[:200].assign(option="a", date=ago(900))
    rows["attack"] = yes_no(rows["gain"] < 50)
    shuffled = rows.assign(
        **rows[["gain", "attack"]].sample(frac=1, random_state=0).to_dict("list")
    )
    personal = [name for name in METHODS if name.startswith(("pooled", "dr-"))]
    errors = [
        evaluated(pd.concat([table, table.assign(date=ago(500))]), methods).relative_errors["gain"]
        for table, methods in ((rows, ["pooled", "dr-gower"]), (shuffled, personal))
    ]
    assert errors[0].max() < 0.8
    assert list(errors[1].index) == personal
    assert errors[1].min() > 0.98


def test_a_held_out_patients_later_visits_reach_no_method(monkeypatch):
    # Two folds keep this quick.
    monkeypatch.setattr(predictions, "patient_folds", lambda ids, _: ids.to_numpy(int) // 80)
    rows = treated_twice(100)
    is_later = (rows["patient"] >= "P00080") & (rows["option"] != "c")
    changed = rows.copy()
    changed.loc[is_later, ["gain", "age", "count", "attack"]] = [0, 119, 9000, "yes"]
    own_first = rows["patient"].ge("P00080") & (rows["option"] == "c")
    changed.loc[own_first, "gain"] = 3  # nor does the outcome that is being predicted
    before, after = (evaluated(table, METHODS) for table in (rows, changed))
    is_first = before.questions.points.earlier_counts == 0
    held_out = before.questions.patients.astype(int) >= 80
    for name in METHODS:
        one, other = (evaluation.predictions[name].scores for evaluation in (before, after))
        pd.testing.assert_frame_equal(one[held_out & is_first], other[held_out & is_first])
        assert name == "base-pop" or not one[~held_out].equals(other[~held_out])


def test_a_later_visit_does_not_reach_a_question_that_has_a_history():
    rows = treated_twice(60)
    third = rows[rows["option"] == "c"].assign(date=ago(370), gain=0, age=99)
    before, after = (
        evaluated(table, ["base-pop"]).questions for table in (rows, pd.concat([rows, third]))
    )
    same = after.points.take(np.arange(len(rows)))
    for one, other in zip(vars(before.points).values(), vars(same).values(), strict=True):
        pd.testing.assert_frame_equal(one, other)


def test_one_core_several_and_a_cluster_give_the_same_results(terminal):
    terminal.load(treated_twice(60))
    asked = ["evaluate", "asthma", "--format", "csv", "--method", "pooled", "--method", "dr-rba"]
    alone, several = terminal(*asked, "--jobs", 1), terminal(*asked, "--jobs", 2)
    settings = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster:
        remote = terminal(*asked, "--scheduler", cluster.scheduler_address)
        assert cluster.scheduler.n_tasks >= 25
    assert list(alone.table)[:5] == ["method", "rmse", "map_at_3", "overlap", "coverage"]
    assert alone.out == several.out == remote.out
    assert "Is the outlook personal?" in alone.err


def test_a_scheduler_that_is_not_there_is_named(terminal, monkeypatch):
    monkeypatch.setattr(parallel, "CONNECT_SECONDS", 0.5)
    terminal.load(cohort(30))
    ran = terminal("evaluate", "asthma", "--scheduler", f"tcp://127.0.0.1:{free_port()}")
    assert (ran.code, "Cannot reach a Dask scheduler" in ran.err) == (2, True)


def test_the_command_prints_each_table(terminal):
    rows = treated_twice(120).assign(attack=lambda rows: rows["smoker"])
    terminal.load(rows)

    def shown(name):
        methods = ["--method", "dr-rba", "--method", "base-eff", "--jobs", 1]
        return terminal("evaluate", "asthma", *methods, "--show", name, "--format", "csv").table

    # Smoking moves both outcomes, which the neighbours can see and an average cannot.
    rmse = shown("tests").set_index("measure").loc["rmse"]
    assert (rmse["better"], rmse["p"] < 0.01) == ("dr-rba", True)
    gain = shown("aspects").set_index("method")["gain"]
    assert (gain["dr-rba"] < 0.9, gain["base-eff"]) == (True, pytest.approx(1))
    curve = shown("curves")
    assert curve["size"].is_monotonic_increasing
    assert curve["overlap"].is_monotonic_increasing
    weights = shown("weights")
    assert weights["weight"].sum() == pytest.approx(100)
    assert "Smokes" in list(weights["attribute"][:2])
    assert list(shown("options")["Patients"]) == list(rows.groupby("option").size())


def test_workers_get_no_patient_ids():
    records = Records(CONDITION, "", TODAY, visits(cohort(30)), ModelCache())
    sent = []

    class Watched(Workers):
        def run(self, tasks, most):
            sent.extend(pickle.dumps(task) for task in tasks)
            return super().run(tasks, most)

    evaluate(records, ["base-eff"], Watched(jobs=1))
    assert b"P00007" in pickle.dumps(records.visits)
    assert not any(b"P00007" in task for task in sent)
