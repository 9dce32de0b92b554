"""One patient's risk, in the words of the screen and the print-out."""

from dataclasses import dataclass
from datetime import date

import pandas as pd

from tandem.engine.common.names import folded
from tandem.engine.conditions.schema import PATIENT
from tandem.engine.conditions.variables import Value
from tandem.engine.records.snapshot import Records
from tandem.engine.records.visit import Visit
from tandem.engine.risk.combining import Strategy
from tandem.engine.risk.pool import Pool, difference
from tandem.engine.text import wording
from tandem.engine.text.icon_array import icon_array
from tandem.engine.text.pdf import PrintSection, sheet

WHY = {
    "pooled": "A model counts by how sure it is for this patient. Disagreement widens the range.",
    "adapt": "The model with the narrowest range for this patient is used.",
}
RISK_NOTE = "“Likely” gives the 95% interval. Models from other places may not hold here."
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
        kinds = {key: float if own.type == "number" else "str" for key, own in variables.items()}
        row = pd.DataFrame([known | {PATIENT: ""}]).astype(kinds)
        each = pool.answers_of_each(row, strategy).assign(
            patients=[own.patients for own in pool.cards]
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
    def basis(self) -> str:
        used = self.each[self.each["weight"] > 0]
        models = f"{len(used)} model{'s' * (len(used) > 1)}"
        return f"From {models}, made from {wording.head_count(used['patients'].sum())}."

    @property
    def warning(self) -> str:
        used = self.each[(self.each["weight"] > 0) & (self.each["remark"] != "")]
        if used.empty:
            return ""
        return (
            f"This patient is outside the range of {wording.listed(list(used['model']))}, "
            "so the figure may be far off. Check the values and their units."
        )


def likely(row: pd.Series) -> str:
    return "likely " + wording.span(*map(wording.count_in_100, row[["low", "high"]]))


def stored_values(pool: Pool, records: Records, patient: str) -> dict[str, Value | None]:
    """What a visit today would start from, where it is in the cards' units."""
    visit = Visit(records.condition, patient, records.today, records.visits_of(patient))
    values: dict[str, Value | None] = {}
    for key, own in pool.variables.items():
        if (value := visit.values.get(key)) is not None and key in records.condition.attributes:
            states = {folded(state): state for state in own.states}
            if not difference(own, records.condition.attributes[key]):
                values[key] = states.get(folded(value)) if isinstance(value, str) else value
    return values


def risk_sheet(estimate: RiskEstimate, patient: str, day: date, simulated: bool) -> bytes:
    answer, outcome = estimate.answer, estimate.pool.outcome
    details = [
        f"{own.label}: {wording.value_text(estimate.values[key], own)}"
        for key, own in estimate.pool.variables.items()
    ]
    rows = [
        [
            own["model"],
            "" if pd.isna(own["risk"]) else f"{wording.in_100(own['risk'])}, {likely(own)}",
            wording.people(own["patients"]),
            f"{own['weight']:.0%}",
            own["remark"],
        ]
        for _, own in estimate.each.iterrows()
    ]
    icons = icon_array(answer["risk"], estimate.is_harm) if estimate.suits_icons else ""
    sections = [
        PrintSection("Of 100 people like you", [estimate.basis, estimate.warning], icons=icons),
        PrintSection("Your details", [" · ".join(details)]),
        PrintSection(
            "Each model",
            [WHY[estimate.strategy]],
            ["Model", "Chance", "Patients", "Weight", ""],
            rows,
        ),
    ]
    headline = f"{outcome.title}: {wording.in_100(answer['risk'])} ({likely(answer)})"
    return sheet(
        "Your risk",
        [patient or "New patient", wording.day(day)],
        simulated,
        headline,
        sections,
        RISK_NOTE,
    )
