"""The record of a decision: what was chosen, with everything that was shown at the time."""

from dataclasses import dataclass
from datetime import date, datetime
from importlib.metadata import version
from uuid import UUID

from pydantic import TypeAdapter

from tandem.engine import wording
from tandem.engine.clinic import Clinic, Records
from tandem.engine.conditions.schema import OPTION, OTHER
from tandem.engine.conditions.variables import Value
from tandem.engine.draft import Visit
from tandem.engine.editing import field_label, field_text
from tandem.engine.errors import InputError
from tandem.engine.store.audit import Event
from tandem.engine.store.sql import now, run
from tandem.engine.therapy.comparison import Comparison
from tandem.engine.therapy.follow_up import courses_of
from tandem.engine.therapy.methods import DEFAULT
from tandem.engine.therapy.safety import Mark

MAX_TEXT_LENGTH = 600
NEEDS_REASON = (Mark.EXCLUDED, Mark.CHECK)


@dataclass(frozen=True)
class Input:
    key: str
    value: Value | None
    label: str
    text: str


@dataclass(frozen=True)
class Decision:
    patient: str
    day: date
    recorded_at: datetime  # in UTC
    title: str
    simulated: bool
    option: str | None  # None: no decision yet
    option_label: str
    instructions: list[str]
    note: str
    reason: str  # for going against a rule
    inputs: list[Input]
    history: list[str]
    comparison: Comparison
    provenance: str
    versions: dict[str, str]

    @property
    def title_line(self) -> str:
        return f"{wording.day(self.day)}: {self.option_label}"


_JSON = TypeAdapter(Decision)


def record_decision(
    clinic: Clinic,
    records: Records,
    visit: Visit,
    shown: Comparison,
    *,
    form_id: UUID,
    option: str | None,
    note: str,
    reason: str,
) -> None:
    """Stores the visit, its option and the record together, and only once for a `form_id`."""
    condition = records.condition
    declared = condition.options.get(option or "")
    if option and not declared and option != OTHER:
        raise InputError(f"{option!r} is not one of the options.")
    against_rule = bool(option and declared and shown.choice(option).mark in NEEDS_REASON)
    if against_rule and not reason.strip():
        raise InputError(
            "This option is ruled out, or may be. Write down why it is chosen even so."
        )
    if max(len(note), len(reason)) > MAX_TEXT_LENGTH:
        raise InputError(f"A note or a reason can have up to {MAX_TEXT_LENGTH} characters.")
    details = (declared.route, declared.dosing, declared.monitoring) if declared else ()
    past = visit.stored_in(records)
    decision = Decision(
        patient=visit.patient,
        day=visit.day,
        recorded_at=now(),
        title=condition.title,
        simulated=clinic.simulated,
        option=option,
        option_label=condition.option_label(option) if option else "No decision yet",
        instructions=[line for line in details if line],
        note=note.strip(),
        reason=reason.strip() if against_rule else "",
        inputs=[
            Input(key, value, field_label(condition, key), field_text(condition, key, value))
            for key, value in visit.values.items()
        ],
        history=[
            f"{course.title(condition)}. {course.outcome(condition)}"
            for course in courses_of(condition, visit.with_history(past), visit.day)
        ],
        comparison=shown,
        provenance=condition.provenance,
        versions={
            "Tandem": version("tandem-cds"),
            "method": DEFAULT,
            "condition": condition.digest,
            "records": records.revision,
        },
    )
    with clinic.store.writing(
        Event("recorded a decision", condition.name, visit.patient)
    ) as connection:
        if run(connection, "select_decision_count", id=form_id).fetchall()[0][0]:
            return
        stored = visit.write(connection, {OPTION: option})
        run(
            connection,
            "insert_decision",
            id=form_id,
            now=decision.recorded_at,
            record=_JSON.dump_json(decision).decode(),
            condition=condition.name,
            patient=visit.patient,
            date=visit.day,
        )
    visit.mark_saved(stored)


def decisions_of(clinic: Clinic, patient: str) -> list[Decision]:
    """The latest first."""
    with clinic.store.reading() as connection:
        rows = run(
            connection, "select_decisions", condition=clinic.name, patient=patient
        ).fetchall()
    return [_JSON.validate_json(record) for (record,) in rows]
