"""What the patients behind an estimate are like, and how they fared."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tandem.engine import wording
from tandem.engine.conditions.schema import DATE, PATIENT, SITE, Condition
from tandem.engine.conditions.variables import Variable
from tandem.engine.therapy.bands import bands
from tandem.engine.therapy.recommender import Recommender
from tandem.engine.therapy.situations import HISTORY, LINE, Situations
from tandem.engine.wording import SMALLEST_GROUP

SOURCE_LABELS = {
    LINE: "Earlier treatments on record",
    HISTORY: "How earlier treatments went",
    DATE: "Calendar time",
    SITE: "Site",
}
# A standardised difference from which an option's patients count as different from the rest,
# provided that it is also this many standard errors.
NOTABLE_DIFFERENCE, NOTABLE_ERRORS = 0.3, 3.0


@dataclass(frozen=True)
class Spread:
    """How a group's outcomes fell, worst band first."""

    people: int
    shares: dict[str, float]


@dataclass(frozen=True)
class Trait:
    label: str
    one: str
    other: str


class Neighbourhood:
    def __init__(self, recommender: Recommender, question: Situations, option: str) -> None:
        self._recommender, self._question, self._option = recommender, question, option
        self._condition = recommender.condition
        self._similarity = recommender.neighbours(question, option)
        self._courses = self._similarity.index.to_numpy()
        self._relevance = recommender.relevance(option).sort_values(ascending=False)

    def __len__(self) -> int:
        return len(self._courses)

    def spread(self, key: str) -> Spread | None:
        """None where the group would be too small to show."""
        outcomes = self._recommender.evidence[key].iloc[self._courses].dropna().to_numpy()
        if len(outcomes) < SMALLEST_GROUP:
            return None
        shares = {
            b.label: float(b.holds(outcomes).mean()) for b in bands(self._condition.aspects[key])
        }
        return Spread(len(outcomes), shares)

    def prototype(self, most: int = 7) -> list[Trait]:
        """The patient beside the typical neighbour, in the attributes that matter most."""
        traits = _traits(self._condition)
        patient = _with_line(self._question).iloc[0]
        group = _with_line(self._recommender.starts).iloc[self._courses]
        keys = [
            key
            for key in self._relevance.index
            if key in traits and group[key].count() >= SMALLEST_GROUP
            if key != LINE or not self._recommender.starts.earlier.empty
        ]
        return [
            Trait(
                traits[key].label,
                _text(patient[key], traits[key]),
                _typical(group[key], traits[key]),
            )
            for key in keys[:most]
        ]

    def differences(self) -> list[Trait]:
        """Where all who got this option differ notably from those who got another."""
        starts = _with_line(self._recommender.starts)
        is_own = starts.index.isin(self._recommender.courses_on(self._option))
        is_other = ~is_own & self._recommender.evidence.notna().any(axis=1)
        found = []
        for key, variable in _traits(self._condition).items():
            own, rest = (
                starts[group].dropna(subset=key).drop_duplicates(PATIENT)[key]
                for group in (is_own, is_other)
            )
            if min(len(own), len(rest)) < SMALLEST_GROUP:
                continue
            size, state = _difference(own, rest, variable)
            if size >= max(
                NOTABLE_DIFFERENCE, NOTABLE_ERRORS * np.sqrt(1 / len(own) + 1 / len(rest))
            ):
                texts = (_typical(group, variable, state, mean=True) for group in (own, rest))
                found.append((size, Trait(variable.label, *texts)))
        return [trait for _, trait in sorted(found, key=lambda pair: -pair[0])]

    def unusual(self) -> list[Trait]:
        """Where this patient is like fewer than 5 in 100 of all who got this option."""
        group = _with_line(self._recommender.starts).iloc[
            self._recommender.courses_on(self._option)
        ]
        patient = _with_line(self._question).iloc[0]
        found = []
        for key, variable in _traits(self._condition).items():
            values, own = group[key].dropna(), patient[key]
            if pd.isna(own) or len(values) < SMALLEST_GROUP:
                continue
            if variable.type == "number":
                alike = min((values <= own).mean(), (values >= own).mean())
            else:
                alike = (values == own).mean()
            if alike < 0.05:
                found.append(
                    Trait(variable.label, _text(own, variable), _typical(values, variable))
                )
        return found

    def members(self) -> pd.DataFrame:
        """The neighbours' own rows, under their labels. For the clinician's eyes only."""
        recommender, condition = self._recommender, self._condition
        rows = recommender.starts.rows.iloc[self._courses]
        columns = [
            rows[PATIENT].rename("Patient"),
            self._similarity.rename("Similarity"),
            rows[DATE].dt.date.rename("Started"),
            *(
                recommender.evidence[key]
                .iloc[self._courses]
                .map(aspect.value_of)
                .rename(aspect.label)
                for key, aspect in condition.aspects.items()
            ),
            *(
                rows[key].rename(condition.attributes[key].label)
                for key in self._relevance.index
                if key in rows
            ),
        ]
        table = pd.concat(columns, axis=1).dropna(axis=1, how="all")
        return table.loc[:, ~table.columns.duplicated()]

    def drivers(self, key: str, most: int = 8) -> pd.DataFrame:
        """What moves this patient's estimate away from that of an average patient, and how far."""
        model, condition = self._recommender.model(key), self._condition
        position = list(condition.options).index(self._option)
        moves = model.drivers(self._question, position) if model else pd.Series(dtype=float)
        moves = moves[moves.abs().nlargest(most).index]
        patient = self._question.rows.iloc[0]
        labels = [
            SOURCE_LABELS.get(source)
            or f"{condition.attributes[source].label}: {_text(patient[source], condition.attributes[source])}"
            for source in moves.index
        ]
        scale = 1 if condition.aspects[key].type == "number" else 100
        return pd.DataFrame({"attribute": labels, "shift": scale * moves.to_numpy()})


def _traits(condition: Condition) -> dict[str, Variable]:
    return {**condition.predictors, LINE: Variable(label=SOURCE_LABELS[LINE], type="number")}


def _with_line(situations: Situations) -> pd.DataFrame:
    return situations.rows.assign(**{LINE: situations.earlier_counts.astype(float)})


def _text(value: float | str, variable: Variable) -> str:
    return wording.value_text(None if pd.isna(value) else value, variable)


def _typical(
    values: pd.Series, variable: Variable, state: str | None = None, mean: bool = False
) -> str:
    known = values.dropna()
    if variable.type == "number":
        return wording.value_text(
            float(f"{known.mean() if mean else known.median():.3g}"), variable
        )
    state = state or known.mode().iloc[0]
    return f"{wording.state(state)} ({wording.in_100((known == state).mean())})"


def _difference(own: pd.Series, rest: pd.Series, variable: Variable) -> tuple[float, str | None]:
    """The standardised difference and, for states, the one that is most over-represented."""

    def standardised(a: pd.Series, b: pd.Series) -> float:
        return float((a.mean() - b.mean()) / max(np.sqrt((a.var() + b.var()) / 2), 1e-9))

    if variable.type == "number":
        return abs(standardised(own, rest)), None
    return max((standardised(own == state, rest == state), state) for state in variable.states)
