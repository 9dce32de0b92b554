"""A condition's or a tool's records, loaded again only after a write or on a new day."""

import threading
from collections.abc import Callable, Hashable
from copy import copy
from dataclasses import dataclass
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


@dataclass(frozen=True)
class _Known(Generic[Loaded]):
    records: Loaded
    revision: str | None
    today: date
    stamp: object


class RecordCache(Generic[Loaded]):
    def __init__(self, store: Store, name: str, load: Callable[[Connection, date], Loaded]) -> None:
        self.store, self.name, self._load = store, name, load
        self._known: _Known[Loaded] | None = None
        self._shared: Self | None = None
        self._turn = threading.Lock()

    def records(self, today: date | None = None) -> Loaded:
        today = today or date.today()
        if self._shared and self._shared.store is self.store.source:
            return self._shared.records(today)
        with self._turn:
            known = self._known or (self._shared and self._shared._known)
            stamp = self.store.settled_stamp()
            if known and stamp and (known.stamp, known.today) == (stamp, today):
                return known.records
            with self.store.reading() as connection:
                revision = revision_of(connection, self.name)
                if known and (known.revision, known.today) == (revision, today):
                    records = known.records
                else:
                    records = self._read(connection, today, known.records if known else None)
            self._known = _Known(records, revision, today, stamp)
            return records

    @property
    def has_loaded(self) -> bool:
        return self._known is not None

    def on(self, store: Store) -> Self:
        """On a store that shares this one's rows, until it has some of its own."""
        other = copy(self)
        other.store, other._turn = store, threading.Lock()
        other._known, other._shared = None, self
        return other

    def _read(self, connection: Connection, today: date, earlier: Loaded | None) -> Loaded:
        return self._load(connection, today)
