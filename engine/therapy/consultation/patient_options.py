"""One patient's recommendation as the shared screen shows it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tandem.engine.conditions.schema import OPTION, STOP_DATE
from tandem.engine.records.decision_points import at_latest_visits
from tandem.engine.records.safety import Mark, reasons
from tandem.engine.text.messages import joined, say
from tandem.engine.therapy.consultation.comparison import Choice, Comparison, Standing
from tandem.engine.therapy.consultation.figures import criterion, figures
from tandem.engine.therapy.ranking.certainty import certainty, turning_point
from tandem.engine.therapy.ranking.recommendation import Recommendation
from tandem.engine.therapy.ranking.recommender import Recommender
from tandem.engine.therapy.ranking.weights import Weights, fits, scaled_criteria, weight_steps


class PatientOptions:
    """Making it asks the models; weighing it does not."""

    def __init__(
        self, recommender: Recommender, visits: pd.DataFrame, cautions: tuple[str, str] = ("", "")
    ) -> None:
        """`visits` are one patient's; the last is the question."""
        self.recommender, self.condition = recommender, recommender.condition
        condition, self._notes = (
            self.condition,
            (*cautions, joined([recommender.training.not_counted])),
        )
        self.question = question = at_latest_visits(visits, condition, recommender.today)
        self._found = found = Recommendation(recommender, question)
        values = {key: estimates.value for key, estimates in found.answers.estimates.items()}
        self._scaled = scaled_criteria(condition, values)[0]
        self._draws = scaled_criteria(condition, values | recommender.pooled.draws(question))
        self._criteria = [criterion(key, item) for key, item in condition.criteria.items()]
        shown = {
            key: figures(recommender, question, key, aspect.quoted_band)
            for key, aspect in condition.aspects.items()
        }
        self._choices = [
            Choice(
                key=key,
                label=option.label,
                drug_class=option.drug_class or "",
                mark=Mark(found.marks[0, place]),
                findings=found.findings[0][key],
                reasons=list(map(str, reasons(found.findings[0][key], condition))),
                tried=("Current" if key in self._current() else "Tried")
                if found.tried[0, place]
                else "",
                figures={aspect: row[key] for aspect, row in shown.items() if key in row},
                facts=option.facts,
                caveats=[],
                standing=None,
            )
            for place, (key, option) in enumerate(condition.options.items())
        ]

    @property
    def open_inputs(self) -> list[str]:
        """The unknown attributes that decide whether some rule applies."""
        free = (choice for choice in self._choices if choice.mark is not Mark.EXCLUDED)
        asked = {
            key for choice in free for finding in choice.findings for key in finding.open_inputs
        }
        return [key for key in self.condition.attributes if key in asked]

    def compare(self, weights: Weights) -> Comparison:
        ranking, excluded = self._found.ranking(weights), self._found.excluded[0]
        fit, rank = ranking.fit[0], ranking.rank[0]
        choices = [
            replace(choice, caveats=list(map(str, gap.reasons(weights))))
            for choice, gap in zip(self._choices, self._found.gaps[0].values(), strict=True)
        ]
        cause = (
            "no_weight"
            if not any(weights.values())
            else "all_excluded"
            if excluded.all()
            else "too_few"
        )
        verdict, turn = say(f"ranking.{cause}"), ""
        if len(ranked := np.argsort(rank)[: np.count_nonzero(~np.isnan(rank))]):
            sure = certainty(fits(self._draws, weights), rank)
            for place in ranked:
                numbers = (
                    float(part[place]) for part in (fit, sure.low, sure.high, sure.chance_first)
                )
                choices[place] = replace(
                    choices[place], standing=Standing(int(rank[place]), *numbers)
                )
            close = [choices[place] for place in ranked if sure.rivals_leader[place]]
            verdict = _verdict([choices[place] for place in ranked], close)
            turn = self._turn(weights) or (
                "" if close or len(ranked) == 1 else say("ranking.steady")
            )
        labels, lacking = map(
            np.array, zip(*((c.label, -len(c.figures)) for c in choices), strict=True)
        )
        in_order = [choices[place] for place in np.lexsort((labels, lacking, rank, excluded))]
        criteria = [replace(item, weight=weights[item.key]) for item in self._criteria]
        return Comparison(criteria, in_order, verdict, turn, *self._notes)

    def _turn(self, weights: Weights) -> str:
        condition, keys = self.condition, list(self.condition.options)
        found = turning_point(
            self._scaled, self._found.excluded[0], keys, weights, weight_steps(condition)
        )
        if found is None:
            return ""
        key, weight, choice = *found[:2], self._choices[keys.index(found[2])]
        move = {"criterion": condition.criteria[key].label, "weight": weight, "now": weights[key]}
        return say("ranking.turn", **move, option=choice.label, is_open=choice.mark is Mark.CHECK)

    def _current(self) -> list[str]:
        last = self.question.earlier.iloc[-1]
        return self.condition.parts_of(last[OPTION]) if pd.isna(last[STOP_DATE]) else []


def _verdict(ranked: list[Choice], close: list[Choice]) -> str:
    leader = ranked[0]
    if close:
        text = say("ranking.close", options=[choice.label for choice in (leader, *close)])
    else:
        key = "ranking.alone" if len(ranked) == 1 else "ranking.leader"
        text = say(key, option=leader.label, is_open=leader.mark is Mark.CHECK)
    unmarked = [choice for choice in ranked if choice.mark is Mark.NONE]
    if leader.mark is Mark.CAUTION and unmarked:
        text += f" {say('ranking.without_caution', option=unmarked[0].label)}"
    return text
