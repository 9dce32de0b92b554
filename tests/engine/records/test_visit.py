from dataclasses import replace
from uuid import uuid4

import pytest

from tandem.data.psoriasis import demo
from tandem.data.psoriasis.simulate import simulate
from tandem.engine.common.errors import InputError
from tandem.engine.records.courses import Status
from tandem.engine.records.editing import ConflictError, corrections
from tandem.engine.records.follow_up import awaited, courses_of, treatment_alerts
from tandem.engine.records.outcome_draft import OutcomeDraft
from tandem.engine.records.visit import Visit, score_total
from tandem.engine.text import wording
from tandem.engine.therapy.consultation.decisions import (
    MAX_TEXT_LENGTH,
    decisions_of,
    record_decision,
)
from tandem.engine.therapy.consultation.handout import current_handout, handout
from tandem.engine.therapy.consultation.patient_options import PatientOptions
from tandem.engine.therapy.ranking.recommender import recommender_of
from tandem.engine.therapy.ranking.weights import starting_weights
from tests.support.helpers import HOSTILE, PSORIASIS, TODAY, ago, clinic_with, cohort, visits
from tests.support.reading import pdf_text


@pytest.fixture(scope="module")
def background():
    return simulate(150, 1, TODAY).visits.to_dict("records")


@pytest.fixture
def clinic(background):
    start = {"patient": "Eve", "date": ago(120), "option": "ada", "pasi": 20, "sex": "female"}
    return clinic_with([*background, visits([start], PSORIASIS).iloc[0].to_dict()], demo.SOURCE)


def opened(clinic, patient="Eve", **values):
    visit = Visit(PSORIASIS, patient, TODAY, clinic.records(TODAY).visits_of(patient))
    visit.values |= values
    return visit


def running(clinic, patient="Eve"):
    records = clinic.records(TODAY)
    return courses_of(records.condition, records.visits_of(patient), TODAY)[-1]


def assess(clinic, course, **values):
    draft = OutcomeDraft(course)
    for key, value in values.items():
        draft.edit(key, value)
    draft.save(clinic.store, clinic.records(TODAY).condition, TODAY)


def decide(clinic, visit, option, note="", reason="", form_id=None, replaces=None):
    records = clinic.records(TODAY)
    patient_options = PatientOptions(
        recommender_of(records), visit.with_history(records.visits_of(visit.patient))
    )
    shown = patient_options.compare(starting_weights(PSORIASIS))
    record_decision(
        clinic.store,
        records,
        visit,
        shown,
        form_id=form_id or uuid4(),
        replaces=replaces,
        option=option,
        note=note,
        reason=reason,
    )
    return shown


def test_what_is_carried_forward():
    rows = [
        {"patient": "x", "date": ago(1200), "bmi": 30, "diabetes": "no"},
        {"patient": "x", "date": ago(730), "age": 40, "pasi": 9, "diabetes": "yes"}
        | {"pregnant": "yes", "infection": "no"},
    ]
    values = Visit(PSORIASIS, "x", TODAY, visits(rows, PSORIASIS)).values
    known = {key: value for key, value in values.items() if value is not None}
    assert known == {"age": 42, "bmi": 30, "diabetes": "yes", "pregnant": "yes"}


def test_the_pasi_is_the_sum_of_its_parts():
    score = PSORIASIS.attributes["pasi"].score
    grades = {"Head": [1, 1, 1], "Arms": [2, 2, 1], "Trunk": [0, 0, 0], "Legs": [3, 3, 2]}
    assert score_total(score, grades, {"Head": 2, "Arms": 3, "Trunk": 0, "Legs": 4}) == 16.4
    assert score_total(score, dict.fromkeys(grades, [4] * 3), dict.fromkeys(grades, 6)) == 72


def test_todays_score_becomes_the_running_treatments_result(clinic):
    opened(clinic, pasi=5.0).save(clinic.store)
    assert running(clinic).results["pasi_change"].value == 75


