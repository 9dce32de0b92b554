"""After a save, a tool answers as if it were fitted afresh, and learns no more than it must."""

import gc
from weakref import ref

import pytest
from pandas.testing import assert_frame_equal

import tandem
from tandem.data.goals import simulate as goals
from tandem.data.hearing import simulate as hearing
from tandem.engine.cases import similarities, voting
from tandem.engine.cases.advice import record_board_decision
from tandem.engine.cases.association import Selection
from tandem.engine.cases.board import board_of
from tandem.engine.goals.planning import Plan
from tandem.engine.goals.recommender import goal_recommender
from tandem.engine.goals.records import goals_cache
from tandem.engine.goals.storing import import_goals
from tandem.engine.hearing.assessing import Settings
from tandem.engine.hearing.records import hearing_cache
from tandem.engine.hearing.review import Review
from tandem.engine.hearing.storing import import_hearing
from tandem.engine.hearing.waiting import queue, unranked_queue
from tandem.engine.records.snapshot import condition_cache
from tandem.engine.records.visit import Visit
from tandem.engine.store.database import FileStore
from tandem.engine.store.erasure import erase
from tandem.engine.store.models import discard_models
from tests.support.helpers import TODAY, ago, clinic_with, cohort, hearing_file, visits

CHILD, WAITING = "Demo 003", "Demo 041"


@pytest.fixture
def store(tmp_path):
    return FileStore(tmp_path / "store.duckdb")


@pytest.fixture
def centre(store):
    clinic = goals.simulate(15, 0, TODAY)
    import_goals(store, clinic.assessments, clinic.programme, None)
    return goals_cache(store)


@pytest.fixture
def audiology(store):
    import_hearing(store, hearing_file(hearing.simulate(40, 3, 0, TODAY)))
    return hearing_cache(store)


@pytest.fixture
def tunings(monkeypatch):
    """The number of cases in each tuning of the vote."""
    sizes, tune = [], voting._held_out_losses
    monkeypatch.setattr(similarities, "TREES", 20)
    monkeypatch.setattr(
        voting,
        "_held_out_losses",
        lambda cases, jobs: sizes.append(len(cases)) or tune(cases, jobs),
    )
    return sizes


def suggested(cache):
    return goal_recommender(cache.records()).suggest(*cache.records().of(CHILD))


def test_a_wish_keeps_the_goals_model_and_a_started_goal_does_not(store, centre):
    plan = Plan(store, CHILD)
    for change, is_kept in (
        (lambda goal: plan.wish(*goal, 0), True),
        (lambda goal: plan.accept(goal, TODAY), False),
    ):
        goal = tuple(suggested(centre).loc[0, ["domain", "target"]])
        model = goal_recommender(centre.records()).method("next")
        change(goal)
        assert (goal_recommender(centre.records()).method("next") is model) == is_kept
        assert goal[1] not in set(suggested(centre)["target"])
        assert_frame_equal(suggested(centre), suggested(goals_cache(store)))


def test_only_a_label_retrains_the_hearing_models_and_it_counts_at_once(store, audiology):
    before, settings = audiology.records(), Settings()
    order = list(queue(before, settings)["patient"])
    review = Review.open(before, WAITING, before.days_of(WAITING)[0])
    review.measure("air_right_500", 95.0)
    review.save_tests(store)
    records = audiology.records()
    assert records.predictor("elastic_net") is before.predictor("elastic_net")

    review.findings, review.treatments = ["finding_broadband"], ["treatment_other"]
    review.save_label(store, records, settings, "AB")
    records = audiology.records()
    order.remove(WAITING)
    for kept in (order, order[::-1]):
        listed = unranked_queue(records, kept)
        assert (list(listed["patient"]), "certainty" in listed) == (kept, False)
    assert not records.training_set._derived  # nothing was learned for that
    assert WAITING in records.predictor("elastic_net").training.patients
    assert_frame_equal(queue(records, settings), queue(hearing_cache(store).records(), settings))


def test_an_erased_patient_leaves_the_models(store, centre, audiology):
    def models():
        return goal_recommender(centre.records()).caseload, audiology.records().training

    earlier = list(map(ref, models()))
    erase(store, ["goals", "hearing"], CHILD)
    caseload, training = models()
    gc.collect()
    assert [model() for model in earlier] == [None, None]
    assert CHILD not in {*caseload.children, *training.patients}


def test_the_interface_keeps_its_models_until_an_erasure(store, centre):
    clinic, asked = tandem.open(store.path, on_note=str), centre.records().of(CHILD)[0]
    clinic.goals_suggest(asked, method="popular")
    records = ref(clinic._tool_records(goals_cache))
    assert records()._derived
    clinic.erase(CHILD, "goals")
    gc.collect()
    assert records() is None


@pytest.mark.parametrize(("size", "tuned"), [(40, [40]), (8, [8, 9])])
def test_todays_decision_votes_at_once_and_retunes_only_a_tiny_board(store, tunings, size, tuned):
    rows = cohort(size).assign(date=ago(200))
    cache, asked = clinic_with(rows, store=store), visits(rows.head(3).assign(patient=list("xyz")))

    def answer(cache):
        board = board_of(store, cache.records(TODAY))
        return board.table(asked, "vote", Selection()), len(board.method("vote", Selection()).cases)

    answer(cache)
    visit = Visit.of(cache.records(TODAY), "", TODAY)
    visit.patient, visit.values["age"], visit.values["smoker"] = "A new one", 50.0, "no"
    record_board_decision(store, cache.records(TODAY), visit, "a")
    table, voters = answer(cache)
    assert (tunings, voters) == (tuned, size + 1)
    discard_models(store.path)
    assert_frame_equal(table, answer(condition_cache(store, cache.name))[0])


def test_another_selection_or_process_does_not_test_the_vote_again(store, tunings):
    name = clinic_with(cohort(40), store=store).name
    found = [
        board_of(store, condition_cache(store, name).records(TODAY)).accuracy(selection)[0]
        for selection in (Selection(), Selection(0, 0))
    ]
    assert len(tunings) == 4
    assert_frame_equal(found[0][:1], found[1][:1])
