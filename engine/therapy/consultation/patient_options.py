"""One patient's outlook on every option. Building it asks the models; weighing it does not."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tandem.engine.conditions.schema import OPTION, STOP_DATE
from tandem.engine.records import safety
from tandem.engine.records.decision_points import DecisionPoints, at_latest_visits
from tandem.engine.text import wording
from tandem.engine.therapy.consultation.comparison import Choice, Comparison, Standing
from tandem.engine.therapy.consultation.figures import criterion, figures
from tandem.engine.therapy.ranking.certainty import certainty, turning_point
from tandem.engine.therapy.ranking.evidence_gaps import evidence_gaps
from tandem.engine.therapy.ranking.recommender import Recommender
from tandem.engine.therapy.ranking.weights import (
    Weights,
    fits,
    ranks,
    scaled_criteria,
    weight_steps,
)

STEADY = "No single slider would change which option comes first."


class PatientOptions:
    def __init__(
        self, recommender: Recommender, visits: pd.DataFrame, cautions: tuple[str, str] = ("", "")
    ) -> None:
        """`visits` are one patient's; the last is the question."""
        self.recommender, self.condition = recommender, recommender.condition
        condition, self._cautions = self.condition, cautions
        self.question = question = at_latest_visits(visits, condition, recommender.today)
        answers, self._pending = recommender.answer(question), recommender.training.pending_note
        values = {key: found.value for key, found in answers.estimates.items()}
        self._scaled = scaled_criteria(condition, values)[0]
        self._draws = scaled_criteria(condition, values | recommender.pooled.draws(question))
        self._evidence_gaps = evidence_gaps(recommender.training, question, answers)[0]
        findings = safety.apply_rules(condition, question)[0]
        by_aspect = {
            key: figures(recommender, question, key, aspect.quoted_band)
            for key, aspect in condition.aspects.items()
        }
        self._choices = [
            Choice(
                key=key,
                label=option.label,
                drug_class=option.drug_class or "",
                mark=safety.mark_of(findings[key]),
                findings=findings[key],
                reasons=safety.reasons(findings[key], condition),
                tried=self._tried(question, key),
                figures={aspect: own[key] for aspect, own in by_aspect.items() if key in own},
                facts=option.facts,
                caveats=[],
                standing=None,
            )
            for key, option in condition.options.items()
        ]
        self._excluded = np.array([choice.mark is safety.Mark.EXCLUDED for choice in self._choices])

    @property
    def open_inputs(self) -> list[str]:
        """The unknown attributes that decide whether some rule applies."""
        asked = {
            key
            for choice in self._choices
            if choice.mark is not safety.Mark.EXCLUDED
            for finding in choice.findings
            for key in finding.open_inputs
        }
        return [key for key in self.condition.attributes if key in asked]

    def compare(self, weights: Weights) -> Comparison:
        criteria = [
            criterion(key, item, weights[key]) for key, item in self.condition.criteria.items()
        ]
        keys = list(self.condition.options)
        fit = fits(self._scaled, weights) if any(weights.values()) else np.full(len(keys), np.nan)
        rank = ranks(fit, self._excluded, keys)
        choices = [
            replace(own, caveats=self._evidence_gaps[own.key].reasons(weights))
            for own in self._choices
        ]
        verdict, turn = self._no_ranking(weights), ""
        if not np.isnan(rank).all():
            sure = certainty(fits(self._draws, weights), rank)
            for place in np.flatnonzero(~np.isnan(rank)):
                numbers = (fit, sure.low, sure.high, sure.chance_first)
                standing = Standing(int(rank[place]), *(float(part[place]) for part in numbers))
                choices[place] = replace(choices[place], standing=standing)
            in_order = np.argsort(rank)
            close = [choices[place] for place in in_order if sure.rivals_leader[place]]
            verdict = _verdict(choices[in_order[0]], close, alone=np.nanmax(rank) == 1)
            turn = self._turn(weights) or ("" if close or np.nanmax(rank) == 1 else STEADY)
            unmarked = [
                choices[p]
                for p in in_order
                if choices[p].standing and choices[p].mark is safety.Mark.NONE
            ]
            if choices[in_order[0]].mark is safety.Mark.CAUTION and unmarked:
                verdict += f" Highest without a caution: {unmarked[0].label}."
        order = np.lexsort(
            (
                np.array([own.label for own in choices]),
                np.array([-len(own.figures) for own in choices]),
                rank,
                self._excluded,
            )
        )
        return Comparison(
            criteria,
            [choices[place] for place in order],
            verdict,
            turn,
            *self._cautions,
            self._pending,
        )

    def _no_ranking(self, weights: Weights) -> str:
        if not any(weights.values()):
            return "Give at least one thing some weight to see a ranking."
        if self._excluded.all():
            return "Every option is ruled out for this patient."
        return "Too few similar patients to rank the options."

    def _turn(self, weights: Weights) -> str:
        condition = self.condition
        found = turning_point(
            self._scaled, self._excluded, list(condition.options), weights, weight_steps(condition)
        )
        if found is None:
            return ""
        key, weight, option = found
        mark = next(choice.mark for choice in self._choices if choice.key == option)
        return (
            f"If “{condition.criteria[key].label}” counted {weight:g} instead of {weights[key]:g}, "
            f"{condition.options[option].label} would come first"
            f"{' (check first)' * (mark is safety.Mark.CHECK)}."
        )

    def _tried(self, question: DecisionPoints, key: str) -> str:
        earlier = question.earlier
        own = earlier[[key in self.condition.parts_of(name) for name in earlier[OPTION]]]
        if own.empty:
            return ""
        return (
            "Current"
            if own[STOP_DATE].isna().iloc[-1] and own.index[-1] == earlier.index[-1]
            else "Tried"
        )


def _verdict(leader: Choice, close: list[Choice], alone: bool) -> str:
    if close:
        names = [choice.label for choice in (leader, *close)]
        text = f"Too close to call: {wording.listed(names, most=4)}."
    elif alone:
        text = f"Only {leader.label} can be ranked, so there is nothing to compare it with."
    else:
        doubt = ", if it is not ruled out" if leader.mark is safety.Mark.CHECK else ""
        text = f"{leader.label} has the closest fit with your priorities{doubt}."
    return text
