"""Differences, verdicts and E-values, beside plain analyses of simulated trials."""

import numpy as np
import pandas as pd
import pytest

from tandem.engine.common.errors import InputError
from tandem.engine.conditions.loading import parse_condition
from tandem.engine.text import wording
from tandem.engine.therapy.consultation.patient_options import PatientOptions
from tandem.engine.therapy.explanation.confounding import confounding, e_values
from tandem.engine.therapy.ranking.certainty import Certainty
from tandem.engine.therapy.ranking.recommender import Recommender
from tandem.engine.therapy.ranking.table import recommendations
from tests.support.helpers import ASTHMA, CONDITION, TODAY, cohort, visits

PATIENT = {"patient": "Q", "age": 50, "count": 300, "sex": "male", "smoker": "no"}
GAIN, ATTACK = {"gain": 1, "attack": 0}, {"gain": 0, "attack": 1}


def trial(sizes, risks, gains=(50, 50, 50)):
    """Each arm has exactly its share of attacks."""
    rows = cohort(sum(sizes))
    rows["option"] = np.repeat(list("abc"[: len(sizes)]), sizes)
    rows["attack"] = np.concatenate(
        [
            np.where(np.arange(size) < size * risk, "yes", "no")
            for size, risk in zip(sizes, risks, strict=True)
        ]
    )
    noise = pd.Series(np.random.default_rng(5).normal(0, 10, len(rows)))
    noise -= noise.groupby(rows["option"]).transform("mean")
    return rows.assign(gain=np.repeat(gains[: len(sizes)], sizes) + noise)


def options_on(rows, condition=CONDITION, **patient):
    recommender = Recommender(condition, visits(rows, condition), TODAY)
    return PatientOptions(recommender, visits([PATIENT | patient], condition))


def table_on(rows, weights, condition=CONDITION, **arguments):
    recommender = Recommender(condition, visits(rows, condition), TODAY)
    table = recommendations(recommender, visits([PATIENT], condition), weights, **arguments)
    return table.set_index("option")


def test_a_difference_has_the_interval_of_a_plain_analysis():
    table = table_on(trial((400, 500), (0.2, 0.4), (60, 50)), ATTACK)
    assert set(table["versus"]) == {"b"}
    for key, value, error in (("attack", -0.2, 0.0297), ("gain", 10, 0.671)):
        found, low, high = table.loc["a", [f"{key}_diff", f"{key}_diff_low", f"{key}_diff_high"]]
        assert found == pytest.approx(table[key]["a"] - table[key]["b"])
        assert found == pytest.approx(value, rel=0.12)
        assert 0.9 < (high - low) / (2 * 1.96 * error) < 1.4
        assert (table.filter(like=f"{key}_diff").loc["b"] == 0).all()
        assert table.filter(like=f"{key}_diff").loc["c"].isna().all()


def test_the_comparison_is_the_chosen_the_reference_or_the_commonest_option():
    rows, with_reference = trial((60, 90), (0.2, 0.4)), 'reference = "{}"\n' + ASTHMA

    def versus(reference=None, **chosen):
        source = with_reference.replace("{}", reference, 1) if reference else ASTHMA
        return table_on(rows, GAIN, parse_condition(source), **chosen)["versus"].iloc[0]

    assert [versus(), versus("a"), versus("a", versus="b"), versus("c")] == ["b", "a", "b", "b"]
    with pytest.raises(InputError, match="reference: unknown option 'd'"):
        versus("d")


def test_an_aspect_keeps_its_columns_when_its_key_is_a_differences_name():
    condition = parse_condition(ASTHMA.replace("aspects.attack", "aspects.gain_diff"))
    rows = trial((60, 90), (0.2, 0.4), (60, 50)).rename(columns={"attack": "gain_diff"})
    row = table_on(rows, {"gain": 1, "gain_diff": 0}, condition).loc["a"]
    assert 0.1 < row["gain_diff"] < 0.4
    assert row["gain_diff_"] == pytest.approx(10, abs=2)


def test_a_method_without_a_posterior_gives_differences_and_no_verdict():
    row = table_on(trial((60, 90), (0.2, 0.4), (60, 50)), GAIN, method="base-eff").loc["a"]
    assert row["gain_diff"] == pytest.approx(10)
    assert row[["gain_diff_low", "chance_first"]].isna().all()
    assert row["verdict"] == ""


