"""Connections and transactions."""

import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import duckdb
from platformdirs import user_data_path
from tenacity import Retrying, retry_if_exception, stop_after_delay, wait_random

from tandem.engine.errors import StoreError
from tandem.engine.store import migrations
from tandem.engine.store.sql import Connection

CONFIG: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,  # else SQL could read Python variables
}
WAIT_SECONDS = 120.0
# DuckDB has no error class for a file that another process holds.
BUSY_WORDINGS = ("Could not set lock", "already open in", "used by another process")


def store_path(chosen: Path | None = None) -> Path:
    default = user_data_path("tandem", appauthor=False) / "tandem.duckdb"
    return (chosen or Path(os.environ.get("TANDEM_DB") or default)).expanduser().absolute()


class Store(ABC):
    @abstractmethod
    def reading(self) -> AbstractContextManager[Connection]: ...

    @abstractmethod
    def writing(self) -> AbstractContextManager[Connection]:
        """One transaction: all of it is stored or, after any error, none."""


class FileStore(Store):
    """Holds the file only while it works on it, so that the app and commands take turns."""

    _turn = threading.Lock()

    def __init__(self, path: Path) -> None:
        self.path = path

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        if not self.path.exists():
            with MemoryStore().reading() as nothing_stored:
                yield nothing_stored
            return
        with self._open(read_only=True) as connection:
            if not migrations.pending(connection):
                yield connection
                return
        with self.writing() as migrated:
            yield migrated

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        if self.path.exists():
            # Opening for writing can rewrite the file, so a newer store is turned away before.
            with self._open(read_only=True) as connection:
                migrations.pending(connection)
        # DuckDB makes the store, its log and its spill files itself; this keeps them all private.
        os.umask(0o077)
        with self._open(read_only=False) as connection, _transaction(connection):
            migrations.migrate(connection)
            yield connection

    @contextmanager
    def _open(self, read_only: bool) -> Iterator[Connection]:
        patiently = Retrying(
            retry=retry_if_exception(_is_busy),
            stop=stop_after_delay(WAIT_SECONDS),
            wait=wait_random(0.005, 0.05),
            reraise=True,
        )
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            # The prefix stops DuckDB from opening a CSV or SQLite file named by mistake.
            address = f"duckdb:{self.path}"
            with self._turn, patiently(duckdb.connect, address, read_only, CONFIG) as connection:
                yield connection
        except (OSError, duckdb.IOException, duckdb.TransactionException) as error:
            cause = "another program is holding it" if _is_busy(error) else error
            raise StoreError(f"Cannot use the store {self.path}: {cause}") from None


class MemoryStore(Store):
    """A store that ends with the process."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._database = duckdb.connect(config=CONFIG | {"temp_directory": ""})
        migrations.migrate(self._database)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._turn, self._database.cursor() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self.reading() as connection, _transaction(connection):
            yield connection


@contextmanager
def _transaction(connection: Connection) -> Iterator[None]:
    # No rollback is needed: closing a connection discards what it has not committed.
    connection.begin()
    yield
    connection.commit()


def _is_busy(error: BaseException) -> bool:
    return isinstance(error, duckdb.IOException) and any(
        wording in str(error) for wording in BUSY_WORDINGS
    )
