"""What an evaluation found about the default's figures, and how the screens put it."""

from dataclasses import dataclass
from datetime import date
from typing import Annotated

from pydantic import Field, TypeAdapter

from tandem.engine.records.snapshot import Records
from tandem.engine.store.audit import Event
from tandem.engine.store.database import Store
from tandem.engine.store.revisions import renew
from tandem.engine.store.sql import run
from tandem.engine.text.messages import joined, say
from tandem.engine.therapy.evaluation.sketch import changed_share, sketch_of
from tandem.engine.therapy.evidence.trials import evidence_of
from tandem.engine.therapy.ranking.recommender import recommender_of

FEWEST_PATIENTS = 30
# A check lapses once this share of the courses is new, gone or different.
LAPSES_AFTER = 0.05
# With enough patients any gain is significant, even one too small to matter.
NOTICEABLE = 0.998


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

    @property
    def gains(self) -> dict[str, float]:
        gains = {"gain": 1 - self.ratio, "low": 1 - self.high, "high": 1 - self.low}
        return gains | {"patients": self.patients}

    def text(self, is_order: bool) -> str:
        return say("check.accuracy", is_order=is_order, **self.gains)


@dataclass(frozen=True)
class Statement:
    question: str
    answer: str
    detail: str

    @property
    def line(self) -> str:
        return f"{self.question} {self.answer}. {self.detail}".strip()


@dataclass(frozen=True)
class SelfCheck:
    day: date
    condition: str  # the digest of its meaning
    consultations: int
    # None: too few patients to tell.
    prognosis: Annotated[ErrorRatio | None, Field(alias="outlook")]
    order: ErrorRatio | None
    reordered: float
    sketch: str = ""
    trials: ErrorRatio | None = None  # beside the default without them
    evidence: str = ""  # the digest of the trials, if any are stored

    @classmethod
    def of(
        cls,
        records: Records,
        prognosis: ErrorRatio | None = None,
        order: ErrorRatio | None = None,
        reordered: float = 0,
        trials: ErrorRatio | None = None,
    ) -> "SelfCheck":
        basis = records.today, records.condition.meaning, len(records.visits)
        return cls(
            *basis, prognosis, order, reordered, sketch_of(records), trials, _trials_digest(records)
        )

    @property
    def prognosis_is_personal(self) -> bool:
        return self.prognosis is not None and self.prognosis.is_a_gain

    @property
    def order_is_personal(self) -> bool:
        return self.order is not None and self.order.is_a_gain and self.reordered > 0

    @property
    def statements(self) -> list[Statement]:
        prognosis = self.prognosis and self.prognosis.text(is_order=False)
        order = self.order and joined(
            [self.order.text(is_order=True), say("check.reordered", share=self.reordered)], " "
        )
        return [
            Statement(
                say(f"check.{key}"),
                say("check.answer", too_few=not detail, is_so=is_so),
                detail or "",
            )
            for key, is_so, detail in (
                ("prognosis", self.prognosis_is_personal, prognosis),
                ("order", self.order_is_personal, order),
            )
        ] + [self._on_trials] * bool(self.evidence)

    @property
    def _on_trials(self) -> Statement:
        found = self.trials
        answer = say(
            "trials.answer",
            too_few=not found,
            helped=found and found.is_a_gain,
            harmed=found and found.low > 1 and found.ratio >= 1 / NOTICEABLE,
        )
        detail = say("trials.accuracy", **found.gains) if found else ""
        return Statement(say("trials.question"), answer, detail)

    @property
    def warning(self) -> str:
        """For the shared screen. Empty where both answers are yes."""
        return "" if self._shortfall == "none" else say(f"check.warning_{self._shortfall}")

    @property
    def advice(self) -> str:
        return say(f"check.advice_{self._shortfall}", fewest=FEWEST_PATIENTS)

    @property
    def _shortfall(self) -> str:
        if self.prognosis is None:
            return "too_few"
        if not self.prognosis_is_personal:
            return "average"
        return "none" if self.order_is_personal else "order"

    def is_current(self, records: Records) -> bool:
        is_alike = changed_share(self.sketch, sketch_of(records)) < LAPSES_AFTER
        basis = records.condition.meaning, _trials_digest(records)
        return is_alike and basis == (self.condition, self.evidence)


def _trials_digest(records: Records) -> str:
    return evidence.digest if (evidence := evidence_of(records)) else ""


_JSON = TypeAdapter(SelfCheck)


def save_self_check(
    store: Store, name: str, verdict: SelfCheck, action: str = "evaluated the methods"
) -> None:
    with store.writing(Event(action, name)) as connection:
        run(
            connection,
            "upsert_verdict",
            condition=name,
            record=_JSON.dump_json(verdict, by_alias=True).decode(),
        )
        renew(connection, name)


def self_check_of(records: Records) -> SelfCheck | None:
    return _JSON.validate_json(records.self_check) if records.self_check else None


def is_checked(records: Records) -> bool:
    return bool((check := self_check_of(records)) and check.is_current(records))


def cautions(records: Records) -> tuple[str, str]:
    """A warning that the figures are not personal, which stands until the next check, and a note
    that they are not checked."""
    if evidence_of(records) and recommender_of(records).training.rests_on_trials:
        return say("trials.alone"), ""
    if (check := self_check_of(records)) and check.warning:
        return check.warning, ""
    return "", "" if is_checked(records) else say("check.unchecked")