def test_a_correction_keeps_the_earlier_value(clinic):
    visit = opened(clinic, pasi=5.0, dlqi=0.0)
    visit.save(clinic.store)
    visit.values |= {"pasi": 6.0, "dlqi": None}
    visit.save(clinic.store)
    changed = corrections(clinic.store, PSORIASIS, "Eve")
    assert changed[["Field", "Earlier value"]].values.tolist() == [["DLQI", "0"], ["PASI", "5"]]
    assert (opened(clinic).values["pasi"], opened(clinic).values["dlqi"]) == (6, None)


def test_the_second_editor_is_told_and_overwrites_nothing(clinic):
    first, second = opened(clinic, pasi=5.0), opened(clinic, dlqi=7.0)
    first.save(clinic.store)
    with pytest.raises(ConflictError, match="PASI is now 5"):
        second.save(clinic.store)
    assert opened(clinic).values["dlqi"] is None
    second.reopened(clinic.records(TODAY), TODAY).save(clinic.store)
    assert (opened(clinic).values["pasi"], opened(clinic).values["dlqi"]) == (5, 7)


def test_the_second_assessor_is_told_too(clinic):
    course = running(clinic)
    assess(clinic, course, effectiveness="good")
    with pytest.raises(ConflictError, match="Response is now good"):
        assess(clinic, course, effectiveness="bad")
    assert running(clinic).results["effectiveness"].value == "good"


@pytest.mark.parametrize(
    ("patient", "values", "message"),
    [
        ("eve", {}, "exists"),
        ("", {}, "an id"),
        ("New", {"age": 430.0}, "Age is 430 years; enter 0 to 120"),
    ],
)
def test_a_bad_new_patient_is_refused(clinic, patient, values, message):
    with pytest.raises(InputError, match=message):
        opened(clinic, patient, **values).save(clinic.store)


def test_an_outcome_leaves_the_due_list_and_changes_the_estimates():
    rows = cohort(30).assign(date=ago(365))
    rows.loc[0, ["gain", "attack"]] = None
    clinic = clinic_with(rows)

    def state():
        records = clinic.records(TODAY)
        due = awaited(recommender_of(records).training.courses, records.condition, Status.DUE)
        return (
            list(due["Patient"]),
            recommender_of(records).pooled.model("attack"),
            recommender_of(records).pooled.model("gain"),
        )

    due, attack, gain = state()
    assert due == ["P00000"]
    assess(clinic, running(clinic, "P00000"), attack="yes")
    due, new_attack, new_gain = state()
    assert due == []
    assert len(new_attack.residuals) == len(attack.residuals) + 1
    assert (new_gain.residuals == gain.residuals).all()


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"effectiveness": "good"}, "too early"),
        ({"adverse_event": "no"}, "too early"),
        ({"stop_date": TODAY}, "date and its reason"),
        ({"stop_date": ago(5), "stop_reason": "other"}, "between the start"),
    ],
)
def test_an_outcome_that_cannot_be_known_is_refused(clinic, values, message):
    decide(clinic, opened(clinic), "other")
    with pytest.raises(InputError, match=message):
        assess(clinic, running(clinic), **values)


def test_a_decision_reads_the_same_after_the_data_changes(clinic):
    shown = decide(clinic, opened(clinic, pasi=12.0), "top", note="Try", reason="Asked for")
    (before,) = decisions_of(clinic, "Eve")
    assert (before.comparison, before.note, running(clinic).option) == (shown, "Try", "top")
    assert ("pasi", 12) in [(entry.key, entry.value) for entry in before.inputs]
    clinic_with(simulate(300, 2, TODAY).visits, demo.SOURCE, clinic.store)
    opened(clinic, pasi=1.0).save(clinic.store)
    assert decisions_of(clinic, "Eve") == [before]


def test_a_form_sent_twice_is_stored_once(clinic):
    visit, form_id = opened(clinic), uuid4()
    for _ in range(2):
        decide(clinic, visit, None, form_id=form_id)
    assert [decision.option_label for decision in decisions_of(clinic, "Eve")] == [
        "No decision yet"
    ]


