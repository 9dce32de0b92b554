"""A tool's records in one store, reloaded only when somebody has written to them."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from tandem.engine.store.database import Store
from tandem.engine.store.revisions import revision_of
from tandem.engine.store.sql import Connection

Loaded = TypeVar("Loaded")


class RecordCache(Generic[Loaded]):
    def __init__(self, store: Store, name: str, load: Callable[[Connection], Loaded]) -> None:
        self.store, self.name, self._load = store, name, load
        self._known: tuple[str | None, Loaded] | None = None
        self._turn = threading.Lock()

    def records(self) -> Loaded:
        with self._turn, self.store.reading() as connection:
            revision = revision_of(connection, self.name)
            if self._known is None or self._known[0] != revision:
                self._known = revision, self._load(connection)
            return self._known[1]

    def on(self, store: Store) -> "RecordCache[Loaded]":
        """On a copy of the store, starting from what is loaded here."""
        self.records()
        copy = RecordCache(store, self.name, self._load)
        copy._known = self._known
        return copy
