import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score
from statsmodels.stats.meta_analysis import combine_effects

from tandem.data.risk import paper
from tandem.engine.common.errors import InputError
from tandem.engine.common.parallel import Workers
from tandem.engine.measures.calibration import hosmer_lemeshow
from tandem.engine.measures.ranking import auc
from tandem.engine.risk.card import checked_card, parse_card
from tandem.engine.risk.evaluation import evaluate_strategies
from tandem.engine.risk.fitting import Cohort, fit_card
from tandem.engine.risk.logistic import fit_logistic
from tandem.engine.risk.pool import Pool
from tandem.engine.risk.published import TypedTerm, typed_card
from tests.support.datasets import HEART, on_test_rows
from tests.support.helpers import (
    ASTHMA,
    CONDITION,
    ROOT,
    TODAY,
    ago,
    cohort,
    visits,
    yes_no,
)

EXAMPLE = json.loads((ROOT / "docs/examples/card.json").read_text())
AGE = EXAMPLE["attributes"]["age"]


def fitted(rows, *attributes):
    return fit_card(Cohort.of(CONDITION, "attack", visits(rows), TODAY), "A", "here", attributes)


def card(**changes):
    return checked_card(EXAMPLE | changes, "The card")


def flat(name, log_odds, error):
    """A card with no attribute."""
    numbers = {"coefficients": {"intercept": log_odds}, "standard_errors": {"intercept": error}}
    return card(name=name, attributes={}, **numbers)


def answer(cards, strategy="pooled", **values):
    return Pool(cards).answers(visits([{"patient": "Q", **values}]), strategy).iloc[0]


def test_coefficients_covariance_and_intervals_are_statsmodels():
    rows = cohort(300).assign(count=lambda frame: 1e6 + frame["count"] * 1000)
    found, _ = fitted(rows, "age", "count", "sex", "smoker")
    data = rows.assign(y=1 * (rows["attack"] == "yes"))
    peer = smf.logit("y ~ age + count + sex + smoker", data).fit(disp=0)
    order = ["Intercept", "age", "count", "sex[T.male]", "smoker[T.yes]"]
    assert list(found.coefficients.values()) == pytest.approx(list(peer.params[order]))
    assert np.array(found.covariance) == pytest.approx(
        peer.cov_params().loc[order, order].to_numpy(), rel=1e-5
    )
    expected = peer.get_prediction(rows[:5]).summary_frame()[["predicted", "ci_lower", "ci_upper"]]
    travelled = Pool([parse_card(found.as_json().encode(), "card")])
    risks = travelled.answers(visits(rows[:5]), "pooled")[["risk", "low", "high"]]
    assert risks.to_numpy() == pytest.approx(expected.to_numpy(), rel=1e-5)


@pytest.mark.parametrize("events", [(0, 12), (0, 5), (12, 3)])
def test_under_separation_the_fit_is_firths(events):
    """In a two-by-two table, Firth's penalty adds half a patient to each cell."""
    group = np.repeat([0.0, 1], 12)
    outcomes = np.concatenate([np.arange(12) < event for event in events]).astype(float)
    found = fit_logistic(np.column_stack([np.ones(24), group]), outcomes)
    assert found.is_penalised
    assert list(found.coefficients.cumsum()) == pytest.approx(logit((np.array(events) + 0.5) / 13))


def test_a_number_that_separates_gives_a_finite_card():
    rows = cohort(40).assign(attack=lambda frame: yes_no(frame["age"] > 50))
    found, notes = fitted(rows)
    assert "Firth" in notes[-1]
    assert answer([found], age=75, count=300, sex="male", smoker="no")["risk"] > 0.8


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (cohort(19), "needs 20 patients"),
        (
            pd.concat(
                cohort(10).assign(date=ago(days), option=option)
                for days, option in ((900, "a"), (600, "b"))
            ),
            "there are 10",
        ),
        (cohort(40).assign(date=ago(30)), "there are 0"),
        (cohort(40).assign(attack="no"), "never varies"),
        (cohort(40).assign(age=None), "Seldom known: age"),
    ],
)
def test_a_fit_is_refused_with_the_cause(rows, words):
    with pytest.raises(InputError, match=words):
        fitted(rows, "age")


