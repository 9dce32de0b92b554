"""A demo lives in memory, apart from the user's store."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from tandem.engine.common.model_cache import ModelCache
from tandem.engine.store.audit import Event
from tandem.engine.store.conditions import StoredCondition
from tandem.engine.store.database import MemoryStore, Store
from tandem.engine.store.sql import Connection


class DemoStore(Store):
    """Each visitor's shares the first one's rows, until the visitor writes."""

    is_simulated = True

    def __init__(self, fill: Callable[[Store], object], shared: Store | None = None) -> None:
        self._fill = fill
        self._shared = shared or self._filled()
        self._written: Store | None = None

    def for_visitor(self) -> "DemoStore":
        return DemoStore(self._fill, self._shared)

    def reading(self) -> AbstractContextManager[Connection]:
        return (self._written or self._shared).reading()

    def model_cache(self, source: StoredCondition) -> ModelCache:
        return self._shared.model_cache(source)

    def writing(self, event: Event | Callable[[], Event]) -> AbstractContextManager[Connection]:
        self._written = self._written or self._filled()
        return self._written.writing(event)

    def note(self, event: Event) -> None:
        """A demo keeps no audit trail."""

    def _filled(self) -> Store:
        store = MemoryStore()
        self._fill(store)
        return store
