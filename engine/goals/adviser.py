"""From a method's scores to suggestions: what is allowed, what the family wants, and why."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from tandem.engine import wording
from tandem.engine.conditions.schema import PATIENT
from tandem.engine.errors import InputError
from tandem.engine.goals.als import Als
from tandem.engine.goals.caseload import Caseload, Moments
from tandem.engine.goals.curriculum import Curriculum
from tandem.engine.goals.mastery import mastery_chances
from tandem.engine.goals.methods import (
    Level,
    Method,
    NextStep,
    Popular,
    Similar,
    at_level,
    worked_on,
)
from tandem.engine.goals.records import GoalRecords
from tandem.engine.goals.tables import DOMAIN, GOAL, TARGET, Goal, scores_of, spelled_as
from tandem.engine.measures.folds import at_most

MethodName = Literal["next", "similar", "als", "popular"]
METHODS: dict[MethodName, Callable[[Caseload], Method]] = {
    "next": NextStep,
    "similar": Similar,
    "als": Als,
    "popular": Popular,
}
# Of a larger clinic, a sample of the children teaches the methods.
MOST_STARTS = 30_000
FEWEST_CHILDREN = wording.SMALLEST_GROUP + 1
ALIKE_BY_PROGRAMME = 20


class Adviser:
    def __init__(self, records: GoalRecords) -> None:
        self.records, self._scores = records, scores_of(records.assessments)
        everyone = Caseload.of(records.assessments, records.programme, records.goals, self._scores)
        starts = worked_on(everyone, "target").sum(axis=1)
        taught = np.flatnonzero(starts)
        kept = at_most(taught, int(len(taught) * MOST_STARTS / max(starts.sum(), 1)))
        self.caseload = everyone.take(np.isin(np.arange(len(everyone)), kept))
        self._everyone, self._curriculum = everyone, Curriculum(records.curriculum, records.goals)
        self._methods: dict[MethodName, Method] = {}

    @property
    def shortfall(self) -> str:
        more = FEWEST_CHILDREN - len(self.caseload)
        return f"Suggestions need the programmes of {more} more children." * (more > 0)

    def method(self, name: MethodName) -> Method:
        if self.shortfall:
            raise InputError(f"{self.shortfall} Add them with `tandem goals import`.")
        if name not in self._methods:
            self._methods[name] = METHODS[name](self.caseload)
        return self._methods[name]

    def suggest(
        self,
        assessments: pd.DataFrame,
        programme: pd.DataFrame,
        name: MethodName = "next",
        top: int = 5,
        level: Level = "target",
    ) -> pd.DataFrame:
        """Up to `top` rows for each child in the two frames."""
        children, asked = self._asked(assessments, programme)
        weights = self._weights(children)
        weights *= self._curriculum.is_open_to(asked.had, asked.mastered)
        if level == "domain":
            weights = np.column_stack(
                [weights[:, own].max(axis=1) for own in self.caseload.in_domain.T]
            )
        is_known = asked.had.any(axis=1) | ~np.isnan(asked.scores).all(axis=1) | (name == "popular")
        scores = self.method(name).scores(asked, level) * weights * is_known[:, None]
        rows = []
        for row, child in enumerate(children):
            best = [
                int(own)
                for own in np.argsort(-scores[row].round(9), stable=True)[:top]
                if scores[row, own] > 0
            ]
            reasons = self._reasons(name, asked.take(slice(row, row + 1)), best, level)
            rows += [
                (child, rank, *own) for rank, own in enumerate(zip(best, reasons, strict=True), 1)
            ]
        table = pd.DataFrame(rows, columns=[PATIENT, "rank", "item", "reason"])
        if level == "domain":
            return table.assign(
                item=self.records.goals[DOMAIN].unique()[table["item"].to_numpy(int)]
            ).rename(columns={"item": DOMAIN})
        table = table.join(self.records.goals.join(self._mastery), on="item")
        return table[
            [
                PATIENT,
                "rank",
                *GOAL,
                "mastery",
                "mastery_low",
                "mastery_high",
                "mastery_n",
                "reason",
            ]
        ]

    def held_back(
        self, assessments: pd.DataFrame, programme: pd.DataFrame, top: int = 5
    ) -> dict[Goal, list[Goal]]:
        """For one child: unrecorded prerequisites, with the suggestions that wait for them."""
        children, asked = self._asked(assessments, programme)
        scores = self.method("next").scores(asked, "target")[0] * self._weights(children)[0]
        goals, waiting = (
            list(self.records.goals.itertuples(index=False, name=None)),
            dict[Goal, list[Goal]](),
        )
        for target in (own for own in np.argsort(-scores, stable=True)[:top] if scores[own] > 0):
            for need in self._curriculum.lacking(asked.had, asked.mastered, target):
                if not asked.had[0, need]:
                    waiting.setdefault(goals[need], []).append(goals[target])
        return waiting

    @cached_property
    def _mastery(self) -> pd.DataFrame:
        return mastery_chances(self._everyone)

    def _asked(
        self, assessments: pd.DataFrame, programme: pd.DataFrame
    ) -> tuple[pd.Index, Moments]:
        ids, goals = self.records.ids, self.records.goals
        assessments, programme = (
            own.assign(**{PATIENT: ids.respelled(own[PATIENT])}) for own in (assessments, programme)
        )
        asked = Caseload.of(
            assessments.sort_values(PATIENT, kind="stable"),
            spelled_as(programme, goals),
            goals,
            self._scores,
        )
        # A stored child is never their own precedent.
        return asked.children, replace(
            asked.now(), child=self.caseload.children.get_indexer(asked.children)
        )

    def _weights(self, children: pd.Index) -> np.ndarray:
        goals, wishes = self.records.goals, self.records.wishes
        weights = np.ones((len(children), len(goals)))
        for _, own in wishes[wishes[PATIENT].isin(children)].iterrows():
            meant = (goals[DOMAIN] == own[DOMAIN]) & (
                pd.isna(own[TARGET]) or goals[TARGET] == own[TARGET]
            )
            weights[children.get_loc(own[PATIENT]), meant.to_numpy(bool)] *= own["weight"]
        return weights

    def _reasons(
        self, name: MethodName, asked: Moments, items: list[int], level: Level
    ) -> list[str]:
        method, marks = self.method(name), worked_on(self.caseload, level)
        if isinstance(method, NextStep) and level == "target":
            reasons = []
            for target, own in zip(items, method.precedents.examples(asked, items), strict=True):
                group = f"{own.group} most similar children"
                if own.after is not None:
                    before = self.records.goals[TARGET][own.after]
                    group = f"{wording.people(own.group)} children who had “{before}”"
                reasons.append(self._reason(own.followers, group, target, " next"))
            return reasons
        others, group = np.arange(len(marks)) != asked.child[0], "{} children here"
        if isinstance(method, Similar):
            others, group = method.nearest_children(asked)[0] > 0, "{} most similar children"
        elif isinstance(method, Als):
            shared = (marks @ at_level(self.caseload, asked.had, level)[0].astype(float)) / np.sqrt(
                marks.sum(axis=1)
            )
            others &= shared >= np.sort(shared[others])[-min(ALIKE_BY_PROGRAMME, others.sum())]
            group = "{} children with the most similar programmes"
        return [
            self._reason(
                np.flatnonzero(others & marks[:, own]),
                group.format(others.sum()),
                own if level == "target" else None,
            )
            for own in items
        ]

    def _reason(self, followers: np.ndarray, group: str, target: int | None, when: str = "") -> str:
        """A family sees this, so it counts no group of fewer than five."""
        if len(followers) < wording.SMALLEST_GROUP:
            return f"{'A few' if len(followers) else 'None'} of the {group} worked on this{when}."
        opening = f"{len(followers)} of the {group} worked on this{when}"
        if target is None:
            return f"{opening}."
        days = pd.Series(
            (self.caseload.mastered - self.caseload.started)[followers, target]
        ).dropna()
        if len(days) < wording.SMALLEST_GROUP:
            return f"{opening}; {'few' if len(days) else 'none'} have mastered it so far."
        weeks = round(days.median() / 7)
        time = f"in {weeks} weeks" if weeks > 1 else "within about a week"
        return f"{opening}; {len(days)} mastered it, typically {time}."
