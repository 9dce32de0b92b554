"""One patient's risk, with each card's part in it."""

from dataclasses import dataclass

import pandas as pd

from tandem.engine.conditions.schema import PATIENT
from tandem.engine.conditions.variables import Value
from tandem.engine.records.snapshot import Records
from tandem.engine.records.visit import Visit
from tandem.engine.risk.card import level_among
from tandem.engine.risk.combining import Strategy
from tandem.engine.risk.pool import Pool, counterparts
from tandem.engine.text import wording
from tandem.engine.text.messages import Message

# A hundred drawn people look exact, so a very uncertain risk gets none.
WIDEST_FOR_ICONS = 0.6
AT_ONE_PLACE = (
    "The range is for the share of such patients who have the outcome where the model was made."
)
AT_ANY_PLACE = (
    "The range is for the share of such patients who have the outcome at another hospital like "
    "these. Hospitals differ, so it can be wider than any one model’s."
)
AT_THIS_PLACE = (
    "The range is for the share of such patients who have the outcome where the answer was "
    "recalibrated."
)


@dataclass(frozen=True)
class RiskEstimate:
    pool: Pool
    strategy: Strategy
    values: dict[str, Value | None]
    answer: pd.Series
    each: pd.DataFrame

    @classmethod
    def about(
        cls, pool: Pool, values: dict[str, Value | None], strategy: Strategy
    ) -> "RiskEstimate":
        variables = pool.variables
        known = {key: values.get(key) for key in variables}
        kinds = {
            key: float if variable.type == "number" else "str"
            for key, variable in variables.items()
        }
        row = pd.DataFrame([known | {PATIENT: ""}]).astype(kinds)
        each = pool.answers_of_each(row, strategy).assign(
            patients=[card.patients for card in pool.cards]
        )
        return cls(pool, strategy, known, pool.answers(row, strategy).iloc[0], each)

    @property
    def has_answer(self) -> bool:
        return not self.answer["advice"]

    @property
    def suits_icons(self) -> bool:
        return self.has_answer and self.answer["high"] - self.answer["low"] <= WIDEST_FOR_ICONS

    @property
    def is_harm(self) -> bool:
        return self.pool.outcome.better == "no"

    @property
    def basis(self) -> Message:
        is_used = (self.each["weight"] > 0).to_numpy()
        patients = sum(card.patients for card in self.pool.separate(is_used))
        return Message("risk.basis", models=is_used.sum(), patients=patients)

    @property
    def notes(self) -> list[str]:
        """What the interval is an interval of, and how the cards were treated."""
        if not self.has_answer:
            return []
        if self.strategy == "adapt":
            return [AT_ONE_PLACE]
        is_used = (self.each["weight"] > 0).to_numpy()
        place = AT_ONE_PLACE if self.pool.overlap[is_used][:, is_used].all() else AT_ANY_PLACE
        return [AT_THIS_PLACE if self.pool.recalibration else place, *self.pool.notes]

    @property
    def warning(self) -> Message | None:
        outside = self.each.loc[(self.each["weight"] > 0) & (self.each["remark"] != ""), "model"]
        return Message("risk.warning", models=list(outside)) if len(outside) else None


def likely(row: pd.Series) -> str:
    return "likely " + wording.span(*map(wording.count_in_100, row[["low", "high"]]))


def stored_values(pool: Pool, records: Records, patient: str) -> dict[str, Value | None]:
    """What a visit today would start from, where it is in the cards' units."""
    visit = Visit(records.condition, patient, records.today, records.visits_of(patient))
    values: dict[str, Value | None] = {}
    variables = pool.variables
    for key, stored in counterparts(variables, records.condition.attributes).items():
        if isinstance(value := visit.values.get(stored), str):
            values[key] = level_among(value, variables[key].states)
        elif value is not None:
            values[key] = value
    return values
