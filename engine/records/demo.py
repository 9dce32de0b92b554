"""A demo lives in memory, apart from the user's store."""

from collections.abc import Callable
from contextlib import AbstractContextManager

import pandas as pd
from platformdirs import user_cache_path

from tandem.engine.common.model_cache import FolderCache, ModelCache
from tandem.engine.conditions.loading import parse_condition
from tandem.engine.store.audit import Event
from tandem.engine.store.conditions import StoredCondition, save_condition
from tandem.engine.store.consultations import save_visits
from tandem.engine.store.database import MemoryStore, Store
from tandem.engine.store.sql import Connection


class DemoStore(MemoryStore):
    """The simulated rows that all visitors start from. Their models outlast the server."""

    is_simulated = True

    def __init__(self, family: str, fill: Callable[[Store], object]) -> None:
        super().__init__()
        self._family = family
        fill(self)

    def for_visitor(self) -> "VisitorsStore":
        return VisitorsStore(self)

    def model_cache(self, source: StoredCondition) -> ModelCache:
        folder = user_cache_path("tandem", appauthor=False) / "demo"
        return FolderCache(folder, f"{self._family} {source.name}")


class VisitorsStore(Store):
    """Shares a demo's rows until the visitor writes. What they enter never reaches a disk."""

    is_simulated = True

    def __init__(self, shared: DemoStore) -> None:
        self._shared = shared
        self._written: Store | None = None
        self._model_caches: dict[str, ModelCache] = {}

    @property
    def source(self) -> Store:
        return self if self._written else self._shared

    def reading(self) -> AbstractContextManager[Connection]:
        return (self._written or self._shared).reading()

    def model_cache(self, source: StoredCondition) -> ModelCache:
        own = ModelCache(self._shared.model_cache(source))
        return self._model_caches.setdefault(source.name, own)

    def writing(self, event: Event | Callable[[], Event]) -> AbstractContextManager[Connection]:
        self._written = self._written or MemoryStore(self._shared)
        return self._written.writing(event)

    def note(self, event: Event) -> None:
        """A demo keeps no audit trail."""


def import_visits(store: Store, visits: dict[str, pd.DataFrame]) -> None:
    """Rows that need no reading, by their condition's source."""
    with store.writing(Event("imported simulated records")) as connection:
        for source, rows in visits.items():
            save_condition(connection, source)
            save_visits(connection, parse_condition(source), rows, "import")
