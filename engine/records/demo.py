"""A demo lives in memory, apart from the user's store."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from datetime import date
from functools import partial

import pandas as pd

from tandem.engine.common.model_cache import ModelCache
from tandem.engine.conditions.loading import parse_condition
from tandem.engine.io.importing import import_visits
from tandem.engine.records.snapshot import Clinic
from tandem.engine.store.audit import Event
from tandem.engine.store.conditions import StoredCondition
from tandem.engine.store.database import MemoryStore, Store
from tandem.engine.store.sql import Connection


class DemoStore(Store):
    """Each visitor's shares the first one's rows, until the visitor writes."""

    def __init__(self, fill: Callable[[Store], object], shared: Store | None = None) -> None:
        self._fill = fill
        self._shared = shared or self._filled()
        self._own: Store | None = None

    def for_visitor(self) -> "DemoStore":
        return DemoStore(self._fill, self._shared)

    def reading(self) -> AbstractContextManager[Connection]:
        return (self._own or self._shared).reading()

    def model_cache(self, source: StoredCondition) -> ModelCache:
        return self._shared.model_cache(source)

    def writing(self, event: Event) -> AbstractContextManager[Connection]:
        self._own = self._own or self._filled()
        return self._own.writing(event)

    def note(self, event: Event) -> None:
        """A demo keeps no audit trail."""

    def _filled(self) -> Store:
        store = MemoryStore()
        self._fill(store)
        return store


class Demo:
    """Of one or more conditions, each given by its source and its visits."""

    def __init__(self, visits: dict[str, pd.DataFrame], today: date) -> None:
        self._store = DemoStore(partial(import_visits, visits=visits))
        names = [parse_condition(source).name for source in visits]
        self._records = {name: Clinic(self._store, name).records(today) for name in names}

    def visitor_clinics(self) -> dict[str, Clinic]:
        """Clinics that can be written to without any other visitor seeing it."""
        store = self._store.for_visitor()
        return {
            name: Clinic(store, name, simulated=True, known=records)
            for name, records in self._records.items()
        }
