"""Trials joined with a clinic's records."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import block_diag
from scipy.special import expit

from tandem.engine.common.model_cache import ModelCache
from tandem.engine.common.parallel import Workers
from tandem.engine.conditions.loading import parse_condition
from tandem.engine.records.snapshot import Records
from tandem.engine.therapy.consultation.patient_options import PatientOptions
from tandem.engine.therapy.evaluation.report import evaluate
from tandem.engine.therapy.evaluation.self_check import cautions
from tandem.engine.therapy.evidence.grading import grade
from tandem.engine.therapy.explanation.confounding import confounding
from tandem.engine.therapy.explanation.sources import conflicts, side_by_side
from tandem.engine.therapy.methods.pooled import subgroups
from tandem.engine.therapy.methods.pooled.transfer import JoinedPosterior
from tandem.engine.therapy.methods.pooled.tree import Posterior, Tree
from tandem.engine.therapy.methods.registry import METHODS
from tandem.engine.therapy.ranking.recommender import Recommender
from tandem.engine.therapy.ranking.table import recommendations
from tandem.engine.therapy.ranking.weights import starting_weights
from tests.support.evidence import (
    EVERY_KIND,
    PUBLISHED,
    TEN_DRUGS,
    TenDrugs,
    counts,
    evidence_from,
    published_source,
    recommendation,
)
from tests.support.helpers import TODAY, visits, yes_no

EFFECTS = {"placebo": 0, "a": 0.5, "b": 1.0, "c": 1.5}
NOBODY = pd.DataFrame({"patient": []})


def outcomes(score):
    """What each aspect of EVERY_KIND gives on average."""
    return {
        "better": expit(score - 1),
        "relief": (expit(score) + expit(score - 1.2)) / 2,
        "gain": 30 + 10 * score,
        "death": 1 - np.exp(-0.7 * np.exp(-score / 2)),
    }


def trials_of(effects=EFFECTS, size=600):
    rows = []
    for study in range(3):
        for arm, score in effects.items():
            about = {"study": f"{min(effects)}{study}", "option": arm, "n": size}
            true = outcomes(score)
            rows += [
                about | {"aspect": "gain", "mean": true["gain"], "sd": 15},
                *(
                    about | {"aspect": k, "events": round(size * true[k])}
                    for k in ("better", "death")
                ),
                *(
                    about
                    | {"aspect": "relief", "level": level, "events": round(size * expit(odds))}
                    for level, odds in (("some", score), ("good", score - 1.2))
                ),
            ]
    return rows


def clinic(size, scores, followed=500, seed=0):
    random = np.random.default_rng(seed)
    option = np.resize(list(scores), size)
    score = pd.Series(option).map(scores).to_numpy(float)
    days = random.exponential(365 / (0.7 * np.exp(-score / 2)))
    return pd.DataFrame(
        {
            "patient": [f"P{number}" for number in range(size)],
            "option": option,
            "age": random.integers(40, 70, size),
            "better": yes_no(random.random(size) < expit(score - 1)),
            "relief": np.array(["none", "some", "good"])[
                np.digitize(random.logistic(score), [0, 1.2])
            ],
            "gain": random.normal(30 + 10 * score, 15),
            "death": yes_no(days < followed),
            "death_time": np.minimum(days, followed).round(),
        }
    )


def joined(rows, trials, condition=EVERY_KIND, at=None):
    evidence = evidence_from(pd.DataFrame(trials), condition) if len(trials) else None
    return Recommender(condition, visits(rows, condition), TODAY, at=at, trials=evidence)


def ranking(recommender, method="pooled", **patient):
    condition = recommender.condition
    asked = visits([{"patient": "Q", **patient}], condition)
    table = recommendations(recommender, asked, starting_weights(condition), method)
    return table.set_index("option")


def shown(recommender):
    options = PatientOptions(recommender, visits([{"patient": "Q"}], recommender.condition))
    return options, options.compare(starting_weights(recommender.condition))


def assert_near(found, score, within):
    for key, true in outcomes(score).items():
        assert found[f"{key}_low"] < true < found[f"{key}_high"], key
        assert found[key] == pytest.approx(true, abs=within * EVERY_KIND.aspects[key].width), key


def test_the_joined_posterior_is_that_of_one_large_normal_model():
    random, tree = np.random.default_rng(0), Tree.of_classes(["x", "x", None])
    designs, variances = random.normal(size=(3, 9, 2)), random.uniform(0.2, 2, (5, 2))
    precisions, shifts, root = (
        designs.mT @ designs,
        random.normal(size=(3, 2)),
        random.normal(size=(3, 3)),
    )
    found = JoinedPosterior(Posterior(tree, precisions, shifts, variances), precisions, shifts)
    found.under(root @ root.T)
    loadings = np.hstack([np.kron(tree.options_under.T, np.eye(2)), np.kron(root, [[1], [0]])])
    prior = np.r_[variances.ravel(), np.ones(3)]
    covariance = np.linalg.inv(np.diag(1 / prior) + loadings.T @ block_diag(*precisions) @ loadings)
    mean = covariance @ loadings.T @ shifts.ravel()
    assert found.mean(1) == pytest.approx((loadings @ mean)[2:4])
    assert found.covariance(1) == pytest.approx((loadings @ covariance @ loadings.T)[2:4, 2:4])
    assert found.step_precisions.ravel() == pytest.approx(
        (1 / covariance.diagonal() - 1 / prior)[:10]
    )
    assert found.step_shifts.ravel() == pytest.approx((mean / covariance.diagonal())[:10])


def test_with_no_records_every_kind_of_aspect_ranks_from_the_trials():
    recommender = joined(NOBODY, trials_of())
    table = ranking(recommender, age=50)
    assert list(table.index) == ["c", "b", "a", "d"]
    for option in "abc":
        assert_near(table.loc[option], EFFECTS[option], 0.03)
    assert set(table.filter(like="_source").iloc[:3].stack()) == {"trials"}
    assert table.at["d", "reasons"].startswith("Better, Relief, Gain and Death: no trial of this")
    pd.testing.assert_frame_equal(table, ranking(recommender, age=90))
    options, comparison = shown(recommender)
    assert comparison.choice("c").figures["better"].basis == "3 trials; low certainty"
    assert (comparison.source, comparison.lacks_curves("death")) == ("trials", True)
    assert "rests on the trials" in str(confounding(options, starting_weights(EVERY_KIND), None)[0])


@pytest.mark.parametrize("size", [1, 4, 5, 6, 12])
def test_the_first_patients_neither_break_nor_upset_the_figures(size):
    table = ranking(joined(clinic(size, {"a": 0.5, "b": 1, "c": 1.5}), trials_of()), age=55)
    assert list(table.index[:3]) == ["c", "b", "a"]
    assert table.at["a", "gain_source"] == ("trials" if size < 5 else "both")
    assert_near(table.loc["b"], 1, 0.17)
    assert table.at["b", "gain_high"] - table.at["b", "gain_low"] < 26


def test_doubt_about_subgroups_does_not_bury_the_trials(monkeypatch):
    def width():
        drugs = TenDrugs(0, 0.15, 0)
        trials, new = evidence_from(drugs.trials, TEN_DRUGS), drugs.people(20)
        found = recommendation(TEN_DRUGS, drugs.records(60), trials, new)[1]
        difference = found.differences(np.zeros(len(new), int))["response"]
        return np.nanmean(difference.high - difference.low)

    allowing = width()
    monkeypatch.setattr(subgroups, "MOST_COLUMNS", 0)
    assert width() < allowing < 1.1 * width()


def test_the_level_comes_from_the_clinic_and_a_new_options_lead_from_the_trials():
    recommender = joined(clinic(900, {"a": -0.7, "b": -0.2, "d": 0.3}), trials_of())
    table = ranking(recommender, age=55)
    for option in "cd":
        assert_near(table.loc[option], 0.3, 0.06)
    assert table["better_source"].to_dict() == {
        "a": "both",
        "b": "both",
        "c": "trials",
        "d": "records",
    }
    assert conflicts(recommender) == []
    comparison = shown(recommender)[1]
    assert (
        comparison.choice("a").figures["gain"].basis.startswith("300 of our patients and 3 trials")
    )
    assert "A figure from trials alone is not personal" in comparison.records_note
    sources = side_by_side(recommender, "gain").set_index(["option", "source"])["value"]
    assert sources["a"].to_dict() == pytest.approx({"trials": 35, "records": 23, "both": 23}, abs=2)
    assert ("c", "records") not in sources


def test_records_that_plainly_disagree_win_and_say_so():
    recommender = joined(clinic(1200, {"a": 0.5, "b": 1, "c": -0.8}), trials_of())
    table = ranking(recommender, age=55)
    assert list(table.index[:3]) == ["b", "a", "c"]
    assert_near(table.loc["c"], -0.8, 0.05)
    (line,) = map(str, conflicts(recommender))
    assert line.startswith("Better, Relief, Gain and Death: our patients did plainly worse on c,")


def test_an_unlinked_piece_is_not_ranked_until_records_place_it():
    trials = [*trials_of({"placebo": 0, "a": 0.5, "b": 1}), *trials_of({"c": 3, "d": 3.5})]
    table = ranking(joined(NOBODY, trials))
    assert table["rank"].notna().to_dict() == {"a": True, "b": True, "c": False, "d": False}
    assert "its trials are not linked" in table.at["d", "reasons"]
    table = ranking(joined(clinic(800, {"a": 0.5, "c": -0.5}), trials), age=55)
    assert_near(table.loc["d"], 0, 0.07)
    assert_near(table.loc["b"], 1, 0.07)


def test_differences_alone_give_no_figure_until_there_is_a_level():
    review = {"study": "R", "option": "b", "aspect": "gain", "versus": "a"}
    review |= {"effect": 12, "low": 9, "high": 15}
    assert (
        "the trials give differences but not how"
        in ranking(joined(NOBODY, [review])).at["b", "reasons"]
    )
    stated = ranking(joined(NOBODY, [review | {"versus_mean": 40}]))
    assert stated.loc[["a", "b"], "gain"].tolist() == pytest.approx([40, 52], abs=0.2)
    placed = ranking(joined(clinic(200, {"a": 0}), [review]), age=55)
    assert placed.at["b", "gain"] == pytest.approx(42, abs=2)


def test_an_ordinal_needs_every_level_to_start_from():
    trials = counts("S", "relief", more={"level": "good"}, a=30, b=50)
    assert ranking(joined(NOBODY, trials))["relief"].isna().all()
    assert ranking(joined(clinic(40, {"a": 0}), trials)).at["b", "relief_diff"] > 0.1


def test_short_follow_up_never_shrinks_an_events_chance():
    rows = clinic(300, {"a": 0.5, "b": 1}, followed=60)
    table = ranking(joined(rows, trials_of()), age=55)
    assert table.at["a", "death_source"] == "trials"
    assert table.at["a", "death"] == pytest.approx(outcomes(0.5)["death"], abs=0.03)
    later = ranking(joined(rows, trials_of(), at="5 years"), age=55)
    assert later["death"].isna().all()
    assert "the trials tell only of 1 year" in later.at["c", "reasons"]
    assert ranking(joined(rows, trials_of(), at="1 month")).at["a", "death_source"] == "records"


def test_trials_do_not_vouch_for_a_patient_unlike_all_of_ours():
    table = ranking(joined(clinic(80, {"a": 0.5, "b": 1}), trials_of()), age=2)
    assert table["rank"].isna().all()
    assert "alike in Age" in table.at["c", "reasons"]


def test_an_aspect_without_trials_is_estimated_as_before():
    rows, columns = clinic(90, {"a": 0, "b": 1}), ["gain", "gain_low", "relief", "death_high"]
    with_trials = ranking(joined(rows, counts("S", a=30, b=50)))
    pd.testing.assert_frame_equal(with_trials[columns], ranking(joined(rows, []))[columns])


@pytest.mark.parametrize("method", [name for name in METHODS if name != "pooled"])
def test_the_papers_methods_use_no_trials(method):
    assert ranking(joined(NOBODY, trials_of()), method)["rank"].isna().all()


def test_a_large_group_is_not_said_to_be_ahead_of_placebo_as_a_whole(trial_data):
    condition = parse_condition((PUBLISHED / "depression_linde2015.toml").read_text())
    trials = pd.read_csv(PUBLISHED / "depression_linde2015.csv")
    lead = shown(joined(NOBODY, trials, condition))[1].lead
    assert lead.endswith("Hypericum is clearly ahead of Placebo.")


@pytest.mark.parametrize(
    ("name", "studies", "options"), [("depression_cipriani2018", 510, 21), ("psoriasis", 122, 19)]
)
def test_large_tables_import_and_rank(trial_data, name, studies, options):
    condition = parse_condition(published_source(name))
    recommender = joined(NOBODY, pd.read_csv(PUBLISHED / f"{name}.csv"), condition)
    assert recommender.training.trials.rows["study"].nunique() == studies
    weights = {
        key: float(key in ("response", "dropout", "pasi75", "sae")) for key in condition.aspects
    }
    table = recommendations(recommender, visits([{"patient": "Q"}], condition), weights)
    assert len(table) == options
    assert table["rank"].count() >= options - 1


@pytest.mark.parametrize(
    ("facts", "word"),
    [
        ((0.2, 80, 4, 900, True, False), "high"),
        ((0.2, 400, 0, 0, False, False), "moderate"),
        ((0.2, 80, 4, 900, True, True), "moderate"),
        ((0.5, 0, 30, np.nan, True, False), "low"),
        ((0.5, 0, 1, 900, True, False), "very low"),
    ],
)
def test_certainty_follows_its_rule(facts, word):
    assert grade(*facts) == word


def test_the_evaluation_says_whether_the_trials_helped():
    world = TenDrugs(3)
    stored = evidence_from(world.trials, TEN_DRUGS).rows
    records = Records(TEN_DRUGS, "", TODAY, visits(world.records(70), TEN_DRUGS), ModelCache())
    records = replace(records, trials=stored)
    verdict = evaluate(records, ["pooled"], Workers(jobs=1)).verdict
    assert verdict.trials.ratio < 1
    assert verdict.statements[-1].line.startswith("Did the trials help on our patients?")
    assert verdict.is_current(records)
    assert not verdict.is_current(replace(records, trials=stored[4:]))
    assert "are not personal" in cautions(replace(records, visits=records.visits[:0]))[0]


@pytest.mark.parametrize(
    ("had_it", "is_overruled"),
    [
        ({"a": (1, 1), "b": (0, 50)}, False),
        ({"a": (1, 5), "b": (0, 50)}, False),
        ({"a": (5, 8), "b": (0, 50)}, True),
        ({"a": (2, 4), "b": (2, 4), "c": (2, 4)}, True),
    ],
)
def test_one_rare_event_does_not_overrule_the_trials_but_several_do(had_it, is_overruled):
    trials = [row for study in range(3) for row in counts(study, size=3000, a=30, b=30, c=30)]
    rows = pd.DataFrame(
        {"patient": f"{option}{place}", "option": option, "better": str(yes_no(place < events))}
        for option, (events, size) in had_it.items()
        for place in range(size)
    )
    share = ranking(joined(rows, trials)).at["a", "better"]
    assert share > 0.3 if is_overruled else share < 0.04


def test_a_rare_harm_is_not_overstated_on_the_first_day():
    random, trials = np.random.default_rng(0), []
    for study in range(60):
        a, placebo = random.binomial(120, 0.01, 2)
        trials += counts(study, size=120, a=a, placebo=placebo)
    assert ranking(joined(NOBODY, trials)).at["a", "better"] == pytest.approx(0.01, abs=0.002)
