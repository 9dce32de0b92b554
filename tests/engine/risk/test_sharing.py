"""Cards that travel between hospitals: what they reveal, how they pool, and how they are tested."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

from tandem.engine.common.errors import InputError
from tandem.engine.io.tables.cells import Conventions
from tandem.engine.risk.card import checked_card, read_card
from tandem.engine.risk.estimate import RiskEstimate, stored_values
from tandem.engine.risk.fitting import EVENT, Cohort, fit_card
from tandem.engine.risk.library import add_card, library_cache, remove_card, set_recalibration
from tandem.engine.risk.pool import Pool
from tandem.engine.risk.published import TypedTerm, typed_card
from tandem.engine.risk.reading import read_patients
from tandem.engine.risk.validation import PoolValidation
from tandem.engine.store.database import MemoryStore
from tandem.engine.text.language import language_of
from tests.support.datasets import IST, on_test_rows
from tests.support.helpers import CONDITION, ROOT, TODAY, clinic_with, cohort, visits, yes_no
from tests.support.hospitals import coverage

EXAMPLE = json.loads((ROOT / "docs/examples/card.json").read_text())
PERSON = {"age": 50.0, "count": 300.0, "sex": "male", "smoker": "no"}

ENGLISH = language_of("en")


def cohort_of(rows):
    return Cohort.of(CONDITION, "attack", visits(rows), TODAY)


def with_risk(size, intercept, slope, seed=0):
    rows = cohort(size)
    chance = expit(intercept + slope * (rows["age"] - 50))
    return rows.assign(attack=yes_no(np.random.default_rng(seed).random(size) < chance))


def typed(outcome, terms, pools=(), name="Typed", intercept="-1"):
    return typed_card(name, "A paper", "800", outcome, TypedTerm("", intercept, ".3"), terms, pools)


def estimate(cards, **values):
    return RiskEstimate.about(Pool(cards), PERSON | values, "pooled")


def width(cards):
    return np.ptp(estimate(cards).answer[["low", "high"]])


def test_a_typed_or_uploaded_card_joins_its_outcome_whichever_is_selected():
    store, first = MemoryStore(), checked_card(EXAMPLE, "")
    add_card(store, typed(("Stroke", "1 year"), []))
    add_card(store, first)
    pools = library_cache(store).records().pools.values()
    add_card(
        store,
        typed(("severe attack", "1 year"), [TypedTerm("Smokes: yes, not no", "1", "1")], pools),
    )
    other = EXAMPLE | {"name": "C", "coefficients": EXAMPLE["coefficients"] | {"age": 0}}
    add_card(store, checked_card(other | {"outcome": EXAMPLE["outcome"] | {"key": "x"}}, ""))
    stroke, attack = library_cache(store).records().pools.values()
    assert (len(stroke.cards), len(attack.cards), list(attack.variables)) == (
        1,
        3,
        ["age", "smoker"],
    )


def test_a_level_matches_as_the_screen_shows_it():
    cards = [
        typed(
            ("Disease", "at once"),
            [TypedTerm(f"Pain: {level}, not none", "1", ".2")],
            (),
            level,
            at,
        )
        for level, at in (("non anginal", "-1"), ("non_anginal", "-2"))
    ]
    (level,) = set(Pool(cards).variables["pain"].levels) - {"none"}
    assert (estimate(cards, pain=level).each["weight"] > 0).all()
    file = pd.DataFrame({"patient": ["a", "b"], "pain": ["non anginal", "non_anginal"]})
    assert list(read_patients(file, Pool(cards), Conventions())[0]["pain"]) == [level] * 2


def test_a_typed_card_finds_the_stored_values_by_their_labels():
    records, unit = clinic_with(cohort(5)).records(TODAY), CONDITION.attributes["count"].unit
    for typed_unit, keys in ((unit, ["cell_count", "smokes"]), ("per litre", ["smokes"])):
        terms = [
            TypedTerm("Cell count", ".001", ".001", typed_unit, "0", "900"),
            TypedTerm("Smokes: yes, not no", "1", ".2"),
        ]
        pool = Pool([typed(("Attack", "1 year"), terms)])
        found = stored_values(pool, records, "P00003")
        assert (list(found), found["smokes"]) == (keys, cohort(5)["smoker"][3])


def test_an_impossible_number_gets_no_risk():
    for card in (checked_card(EXAMPLE, ""), fit_card(cohort_of(cohort(200)), "A", "here")[0]):
        assert [estimate([card], age=age).has_answer for age in (-5, 90)] == [False, True]


def test_cards_from_the_same_patients_count_once():
    rows = cohort(600).assign(site=["North", "South"] * 300)
    ours = cohort_of(rows).kept_in(MemoryStore())
    same = [fit_card(ours, key, "here", ["age", key])[0] for key in ("age", "sex", "smoker")]
    assert width(same) >= min(width([card]) for card in same)
    assert "made from 600 patients" in estimate(same).basis(ENGLISH)
    north, south = (fit_card(local, site, site, ["age"])[0] for site, local in ours.sites.items())
    assert [north.shares_patients_with(card) for card in (south, same[0])] == [False, True]
    assert "made from 600 patients" in estimate([north, south, same[0]]).basis(ENGLISH)
    old = [card.model_copy(update={"source": None}) for card in same]
    assert width(old) == pytest.approx(width(same))
    # The tokens are the same whoever the patients are.
    others = Cohort(CONDITION, "attack", ours.rows[:50], ours.store_made)
    assert fit_card(others, "B", "here")[0].source == same[0].source


@pytest.mark.parametrize("lone", [{"sex": "female"}, {"count": 900}])
def test_a_card_is_the_same_whatever_happened_to_a_patient_who_stands_alone(lone):
    rows, cards = cohort(200).assign(sex="male", count=300), []
    rows.loc[0, list(lone)] = list(lone.values())
    for outcome in ("yes", "no"):
        rows.loc[0, "attack"] = outcome
        card, notes = fit_card(cohort_of(rows), "A", "here")
        cards.append(card)
        assert "under five" in " ".join(notes)
        assert not {"sex=male", "count"} & set(card.coefficients)
    # With the number left out, they are one patient among 200.
    assert cards[0] == cards[1] or "count" in lone


def test_a_backup_is_the_same_source(terminal):
    terminal.load(cohort(60))
    terminal("backup", "copy.duckdb")
    sources = set()
    for store in (terminal.store, "copy.duckdb"):
        terminal("--db", store, "risk", "fit", "asthma", "--aspect", "attack", "--out", "a.json")
        sources.add(read_card(terminal.folder / "a.json").source)
        (terminal.folder / "a.json").unlink()
    assert (len(sources), None in sources) == (1, False)


def test_a_penalised_card_predicts_as_many_events_as_it_saw():
    rows = with_risk(200, -2.5, 0.02)
    rows.loc[rows["smoker"] == "no", "attack"] = "no"
    ours = cohort_of(rows)
    card = fit_card(ours, "A", "here")[0]
    assert "Firth" in card.fitted_by
    assert expit(card.log_odds(ours.rows)[0]).sum() == pytest.approx(card.events)


def test_a_pool_of_cards_with_few_outcomes_says_so():
    for events, count in ((4, 1), (40, 0)):
        cards = [
            typed(("Stroke", "1 year"), [], (), f"C{n}", f"-{n}").model_copy(
                update={"events": events + n}
            )
            for n in (1, 2)
        ]
        assert sum("few outcomes" in note for note in estimate(cards).notes(ENGLISH)) == count


def test_the_countries_cards_give_a_rare_outcome_within_a_tenth(trial_data):
    found = on_test_rows("ist", "second_stroke", IST).iloc[0]
    assert found["mean risk"] == pytest.approx(found["observed"], rel=0.1)


@pytest.mark.parametrize("cards", [2, 3, 4])
def test_the_interval_holds_another_hospitals_risk(cards):
    assert coverage(cards, 0.25)["coverage"] > 0.95
    assert coverage(cards, 1)["coverage"] > 0.9


def test_the_interval_narrows_as_more_cards_agree():
    few, many = (coverage(cards, 0.25) for cards in (2, 30))
    assert many["width"] < few["width"] / 3
    assert 0.9 < many["coverage"] < 0.97


def test_validation_gives_the_usual_measures_and_recalibration_mends_them():
    theirs = fit_card(cohort_of(with_risk(1500, 0, 0.1, 1)), "Theirs", "there", ["age"])[0]
    ours = cohort_of(with_risk(1400, -1, 0.05))
    found = PoolValidation(Pool([theirs]), ours)
    scores, events = theirs.log_odds(ours.rows)[0], ours.rows[EVENT].to_numpy()
    peer = sm.Logit(events, sm.add_constant(scores)).fit(disp=0)
    table = found.summary.set_index("measure")
    assert list(
        table["pool"][["AUC", "calibration slope", "observed ÷ expected"]]
    ) == pytest.approx(
        [roc_auc_score(events, scores), peer.params[1], events.mean() / expit(scores).mean()]
    )
    assert table["high"]["observed ÷ expected"] < 0.8
    assert table["recalibrated"]["observed ÷ expected"] == pytest.approx(1, abs=0.02)
    acts = expit(scores) >= 0.2
    assert found.net_benefit.set_index("threshold")["the pool"][0.2] == pytest.approx(
        np.mean(acts * events) - np.mean(acts * (1 - events)) / 4
    )
    store = MemoryStore()
    add_card(store, theirs)
    set_recalibration(store, Pool([theirs]), found.recalibration())

    def stored():
        return list(library_cache(store).records().cards.values())

    before = logit(estimate([theirs]).answer["risk"])
    assert logit(estimate(stored()).answer["risk"]) == pytest.approx(peer.params @ [1, before])
    add_card(store, fit_card(cohort_of(cohort(90)), "New", "there", ["age"])[0])
    assert "not applied" in estimate(stored()).notes(ENGLISH)[-1]
    with pytest.raises(InputError, match="changed meanwhile"):
        set_recalibration(store, Pool([theirs]), None)
    remove_card(store, list(library_cache(store).records().cards)[1])
    set_recalibration(store, Pool([theirs]), None)
    assert stored() == [theirs]


def test_the_commands_validate_and_recalibrate_but_not_on_a_cards_own_patients(terminal):
    rows = with_risk(300, -1, 0.05)
    terminal.load(rows)
    theirs = fit_card(cohort_of(with_risk(500, 1, 0.05)), "Theirs", "there", ["age"])[0]
    terminal.file(theirs.as_json(), "theirs.json")
    terminal("risk", "fit", "asthma", "--aspect", "attack", "--out", "ours.json")

    def run(command, *options):
        return terminal("risk", command, "asthma", "--aspect", "attack", *options)

    assert "cannot test it" in run("validate", "ours.json").err
    assert "made from these patients: asthma" in run("validate", "ours.json", "theirs.json").err
    assert "first remove" in run("recalibrate", "ours.json", "theirs.json", "--out", "new").err
    assert "these records for" in run("validate", ROOT / "docs/examples/card.json").err
    groups = run("validate", "theirs.json", "--show", "calibration", "--format", "csv").table
    assert list(groups.groupby("model")["n"].sum()) == [300, 300]
    assert run("recalibrate", "theirs.json", "--out", "new").code == 0
    assert read_card(terminal.folder / "new/theirs.json").recalibration
    ran = terminal("risk", "predict", terminal.file(rows), "new/theirs.json", "--format", "csv")
    assert ran.table["risk"].mean() == pytest.approx(
        pd.Series(rows["attack"] == "yes").mean(), abs=0.02
    )
