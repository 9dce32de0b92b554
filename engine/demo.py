"""A demo clinic lives in memory, apart from the user's store."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from datetime import date

import pandas as pd

from tandem.engine.clinic import Clinic
from tandem.engine.conditions.loading import parse_condition
from tandem.engine.shelf import Shelf
from tandem.engine.store.audit import Event
from tandem.engine.store.conditions import StoredCondition, save_condition
from tandem.engine.store.consultations import save_visits
from tandem.engine.store.database import MemoryStore, Store
from tandem.engine.store.sql import Connection


class Demo:
    def __init__(self, source: str, visits: pd.DataFrame, today: date) -> None:
        self._source, self._visits = source, visits
        self.condition = parse_condition(source)
        self._shared = self._new_store()
        self._records = Clinic(self._shared, self.condition.name).records(today)

    def visitor_clinic(self) -> Clinic:
        """A clinic that can be written to without any other visitor seeing it."""
        store = _CopyOnWrite(self._shared, self._new_store)
        return Clinic(store, self.condition.name, simulated=True, known=self._records)

    def _new_store(self) -> Store:
        store = MemoryStore()
        with store.writing(Event("made the demo")) as connection:
            save_condition(connection, self._source)
            save_visits(connection, self.condition, self._visits, "import")
        return store


class _CopyOnWrite(Store):
    def __init__(self, shared: Store, make_copy: Callable[[], Store]) -> None:
        self._shared, self._make_copy = shared, make_copy
        self._own: Store | None = None

    def reading(self) -> AbstractContextManager[Connection]:
        return (self._own or self._shared).reading()

    def shelf(self, source: StoredCondition) -> Shelf:
        return self._shared.shelf(source)

    def writing(self, event: Event) -> AbstractContextManager[Connection]:
        self._own = self._own or self._make_copy()
        return self._own.writing(event)
