"""What the store holds about goals at one revision."""

from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from tandem.engine.common.names import Ids
from tandem.engine.conditions.schema import DATE, PATIENT, Condition
from tandem.engine.goals.tables import (
    DOMAIN,
    GOAL,
    NEEDS,
    PROGRAMME,
    TARGET,
    Goal,
    assessment_condition,
    placed_among,
    scores_of,
)
from tandem.engine.records.cache import RecordCache
from tandem.engine.records.learning import LearningCache, LearningRecords, TrainingSet
from tandem.engine.store.consultations import load_visits
from tandem.engine.store.database import Store
from tandem.engine.store.revisions import GOALS
from tandem.engine.store.sql import Connection, run


@dataclass(frozen=True, eq=False)
class Histories(TrainingSet):
    """All that the models learn from. Wishes and prerequisites only filter what they suggest."""

    assessments: pd.DataFrame = field(repr=False)
    programme: pd.DataFrame = field(repr=False)
    goals: pd.DataFrame = field(repr=False)


@dataclass(frozen=True, eq=False)
class GoalRecords(LearningRecords[Histories]):
    assessments: pd.DataFrame = field(repr=False)
    programme: pd.DataFrame = field(repr=False)
    wishes: pd.DataFrame = field(repr=False)
    curriculum: pd.DataFrame = field(repr=False)

    @classmethod
    def load(cls, connection: Connection) -> "GoalRecords":
        fields = run(connection, "select_fields", condition=GOALS).fetchall()
        condition = assessment_condition(name for (name,) in fields)
        texts = dict.fromkeys(GOAL, "str")
        return cls(
            load_visits(connection, condition)[[PATIENT, DATE, *condition.attributes]],
            run(connection, "select_programmes").df().astype(PROGRAMME),
            run(connection, "select_goal_wishes").df().astype(texts | {PATIENT: "str"}),
            run(connection, "select_curriculum").df().astype(texts | dict.fromkeys(NEEDS, "str")),
        )

    @cached_property
    def ids(self) -> Ids:
        frames = self.assessments, self.programme, self.wishes
        return Ids(sorted({patient for frame in frames for patient in frame[PATIENT].unique()}))

    @cached_property
    def goals(self) -> pd.DataFrame:
        """Every domain and target: the curriculum's in its order, and then the others."""
        others = pd.concat([self.programme[GOAL], self.wishes[GOAL].dropna()])
        others = others.drop_duplicates().sort_values(GOAL)
        return pd.concat([self.curriculum[GOAL], others]).drop_duplicates(ignore_index=True)

    def wishes_of(self, patient: str) -> tuple[dict[str, float], list[Goal]]:
        """The family's weight for every domain, and the goals that they declined."""
        wishes = self.wishes[self.wishes[PATIENT] == patient]
        weighed = wishes[wishes[TARGET].isna()].set_index(DOMAIN)["weight"].to_dict()
        # A file may have put a declined goal into the programme since.
        open_ = wishes[GOAL].dropna().merge(self.of(patient)[1][GOAL], how="left_anti")
        declined = list(open_.itertuples(index=False, name=None))
        return dict.fromkeys(self.goals[DOMAIN], 1.0) | weighed, declined

    def of(self, patient: str) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The child's assessments and programme."""
        assessments, programme = (
            frame[frame[PATIENT] == patient] for frame in (self.assessments, self.programme)
        )
        return assessments, programme

    def with_stored_targets(self, children: pd.Series, given: pd.DataFrame | None) -> pd.DataFrame:
        """The children's stored programmes or, beside a given one, what was entered in the app."""
        stored = self.programme[self.programme[PATIENT].isin(self.ids.respelled(children))]
        if given is None:
            return stored
        given = placed_among(
            given.assign(**{PATIENT: self.ids.respelled(given[PATIENT])}), self.goals
        )
        both = pd.concat([stored[stored["origin"] == "app"], given])
        return both.drop_duplicates([PATIENT, *GOAL], ignore_index=True)[list(PROGRAMME)]

    @cached_property
    def condition(self) -> Condition:
        return assessment_condition(self.scores)

    @property
    def scores(self) -> list[str]:
        return scores_of(self.assessments)

    def visits_of(self, patient: str) -> pd.DataFrame:
        return self.of(patient)[0]

    def _training_set(self) -> Histories:
        return Histories(self.assessments, self.programme, self.goals)


def goals_cache(store: Store) -> RecordCache[GoalRecords]:
    return LearningCache(store, GOALS, lambda connection, _: GoalRecords.load(connection))