@pytest.mark.parametrize("pregnant", ["yes", None])
def test_going_against_an_absolute_rule_needs_a_reason(clinic, pregnant):
    with pytest.raises(InputError, match="why it is chosen"):
        decide(clinic, opened(clinic, pregnant=pregnant), "mtx", reason=" ")
    assert (decisions_of(clinic, "Eve"), running(clinic).option) == ([], "ada")
    decide(clinic, opened(clinic, pregnant=pregnant), "mtx", reason="Specialist advice")
    assert decisions_of(clinic, "Eve")[0].reason == "Specialist advice"


def test_the_handout_prints_text_as_text(clinic):
    decide(
        clinic,
        opened(clinic, HOSTILE[:70].strip(), pregnant="yes"),
        "mtx",
        note=HOSTILE,
        reason="= *x*",
    )
    (decision,) = decisions_of(clinic, HOSTILE[:70].strip())
    long = replace(decision, note="word\n" * 120, reason="W" * MAX_TEXT_LENGTH, simulated=True)
    text = pdf_text(handout(decision))
    for expected in (HOSTILE, decision.patient, "= *x*", "Excluded: Pregnant", "in 100"):
        assert "".join(expected.split()) in text
    assert "Simulated" not in text
    assert "Simulateddemo" in pdf_text(handout(long))


def test_one_visitors_demo_writes_reach_nobody_else(psoriasis_demo, tmp_path):
    mine, theirs = (
        psoriasis_demo.on(psoriasis_demo.store.for_visitor()),
        psoriasis_demo.on(psoriasis_demo.store.for_visitor()),
    )
    opened(mine, "Zoe").save(mine.store)
    assert [visitor.records(TODAY).ids.containing("zoe") for visitor in (mine, theirs)] == [
        ["Zoe"],
        [],
    ]
    assert not list(tmp_path.iterdir())


def test_where_both_changed_a_value_the_stored_one_stands(clinic):
    first, second = opened(clinic, pregnant="yes"), opened(clinic, pregnant="no", pasi=4.0)
    first.save(clinic.store)
    merged = second.reopened(clinic.records(TODAY), TODAY)
    assert (merged.values["pregnant"], merged.values["pasi"]) == ("yes", 4)
    assert list(map(str, merged.updates)) == ["Pregnant is now yes; you had no."]


def test_a_running_treatment_that_is_now_ruled_out_is_pointed_out(clinic):
    def alerts(**values):
        history = opened(clinic, **values).with_history(clinic.records(TODAY).visits_of("Eve"))
        return list(map(str, treatment_alerts(PSORIASIS, history, TODAY)))

    assert alerts() == []
    assert alerts(live_vaccine="yes") == [
        "The current treatment, Adalimumab, is ruled out: Live vaccine."
    ]


def printed(clinic, draft=None):
    decision = decisions_of(clinic, "Eve")[0]
    return pdf_text(current_handout(clinic, decision, draft))


@pytest.mark.parametrize("is_saved", [True, False])
def test_the_handout_withholds_dosing_that_a_correction_rules_out(clinic, is_saved):
    dosing = "".join(PSORIASIS.options["mtx"].dosing.split())
    decide(clinic, opened(clinic, pregnant="no"), "mtx", reason="Other answers to follow")
    assert (dosing in printed(clinic), "changedsince" in printed(clinic)) == (True, False)

    corrected = opened(clinic, pregnant="yes")
    if is_saved:
        corrected.save(clinic.store)
    text = printed(clinic, None if is_saved else corrected)
    assert dosing not in text
    assert "Yourrecordhaschangedsincethisdecision" in text
    assert "Ruledout:Pregnant" in text


def test_an_old_handout_warns_of_a_later_pregnancy_and_not_of_a_lapsed_answer(clinic):
    earlier = Visit.of(clinic.records(TODAY), "Eve", ago(30))
    earlier.values["pregnant"] = "no"
    decide(clinic, earlier, "mtx", reason="Other answers to follow")
    assert "changedsince" not in printed(clinic)
    opened(clinic, pregnant="yes").save(clinic.store)
    assert "Ruledout:Pregnant" in printed(clinic)


