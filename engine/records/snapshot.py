"""One condition's records at one revision."""

from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

import pandas as pd

from tandem.engine.common.model_cache import ModelCache
from tandem.engine.common.names import Ids
from tandem.engine.conditions.checks import duration_problems
from tandem.engine.conditions.schema import PATIENT, SITE, Condition
from tandem.engine.records.cache import RecordCache, Snapshot
from tandem.engine.records.courses import Courses, find_courses
from tandem.engine.store.conditions import stored_condition
from tandem.engine.store.consultations import load_visits
from tandem.engine.store.database import Store
from tandem.engine.store.sql import Connection, run
from tandem.engine.store.trials import load_trials
from tandem.engine.text.messages import Message


@dataclass(frozen=True, eq=False)
class Records(Snapshot):
    condition: Condition
    revision: str
    today: date
    visits: pd.DataFrame = field(repr=False)
    model_cache: ModelCache
    self_check: str | None = None  # as JSON, for the therapy tool to read
    trials: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)

    @cached_property
    def courses(self) -> Courses:
        return find_courses(self.visits, self.condition, self.today)

    @property
    def condition_warnings(self) -> list[Message]:
        return [Message("records.unreadable", problem=p) for p in duration_problems(self.condition)]

    def visits_of(self, patient: str) -> pd.DataFrame:
        return self.visits[self.visits[PATIENT] == patient].reset_index(drop=True)

    @cached_property
    def sites(self) -> list[str]:
        return sorted(self.visits[SITE].dropna().unique())

    @cached_property
    def ids(self) -> Ids:
        return Ids(self.visits[PATIENT].unique())


def condition_cache(store: Store, name: str) -> RecordCache[Records]:
    def load(connection: Connection, today: date) -> Records:
        stored = stored_condition(connection, name)
        visits = load_visits(connection, stored.condition)
        self_check = run(connection, "select_verdict", condition=name).fetchall()[0][0]
        models, trials = store.model_cache(stored), load_trials(connection, name)
        return Records(stored.condition, stored.revision, today, visits, models, self_check, trials)

    return RecordCache(store, name, load)
