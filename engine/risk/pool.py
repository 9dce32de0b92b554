"""Cards for one outcome, and what they say about patients."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from itertools import combinations

import numpy as np
import pandas as pd

from tandem.engine.common.errors import InputError
from tandem.engine.common.names import folded
from tandem.engine.conditions.schema import PATIENT
from tandem.engine.conditions.variables import Variable
from tandem.engine.risk.card import Card, Recalibration, level_among
from tandem.engine.risk.combining import LogOdds, Strategy, adapt, pooled
from tandem.engine.text import wording
from tandem.engine.text.language import ENGLISH, Language, language_of
from tandem.engine.text.messages import Message, joined, say

FEW_EVENTS = 10


@dataclass(frozen=True)
class Reading:
    """One card on one patient."""

    lacks: list[str]  # attributes that it needs
    unseen: list[str]  # values that nobody behind it had
    outside: list[str]  # numbers beyond its range

    @property
    def remark(self) -> Message | None:
        if self.lacks:
            return Message("risk.needs", attributes=self.lacks)
        if self.unseen:
            return Message("risk.unseen", values=self.unseen)
        return Message("risk.outside", attributes=self.outside) if self.outside else None


class Pool:
    def __init__(self, cards: Sequence[Card]) -> None:
        for one, other in combinations(cards, 2):
            check_mixable(one, other)
        # The same model twice would pass for twice the evidence.
        distinct = {frozenset(card.coefficients.items()): card for card in cards}
        self.cards = sorted(distinct.values(), key=lambda card: (card.name, card.as_json()))
        names = pd.Series([card.name for card in self.cards])
        numbered = names + " (" + (names.groupby(names).cumcount() + 1).astype("str") + ")"
        self.names = list(names.mask(names.duplicated(keep=False), numbered))
        self.outcome = self.cards[0].outcome
        self.overlap = np.array(
            [[a is b or a.shares_patients_with(b) for b in self.cards] for a in self.cards]
        )

    @cached_property
    def digest(self) -> str:
        models = sorted(sorted(card.coefficients.items()) for card in self.cards)
        return sha256(repr(models).encode()).hexdigest()[:16]

    @cached_property
    def recalibration(self) -> Recalibration | None:
        """The one that all the cards have, if it was made for exactly these cards."""
        found, *others = {card.recalibration for card in self.cards}
        return found if found and not others and found.pool == self.digest else None

    def notes(self, language: Language | None = None) -> list[str]:
        """How the default treats these cards, where that is not plain."""
        language = language or language_of(ENGLISH)
        _, notes = language.gettext, []
        if sharing := [n for n, row in zip(self.names, self.overlap, strict=True) if sum(row) > 1]:
            models = language.listed(sharing)
            notes.append(
                _("Patients who are in more than one of these count once: {models}.", models=models)
            )
        rarer = [min(c.events, c.patients - c.events) for c in self.cards if c.events]
        is_thin = len(rarer) > 1 and sum(n for n in rarer if n < FEW_EVENTS) > sum(rarer) / 2
        if found := self.recalibration:
            count = language.number(found.patients)
            notes.append(
                _(
                    "The answer is tuned to {count} patients of “{records}”.",
                    count=count,
                    records=found.fitted_to,
                )
            )
            return notes
        if is_thin:
            notes.append(
                _("Most of these models rest on few outcomes. The answer may be off by a third.")
            )
        if any(card.recalibration for card in self.cards):
            notes.append(
                _("The models have changed since they were tuned, so that is not applied.")
            )
        return notes

    def separate(self, is_used: np.ndarray) -> list[Card]:
        """Of the marked cards, some that share no patient, with the largest taken first."""
        kept: list[int] = []
        for place in sorted(np.flatnonzero(is_used), key=lambda at: -self.cards[at].patients):
            kept += [int(place)] * (not self.overlap[place, kept].any())
        return [self.cards[place] for place in kept]

    @property
    def variables(self) -> dict[str, Variable]:
        """All that any card uses. No range limits them, as a value outside one is only flagged."""
        found: dict[str, Variable] = {}
        for key, attribute in (pair for card in self.cards for pair in card.attributes.items()):
            known = found.get(key, attribute)
            further = (level for level in attribute.levels if not level_among(level, known.levels))
            found[key] = Variable(
                label=known.label,
                type=attribute.type,
                unit=known.unit,
                levels=(*known.levels, *further),
            )
        return found

    def each(self, rows: pd.DataFrame) -> LogOdds:
        means, variances = zip(*(card.log_odds(rows) for card in self.cards), strict=True)
        return LogOdds(np.column_stack(means), np.column_stack(variances))

    def combined(self, each: LogOdds, strategy: Strategy) -> tuple[LogOdds, np.ndarray]:
        if strategy == "adapt":
            return adapt(each)
        answer, weights = self.uncalibrated(each)
        if found := self.recalibration:
            terms = np.column_stack([np.ones(len(answer.mean)), answer.mean])
            doubt = np.einsum("ij,jk,ik->i", terms, found.covariance, terms)
            answer = LogOdds(
                terms @ [found.intercept, found.slope], found.slope**2 * answer.variance + doubt
            )
        return answer, weights

    def uncalibrated(self, each: LogOdds) -> tuple[LogOdds, np.ndarray]:
        spreads = self._spreads
        # What an attribute explains is judged by the cards that use it, the larger ones more.
        says = ~np.isnan(each.mean) * np.array([card.patients for card in self.cards])
        explained = (
            says
            @ spreads.fillna(0).to_numpy(float)
            / np.maximum(says @ spreads.notna().to_numpy(float), 1)
        )
        return pooled(each, explained @ spreads.isna().to_numpy(float).T, 1.0 * self.overlap)

    def readings(self, rows: pd.DataFrame) -> list[list[Reading]]:
        """By patient and card."""
        found = [[Reading([], [], []) for _ in self.cards] for _ in range(len(rows))]
        for place, card in enumerate(self.cards):
            for key, attribute in card.attributes.items():
                values, is_known = rows[key], rows[key].notna().to_numpy()
                for row in np.flatnonzero(~is_known):
                    found[row][place].lacks.append(attribute.label)
                if attribute.range:
                    for row in np.flatnonzero(is_known & ~values.between(*attribute.range)):
                        found[row][place].outside.append(attribute.label)
                    for row in np.flatnonzero(attribute.is_far_off(values)):
                        found[row][place].unseen.append(
                            say("risk.far_off", label=attribute.label, value=values.iloc[row])
                        )
                else:
                    for row in np.flatnonzero(is_known & (attribute.places(values) < 0)):
                        found[row][place].unseen.append(
                            f"{attribute.label}: {wording.state(values.iloc[row])}"
                        )
        return found

    def answers(self, rows: pd.DataFrame, strategy: Strategy) -> pd.DataFrame:
        """A row per patient."""
        answer, weights = self.combined(self.each(rows), strategy)
        notes = [self._notes(*pair) for pair in zip(self.readings(rows), weights, strict=True)]
        table = _risk_table(rows[PATIENT].to_numpy(), answer)
        return table.join(pd.DataFrame(notes, columns=["model", "left_out", "outside", "advice"]))

    def answers_of_each(self, rows: pd.DataFrame, strategy: Strategy) -> pd.DataFrame:
        """A row per patient and card."""
        each = self.each(rows)
        flat = LogOdds(each.mean.ravel(), each.variance.ravel())
        return _risk_table(rows[PATIENT].repeat(len(self.cards)).to_numpy(), flat).assign(
            model=self.names * len(rows),
            weight=self.combined(each, strategy)[1].ravel(),
            remark=[
                joined([reading.remark]) for readings in self.readings(rows) for reading in readings
            ],
        )

    @cached_property
    def _spreads(self) -> pd.DataFrame:
        return pd.DataFrame(
            [{key: card.spread_of(key) for key in card.attributes} for card in self.cards]
        )

    def _notes(self, readings: list[Reading], weights: np.ndarray) -> tuple[str, str, str, str]:
        named = list(zip(self.names, readings, weights, strict=True))
        used = [name for name, _, weight in sorted(named, key=lambda entry: -entry[2]) if weight]
        left_out = [
            f"{name} {reading.remark}"
            for name, reading, _ in named
            if reading.lacks or reading.unseen
        ]
        outside = [
            f"{name}: {say('risk.outside', attributes=reading.outside)}"
            for name, reading, weight in named
            if reading.outside and (weight or reading.unseen)
        ]
        advice = ""
        if not used:
            wanting = [reading.lacks for reading in readings if not reading.unseen]
            advice = say("risk.nobody_alike")
            if wanting:
                advice = say("risk.measure", attributes=min(wanting, key=len))
        return " + ".join(used), "; ".join(left_out), "; ".join(outside), advice


def check_mixable(one: Card, other: Card) -> None:
    both = f"The cards {one.name!r} and {other.name!r} cannot be mixed"
    if one.simulated != other.simulated:
        raise InputError(f"{both}: one of them is simulated.")
    if one.outcome.identity != other.outcome.identity:
        outcomes = (f"{card.outcome.title} ({card.outcome.key})" for card in (one, other))
        raise InputError(f"{both}: their outcomes differ: {' and '.join(outcomes)}.")
    for key in sorted(one.attributes.keys() & other.attributes.keys()):
        if clash := difference(one.attributes[key], other.attributes[key]):
            raise InputError(f"{both}: {key} has {clash}.")


def counterparts(wanted: Mapping[str, Variable], stored: Mapping[str, Variable]) -> dict[str, str]:
    """For each wanted key, the stored one with its key or else its only label, in the same unit."""
    found = {}
    for key, variable in wanted.items():
        named = [other for other in stored if folded(stored[other].label) == folded(variable.label)]
        meant = [key] if key in stored else named
        if len(meant) == 1 and not difference(variable, stored[meant[0]]):
            found[key] = meant[0]
    return found


def difference(one: Variable, other: Variable) -> str:
    """Why a value of the one is no value of the other, if so."""
    kinds = [variable.type.replace("ordinal", "category") for variable in (one, other)]
    if kinds[0] != kinds[1]:
        return f"different types, {one.type} and {other.type}"
    if folded(one.unit) != folded(other.unit):
        return f"different units, {one.unit or 'none'} and {other.unit or 'none'}"
    return ""


def _risk_table(patients: np.ndarray, answer: LogOdds) -> pd.DataFrame:
    return pd.DataFrame(
        {PATIENT: patients, **dict(zip(("risk", "low", "high"), answer.risks, strict=True))}
    )
