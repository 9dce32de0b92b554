"""What a board advised, kept apart from the treatment that was then given.

A visit's option is the treatment. Where no advice is stored beside it, it stands for both.
"""

from dataclasses import dataclass
from datetime import date

import pandas as pd

from tandem.engine.common.errors import InputError
from tandem.engine.conditions.schema import DATE, OPTION, PATIENT, Condition
from tandem.engine.conditions.variables import Attribute
from tandem.engine.conditions.visits import as_visits, day_of
from tandem.engine.records import safety
from tandem.engine.records.editing import ConflictError
from tandem.engine.records.snapshot import Records
from tandem.engine.records.visit import Visit
from tandem.engine.store.audit import Event
from tandem.engine.store.consultations import ADVICE, load_visits, save_visits
from tandem.engine.store.database import Store
from tandem.engine.store.sql import Connection, run
from tandem.engine.text.messages import joined

# Each with a patient, a day and an option.
Advice = tuple[tuple[str, date | None, str], ...]


@dataclass(frozen=True)
class BoardDecision:
    day: date | None
    advised: str
    given: str | None


def load_advice(connection: Connection, name: str) -> Advice:
    return tuple(run(connection, "select_advice", condition=name, field=ADVICE).fetchall())


def with_advice(visits: pd.DataFrame, advice: Advice) -> pd.DataFrame:
    """With the column `ADVICE`, which is empty where none is stored."""
    kinds = {PATIENT: "str", DATE: visits[DATE].dtype, ADVICE: "str"}
    stored = pd.DataFrame(list(advice), columns=list(kinds)).astype(kinds)
    return visits.merge(stored, "left", [PATIENT, DATE]).set_axis(visits.index)


def decisions_in(visits: pd.DataFrame) -> list[BoardDecision]:
    """Of one patient's visits with advice. One that only goes on with a treatment has none."""
    rows = visits.dropna(subset=[OPTION, ADVICE], how="all")
    rows = rows[rows[ADVICE].notna() | (rows[OPTION] != rows[OPTION].ffill().shift())]
    return [
        BoardDecision(day_of(day), advised, None if pd.isna(given) else given)
        for day, advised, given in zip(
            rows[DATE], rows[ADVICE].fillna(rows[OPTION]), rows[OPTION], strict=True
        )
    ]


def record_board_decision(
    store: Store, records: Records, visit: Visit, option: str, seen: BoardDecision | None = None
) -> None:
    """The treatment is taken to be as advised, unless it is recorded otherwise.

    `seen` is the day's decision that was on the screen. One that was not is never replaced.
    """
    given = seen.given if seen and seen.given != seen.advised else option
    decision = BoardDecision(visit.day, option, given)
    _record(store, records, visit, decision, seen, "recorded a board's decision")


def record_treatment_given(
    store: Store, records: Records, visit: Visit, given: str | None, seen: BoardDecision
) -> None:
    decision = BoardDecision(visit.day, seen.advised, given)
    _record(store, records, visit, decision, seen, "recorded the treatment given")


def _record(
    store: Store,
    records: Records,
    visit: Visit,
    decision: BoardDecision,
    seen: BoardDecision | None,
    action: str,
) -> None:
    condition = records.condition
    with store.writing(Event(action, condition.name, visit.patient)) as connection:
        visits = load_visits(connection, condition, "" if visit.is_new else visit.patient)
        standing = decisions_in(with_advice(visits, load_advice(connection, condition.name)))
        if next((d for d in standing if d.day == visit.day), None) not in (seen, decision):
            raise ConflictError(
                "Someone else recorded a decision meanwhile, so nothing was saved. Read theirs "
                "first."
            )
        findings = safety.findings_for(condition, visit.with_history(visits), records.today)
        new = {decision.advised} - {seen and seen.advised} | {decision.given} - {
            seen and seen.given
        }
        for found in (findings.get(option or "", []) for option in new):
            if safety.mark_of(found) in safety.NEEDS_REASON:
                raise InputError(
                    f"{joined(safety.reasons(found, condition))}. To choose it even so, record "
                    "the decision on the Consultation page, which asks for the reason."
                )
        stored = visit.write(connection, {OPTION: decision.given})
        field = {ADVICE: Attribute(label=ADVICE, type="flag")}  # any kind that is kept as text
        form = Condition(name=condition.name, title=ADVICE).model_copy(update={"attributes": field})
        row = pd.DataFrame([{PATIENT: visit.patient, DATE: visit.day, ADVICE: decision.advised}])
        save_visits(connection, form, as_visits(row, form), "app")
    visit.mark_saved(stored)
