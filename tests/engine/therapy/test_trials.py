"""The meta-analysis of published trials."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from statsmodels.stats.meta_analysis import combine_effects, effectsize_2proportions

from tandem.engine.conditions.loading import parse_condition
from tandem.engine.therapy.evidence.tables import comparisons_table, effects_table
from tandem.engine.therapy.evidence.trials import TrialEvidence
from tests.support.evidence import (
    EVERY_KIND,
    PUBLISHED,
    counts,
    evidence_from,
    published_source,
    source_of,
)


def published(name):
    return evidence_from(PUBLISHED / f"{name}.csv", parse_condition(published_source(name)))


def effects(rows, versus=None):
    return effects_table(evidence_from(pd.DataFrame(rows), EVERY_KIND), versus).set_index("option")


def remarks(rows):
    return " ".join(map(str, evidence_from(pd.DataFrame(rows), EVERY_KIND).remarks))


def test_it_agrees_with_netmeta(trial_data):
    for name, expected in pd.read_csv(PUBLISHED / "netmeta_results.csv").groupby("file"):
        found = effects_table(published(name), expected["reference"].iloc[0])
        both = expected.merge(found, on=["aspect", "option"])
        assert len(both) == len(expected)
        np.testing.assert_allclose(
            [both["effect"], both["se"], both["tau"] ** 2],
            [both["random"], both["random_se"], both["tau2"]],
            atol=1e-4,
        )


def test_it_gives_lindes_and_senns_published_figures(trial_data):
    linde = published("depression_linde2015").networks["response"]
    ratios = [np.exp(linde.contrast(arm, "Placebo")[0]) for arm in ("TCA", "SSRI", "Hypericum")]
    assert ratios == pytest.approx([1.72, 1.68, 1.99], abs=0.005)
    assert linde.fit.tau2 == pytest.approx(0.0352, abs=5e-5)
    senn = published("diabetes_senn2013").networks["hba1c"]
    common = pd.Series(senn.common.effects, senn.names)
    found = common[["metformin", "rosiglitazone"]] - common["placebo"]
    assert list(found) == pytest.approx([-1.114, -1.202], abs=5e-4)
    assert senn.common.q == pytest.approx(96.98, abs=0.005)


def test_two_arms_give_the_usual_pairwise_analysis():
    treated, control = np.array([[30, 55, 41, 70], [22, 25, 39, 31]])
    rows = [row for at in range(4) for row in counts(at, a=treated[at], placebo=control[at])]
    plain = combine_effects(
        *effectsize_2proportions(treated, 100, control, 100, "odds-ratio"), "dl"
    )
    found = effects(rows).loc["a"]
    assert [found["effect"], found["se"], found["tau"] ** 2] == pytest.approx(
        [plain.mean_effect_re, plain.sd_eff_w_re, plain.tau2]
    )
    assert (found["versus"], found["studies"], found["patients"]) == ("placebo", 4, 400)


def test_arms_are_never_averaged_across_trials():
    rows = [*counts("easy", a=80, placebo=75), *counts("hard", b=30, placebo=10)]
    assert effects(rows, "a").at["b", "effect"] > 1


def test_a_published_effect_stands_in_for_its_counts():
    counted = effects(counts("S", a=60, placebo=40)).loc["a", ["effect", "se"]].tolist()
    sizes = {"odds ratio": (2.25, counted[1]), "RR": (1.5, np.sqrt(1 / 60 + 1 / 40 - 2 / 100))}
    for measure, (ratio, error) in sizes.items():
        low, high = ratio * np.exp([-1.959964 * error, 1.959964 * error])
        row = {"study": "S", "option": "a", "aspect": "better", "versus": "placebo", "trials": 7}
        row |= {"measure": measure, "effect": ratio, "low": low, "high": high, "versus_percent": 40}
        found = effects([row]).loc["a"]
        assert [found["effect"], found["se"], found["studies"]] == pytest.approx([*counted, 7])


def test_an_event_gives_a_log_hazard_ratio():
    rows = counts("S", "death", 1000, a=round(1000 * (1 - 0.5**0.6)), placebo=500)
    assert effects(rows).at["a", "effect"] == pytest.approx(np.log(0.6), abs=0.01)


def test_an_ordinals_levels_are_one_trial_and_not_two():
    random, found = np.random.default_rng(0), []
    for study in range(300):
        scores = random.logistic([[0.8], [0]], size=(2, 150))
        for level, cut in {"some": -0.5, "good": 0.5}.items():
            a, placebo = (scores > cut).sum(axis=1)
            found += counts(study, "relief", 150, {"level": level}, a=a, placebo=placebo)
    network = evidence_from(pd.DataFrame(found), EVERY_KIND).networks["relief"]
    assert network.contrast("a", "placebo")[0] == pytest.approx(0.8, abs=0.04)
    assert network.common.q / network.common.freedom == pytest.approx(1, abs=0.2)
    assert network.level(0).values + network.effects["placebo"] == pytest.approx(
        [0.5, -0.5], abs=0.04
    )


def test_each_piece_of_a_network_has_its_own_comparison():
    rows = [*counts(1, a=60, b=50, placebo=40), *counts(2, c=20, sham=0)]
    found = effects(rows, "placebo")
    assert found["versus"].to_dict() == {"a": "placebo", "b": "placebo", "c": "sham"}
    assert found.at["c", "effect"] == pytest.approx(logit(20.5 / 101) - logit(0.5 / 101))
    assert "no trial links c and sham to the other arms" in remarks(rows)


def test_swapped_arms_are_pointed_out():
    rows = [row for at in range(5) for row in counts(f"S{at}", a=60 + at, placebo=30 - at)]
    assert remarks(rows) == ""
    said = remarks([*rows, *counts("Slip", a=29, placebo=61)])
    assert "Slip disagrees sharply with the other trials, and would agree if" in said
    assert said.count("disagrees") == 1


def test_the_swapped_arms_of_a_real_table_are_found(trial_data):
    assert published("psoriasis").networks["disc_any"].outliers["Reich 2020"] is True


@pytest.mark.parametrize(("b_over_a", "is_found"), [(-1.0, False), (1.0, True)])
def test_direct_evidence_is_checked_against_indirect(b_over_a, is_found):
    rows = [
        *counts(1, size=400, a=round(400 * expit(1)), placebo=200),
        *counts(2, size=400, b=200, placebo=200),
        *counts(3, size=400, b=round(400 * expit(b_over_a)), a=200),
        *counts(4, size=400, c=200, placebo=200),
    ]
    table = comparisons_table(evidence_from(pd.DataFrame(rows), EVERY_KIND))
    pair = table.set_index(["option", "versus"]).loc["b", "a"]
    assert [pair["direct"], pair["indirect"]] == pytest.approx([b_over_a, -1], abs=0.02)
    assert (pair["inconsistent"] == "yes") == is_found
    assert table.loc[table["option"] == "c", "indirect"].isna().all()


def test_only_a_follow_up_near_the_period_counts():
    rows = [
        *counts("Near", more={"weeks": 6}, a=60, placebo=40),
        *counts("Near", more={"weeks": 15}, a=10, placebo=40),
        *counts("Late", more={"weeks": 52}, a=10, placebo=90),
        *counts("Lone", b=10),
    ]
    assert effects(rows)["effect"].to_dict() == pytest.approx({"a": np.log(2.25)})
    assert "far from 8 weeks: Late." in remarks(rows)
    assert "no two arms have a result to compare: Lone." in remarks(rows)
    on_one_arm = [*counts("S", more={"weeks": 8}, a=60), *counts("S", placebo=40)]
    assert effects(on_one_arm).at["a", "studies"] == 1


def test_stored_rows_follow_a_changed_condition_or_are_left_out():
    means = [
        {"study": "S", "option": arm, "aspect": "gain", "n": 50, "mean": mean, "sd": 9}
        for arm, mean in (("a", 30), ("New drug", 50))
    ]
    stored = evidence_from(pd.DataFrame(means), EVERY_KIND).rows
    gain = {"label": "Gain", "type": "number", "period": "8 weeks", "worst": 0, "best": 100}
    added = parse_condition(source_of(["a", "new drug"], {"gain": gain}))
    assert TrialEvidence(added, stored).networks["gain"].options_in(0) == ["a", "new drug"]
    changed = TrialEvidence(
        parse_condition(source_of(["a"], {"gain": gain | {"unit": "kg"}})), stored
    )
    assert changed.networks == {}
    assert "unit or levels have changed" in str(changed.remarks[0])
