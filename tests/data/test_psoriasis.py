import numpy as np
import pytest

from tandem.data.psoriasis import demo, outcomes
from tandem.data.psoriasis.simulate import simulate
from tandem.engine.records.courses import find_courses
from tandem.engine.records.decision_points import at_latest_visits
from tandem.engine.records.visit import Visit
from tandem.engine.therapy.consultation.patient_options import PatientOptions
from tandem.engine.therapy.ranking.recommender import recommender_of
from tandem.engine.therapy.ranking.weights import weights_favouring
from tests.support.helpers import PSORIASIS, TODAY, ago


@pytest.fixture(scope="module")
def clinic():
    return simulate(6000, 7, TODAY)


@pytest.fixture(scope="module")
def records(psoriasis_demo):
    return psoriasis_demo.records(TODAY)


def test_the_simulator_is_seeded_and_takes_any_size():
    assert simulate(50, 1, TODAY).visits.equals(simulate(50, 1, TODAY).visits)
    assert not simulate(50, 1, TODAY).visits.equals(simulate(50, 2, TODAY).visits)
    assert simulate(1, 1, TODAY).visits["patient"].nunique() == 1


def test_simulated_visits_import_as_they_are(terminal):
    assert terminal("import", "psoriasis", terminal.file(simulate(300, 1, TODAY).visits)).code == 0


def test_the_cohort_is_like_the_registries(clinic):
    first = clinic.visits.drop_duplicates("patient")
    assert list(first[["age", "bmi", "pasi", "dlqi"]].mean()) == pytest.approx(
        [45, 30.3, 15.5, 16], abs=1
    )
    assert (first["sex"] == "male").mean() == pytest.approx(0.58, abs=0.02)
    assert first["smoking"].isna().mean() == pytest.approx(0.17, abs=0.02)


def test_a_first_treatment_works_about_as_in_its_trials(clinic):
    assert list(outcomes.OPTIONS) == list(PSORIASIS.options)
    truth = outcomes.true_outcomes(clinic.starts.query("line == 0 and not had_biologic")[:400])
    assert truth["adverse_event"].mean(axis=0) == pytest.approx(
        outcomes.TRIALS["adverse_event"], abs=0.03
    )
    courses = find_courses(clinic.visits, PSORIASIS, TODAY)
    naive = courses.outcomes["pasi_change"][~clinic.starts["had_biologic"]].dropna()
    pasi_75 = (naive >= 75).groupby(courses.starts["option"]).mean()
    assert (pasi_75 - outcomes.TRIALS["pasi_75"]).abs().median() < 0.06


def test_the_records_are_confounded_and_incomplete(clinic):
    courses = find_courses(clinic.visits, PSORIASIS, TODAY)
    starts, result = courses.starts, courses.outcomes["effectiveness"]
    pasi = starts["pasi"].groupby(starts["option"].isin(outcomes.BIOLOGICS)).mean()
    switched = starts.duplicated("patient", keep="last")[starts["date"].dt.date < ago(400)]
    assert pasi[True] > pasi[False] + 2
    assert switched[result == 0].mean() > switched[result == 1].mean() + 0.2
    assert set(courses.status["effectiveness"]) == {
        "known",
        "stopped",
        "lost",
        "due",
        "not yet due",
    }


def test_the_demos_estimates_hold_the_simulated_truth(records):
    new = simulate(300, 3, TODAY)
    questions = at_latest_visits(new.visits.drop_duplicates("patient"), PSORIASIS, TODAY)
    for key, truth in outcomes.true_outcomes(new.starts.drop_duplicates("patient")).items():
        found = recommender_of(records).pooled.estimate(key, questions)
        answered = ~np.isnan(found.value)
        assert answered.mean() > 0.9
        assert ((found.low <= truth) & (truth <= found.high))[answered].mean() > 0.9


def test_the_examples_differ_and_follow_their_priorities(records):
    def compared(name, favoured=None):
        stored = records.visits_of(name)
        patient_options = PatientOptions(
            recommender_of(records), Visit(PSORIASIS, name, TODAY, stored).with_history(stored)
        )
        return patient_options.compare(weights_favouring(PSORIASIS, favoured))

    def top(name, favoured=None):
        return tuple(choice.key for choice in compared(name, favoured).ranked[:4])

    assert len({top(name) for name in demo.NOTES}) == len(demo.NOTES)
    assert top("Chidi")[0] != top("Chidi", "adverse_event")[0]
    assert (compared("Alex").kind, compared("Chidi", "adverse_event").kind) == ("clear", "probable")
    assert compared("Bea").choice("mtx").mark == "excluded"
