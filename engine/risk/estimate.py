"""One patient's risk, with each card's part in it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tandem.engine.conditions.schema import PATIENT
from tandem.engine.conditions.variables import Value
from tandem.engine.records.snapshot import Records
from tandem.engine.records.visit import Visit
from tandem.engine.risk.card import level_among
from tandem.engine.risk.combining import Strategy
from tandem.engine.risk.pool import Pool, counterparts
from tandem.engine.text.language import Language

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
    def is_used(self) -> np.ndarray:
        return (self.each["weight"] > 0).to_numpy()

    def basis(self, language: Language) -> str:
        patients = sum(card.patients for card in self.pool.separate(self.is_used))
        return language.ngettext(
            "From {n} model, made from {patients} patients.",
            "From {n} models, made from {patients} patients.",
            int(self.is_used.sum()),
            patients=language.people(patients),
        )

    def notes(self, language: Language) -> list[str]:
        """How the cards were treated, and what the interval is an interval of."""
        _, is_used = language.gettext, self.is_used
        if not self.has_answer:
            return []
        place = _("The range is for such patients in the place where the model was made.")
        if self.strategy == "adapt":
            return [_("The model with the tightest range for this patient is used."), place]
        if self.pool.recalibration:
            place = _("The range is for such patients in the place that the answer is tuned to.")
        elif not self.pool.overlap[is_used][:, is_used].all():
            place = _(
                "The range is for such patients at one more place like these. "
                "Places differ, so it can be wider than that of each model."
            )
        how = _(
            "A model counts more if it is more sure. If the models do not agree, the range grows."
        )
        return [how, place, *self.pool.notes(language)]

    def warning(self, language: Language) -> str:
        outside = list(self.each.loc[self.is_used & (self.each["remark"] != ""), "model"])
        if not outside:
            return ""
        return language.gettext(
            "This patient is outside the range of {models}. The figure may be far off. "
            "Check the values and their units.",
            models=language.listed(outside),
        )


def likely(row: pd.Series, language: Language) -> str:
    span = language.span(*map(language.count_in_100, row[["low", "high"]]))
    return language.gettext("likely {span}", span=span)


def interval_note(language: Language) -> str:
    return language.gettext(
        "“Likely” gives the 95% range. Models from other places may not hold here."
    )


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
