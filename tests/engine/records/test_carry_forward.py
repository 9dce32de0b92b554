import io
from datetime import date, datetime, timedelta
from uuid import uuid4

import pandas as pd
import pytest
import time_machine
from pypdf import PdfReader

from tandem.data.psoriasis import demo
from tandem.data.psoriasis.simulate import simulate
from tandem.engine.goals.tables import assessment_condition
from tandem.engine.records.carry_forward import carried_forward
from tandem.engine.records.courses import Status
from tandem.engine.records.follow_up import awaited, courses_of, treatment_alerts
from tandem.engine.records.outcome_draft import OutcomeDraft
from tandem.engine.records.visit import Visit
from tandem.engine.store.database import FileStore
from tandem.engine.therapy.consultation.decisions import decisions_of, record_decision
from tandem.engine.therapy.consultation.handout import current_handout
from tandem.engine.therapy.consultation.patient_options import PatientOptions
from tandem.engine.therapy.ranking.recommender import recommender_of
from tandem.engine.therapy.ranking.weights import starting_weights
from tests.support.helpers import CONDITION, PSORIASIS, TODAY, ago, clinic_with, visits


def age_after(days, every, first, condition=PSORIASIS, key="age"):
    """Each visit saves what was carried to it."""
    rows = [{"patient": "x", "date": ago(days), key: first}]
    for passed in [*range(every, days, every), days]:
        carried = Visit(condition, "x", ago(days - passed), visits(rows, condition)).values[key]
        rows.append({"patient": "x", "date": ago(days - passed), key: carried})
    return rows[-1][key]


@pytest.mark.parametrize("every", [30, 122, 190, 400])
def test_a_carried_age_keeps_pace_with_the_calendar(every):
    assert age_after(1830, every, 40) == 45
    assert age_after(360, every, 17) == 17
    assert age_after(366, every, 17) == 18
    assert age_after(732, every, 0.5) == pytest.approx(2.5, abs=0.02)


def test_a_childs_age_in_months_and_an_undeclared_age_keep_pace_too():
    assert age_after(366, 14, 30, assessment_condition([]), "age_months") == 42
    assert age_after(1830, 122, 40, CONDITION) == 45


@pytest.mark.parametrize(("corrected", "expected"), [(17, 18), (75, 76)])
def test_a_corrected_age_counts_from_the_correction(corrected, expected):
    rows = [
        {"patient": "x", "date": ago(900), "age": 71},
        {"patient": "x", "date": ago(400), "age": corrected},
        {"patient": "x", "date": TODAY},
    ]
    assert carried_forward(visits(rows), CONDITION)["age"].iloc[-1] == expected


def test_two_years_of_visits(terminal):
    """From 17 to 19, through three courses, a pregnancy and an answer that lapses."""
    start = date(2031, 3, 10)
    rows = simulate(150, 1, start).visits
    clinic = clinic_with(rows, demo.SOURCE, FileStore(terminal.store))
    well = {key: attribute.absent for key, attribute in PSORIASIS.attributes.items()}
    well = {key: value for key, value in well.items() if value}
    passing = {key: well[key] for key in well if PSORIASIS.attributes[key].carry == "ask"}
    marks, ages = {}, {}

    def visit(option=None, outcome=(), reason="", **values):
        today = date.today()
        records = clinic.records(today)
        if outcome:
            draft = OutcomeDraft(courses_of(PSORIASIS, records.visits_of("Ida"), today)[-1])
            for key, value in outcome.items():
                draft.edit(key, today if key == "stop_date" else value)
            draft.save(clinic.store, PSORIASIS, today)
            records = clinic.records(today)
        draft = Visit.of(records, "Ida", today)
        draft.values |= values
        history = draft.with_history(draft.stored_in(records))
        shown = PatientOptions(recommender_of(records), history).compare(
            starting_weights(PSORIASIS)
        )
        form = {"form_id": uuid4(), "note": "", "reason": reason or "A caution is open"}
        record_decision(clinic.store, records, draft, shown, option=option, **form)
        day = (today - start).days
        marks[day], ages[day] = shown.choice("mtx").mark, draft.values["age"]
        # The command, asked by id alone, agrees with the screen.
        asked = terminal("recommend", "psoriasis", terminal.file("patient\nida\n"), "--format=csv")
        table = asked.table.set_index("option")
        assert table["rules"].to_dict() == {choice.key: choice.mark for choice in shown.choices}
        return list(map(str, treatment_alerts(PSORIASIS, history, today)))

    def listed(status):
        courses = recommender_of(clinic.records(date.today())).training.courses
        return "Ida" in set(awaited(courses, PSORIASIS, status)["Patient"])

    good = {"effectiveness": "good", "adverse_event": "no"}
    stop = {"stop_date": True, "stop_reason": "other"}
    with time_machine.travel(datetime(2031, 3, 10, 12)) as clock:

        def wait():
            clock.shift(timedelta(days=122))

        visit("top", reason="Under 18", age=17.0, sex="female", pasi=18.0, **well)
        assert listed(Status.NOT_YET_DUE)
        wait()
        assert listed(Status.DUE)
        visit(outcome={"effectiveness": "bad", "adverse_event": "no"}, pasi=18.0)
        assert not listed(Status.DUE)
        wait()
        visit(pasi=19.0)
        wait()
        visit("mtx", pasi=20.0, dlqi=15.0, **passing)
        wait()
        visit(outcome=good, pasi=4.0)
        wait()
        assert "Methotrexate, is ruled out: Pregnant" in visit(pregnant="yes", pasi=9.0)[0]
        old = next(decision for decision in decisions_of(clinic, "Ida") if decision.option == "mtx")
        assert (
            "Pregnant"
            in PdfReader(io.BytesIO(current_handout(clinic, old)))
            .pages[0]
            .extract_text()
            .split("What matters")[0]
        )
        wait()
        assert visit("czp", outcome=stop, reason="Answers to follow", pasi=15.0) == []
        courses = courses_of(PSORIASIS, clinic.records(date.today()).visits_of("Ida"), date.today())

    assert list(ages.values()) == [17, 17, 17, 18, 18, 18, 19]
    assert list(marks.values()) == [*["excluded"] * 3, "none", "check", "excluded", "excluded"]
    assert [(course.option, (course.started - start).days) for course in courses] == [
        ("top", 0),
        ("mtx", 366),
        ("czp", 732),
    ]
    assert [course.results["pasi_change"].value for course in courses] == [0, 80, None]
    assert pd.Series(
        [len(decision.history) for decision in decisions_of(clinic, "Ida")]
    ).is_monotonic_decreasing
