"""One patient's risk, with each card's part in it."""

from dataclasses import dataclass

import pandas as pd

from tandem.engine.common.names import folded
from tandem.engine.conditions.schema import PATIENT
from tandem.engine.conditions.variables import Value
from tandem.engine.records.snapshot import Records
from tandem.engine.records.visit import Visit
from tandem.engine.risk.combining import Strategy
from tandem.engine.risk.pool import Pool, difference
from tandem.engine.text import wording
from tandem.engine.text.messages import Message

# A hundred drawn people look exact, so a very uncertain risk gets none.
WIDEST_FOR_ICONS = 0.6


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
        used = self.each[self.each["weight"] > 0]
        return Message("risk.basis", models=len(used), patients=used["patients"].sum())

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
    for key, variable in pool.variables.items():
        if (value := visit.values.get(key)) is not None and key in records.condition.attributes:
            states = {folded(state): state for state in variable.states}
            if not difference(variable, records.condition.attributes[key]):
                values[key] = states.get(folded(value)) if isinstance(value, str) else value
    return values
