"""One condition's records at one revision."""

from dataclasses import dataclass, field
from datetime import date
from functools import cached_property, partial

import pandas as pd

from tandem.engine.common.model_cache import ModelCache
from tandem.engine.common.names import Ids
from tandem.engine.conditions.checks import duration_problems
from tandem.engine.conditions.schema import PATIENT, SITE, Condition
from tandem.engine.records.cache import RecordCache, Snapshot
from tandem.engine.records.courses import Courses, find_courses
from tandem.engine.records.reloading import Loading, loaded
from tandem.engine.store.conditions import stored_condition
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
    loading: Loading | None = field(default=None, repr=False)

    def hardly_differs_from(self, earlier: "Records", patient: str) -> bool:
        """Whether a large clinic has had nothing but a few saves, all about other patients."""
        return self is earlier or bool(
            self.loading
            and earlier.loading
            and (self.loading.series, self.today) == (earlier.loading.series, earlier.today)
            and self.trials.equals(earlier.trials)
            and self.visits_of(patient).equals(earlier.visits_of(patient))
        )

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


class ConditionCache(RecordCache[Records]):
    def _read(self, connection: Connection, today: date, earlier: Records | None) -> Records:
        # Not the loader's store: a visitor's copy of a demo must keep its models off the disk.
        return _records(self.store, self.name, connection, today, earlier)


def condition_cache(store: Store, name: str) -> RecordCache[Records]:
    return ConditionCache(store, name, partial(_records, store, name))


def _records(
    store: Store, name: str, connection: Connection, today: date, earlier: Records | None = None
) -> Records:
    stored = stored_condition(connection, name)
    is_alike = earlier and earlier.condition == stored.condition
    found = loaded(connection, stored.condition, earlier.loading if earlier and is_alike else None)
    return Records(
        stored.condition,
        stored.revision,
        today,
        found.visits,
        store.model_cache(stored),
        run(connection, "select_verdict", condition=name).fetchall()[0][0],
        load_trials(connection, name),
        found,
    )
