"""A condition's or a tool's records, loaded again only after a write or on a new day."""

import threading
from collections.abc import Callable, Hashable
from copy import copy
from datetime import date
from functools import cached_property
from typing import Any, Generic, Self, TypeVar

from tandem.engine.store.database import Store
from tandem.engine.store.revisions import revision_of
from tandem.engine.store.sql import Connection

Loaded = TypeVar("Loaded")
Result = TypeVar("Result")


class Snapshot:
    """Records at one revision. What is worked out from them lasts exactly as long."""

    def derived(self, make: Callable[..., Result], *arguments: Hashable) -> Result:
        """`make(records, *arguments)`, worked out once."""
        if (make, arguments) not in self._derived:
            self._derived[make, arguments] = make(self, *arguments)
        return self._derived[make, arguments]

    @cached_property
    def _derived(self) -> dict[object, Any]:
        return {}


class RecordCache(Generic[Loaded]):
    def __init__(self, store: Store, name: str, load: Callable[[Connection, date], Loaded]) -> None:
        self.store, self.name, self._load = store, name, load
        self._known: tuple[object, Loaded] | None = None
        self._turn = threading.Lock()

    def records(self, today: date | None = None) -> Loaded:
        today = today or date.today()
        with self._turn, self.store.reading() as connection:
            state = revision_of(connection, self.name), today
            if self._known is None or self._known[0] != state:
                self._known = state, self._load(connection, today)
            return self._known[1]

    def on(self, store: Store) -> Self:
        """On a copy of the store, starting from what is loaded here."""
        self.records()
        other = copy(self)
        other.store, other._turn = store, threading.Lock()
        return other
