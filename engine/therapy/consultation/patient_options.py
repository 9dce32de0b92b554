"""One patient's recommendation as the shared screen shows it."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from tandem.engine.conditions.schema import OPTION, STOP_DATE
from tandem.engine.records.decision_points import at_latest_visits
from tandem.engine.records.safety import Mark, reasons
from tandem.engine.text.messages import say
from tandem.engine.therapy.consultation.comparison import Choice, Comparison, Standing, Turn
from tandem.engine.therapy.consultation.figures import criterion, figures, with_differences
from tandem.engine.therapy.consultation.over_time import OverTime
from tandem.engine.therapy.consultation.verdict import verdict_words
from tandem.engine.therapy.methods.pooled.event_model import EventModel
from tandem.engine.therapy.ranking.certainty import Certainty, Verdict
from tandem.engine.therapy.ranking.elicitation import Elicitation
from tandem.engine.therapy.ranking.recommendation import Ranking, Recommendation
from tandem.engine.therapy.ranking.recommender import Recommender
from tandem.engine.therapy.ranking.turning_point import always_leads, turning_point
from tandem.engine.therapy.ranking.weights import (
    Weights,
    scaled_criteria,
    starting_weights,
    weight_steps,
)

MOST_CITED = 6  # per option, so that the print-out stays short


class PatientOptions:
    """Making it asks the models; weighing it does not."""

    def __init__(
        self, recommender: Recommender, visits: pd.DataFrame, cautions: tuple[str, str] = ("", "")
    ) -> None:
        """`visits` are one patient's; the last is the question."""
        self.recommender, self.condition = recommender, recommender.condition
        condition, self._cautions = self.condition, cautions
        self._not_counted, self._trials = recommender.training.notes, recommender.training.trials
        self.question = question = at_latest_visits(visits, condition, recommender.today)
        self.recommendation = found = Recommendation(recommender, question)
        self._scaled = scaled_criteria(condition, found.values)[0]
        self._criteria = [
            criterion(key, item)
            for key, item in (condition.criteria | recommender.training.aspects).items()
        ]
        bands = {key: aspect.quoted_band for key, aspect in condition.aspects.items()}
        self._figures = {
            key: figures(recommender, question, key, band) for key, band in bands.items()
        }
        self._figure_draws = recommender.pooled.draws(question, bands)
        self._over_time = {
            key: OverTime(recommender, question, key)
            for key in condition.events
            # Trials tell the chance by one time, and not how it grows.
            if self._figures[key] and isinstance(recommender.pooled.model(key), EventModel)
        }
        self._compared: dict[str, list[Choice]] = {}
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
                figures={aspect: row[key] for aspect, row in self._figures.items() if key in row},
                facts=option.facts,
                caveats=[],
                standing=None,
                sources=self._sources(key),
                unusual_in=found.gaps[0][key].outside,
            )
            for place, (key, option) in enumerate(condition.options.items())
        ]

    def open_inputs(self, options: Collection[str] | None = None) -> list[str]:
        """The unknown attributes that decide whether a rule applies to these, or to any option."""
        free = (
            choice
            for choice in self._choices
            if (choice.mark is not Mark.EXCLUDED if options is None else choice.key in options)
        )
        asked = {
            key for choice in free for finding in choice.findings for key in finding.open_inputs
        }
        return [key for key in self.condition.attributes if key in asked]

    @property
    def comparable(self) -> dict[str, str]:
        """The labels of the options that others can be compared with."""
        free = (choice for choice in self._choices if choice.mark is not Mark.EXCLUDED)
        return {choice.key: choice.label for choice in free if choice.figures}

    def compare(self, weights: Weights, versus: str | None = None) -> Comparison:
        """An option that is not `comparable` gives way to the default one."""
        found, keys = self.recommendation, list(self.condition.options)
        if versus is None or versus not in self.comparable:
            versus = keys[found.versus()[0]]
        ranking, excluded = found.ranking(weights), found.excluded[0]
        choices = [
            replace(choice, caveats=list(map(str, gap.reasons(weights))))
            for choice, gap in zip(self.compared_with(versus), found.gaps[0].values(), strict=True)
        ]
        cause = "all_excluded" if excluded.all() else "too_few"
        verdict = say(f"ranking.{cause if any(weights.values()) else 'no_weight'}")
        trials = self._trials
        lead, turn, rank, kind, move = "", "", ranking.rank[0], "", None
        if len(places := np.argsort(rank)[: np.count_nonzero(~np.isnan(rank))]):
            sure = found.certainty(weights, ranking)
            for place, standing in self._standings(weights, ranking, sure, places).items():
                choices[place] = replace(choices[place], standing=standing)
            ranked, kind = [choices[place] for place in places], str(sure.verdicts[0])
            verdict, lead = verdict_words(
                Verdict(kind), ranked, sure.is_negligible[0], sure.is_group_ahead(0)
            )
            is_steady = kind == Verdict.CLEAR and len(ranked) > 1 and len(weights) > 1
            move = self._turn(weights)
            turn = self._turn_words(move, weights) if move else say("ranking.steady") * is_steady
        labels, lacking = [c.label for c in choices], [-len(c.figures) for c in choices]
        return Comparison(
            [replace(item, weight=weights[item.key]) for item in self._criteria],
            [choices[place] for place in np.lexsort((labels, lacking, rank, excluded))],
            verdict,
            turn,
            *self._cautions,
            not_counted=self._not_counted,
            lead=lead,
            versus=versus if len(self.comparable) > 1 else None,
            randomised=self.condition.randomised,
            sources_note=say("trials.updated", day=trials.updated) if trials else "",
            kind=kind,
            turn=move,
        )

    def citations(self, option: str) -> list[str]:
        figures = {key: row.get(option) for key, row in self._figures.items()}
        backed = [key for key, figure in figures.items() if figure and figure.trials]
        return self._trials.citations(option, backed) if backed and self._trials else []

    def _sources(self, option: str) -> str:
        if not (cited := self.citations(option)):
            return ""
        return say("trials.cited", citations=cited[:MOST_CITED], more=len(cited[MOST_CITED:]))

    def compared_with(self, versus: str) -> list[Choice]:
        if versus not in self._compared:
            keys = list(self.condition.options)
            shown = {
                key: with_differences(
                    aspect, self._figures[key], keys, self._figure_draws.get(key), versus
                )
                for key, aspect in self.condition.aspects.items()
            }
            shown |= {
                key: curves.added_to(shown[key], versus) for key, curves in self._over_time.items()
            }
            self._compared[versus] = [
                replace(choice, figures={key: shown[key][choice.key] for key in choice.figures})
                for choice in self._choices
            ]
        return self._compared[versus]

    def _standings(
        self, weights: Weights, ranking: Ranking, sure: Certainty, places: np.ndarray
    ) -> dict[int, Standing]:
        (low,), (high,) = sure.fit_interval
        return {
            place: Standing(
                int(ranking.rank[0, place]),
                float(ranking.fit[0, place]),
                float(low[place]),
                float(high[place]),
                float(sure.chance_first[0, place]) if len(places) > 1 else None,
                bool(sure.is_leading[0, place]),
                {
                    key: round(100 * score)
                    for key, score in zip(weights, self._scaled[place], strict=True)
                    if weights[key]
                },
            )
            for place in places
        }

    def _turn(self, weights: Weights) -> Turn | None:
        keys, steps = list(self.condition.options), weight_steps(self.condition)
        found = turning_point(self._scaled, self.recommendation.excluded[0], keys, weights, steps)
        return Turn(*found) if found else None

    def _turn_words(self, turn: Turn, weights: Weights) -> str:
        choice = next(choice for choice in self._choices if choice.key == turn.option)
        return say(
            "ranking.turn",
            criterion=self.condition.criteria[turn.criterion].label,
            weight=turn.weight,
            now=weights[turn.criterion],
            option=choice.label,
            is_open=choice.mark is Mark.CHECK,
        )

    def always_leads(self, comparison: Comparison, varied: Collection[str]) -> bool:
        """Whether the leader stays first while these weights run from a tenth of the top to it."""
        keys, top = list(self.condition.options), weight_steps(self.condition)[-1]
        places = [keys.index(choice.key) for choice in comparison.ranked]
        limits = [
            (min(item.weight, top / 10), top) if item.key in varied else (item.weight,) * 2
            for item in comparison.criteria
        ]
        return always_leads(self._scaled[places], 0, *np.array(limits).T)

    @cached_property
    def elicitation(self) -> Elicitation:
        ranked = ~np.isnan(self.recommendation.ranking(starting_weights(self.condition)).rank[0])
        keys = [
            key for key, has_rank in zip(self.condition.options, ranked, strict=True) if has_rank
        ]
        return Elicitation(self._scaled[ranked], keys, list(self.condition.criteria))

    def _current(self) -> list[str]:
        last = self.question.earlier.iloc[-1]
        return self.condition.parts_of(last[OPTION]) if pd.isna(last[STOP_DATE]) else []