def test_a_card_keeps_what_the_site_recorded_and_no_patients_value():
    rows = cohort(200).assign(count=lambda frame: frame["count"] + 0.37, sex="male", age=None)
    found, notes = fitted(rows)
    assert list(found.attributes) == ["count", "sex", "smoker"]
    assert found.attributes["sex"].unseen == ("female",)
    assert [note.split(": ")[1] for note in notes] == ["age."]
    low, high = found.attributes["count"].range
    assert low < rows["count"].min() < low + 50
    assert (low % 10, high % 10, "P000" in found.as_json()) == (0, 0, False)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"format": 3}, "newer Tandem"),
        ({"coefficients": {"intercept": 1, "age": 1}}, "need intercept, age, smoker=yes"),
        ({"standard_errors": None, "covariance": [[1, 0], [0, 1]]}, "must be 3 by 3"),
        (
            {"standard_errors": None, "covariance": [[1, 0, 0], [0, 1e-9, 1e-4], [0, 1e-4, 1]]},
            "not positive semidefinite",
        ),
        (
            {"standard_errors": None, "covariance": [[1, 0.5, 0], [0, 1, 0], [0, 0, 1]]},
            "not symmetric",
        ),
        ({"standard_errors": None}, "either covariance or"),
        ({"standard_errors": {"intercept": 1, "age": 0, "smoker=yes": 1}}, "above 0"),
        ({"coefficients": {"intercept": float("nan"), "age": 0, "smoker=yes": 1}}, "finite"),
        ({"attributes": {"age": {"label": "Age", "type": "number"}}}, "needs the range"),
        ({"patient": 3}, "nearest known one is 'patients'"),
    ],
)
def test_a_malformed_card_is_refused_with_the_cause(changes, words):
    with pytest.raises(InputError, match=words):
        parse_card(json.dumps(EXAMPLE | changes).encode(), "card.json")


def test_a_typed_card_is_the_files_whatever_the_order_of_its_terms():
    terms = [
        TypedTerm("smokes: yes, not no", "0,55", "0.18"),
        TypedTerm("Age", ".012", "0.005", "years", "18", "85"),
    ]
    typed = typed_card(
        "B",
        "A paper",
        "800",
        ("Severe attack", "1 year"),
        TypedTerm("", "−2.1", "0.3"),
        terms,
        [Pool([card()])],
    )
    reversed_ = card(coefficients=dict(reversed(EXAMPLE["coefficients"].items())))
    centre, error = -2.1 + 0.6 + 0.55, np.sqrt(0.09 + 0.25**2 + 0.18**2)
    for cards in ([typed], [reversed_], [card(), typed]):
        found = answer(cards, age=50, smoker="yes")
        assert list(found[["risk", "high"]]) == pytest.approx(
            expit([centre, centre + 1.959964 * error])
        )


def test_standard_errors_with_the_means_give_about_the_covariances_interval():
    rows = cohort(900)
    whole = fitted(rows, "age", "count", "smoker")[0]
    errors = dict(zip(whole.coefficients, np.sqrt(np.diag(whole.covariance)), strict=True))
    typed = whole.model_dump() | {"covariance": None, "standard_errors": errors}
    for key in ("age", "count"):
        typed["attributes"][key]["mean"] = rows[key].mean()
    exact, rough = (
        Pool([card]).each(visits(rows)).variance for card in (whole, checked_card(typed, ""))
    )
    assert 0.9 < (rough / exact).min() < (rough / exact).max() < 3


def test_a_tiny_card_with_many_attributes_does_not_outweigh_a_large_one():
    rows = cohort(2030)
    pool = Pool([fitted(rows[:2000], "age")[0], fitted(rows[2000:])[0]])
    assert np.sort(pool.combined(pool.each(visits(rows)), "pooled")[1].mean(axis=0))[0] < 0.1


def test_a_code_that_meant_something_else_at_the_cards_origin_is_not_read_plainly(terminal):
    terminal.file(
        ASTHMA.replace('["Unknown"]', '["99"]') + '[codes.smoker]\n1 = "no"\n2 = "yes"',
        "asthma.toml",
    )
    terminal.load(cohort(100))
    terminal("risk", "fit", "asthma", "--aspect", "attack", "--out", "card.json")
    asked = [
        "risk",
        "predict",
        terminal.file("patient,age,count,sex,smoker\na,99,300,male,1"),
        "card.json",
    ]
    assert terminal(*asked).err.count("a code for something else") == 2
    assert "measure: Age" in terminal(*asked, "--condition", "asthma").out


def test_adapt_takes_the_narrowest_interval_in_probability():
    cards = [flat("sure", 0, 0.3), flat("extreme", -4, 0.8)]
    assert answer(cards, "adapt")["model"] == "extreme"
    assert answer(cards)["model"] == "sure + extreme"


def test_the_pool_is_precision_weighted_and_widens_when_cards_disagree():
    errors, far = np.array([0.2, 0.3, 0.4]), np.array([-2, -1, 0.5])
    agreeing, differing = (
        answer(list(map(flat, "abc", means, errors))) for means in ([-1.01, -1, -0.99], far)
    )
    peer = combine_effects(far, errors**2, method_re="dl")
    assert logit(differing["risk"]) == pytest.approx(peer.mean_effect_fe)
    assert agreeing["high"] - agreeing["low"] < 0.4 < 0.6 < differing["high"] - differing["low"]


def test_a_card_that_ignores_a_strong_attribute_does_not_pass_for_the_surest():
    rows = cohort(1200)
    rows["attack"] = yes_no(np.random.default_rng(0).random(1200) < expit((rows["age"] - 50) / 10))
    cards = [fitted(rows[:600], "age")[0], fitted(rows[600:], "sex")[0]]
    assert answer(cards, age=78, sex="male")["risk"] > 0.85


