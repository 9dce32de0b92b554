"""What stands behind one option's estimate for one patient."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tandem.engine.conditions.aspects import Aspect
from tandem.engine.conditions.schema import DATE, PATIENT, SITE, Condition
from tandem.engine.measures.survival import EventTimes
from tandem.engine.records.decision_points import HISTORY, LINE, RESULT_ON, DecisionPoints
from tandem.engine.text import wording
from tandem.engine.text.curves import Curve
from tandem.engine.text.messages import say
from tandem.engine.therapy.explanation.time_axis import STEPS_PER_TICK, head_counts, time_axis
from tandem.engine.therapy.ranking.recommender import Recommender
from tandem.engine.therapy.training import characteristics

SOURCE_LABELS = {
    LINE: "Number of earlier treatments",
    HISTORY: "How earlier treatments went",
    DATE: "Calendar time",
    SITE: "Site",
}
MOST_SHOWN = 7


def source_label(condition: Condition, key: str) -> str:
    """For anything that a method compares patients by."""
    if key.startswith(RESULT_ON):
        return f"Earlier result on {condition.option_label(key.removeprefix(RESULT_ON))}"
    return SOURCE_LABELS.get(key) or condition.attributes[key].label


@dataclass(frozen=True)
class Spread:
    """How a group's outcomes fell, worst band first."""

    people: int
    shares: dict[str, float]
    few: set[str]  # bands with too few people to give a share


def _endings(event: Aspect, times: EventTimes) -> list[str | None]:
    return [
        None
        if np.isnan(days)
        else say("records.event", state=event.states[ending], days=days, status="")
        for days, ending in zip(times.days, times.endings, strict=True)
    ]


class Neighbourhood:
    def __init__(self, recommender: Recommender, question: DecisionPoints, option: str) -> None:
        self._recommender, self._question, self._option = recommender, question, option
        self._condition = recommender.condition
        self._similarity = recommender.neighbours(question, option)
        self._courses = self._similarity.index.to_numpy()
        self._by_relevance = recommender.relevance(option).sort_values(ascending=False).index
        self._patient = characteristics.characteristic_rows(question).iloc[0]
        self._starts = recommender.training.characteristics

    def __len__(self) -> int:
        return len(self._courses)

    def spread(self, key: str) -> Spread | None:
        """None where the group would be too small to show."""
        training = self._recommender.training
        outcomes = training.evidence[key].iloc[self._courses].dropna().to_numpy()
        if key in training.times:
            times, day = training.times[key][self._courses], training.aspects[key].period_days
            if not times.reaches(day):
                return None
            # As many events as the group's own Kaplan-Meier estimate stands for.
            people = times.is_known.sum()
            outcomes = 1.0 * (np.arange(people) < round(people * float(times.incidence(day))))
        if len(outcomes) < wording.SMALLEST_GROUP:
            return None
        counts = {
            band.label: band.holds(outcomes).sum() for band in self._condition.aspects[key].bands
        }
        few = {label for label, count in counts.items() if 0 < count < wording.SMALLEST_GROUP}
        shares = {label: count / len(outcomes) for label, count in counts.items()}
        if few:
            # Small groups are all drawn alike, and the others coarsely, so none can be counted.
            small = wording.SMALLEST_GROUP / 2 / len(outcomes)
            rest = [label for label in counts if label not in few]
            room = (1 - small * len(few)) / max(sum(shares[label] for label in rest), 1e-9)
            shares = dict.fromkeys(counts, small) | {
                kept: round(20 * room * shares[kept]) / 20 for kept in rest
            }
        return Spread(len(outcomes), shares, few)

    def curve(self, key: str) -> Curve | None:
        """The group's Kaplan-Meier curve, at the ticks only, so that no single event shows."""
        training = self._recommender.training
        times, days = training.times[key][self._courses], time_axis(training.aspects[key])[1]
        ticks = days[::STEPS_PER_TICK]
        followed = np.array([times.followed(day).sum() for day in ticks])
        reached = ticks[list(map(times.reaches, ticks))]
        if len(reached) < 2:
            return None
        # Fewer than five events are all drawn alike, and head counts are rounded down to fives.
        group = wording.SMALLEST_GROUP
        step, chances = group / times.is_known.sum(), times.incidence(reached)
        chances = np.where((chances > 0) & (chances < step), step / 2, chances.round(2))
        values = np.interp(days[days <= reached[-1]], reached, chances).tolist()
        return Curve(values, values, values, head_counts(followed // group * group))

    def prototype(self) -> list[characteristics.Characteristic]:
        """The patient beside the typical neighbour, in what matters most."""
        keys = [key for key in self._by_relevance if key != LINE or self._starts[LINE].any()]
        group = self._starts.iloc[self._courses]
        return characteristics.beside(self._condition, self._patient, group, keys)[:MOST_SHOWN]

    def unusual(self) -> list[characteristics.Characteristic]:
        """Where this patient is unlike nearly all who got this option."""
        group = self._starts.iloc[self._recommender.training.courses_on(self._option)]
        return characteristics.rare_in(self._condition, self._patient, group)

    def differences(self) -> list[characteristics.Characteristic]:
        return self._recommender.training.differences(self._option)

    def members(self) -> pd.DataFrame:
        """The neighbours' own rows, under their labels. For the clinician's eyes only."""
        attributes, rows = self._condition.attributes, self._starts.iloc[self._courses]
        training = self._recommender.training
        outcomes = training.evidence.iloc[self._courses]
        columns = [
            rows[PATIENT].rename("Patient"),
            self._similarity.round(2).rename("Similarity"),
            rows[DATE].dt.date.rename("Started"),
            *(
                outcomes[key].round(4).map(aspect.value_of).rename(aspect.label)
                for key, aspect in self._condition.untimed_aspects.items()
            ),
            *(
                pd.Series(
                    _endings(training.aspects[key], times[self._courses]),
                    rows.index,
                    name=training.aspects[key].label,
                )
                for key, times in training.times.items()
            ),
            *(
                rows[key].rename(attributes[key].label)
                for key in self._by_relevance
                if key in attributes
            ),
        ]
        table = pd.concat(columns, axis=1).dropna(axis=1, how="all")
        return table.loc[:, ~table.columns.duplicated()]

    def drivers(self, key: str) -> pd.DataFrame:
        """What moves this patient's estimate away from an average patient's, and how far."""
        model, condition = self._recommender.pooled.model(key), self._condition
        position = list(condition.options).index(self._option)
        moves = model.drivers(self._question, position) if model else pd.Series(dtype=float)
        moves = moves[moves.abs().nlargest(MOST_SHOWN).index]
        labels = SOURCE_LABELS | {
            name: f"{attribute.label}: {wording.value_text(self._patient[name], attribute)}"
            for name, attribute in condition.predictors.items()
        }
        scale = condition.aspects[key].display_factor
        return pd.DataFrame(
            {"attribute": moves.index.map(labels), "shift": scale * moves.to_numpy()}
        )
