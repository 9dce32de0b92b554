"""What an evaluation found about the default's figures, and how the screens put it."""

from dataclasses import dataclass
from datetime import date
from typing import Annotated

import pandas as pd
from pydantic import Field, TypeAdapter

from tandem.engine.conditions.schema import Condition
from tandem.engine.records.snapshot import Records
from tandem.engine.store.audit import Event
from tandem.engine.store.database import Store
from tandem.engine.store.revisions import renew
from tandem.engine.store.sql import run
from tandem.engine.text import wording

# A "yes" lapses once the number of consultations has changed by this share.
LAPSES_AFTER = 0.25
# With enough patients any gain is significant, even one too small to matter.
NOTICEABLE = 0.998
UNCHECKED = "Whether these figures beat plain averages here is still to be checked."


@dataclass(frozen=True)
class ErrorRatio:
    """The default's RMSE ÷ a plainer model's on held-out patients, with its 95% interval."""

    ratio: float
    low: float
    high: float
    patients: int

    @property
    def is_a_gain(self) -> bool:
        return self.high < 1 and self.ratio <= NOTICEABLE

    def text(self, plainer: str) -> str:
        return (
            f"The default’s error is {self.ratio:.3f} times that of {plainer} (95% interval "
            f"{self.low:.3f} to {self.high:.3f}; {self.patients:,} held-out patients)."
        )


@dataclass(frozen=True)
class Statement:
    question: str
    answer: str
    detail: str


@dataclass(frozen=True)
class SelfCheck:
    day: date
    condition: str  # its digest
    consultations: int
    prognosis: Annotated[
        ErrorRatio | None, Field(alias="outlook")
    ]  # None: too few patients to tell
    order: ErrorRatio | None
    reordered: float

    @property
    def prognosis_is_personal(self) -> bool:
        return self.prognosis is not None and self.prognosis.is_a_gain

    @property
    def order_is_personal(self) -> bool:
        return self.order is not None and self.order.is_a_gain and self.reordered > 0

    @property
    def statements(self) -> list[Statement]:
        first = wording.in_100(self.reordered) if self.reordered else "none"
        plainer = "the same model with one order for all"
        prognosis = self.prognosis.text("each option’s average") if self.prognosis else ""
        order = f"{self.order.text(plainer)} Another option led for {first}." if self.order else ""
        return [
            _statement("Is the outlook personal?", self.prognosis_is_personal, prognosis),
            _statement("Is the order of the options personal?", self.order_is_personal, order),
        ]

    @property
    def warning(self) -> str:
        """For the shared screen. Empty where both answers are yes."""
        if self.prognosis is None:
            return "This clinic has too few records to tell whether these figures are personal."
        if self.prognosis_is_personal and self.order_is_personal:
            return ""
        if self.prognosis_is_personal:
            return (
                "The order is not shown to be personal: in this clinic’s records, a patient’s "
                "details told how they would do, but not which option suits them."
            )
        figures = "these figures were not clearly more accurate than each option’s average"
        order = "" if self.order_is_personal else ", and their order is not shown to be personal"
        return f"In this clinic’s records, {figures}{order}."

    def is_current(self, condition: Condition, visits: pd.DataFrame) -> bool:
        change = abs(len(visits) - self.consultations)
        return condition.meaning == self.condition and change < LAPSES_AFTER * self.consultations


_JSON = TypeAdapter(SelfCheck)


def save_self_check(store: Store, name: str, verdict: SelfCheck) -> None:
    with store.writing(Event("evaluated the methods", name)) as connection:
        run(
            connection,
            "upsert_verdict",
            condition=name,
            record=_JSON.dump_json(verdict, by_alias=True).decode(),
        )
        renew(connection, name)


def self_check_of(records: Records) -> SelfCheck | None:
    return _JSON.validate_json(records.self_check) if records.self_check else None


def cautions(records: Records) -> tuple[str, str]:
    """A warning that the figures are not personal, and a note that nobody has checked."""
    check = self_check_of(records)
    if check and check.warning:
        return check.warning, ""
    return "", "" if check and check.is_current(records.condition, records.visits) else UNCHECKED


def _statement(question: str, is_so: bool, detail: str) -> Statement:
    if not detail:
        return Statement(question, "Too few patients to tell", "")
    return Statement(question, "Yes" if is_so else "No, not on these records", detail)
