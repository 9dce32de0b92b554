"""Times to an event through the Python interface, beside Kaplan-Meier and the truth."""

import numpy as np
import pandas as pd
import pytest
import tomli_w

import tandem
from tandem.engine.common.errors import InputError
from tandem.engine.conditions.loading import parse_condition
from tandem.engine.therapy.consultation.patient_options import PatientOptions
from tandem.engine.therapy.explanation.neighbourhood import Neighbourhood
from tandem.engine.therapy.methods.pooled import event_model
from tandem.engine.therapy.ranking.recommender import Recommender
from tests.support import survival
from tests.support.helpers import TODAY, visits
from tests.support.survival import RELAPSE, relapses

PATIENT = pd.DataFrame({"patient": ["Q"], "age": [55]})


def store_with(folder, source, rows, notes=None):
    (folder / "c.toml").write_text(source)
    store = tandem.open(folder / "s.duckdb", on_note=[].append if notes is None else notes.append)
    store.import_table(folder / "c.toml", rows)
    return store


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return store_with(tmp_path_factory.mktemp("events"), RELAPSE, relapses(1500))


@pytest.mark.parametrize(("at", "years"), [(None, 2), ("1 year", 1), ("3 years", 3)])
def test_the_chance_at_any_time_is_near_the_truth(store, at, years):
    table = store.recommend("relapse", PATIENT, at=at).set_index("option")
    truth = 1 - pd.Series({"b": 0.75, "a": 0.5}) ** (years / 2)
    assert dict(table["relapse"]) == pytest.approx(dict(truth), abs=0.04)
    assert truth.between(table["relapse_low"], table["relapse_high"]).all()
    assert set(table["verdict"]) == {"clear"}


@pytest.mark.parametrize("at", ["1 month", None])
def test_added_doubt_moves_no_chance_of_an_event(store, tmp_path, monkeypatch, at):
    before = store.recommend("relapse", PATIENT, at=at)
    monkeypatch.setattr(event_model, "OWN_DOUBT", 1.0)
    after = store_with(tmp_path, RELAPSE, relapses(1500)).recommend("relapse", PATIENT, at=at)
    assert (after["relapse_high"] > 1.5 * before["relapse_high"]).all()
    assert list(after["relapse"]) == pytest.approx(list(before["relapse"]), rel=0.02)


def test_no_figure_lies_beyond_the_follow_up(store):
    table = store.recommend("relapse", PATIENT, at="5 years")
    assert table[["relapse", "rank", "relapse_diff"]].isna().all(axis=None)
    assert set(table["reasons"]) == {"Relapse: too few patients were followed for 5 years to say"}
    with pytest.raises(InputError, match="Cannot read 'soon'"):
        store.recommend("relapse", PATIENT, at="soon")


def test_the_papers_methods_allow_for_censoring(store):
    for method in ("base-eff", "dr-gower"):
        table = store.recommend("relapse", PATIENT, method=method).set_index("option")
        assert dict(table["relapse"]) == pytest.approx({"a": 0.5, "b": 0.25}, abs=0.06)


def test_the_evaluation_weights_for_censoring(store):
    (row,) = store.evaluate("relapse", ["pooled"], show="events", jobs=1).to_dict("records")
    assert row["brier"] == pytest.approx((0.25 + 0.1875) / 2, abs=0.012)
    assert row["predicted"] == pytest.approx(row["kaplan_meier"], abs=0.01)
    assert 0.55 < row["concordance"] < 0.65


def test_a_risk_card_is_fitted_at_the_period(tmp_path):
    store = store_with(tmp_path, RELAPSE, relapses(1500))
    store.risk_fit("relapse", "relapse", card := tmp_path / "card.json")
    assert store.risk_predict(PATIENT, [card])["risk"].item() == pytest.approx(0.375, abs=0.03)