def test_a_card_that_lacks_a_value_is_named_and_the_last_says_what_to_measure():
    found = answer([card(), flat("plain", -1, 0.2)], age=50)
    assert (found["model"], found["left_out"]) == ("plain", "Invented study left out: needs Smokes")
    none = answer([card()], "adapt", smoker="no")
    assert (np.isnan(none["risk"]), none["advice"]) == (True, "To get an answer, measure: Age.")


def test_a_patient_outside_a_cards_range_or_levels_is_flagged():
    assert "outside its range in Age" in answer([card()], age=95, smoker="no")["outside"]
    assert np.isnan(answer([card()], age=500, smoker="no")["risk"])
    assert answer([card()], age=85, smoker="no")["outside"] == ""
    numbers = {"intercept": 0.1, "age": 0.01}
    smokers = {"age": AGE, "smoker": {"label": "Smokes", "type": "flag", "unseen": ["no"]}}
    found = answer(
        [card(attributes=smokers, coefficients=numbers, standard_errors=numbers)],
        age=50,
        smoker="no",
    )
    assert (
        np.isnan(found["risk"]),
        "none of its patients had Smokes: no" in found["left_out"],
    ) == (True, True)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"outcome": EXAMPLE["outcome"] | {"period": "6 months"}}, "outcomes differ"),
        ({"simulated": True}, "one of them is simulated"),
        ({"outcome": EXAMPLE["outcome"] | {"label": "Stroke"}}, "outcomes differ"),
        (
            {"attributes": EXAMPLE["attributes"] | {"age": AGE | {"unit": "months"}}},
            "different units, years and months",
        ),
    ],
)
def test_cards_that_differ_in_outcome_or_unit_are_never_mixed(changes, words):
    with pytest.raises(InputError, match=words):
        Pool([card(), card(**changes)])


def test_the_commands_fit_by_site_and_predict_with_no_store(terminal):
    rows = cohort(200).assign(site=["North", "South"] * 100)
    terminal.load(rows)
    for site in ("north", "South"):
        assert (
            "100 patients"
            in terminal(
                "risk",
                "fit",
                "asthma",
                "--aspect",
                "attack",
                "--site",
                site,
                "--out",
                f"{site}.json",
            ).out
        )
    assert (
        "not a model card"
        in terminal("risk", "fit", "asthma", "--aspect", "attack", "--out", terminal.store).err
    )
    assert (
        "yes-or-no" in terminal("risk", "fit", "asthma", "--aspect", "gain", "--out", "x.json").err
    )
    asked = [
        "--db",
        "none/none.duckdb",
        "risk",
        "predict",
        "new.csv",
        "north.json",
        "South.json",
        "--format=csv",
    ]
    terminal.file(rows[:3], "new.csv")
    found = terminal(*asked).table
    assert (list(found)[:5], len(found)) == (["patient", "risk", "low", "high", "model"], 3)
    assert len(terminal(*asked, "--each").table) == 6
    assert not (terminal.folder / "none").exists()
    terminal.file(rows[:3].replace({"sex": {"female": 1, "male": 2}}), "new.csv")
    assert terminal(*asked).code == 2
    pd.testing.assert_frame_equal(terminal(*asked, "--condition", "asthma.toml").table, found)


def test_the_measures():
    random = np.random.default_rng(0)
    risks = random.uniform(0.1, 0.9, (200, 400)).round(1) + random.random((200, 400)) / 1e3
    events = 1.0 * (random.random(risks.shape) < risks)
    assert auc(risks[0].round(1), events[0]) == pytest.approx(
        roc_auc_score(events[0], risks[0].round(1))
    )
    assert (
        0.02
        < np.mean([hosmer_lemeshow(*pair) < 0.05 for pair in zip(risks, events, strict=True)])
        < 0.09
    )
    assert hosmer_lemeshow(risks[0] ** 2, events[0]) < 0.001


def test_the_papers_simulation_gives_its_ordering():
    found = evaluate_strategies(paper.draw, (), Workers(jobs=1))
    for site in "AB":
        areas = found.summary.query("site == @site").set_index("strategy")["auc"]
        assert areas["BEST"] - 0.04 < areas["ADAPT"] > areas["RANDOM"] + 0.04
        assert areas["RANDOM"] > areas["CROSS"] + 0.02
        assert found.chosen.set_index(["site", "card"]).loc[(site, site), "ADAPT"] > 0.8
    assert (
        found.tests.query("strategy == 'ADAPT' and better_than == 'RANDOM'")["auc_p"].max() < 0.01
    )


def test_on_heart_the_default_meets_its_targets(trial_data):
    found = on_test_rows("heart", "disease", HEART).set_index("strategy")
    assert found.loc["pooled", "auc"] >= max(0.85, found.loc["adapt", "auc"])
    assert found.loc["pooled", "brier"] <= min(0.155, found.loc["adapt", "brier"])
