"""What is learned from the children's histories. Each model is fitted when it is first needed."""

from collections.abc import Callable
from functools import cached_property
from typing import Literal

import numpy as np

from tandem.engine.goals.als import Als
from tandem.engine.goals.caseload import Caseload, Moments
from tandem.engine.goals.methods import GoalMethod, NextStep, Popular, Similar, worked_on
from tandem.engine.goals.prognosis import Prognosis
from tandem.engine.goals.records import Histories
from tandem.engine.goals.tables import scores_of
from tandem.engine.measures.folds import at_most

MethodName = Literal["next", "similar", "als", "popular"]
METHODS: dict[MethodName, Callable[[Caseload], GoalMethod]] = {
    "next": NextStep,
    "similar": Similar,
    "als": Als,
    "popular": Popular,
}
# Of a larger clinic, a sample of the children teaches the methods.
MOST_STARTS = 30_000


class GoalModels:
    def __init__(self, histories: Histories) -> None:
        scores = scores_of(histories.assessments)
        everyone = Caseload.of(histories.assessments, histories.programme, histories.goals, scores)
        starts = worked_on(everyone, "target").sum(axis=1)
        taught = np.flatnonzero(starts)
        kept = at_most(taught, int(len(taught) * MOST_STARTS / max(starts.sum(), 1)))
        self.caseload = everyone.take(np.isin(np.arange(len(everyone)), kept))
        self._everyone = everyone
        self._methods: dict[MethodName, GoalMethod] = {}

    def method(self, name: MethodName) -> GoalMethod:
        if name not in self._methods:
            self._methods[name] = METHODS[name](self.caseload)
        return self._methods[name]

    @cached_property
    def prognosis(self) -> Prognosis:
        return Prognosis(self._everyone)

    @cached_property
    def at_assessments(self) -> Moments:
        return self.caseload.at_assessments()