def test_a_decision_is_refused_if_its_warnings_changed_unseen(clinic):
    records, visit = clinic.records(TODAY), opened(clinic)
    patient_options = PatientOptions(
        recommender_of(records), visit.with_history(records.visits_of("Eve"))
    )
    shown = patient_options.compare(starting_weights(PSORIASIS))
    corrected = Visit.of(records, "Eve", ago(120))
    corrected.values["allergies"] = "Secukinumab"
    corrected.save(clinic.store)
    visit = visit.reopened(clinic.records(TODAY), TODAY)
    with pytest.raises(ConflictError, match="warnings for this option"):
        record_decision(
            clinic.store,
            records,
            visit,
            shown,
            form_id=uuid4(),
            option="sec",
            note="",
            reason="Asked",
        )


@pytest.mark.parametrize("option", ["top", "other"])
def test_a_decision_never_replaces_one_that_was_not_seen(clinic, option):
    first, second = opened(clinic), opened(clinic)
    decide(clinic, first, option, note="First", reason="x")
    with pytest.raises(ConflictError, match="Another decision was recorded"):
        decide(clinic, second, option, note="Second", reason="x")
    (standing,) = decisions_of(clinic, "Eve")
    decide(clinic, second, option, note="Second", reason="x", replaces=standing.id)
    assert [decision.note for decision in decisions_of(clinic, "Eve")] == ["Second", "First"]


def test_a_decision_replaced_the_same_day_is_no_earlier_treatment(clinic):
    visit = opened(clinic)
    decide(clinic, visit, "sec", reason="x")
    decide(clinic, visit, "ada", reason="x", replaces=decisions_of(clinic, "Eve")[0].id)
    (line,) = decisions_of(clinic, "Eve")[0].history
    assert line.startswith(f"Adalimumab, from {wording.day(ago(120))}. ")


def stop_today(clinic):
    assess(clinic, running(clinic), stop_date=TODAY, stop_reason="side effects")


@pytest.mark.parametrize("chosen_before_the_stop", [None, "ada", "sec"])
def test_a_drug_chosen_again_on_the_day_of_its_stop_is_followed_up(clinic, chosen_before_the_stop):
    option = chosen_before_the_stop or "ada"
    if chosen_before_the_stop:
        decide(clinic, opened(clinic), option, reason="x")
    stop_today(clinic)
    assert running(clinic).ended == TODAY

    replaces = next((decision.id for decision in decisions_of(clinic, "Eve")), None)
    decide(clinic, opened(clinic, live_vaccine="yes"), option, reason="x", replaces=replaces)
    records = clinic.records(TODAY)
    assert (running(clinic).started, running(clinic).ended) == (TODAY, None)
    waiting = awaited(recommender_of(records).training.courses, PSORIASIS, Status.NOT_YET_DUE)
    assert list(waiting.query("Patient == 'Eve'")["Started"].dt.date) == [TODAY]
    assert "Live vaccine" in str(treatment_alerts(PSORIASIS, records.visits_of("Eve"), TODAY)[0])


def test_a_change_with_no_first_score_is_not_due_and_says_why(clinic):
    first = Visit.of(clinic.records(TODAY), "Eve", ago(120))
    first.values["pasi"] = None
    first.save(clinic.store)
    assess(clinic, running(clinic), effectiveness="good", adverse_event="no")
    courses = recommender_of(clinic.records(TODAY)).training.courses
    listed = [s for s in Status if "Eve" in set(awaited(courses, PSORIASIS, s)["Patient"])]
    assert listed == [Status.KNOWN, Status.NO_BASELINE]
    assert "as PASI at the start is not recorded" in running(clinic).outcome(PSORIASIS)


def test_a_row_imported_for_today_does_not_hide_an_earlier_pregnancy():
    rows = [
        {"patient": "x", "date": ago(30), "pregnant": "yes"},
        {"patient": "x", "date": TODAY, "pasi": 12},
    ]
    assert Visit(PSORIASIS, "x", TODAY, visits(rows, PSORIASIS)).values["pregnant"] == "yes"


def test_after_a_save_the_screen_holds_what_any_other_would(clinic):
    visit = opened(clinic, sex=None, pasi=3.0)
    visit.save(clinic.store)
    assert visit.values == opened(clinic).values
    assert visit.reopened(clinic.records(TODAY), TODAY).updates == []
