"""One patient's recommendation as the shared screen shows it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tandem.engine.conditions.schema import OPTION, STOP_DATE
from tandem.engine.records.decision_points import at_latest_visits
from tandem.engine.records.safety import Mark, reasons
from tandem.engine.text.messages import say
from tandem.engine.therapy.consultation.comparison import Choice, Comparison, Standing
from tandem.engine.therapy.consultation.figures import criterion, figures, with_differences
from tandem.engine.therapy.consultation.over_time import OverTime
from tandem.engine.therapy.consultation.verdict import verdict_words
from tandem.engine.therapy.methods.pooled.event_model import EventModel
from tandem.engine.therapy.ranking.certainty import Certainty, Verdict
from tandem.engine.therapy.ranking.recommendation import Ranking, Recommendation
from tandem.engine.therapy.ranking.recommender import Recommender
from tandem.engine.therapy.ranking.turning_point import turning_point
from tandem.engine.therapy.ranking.weights import Weights, scaled_criteria, weight_steps

MOST_CITED = 6  # per option, so that the print-out stays one page


class PatientOptions:
    """Making it asks the models; weighing it does not."""

    def __init__(
        self, recommender: Recommender, visits: pd.DataFrame, cautions: tuple[str, str] = ("", "")
    ) -> None:
        """`visits` are one patient's; the last is the question."""
        self.recommender, self.condition = recommender, recommender.condition
        condition, self._cautions = self.condition, cautions
        self._not_counted = recommender.training.notes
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
            for choice, gap in zip(self._compared_with(versus), found.gaps[0].values(), strict=True)
        ]
        cause = "all_excluded" if excluded.all() else "too_few"
        verdict = say(f"ranking.{cause if any(weights.values()) else 'no_weight'}")
        trials = self.recommender.training.trials
        lead, turn, rank = "", "", ranking.rank[0]
        if len(places := np.argsort(rank)[: np.count_nonzero(~np.isnan(rank))]):
            sure = found.certainty(weights, ranking)
            for place, standing in self._standings(weights, ranking, sure, places).items():
                choices[place] = replace(choices[place], standing=standing)
            ranked, kind = [choices[place] for place in places], Verdict(sure.verdicts[0])
            # Trials often leave a large group, whose last members are ahead of nothing.
            is_group_ahead = trials is None or sure.is_group_ahead(0)
            verdict, lead = verdict_words(kind, ranked, sure.is_negligible[0], is_group_ahead)
            is_steady = kind is Verdict.CLEAR and len(ranked) > 1 and len(weights) > 1
            turn = self._turn(weights) or say("ranking.steady") * is_steady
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
        )

    def _sources(self, option: str) -> str:
        figures = {key: row.get(option) for key, row in self._figures.items()}
        backed = [key for key, figure in figures.items() if figure and figure.trials]
        if not (backed and (trials := self.recommender.training.trials)):
            return ""
        cited = trials.citations(option, backed)
        return say("trials.cited", citations=cited[:MOST_CITED], more=len(cited[MOST_CITED:]))

    def _compared_with(self, versus: str) -> list[Choice]:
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

    def _turn(self, weights: Weights) -> str:
        condition, keys = self.condition, list(self.condition.options)
        found = turning_point(
            self._scaled, self.recommendation.excluded[0], keys, weights, weight_steps(condition)
        )
        if found is None:
            return ""
        key, weight, choice = *found[:2], self._choices[keys.index(found[2])]
        move = {"criterion": condition.criteria[key].label, "weight": weight, "now": weights[key]}
        return say("ranking.turn", **move, option=choice.label, is_open=choice.mark is Mark.CHECK)

    def _current(self) -> list[str]:
        last = self.question.earlier.iloc[-1]
        return self.condition.parts_of(last[OPTION]) if pd.isna(last[STOP_DATE]) else []
