"""Connections and transactions."""

import glob
import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import datetime
from pathlib import Path

import duckdb
from platformdirs import user_data_path

from tandem.engine.common.errors import DamagedStoreError, StoreError
from tandem.engine.common.model_cache import ModelCache
from tandem.engine.store import audit, files, migrations
from tandem.engine.store.audit import Event
from tandem.engine.store.conditions import StoredCondition
from tandem.engine.store.models import FileModelCache
from tandem.engine.store.sql import Connection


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
        with files.turn_at(self.path):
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

    def model_cache(self, source: StoredCondition) -> ModelCache:
        return FileModelCache(self.path, source)

    def side_copies(self) -> list[Path]:
        """Those that an upgrade or a restore left beside the store."""
        return sorted(self.path.parent.glob(f"{glob.escape(self.path.name)}.before-*.backup"))

    def stamp(self) -> object:
        """Differs after any write. It takes no turn at the store."""
        stamps = []
        for path in (self.path, files.beside(self.path, "wal")):
            with suppress(FileNotFoundError):
                status = path.stat()
                stamps.append((status.st_ino, status.st_mtime_ns, status.st_size))
        return stamps

    def has_changed(self, since: datetime, names: list[str], patient: str | None) -> bool | None:
        """For one patient's screen or, with None, for a list. None while the store is busy."""
        try:
            with files.turn_at(self.path, wait=0), files.connect(self.path, True) as connection:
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
        with files.turn_at(self.path), self.open_for_writing() as connection:
            connection.begin()
            yield connection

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

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._database = duckdb.connect(config=files.CONFIG | {"temp_directory": ""})
        migrations.migrate(self._database)
        self._model_caches: dict[str, ModelCache] = {}

    def model_cache(self, source: StoredCondition) -> ModelCache:
        return self._model_caches.setdefault(source.name, ModelCache())

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._turn, self._database.cursor() as connection:
            yield connection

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
