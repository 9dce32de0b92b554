"""From a method's scores to suggestions: what is allowed, what the family wants, and why."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tandem.engine.common.errors import InputError
from tandem.engine.conditions.schema import PATIENT
from tandem.engine.goals.caseload import Caseload, Moments
from tandem.engine.goals.curriculum import Curriculum
from tandem.engine.goals.methods import (
    GoalMethod,
    Level,
    NextStep,
    Popular,
    Similar,
    worked_on,
)
from tandem.engine.goals.models import GoalModels, MethodName
from tandem.engine.goals.prognosis import Prognosis
from tandem.engine.goals.reasons import reasons
from tandem.engine.goals.records import GoalRecords
from tandem.engine.goals.tables import (
    DOMAIN,
    GOAL,
    PERSON,
    SEX,
    TARGET,
    Goal,
    assessment_condition,
    placed_among,
    scores_of,
)
from tandem.engine.measures.distance import blocks, far_outside
from tandem.engine.text import wording
from tandem.engine.text.messages import Message

FEWEST_CHILDREN = wording.SMALLEST_GROUP + 1


class GoalRecommender:
    def __init__(self, records: GoalRecords) -> None:
        self.records, self._scores = records, scores_of(records.assessments)
        self._models = records.training_set.derived(GoalModels)
        self.caseload = self._models.caseload
        self.curriculum = Curriculum(records.curriculum, records.goals)
        self._last_asked: tuple[object, object, tuple[pd.Index, Moments]] | None = None

    @property
    def lacking_data(self) -> Message | None:
        more = FEWEST_CHILDREN - len(self.caseload)
        return Message("goals.lacking", more=more) if more > 0 else None

    def method(self, name: MethodName) -> GoalMethod:
        if self.lacking_data:
            raise InputError(f"{self.lacking_data} Add them with `tandem goals import`.")
        return self._models.method(name)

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
        method = self.method(name)
        weights = self._weights(children) * self.curriculum.is_open_to(asked.had, asked.mastered)
        marks = worked_on(self.caseload, "target")
        # A child's own stored start is no ground for a suggestion.
        weights *= marks.sum(axis=0) > marks[asked.child] * (asked.child >= 0)[:, None]
        scores = listed_scores(self.caseload, method, asked, weights, level)
        rows = []
        for row, child in enumerate(children):
            best = _best(scores[row], top)
            alone = asked.take(slice(row, row + 1))
            why = zip(best, reasons(self.caseload, method, alone, best, level), strict=True)
            rows += [(child, rank, *pair) for rank, pair in enumerate(why, 1)]
        table = pd.DataFrame(rows, columns=[PATIENT, "rank", "item", "reason"])
        if level == "domain":
            return table.assign(
                item=self.records.goals[DOMAIN].unique()[table["item"].to_numpy(int)]
            ).rename(columns={"item": DOMAIN})
        chances = self.prognosis.chances(
            asked.take(children.get_indexer(table[PATIENT])), table["item"].to_numpy(int)
        )
        table = table.join(self.records.goals, on="item").join(chances)
        return table[[PATIENT, "rank", *GOAL, *chances, "reason"]]

    def outgrown(self, assessments: pd.DataFrame, programme: pd.DataFrame) -> dict[str, list[Goal]]:
        """By child, the targets that the default takes them to be past, if there are any."""
        (children, asked), method = self._asked(assessments, programme), self.method("next")
        assert isinstance(method, NextStep)
        goals = list(self.records.goals.itertuples(index=False, name=None))
        return {
            child: [goals[target] for target in np.flatnonzero(past)]
            for block in blocks(len(asked), len(method.precedents.moments))
            for child, past in zip(
                children[block],
                method.precedents.caught_up(asked.take(block)).had & ~asked.had[block],
                strict=True,
            )
            if past.any()
        }

    def similar_children(self, patient: str) -> pd.Series:
        """The paper's three, by id, with their cosine similarity to a stored child."""
        asked, method = self._asked(*self.records.of(patient))[1], self.method("similar")
        assert isinstance(method, Similar)
        if not len(asked):
            return pd.Series(dtype=float)
        cosines = pd.Series(method.nearest_children(asked)[0], self.caseload.children)
        return cosines[cosines > 0].sort_values(ascending=False, kind="stable")

    def held_back(
        self, assessments: pd.DataFrame, programme: pd.DataFrame, top: int = 5
    ) -> dict[str, dict[Goal, Goal]]:
        """By child: each unrecorded prerequisite, with the best suggestion that waits for it."""
        children, asked = self._asked(assessments, programme)
        weights = self._weights(children)
        scores = self.method("next").scores(asked, "target") * weights
        goals = list(self.records.goals.itertuples(index=False, name=None))
        waiting: dict[str, dict[Goal, Goal]] = {}
        for row in np.flatnonzero(_is_known(asked)):
            had, mastered = asked.had[[row]], asked.mastered[[row]]
            for target in _best(scores[row], top):
                for need in self.curriculum.lacking(had, mastered, target):
                    if weights[row, need] and not had[0, need]:
                        waiting.setdefault(children[row], {}).setdefault(goals[need], goals[target])
        return waiting

    def unusual(self, assessments: pd.DataFrame, programme: pd.DataFrame) -> dict[str, Message]:
        """By child, a warning that names the scores far beyond those of all the others."""
        children, asked = self._asked(assessments, programme)
        stored, variables = self._models.at_assessments, assessment_condition(self._scores)
        labels = [attribute.label for attribute in variables.attributes.values()]
        values, seen = (
            pd.DataFrame(moments.scores, columns=labels).drop(columns=PERSON[SEX].label)
            for moments in (asked, stored)
        )
        found = {}
        for child, rows in values.set_axis(children).groupby(asked.child):
            for name, is_far in far_outside(rows, seen[stored.child != child]).iterrows():
                if far := list(is_far.index[is_far]):
                    found[name] = Message("goals.unusual", scores=far)
        return found

    def unknown_targets(self, programme: pd.DataFrame) -> list[str]:
        """Those of the programme that no stored record has, and so cannot be kept out."""
        given = placed_among(programme, self.records.goals)[GOAL].drop_duplicates()
        given = given.merge(self.records.goals, how="left_anti")
        return list(given[DOMAIN] + ": " + given[TARGET])

    @property
    def prognosis(self) -> Prognosis:
        return self._models.prognosis

    def _asked(
        self, assessments: pd.DataFrame, programme: pd.DataFrame
    ) -> tuple[pd.Index, Moments]:
        """A page or a command asks several things about the same frames in a row."""
        last = self._last_asked
        if last is None or last[0] is not assessments or last[1] is not programme:
            self._last_asked = last = assessments, programme, self._placed(assessments, programme)
        return last[2]

    def _placed(
        self, assessments: pd.DataFrame, programme: pd.DataFrame
    ) -> tuple[pd.Index, Moments]:
        ids, goals = self.records.ids, self.records.goals
        assessments, programme = (
            frame.assign(**{PATIENT: ids.respelled(frame[PATIENT])})
            for frame in (assessments, programme)
        )
        asked = Caseload.of(
            assessments.sort_values(PATIENT, kind="stable"),
            placed_among(programme, goals),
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
        for _, row in wishes[wishes[PATIENT].isin(children)].iterrows():
            meant = (goals[DOMAIN] == row[DOMAIN]) & (
                pd.isna(row[TARGET]) or goals[TARGET] == row[TARGET]
            )
            weights[children.get_loc(row[PATIENT]), meant.to_numpy(bool)] *= row["weight"]
        return weights


def listed_scores(
    caseload: Caseload, method: GoalMethod, asked: Moments, weights: np.ndarray, level: Level
) -> np.ndarray:
    """What a list is ranked by. `weights` are by child and target, and 0 keeps a target off it."""
    if level == "domain":
        weights = np.column_stack([weights[:, among].max(axis=1) for among in caseload.in_domain.T])
    is_known = _is_known(asked) | isinstance(method, Popular)
    return (method.scores(asked, level) * weights * is_known[:, None]).round(9)


def _is_known(asked: Moments) -> np.ndarray:
    return asked.had.any(axis=1) | ~np.isnan(asked.scores).all(axis=1)


def _best(scores: np.ndarray, top: int) -> list[int]:
    return [
        int(place) for place in np.argsort(-scores.round(9), stable=True)[:top] if scores[place] > 0
    ]


def goal_recommender(records: GoalRecords) -> GoalRecommender:
    return records.derived(GoalRecommender)