def test_a_curve_under_much_doubt_passes_through_each_times_figure(monkeypatch):
    monkeypatch.setattr(event_model, "OWN_DOUBT", 0.7)
    condition = parse_condition(RELAPSE)
    recommender = Recommender(condition, visits(relapses(1500), condition), TODAY)
    question = PatientOptions(recommender, visits(PATIENT, condition)).question
    doubted = recommender.pooled.over_time("relapse", question, np.array([90.0, 730.0]))
    monkeypatch.setattr(event_model, "OWN_DOUBT", 0.0)
    recommender = Recommender(condition, visits(relapses(1500), condition), TODAY)
    plain = recommender.pooled.over_time("relapse", question, np.array([90.0, 730.0]))
    assert doubted.mean(axis=0) == pytest.approx(plain.mean(axis=0), rel=0.02)


def test_curves_end_at_the_figure_and_give_the_time_gained():
    condition = parse_condition(RELAPSE)
    recommender = Recommender(condition, visits(relapses(1500), condition), TODAY)
    options = PatientOptions(recommender, visits(PATIENT, condition))
    figure = options.compare({"relapse": 1}, "a").choice("b").figures["relapse"]
    assert figure.curve.values[-1] == pytest.approx(figure.value, abs=0.003)
    assert (np.diff(figure.curve.values) > 0).all()
    assert figure.curve.followed[0] == str((relapses(1500)["option"] == "b").sum())
    # The true mean times without a relapse are 20.9 and 17.3 months.
    assert float(figure.time_gained.split()[2]) == pytest.approx(3.6, abs=0.8)
    similar = Neighbourhood(recommender, options.question, "a").curve("relapse")
    assert 0.2 < similar.values[-1] < 0.8


def test_an_effect_that_turns_round_over_time_is_followed():
    """Surgery has the more deaths in the first months, and the fewer by five years."""
    random, condition = np.random.default_rng(0), parse_condition(RELAPSE)
    rows = relapses(3000)
    is_early = (rows["option"] == "b") & (random.random(3000) < 0.2)
    time = random.exponential(np.where(is_early, 30, np.where(rows["option"] == "b", 9000, 1500)))
    rows = rows.assign(
        relapse=np.where(time < 2000, "yes", "no"), relapse_time=np.minimum(time, 2000)
    )
    for at, truth in (("6 months", [0.115, 0.216]), ("5 years", [0.704, 0.347])):
        recommender = Recommender(condition, visits(rows, condition), TODAY, at=at)
        options = PatientOptions(recommender, visits(PATIENT, condition))
        assert options.recommendation.values["relapse"][0] == pytest.approx(truth, abs=0.035)


def test_a_competing_death_is_not_counted_as_censoring(trial_data):
    condition, rows = survival.read(*survival.study("mgus2"))
    values = survival.estimates(condition, rows, rows, "progression").value
    assert np.nanmean(values) == pytest.approx(0.10, abs=0.02)


@pytest.mark.parametrize("dated", [True, False])
def test_a_flag_made_from_short_follow_up_gives_no_confident_nonsense(trial_data, tmp_path, dated):
    rows, notes = survival.study("rotterdam")[1], []
    content = survival.described(rows, "hormon", survival.ATTRIBUTES["rotterdam"])
    content["aspects"] = {
        "dead": {"label": "Dead", "type": "flag", "better": "no", "period": "10 years"}
    }
    content["columns"] = {"patient": "pid", "option": "hormon"}
    rows["dead"] = np.select([rows["dtime"] >= 3652, rows["death"] == 1], ["no", "yes"], "")
    rows = rows.assign(date=rows["year"].astype(str) + "-07-01") if dated else rows
    store = store_with(tmp_path, tomli_w.dumps(content), rows, notes)
    woman = {"pid": "Q", "age": 45, "meno": 0, "size": "<=20", "grade": 2, "nodes": 0, "chemo": 0}
    row = store.recommend("study", pd.DataFrame([woman])).set_index("option").loc["0"]
    assert row["dead_low"] < 0.24
    assert row["dead"] < 0.4
    assert "time to the event would settle it" in " ".join(notes)
