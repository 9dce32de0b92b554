"""The record of a decision: what was chosen, with everything that was shown at the time."""

from dataclasses import dataclass, replace
from datetime import date, datetime
from importlib.metadata import version
from uuid import UUID

import pandas as pd
from pydantic import TypeAdapter

from tandem.engine.common.errors import InputError
from tandem.engine.conditions.schema import OPTION, OTHER, Condition
from tandem.engine.conditions.variables import Value
from tandem.engine.records.cache import RecordCache
from tandem.engine.records.editing import ConflictError, field_label, field_text, values_on
from tandem.engine.records.follow_up import courses_of
from tandem.engine.records.safety import Finding, Mark, findings_for, reasons
from tandem.engine.records.snapshot import Records
from tandem.engine.records.visit import Visit
from tandem.engine.store.audit import Event
from tandem.engine.store.consultations import load_visits
from tandem.engine.store.database import Store
from tandem.engine.store.sql import Connection, now, run
from tandem.engine.text import wording
from tandem.engine.text.messages import Message
from tandem.engine.therapy.consultation.comparison import Comparison
from tandem.engine.therapy.conversation.content import Conversation
from tandem.engine.therapy.methods.registry import DEFAULT

MAX_TEXT_LENGTH = 600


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
    conversation: Conversation | None = None  # the patient's view, where that was recorded
    id: UUID | None = None  # kept beside the record, not in it

    @property
    def title_line(self) -> str:
        return f"{wording.day(self.day)}: {self.option_label}"


_JSON = TypeAdapter(Decision)


def record_decision(
    store: Store,
    records: Records,
    visit: Visit,
    shown: Comparison,
    *,
    form_id: UUID,
    replaces: UUID | None = None,
    option: str | None,
    note: str,
    reason: str,
    conversation: Conversation | None = None,
) -> None:
    """Stores the visit, its option and the record together, and only once for a `form_id`.

    `replaces` is the day's decision that was on the screen. One that was not is never replaced.
    """
    condition = records.condition
    declared = condition.options.get(option or "")
    if option and not declared and option != OTHER:
        raise InputError(f"{option!r} is not one of the options.")
    against_rule = bool(option and declared and shown.choice(option).needs_reason)
    if against_rule and not reason.strip():
        raise InputError(
            "This option is ruled out, or a safety question about it is open. "
            "Write down why it is chosen even so."
        )
    if max(len(note), len(reason)) > MAX_TEXT_LENGTH:
        raise InputError(f"A note or a reason can have up to {MAX_TEXT_LENGTH} characters.")
    details = (declared.route, declared.dosing, declared.monitoring) if declared else ()
    visits = visit.with_history(visit.stored_in(records))
    # What was chosen earlier today is being replaced, so the patient never had it.
    visits.loc[visits.index[-1], OPTION] = None
    day = visit.day or records.today
    decision = Decision(
        patient=visit.patient,
        day=day,
        recorded_at=now(),
        title=condition.title,
        simulated=store.is_simulated,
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
            for course in courses_of(condition, visits, day)
        ],
        comparison=shown,
        provenance=condition.provenance,
        versions={
            "Tandem": version("tandem-cds"),
            "method": DEFAULT,
            "condition": condition.digest,
            "records": records.revision,
        },
        conversation=conversation,
    )
    with store.writing(Event("recorded a decision", condition.name, visit.patient)) as connection:
        earlier = _load(connection, condition.name, visit.patient) if not visit.is_new else []
        if any(other.id == form_id for other in earlier):
            return
        if (latest := decision_on(earlier, day)) and latest.id != replaces:
            raise ConflictError(
                f"Another decision was recorded meanwhile: {latest.option_label}. Yours was not "
                "saved. Read theirs, and record yours again if it should replace it."
            )
        now_stored = load_visits(connection, condition, "" if visit.is_new else visit.patient)
        if option and _newly_found(
            condition, visit.with_history(now_stored), decision, records.today
        ):
            raise ConflictError(
                "The record changed while you had it open, and so did the warnings for this "
                "option. Nothing was saved. Look at them, and then decide again."
            )
        stored = visit.write(connection, {OPTION: option})
        run(
            connection,
            "insert_decision",
            id=form_id,
            now=decision.recorded_at,
            record=_JSON.dump_json(decision, exclude={"id"}).decode(),
            condition=condition.name,
            patient=visit.patient,
            date=visit.day,
        )
    visit.mark_saved(stored)


def decisions_of(cache: RecordCache, patient: str) -> list[Decision]:
    """The latest first."""
    with cache.store.reading() as connection:
        return _load(connection, cache.name, patient)


def decision_on(decisions: list[Decision], day: date | None) -> Decision | None:
    """The one that stands."""
    return next((decision for decision in decisions if decision.day == day), None)


def later_warnings(
    records: Records, decision: Decision, draft: Visit | None = None
) -> list[Message]:
    """What speaks against a decision now and did not then. `draft` may hold unsaved changes."""
    condition, stored = records.condition, records.visits_of(decision.patient)
    if stored.empty:
        raise InputError("This patient has been erased.")
    found: list[Finding] = []
    for day in dict.fromkeys([decision.day, records.today]):
        visit = (
            draft.reopened(records, day)
            if draft and draft.day == day
            else Visit.of(records, decision.patient, day)
        )
        found += [
            finding
            for finding in _newly_found(condition, visit.with_history(stored), decision, day)
            # An answer such as "not pregnant" lapses by itself after the day.
            if day == decision.day or not finding.open_inputs
        ]
    lines = reasons(found, condition)
    recorded = values_on(stored, decision.day) or {}
    if recorded.get(OPTION) != decision.option:
        option = field_text(condition, OPTION, recorded.get(OPTION))
        lines.append(Message("ranking.other_on_record", option=option))
    return lines


def _newly_found(
    condition: Condition, visits: pd.DataFrame, decision: Decision, today: date
) -> list[Finding]:
    """The findings for the chosen option that were not shown with it."""
    shown = {
        (finding.rule, finding.mark)
        for choice in decision.comparison.choices
        if choice.key == decision.option
        for finding in choice.findings
    }
    return [
        finding
        for finding in findings_for(condition, visits, today).get(decision.option or "", [])
        if finding.mark is not Mark.NONE and (finding.rule, finding.mark) not in shown
    ]


def _load(connection: Connection, name: str, patient: str) -> list[Decision]:
    rows = run(connection, "select_decisions", condition=name, patient=patient).fetchall()
    decisions = []
    for key, day, record in rows:
        decision = _JSON.validate_json(record)
        # Stores up to format 5 list a choice that was replaced on the same day as a treatment.
        same_day = f", from {wording.day(decision.day)}"
        history = [line for line in decision.history if same_day not in line]
        decisions.append(replace(decision, id=key, day=day, history=history))  # a visit can move
    return decisions