@pytest.mark.parametrize(
    ("sizes", "risks", "verdict", "words"),
    [
        (
            (300, 300, 300),
            (0.1, 0.3, 0.4),
            "clear",
            "Drug A clearly has the closest fit with your priorities. "
            "It is clearly ahead of Drug B and Drug C.",
        ),
        (
            (200, 200),
            (0.23, 0.3),
            "probable",
            "Drug A probably has the closest fit with your priorities. "
            "Drug B could still be first.",
        ),
        ((6000, 6000), (0.3, 0.301), "similar", "differ too little to matter."),
        ((30, 30), (0.3, 0.3), "unsure", "We cannot tell which fits your priorities more closely"),
        (
            (150, 150, 150),
            (0.2, 0.2, 0.6),
            "unsure",
            "lead. We cannot tell which of them is first, but they are clearly ahead of Drug C.",
        ),
        # One arm could have twice the other's risk, though that is only 1 more in 100.
        ((1500, 1500), (0.01, 0.01), "unsure", "We cannot tell"),
        ((200, 2), (0.2, 0.5), "unsure", "Only Drug A can be ranked"),
    ],
)
def test_the_verdicts_on_the_screen_and_in_the_table(sizes, risks, verdict, words):
    rows = trial(sizes, risks)
    table, shown = table_on(rows, ATTACK), options_on(rows).compare(ATTACK)
    assert set(table["verdict"]) == {verdict}
    assert words in f"{shown.verdict} {shown.lead}"
    chances = {choice.key: choice.standing.chance_first for choice in shown.ranked}
    assert dict(table["chance_first"].dropna()) == {
        k: v for k, v in chances.items() if v is not None
    }


def test_the_leading_group_holds_the_first_place_and_the_leader_beats_the_rest():
    random = np.random.default_rng(0)
    means, spreads = random.normal(0.5, 0.05, (200, 8)), random.uniform(0.005, 0.06, (200, 8))
    draws = random.normal(means, spreads, (1000, 200, 8))
    rank = (-means).argsort(axis=1).argsort(axis=1) + 1.0
    sure = Certainty(draws, rank, np.zeros(means.shape, bool), 0.03)
    assert sure.chance_first.sum(axis=1) == pytest.approx(1)
    assert (sure.chance_first * sure.is_leading).sum(axis=1).min() >= 0.95 - 1e-9
    beaten = (draws[:, rank == 1][..., None] > draws).mean(axis=0)
    assert beaten[~sure.is_leading].min() >= 0.95
    assert ((sure.is_leading.sum(axis=1) == 1) == (sure.verdicts == "clear")).all()


def test_a_difference_is_what_a_reader_gets_by_subtracting():
    options = options_on(trial((400, 500, 300), (0.2, 0.4, 0.4), (60, 50, 50)))
    shown = options.compare(ATTACK)
    a, b, c = (shown.choice(key).figures["attack"] for key in "abc")
    fewer = int(b.text.split()[0]) - int(a.text.split()[0])
    low, high = round(-100 * a.difference.high), round(-100 * a.difference.low)
    assert (
        shown.difference_words(a)
        == f"{fewer} fewer in 100 than with Drug B (likely {low} to {high})"
    )
    assert b.difference is None
    assert " fewer to " in c.difference.interval
    turned = options.compare(ATTACK, "a")
    assert turned.choice("b").figures["attack"].difference.text == f"{fewer} more"
    assert turned.choice("b").figures["gain"].difference.text.endswith(" lower")


def test_an_ordinals_fit_can_be_worked_out_from_its_shares():
    levels = ["bad", "fair", "good", "best"]
    condition = parse_condition(
        ASTHMA
        + f'[aspects.grade]\nlabel = "G"\nperiod = "3 months"\ntype = "ordinal"\nlevels = {levels}'
    )
    rows = cohort()
    rows["grade"] = pd.cut(rows["gain"], 4, labels=levels).astype(str)
    shown = options_on(rows, condition).compare({"gain": 0, "attack": 1, "grade": 3})
    assert shown.criteria[-1].scoring == "best = 100, good = 67, fair = 33, bad = 0"
    assert len(shown.ranked) == 3
    for choice in shown.ranked:
        shares, scores = choice.figures["grade"].levels, choice.standing.scores
        assert sum(shares.values()) == 100
        assert np.dot(list(shares.values()), [1, 2 / 3, 1 / 3, 0]) == pytest.approx(
            scores["grade"], abs=1.5
        )
        assert (scores["attack"] + 3 * scores["grade"]) / 4 == pytest.approx(
            100 * choice.standing.fit, abs=0.5
        )


def test_rounded_shares_add_up():
    assert wording.adding_to_100([0.335, 0.333, 0.332]) == [34, 33, 33]
    assert wording.adding_to_100([0.126, 0.127, 0.128, 0.619]) == [12, 13, 13, 62]


def test_the_e_value_is_the_published_one_for_a_single_aspect():
    rows = trial((400, 500), (0.2, 0.4), (60, 50))
    options = options_on(rows)
    a, b = (options.compare(GAIN).choice(key).figures for key in "ab")
    ratios = (
        b["attack"].value / a["attack"].value,
        np.exp(0.91 * a["gain"].difference.value / rows["gain"].std()),
    )
    for weights, ratio in zip((ATTACK, GAIN), ratios, strict=True):
        value, limit = e_values(options, weights, "a", "b")
        assert value == pytest.approx(ratio + np.sqrt(ratio * (ratio - 1)), abs=0.01)
        assert 1 < limit < value
    assert "To put Drug B ahead of Drug A" in str(confounding(options, GAIN, None)[0])


def test_randomised_records_need_no_e_value():
    options = options_on(
        trial((60, 90), (0.2, 0.4)), parse_condition("randomised = true\n" + ASTHMA)
    )
    assert [line.key for line in confounding(options, GAIN, None)] == ["confounding.randomised"]
    assert "chance decided" in options.compare(GAIN).records_note
