"""Connections and transactions."""

import glob
import os
import shutil
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from time import time_ns
from uuid import uuid4
from weakref import finalize

import duckdb
from platformdirs import user_data_path

from tandem.engine.common.errors import DamagedStoreError, StoreError
from tandem.engine.common.model_cache import ModelCache
from tandem.engine.store import audit, files, migrations
from tandem.engine.store.audit import Event
from tandem.engine.store.conditions import StoredCondition
from tandem.engine.store.models import FileModelCache
from tandem.engine.store.sql import Connection

# In nanoseconds. On some file systems, two writes this close together get the same time.
COARSEST_FILE_TIME = 2_000_000_000


def store_path(chosen: Path | None = None) -> Path:
    default = user_data_path("tandem", appauthor=False) / "tandem.duckdb"
    return (chosen or Path(os.environ.get("TANDEM_DB") or default)).expanduser().resolve()


class Store(ABC):
    is_simulated = False
    account: Callable[[], str] = staticmethod(str)

    @abstractmethod
    def reading(self) -> AbstractContextManager[Connection]: ...

    @abstractmethod
    def writing(self, event: Event | Callable[[], Event]) -> AbstractContextManager[Connection]:
        """One transaction, with its line in the audit trail: all of it is stored, or none."""

    @abstractmethod
    def model_cache(self, source: StoredCondition) -> ModelCache:
        """For the models of a condition's records as they are at this revision."""

    def note(self, event: Event) -> None:
        """Puts on the audit trail something that changes no record, such as a view."""
        with self.writing(event):
            pass

    @property
    def source(self) -> "Store":
        """The store whose rows these are: this one, unless it shares another's."""
        return self

    def settled_stamp(self) -> object:
        """While it stays the same, so does all in the store. None where that cannot be told."""
        return None


class FileStore(Store):
    """Holds the file only while it works on it, so that the app and commands take turns."""

    def __init__(self, path: Path, account: Callable[[], str] = audit.local_account) -> None:
        self.path, self.account = path, account

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        if not self.path.exists():
            with MemoryStore().reading() as nothing_stored:
                yield nothing_stored
            return
        with files.readers_turn(self.path):
            with files.connect(self.path, read_only=True) as connection:
                if not migrations.pending(connection):
                    yield connection
                    return
            with self.open_for_writing() as migrated:
                yield migrated

    @contextmanager
    def writing(self, event: Event | Callable[[], Event]) -> Iterator[Connection]:
        with (
            files.turn_at(self.path),
            self.open_for_writing() as connection,
            _transaction(connection),
        ):
            yield connection
            audit.record(connection, self.account(), event)

    @contextmanager
    def writing_aside(self, event: Event | Callable[[], Event]) -> Iterator[Connection]:
        """For a long write. It changes a copy, so that readers go on until the copy is whole."""
        with (
            files.writers_turn(self.path),
            ExitStack() as last_step,
            files.staged(self.path) as draft,
        ):
            known_events = self._copy_to(draft)
            with files.connect(draft) as connection:
                with _transaction(connection):
                    yield connection
                connection.checkpoint()
                last_step.enter_context(files.readers_turn(self.path))
                with files.connect(self.path, read_only=True) as live:
                    audit.take_over(connection, live, known_events)
                audit.record(connection, self.account(), event)

    def note(self, event: Event) -> None:
        with files.readers_turn(self.path), self.open_for_writing() as connection:
            audit.record(connection, self.account(), event)

    def model_cache(self, source: StoredCondition) -> ModelCache:
        return FileModelCache(self.path, source)

    def side_copies(self) -> list[Path]:
        """Those that an upgrade or a restore left beside the store."""
        return sorted(self.path.parent.glob(f"{glob.escape(self.path.name)}.before-*.backup"))

    def stamp(self) -> object:
        """Differs after any write. It takes no turn at the store."""
        return files.stamp(self.path)

    def settled_stamp(self) -> object:
        stamp = files.stamp(self.path)
        return stamp if stamp and time_ns() - max(stamp)[0] > COARSEST_FILE_TIME else None

    def has_changed(self, since: datetime, names: list[str], patient: str | None) -> bool | None:
        """For one patient's screen or, with None, for a list. None while the store is busy."""
        try:
            with (
                files.readers_turn(self.path, wait=0),
                files.connect(self.path, True) as connection,
            ):
                return audit.has_changes(connection, since, names, patient)
        except DamagedStoreError:
            return True
        except StoreError:
            return None

    def copy_from_before(self, migration: int) -> Path:
        return files.beside(self.path, f"before-{migration}.backup")

    @contextmanager
    def rehearsing(self) -> Iterator[Connection]:
        """A transaction that is thrown away, to see what a write would do."""
        if not self.path.exists():
            with self.reading() as nothing_stored:
                yield nothing_stored
            return
        with files.writers_turn(self.path):
            try:
                self._copy_to(draft := files.beside(self.path, files.DRAFT))
                with files.connect(draft) as connection:
                    connection.begin()
                    yield connection
            finally:
                files.discard_draft(self.path)

    def _copy_to(self, draft: Path) -> int:
        """Returns the length of the audit trail."""
        with files.readers_turn(self.path):
            with self.open_for_writing() as connection:
                connection.checkpoint()
                known_events = audit.length(connection)
            shutil.copyfile(self.path, draft)
        return known_events

    @contextmanager
    def open_for_writing(self) -> Iterator[Connection]:
        """In this release's format. The caller must hold the turn."""
        if not self.path.exists():
            with files.staged(self.path) as draft, files.connect(draft) as empty:
                migrations.migrate(empty)
        # Opening for writing can rewrite the file, so a newer store is turned away before.
        with files.connect(self.path, read_only=True) as connection:
            pending = migrations.pending(connection)
        with files.connect(self.path) as connection:
            if pending:
                files.write_copy(connection, self.copy_from_before(pending[0]))
                with _transaction(connection):
                    migrations.migrate(connection)
            yield connection


class MemoryStore(Store):
    """A store that ends with the process, and so keeps no audit trail."""

    def __init__(self, original: "MemoryStore | None" = None) -> None:
        """With `original`, it starts as a copy of that."""
        self._turn, self._name = threading.Lock(), "memory"
        self._model_caches: dict[str, ModelCache] = {}
        self._database: Connection
        if original is None:
            self._database = duckdb.connect(config=files.CONFIG | {"temp_directory": ""})
            migrations.migrate(self._database)
            return
        self._name = f"copy_{uuid4().hex}"
        with original.reading() as connection:
            self._database = original._database.cursor()
            connection.execute(f"ATTACH ':memory:' AS {self._name} (COMPRESS)")
            connection.execute(f"COPY FROM DATABASE {original._name} TO {self._name}")
            connection.execute(f"CHECKPOINT {self._name}")
        finalize(self, self._database.execute, f"DETACH {self._name}").atexit = False

    def model_cache(self, source: StoredCondition) -> ModelCache:
        return self._model_caches.setdefault(source.name, ModelCache())

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._turn, self._database.cursor() as connection:
            yield connection.execute(f"USE {self._name}")

    @contextmanager
    def writing(self, event: Event | Callable[[], Event]) -> Iterator[Connection]:
        with self.reading() as connection, _transaction(connection):
            yield connection


@contextmanager
def _transaction(connection: Connection) -> Iterator[None]:
    # No rollback is needed: closing a connection discards what it has not committed.
    connection.begin()
    yield
    connection.commit()
