"""The store as a file: taking turns at it, opening it, and replacing it in one step."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb
from filelock import FileLock, Timeout
from tenacity import Retrying, retry_if_exception, stop_after_delay, wait_fixed

from tandem.engine.common.errors import DamagedStoreError, StoreError
from tandem.engine.store.sql import Connection

# A later DuckDB must not write files that this one cannot open.
STORAGE_VERSION = "v2.0.0"
CONFIG: dict[str, Any] = {
    "storage_compatibility_version": STORAGE_VERSION,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,  # else SQL could read Python variables
}
# Past this, a large import spills beside the store. Each thread needs a share of it.
LIMITS: dict[str, Any] = {"memory_limit": "1GB", "threads": 4}
DRAFT = "tandem-part"
WAIT_SECONDS, POLL_SECONDS = 120.0, 0.02
# DuckDB has no error class for a file that another program holds.
BUSY_WORDINGS = ("Could not set lock", "already open in", "used by another process")
# Nor has it one for a damaged file.
DAMAGE_WORDINGS = (
    "Corrupt",
    "not a valid DuckDB",
    "Could not read enough bytes",
    "Could not read all bytes",
    "Serialization Error",
    "Failure while replaying WAL",
)
FILE_ERRORS = (OSError, duckdb.IOException, duckdb.TransactionException, duckdb.FatalException)


def beside(path: Path, suffix: str) -> Path:
    return path.with_name(f"{path.name}.{suffix}")


@contextmanager
def turn_at(path: Path) -> Iterator[None]:
    """For a change to the store."""
    with writers_turn(path), readers_turn(path):
        yield


@contextmanager
def writers_turn(path: Path, wait: float = WAIT_SECONDS) -> Iterator[None]:
    """Keeps other writers out, while readers go on. Its holder may build a draft of the store."""
    with _locked(path, "write-lock", wait):
        discard_draft(path)
        yield


@contextmanager
def readers_turn(path: Path, wait: float = WAIT_SECONDS) -> Iterator[None]:
    """DuckDB's own lock would not do: it ends with the connection, and a file can be replaced."""
    with _locked(path, "lock", wait):
        # A killed process can leave spilled rows or a draft, with patients in them.
        shutil.rmtree(beside(path, "tandem-spill"), ignore_errors=True)
        with suppress(StoreError), writers_turn(path, wait=0):
            pass
        yield


@contextmanager
def _locked(path: Path, suffix: str, wait: float) -> Iterator[None]:
    # DuckDB makes the store, its log and its spill files itself; this keeps them all private.
    os.umask(0o077)
    try:
        with FileLock(beside(path, suffix)).acquire(wait, POLL_SECONDS):
            yield
    except (OSError, duckdb.Error) as error:
        if is_damage(error):
            raise DamagedStoreError(
                f"The store {path} is damaged, or is not a store. Nothing was changed. Bring back "
                "the latest backup with `tandem restore FILE`, which keeps this file beside it."
            ) from None
        if not isinstance(error, FILE_ERRORS):
            raise
        busy = isinstance(error, Timeout) or _is_busy(error)
        cause = "another program is holding it" if busy else error
        raise StoreError(f"Cannot use the store {path}: {cause}") from None


def connect(path: Path, read_only: bool = False) -> Connection:
    patiently = Retrying(
        retry=retry_if_exception(_is_busy),
        stop=stop_after_delay(WAIT_SECONDS),
        wait=wait_fixed(POLL_SECONDS),
        reraise=True,
    )
    config = CONFIG | LIMITS | {"temp_directory": str(beside(path, "tandem-spill"))}
    # The prefix stops DuckDB from opening a CSV or SQLite file named by mistake.
    return patiently(duckdb.connect, f"duckdb:{path}", read_only, config)


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """A place to build a database, which then takes the place of `path` whole or not at all."""
    draft = beside(path, DRAFT)
    discard_draft(path)
    try:
        yield draft
        if beside(draft, "wal").exists():
            raise OSError("the new file could not be finished; the disk may be full")
        # A log left by a crash belongs to the old file, and would damage the new one.
        beside(path, "wal").unlink(missing_ok=True)
        draft.replace(path)
    finally:
        discard_draft(path)


def discard_draft(path: Path) -> None:
    for suffix in (DRAFT, f"{DRAFT}.wal"):
        beside(path, suffix).unlink(missing_ok=True)
    shutil.rmtree(beside(path, f"{DRAFT}.tandem-spill"), ignore_errors=True)


def stamp(path: Path) -> tuple[tuple[int, int, int], ...]:
    """Of the file and its log: when each was changed, which file it is, and its size."""
    stamps = []
    for part in (path, beside(path, "wal")):
        with suppress(FileNotFoundError):
            status = part.stat()
            stamps.append((status.st_mtime_ns, status.st_ino, status.st_size))
    return tuple(stamps)


def copy_database(connection: Connection, target: Path, schema_only: bool = False) -> None:
    """Copies every table, whichever there are. The copy stays attached as `target`."""
    source = connection.execute("SELECT current_database()").fetchall()[0][0]
    address = duckdb.ConstantExpression(str(target))  # ATTACH takes no parameter
    connection.execute(
        f'ATTACH {address} AS "@target" (TYPE duckdb, READ_WRITE, '
        f"STORAGE_VERSION '{STORAGE_VERSION}')"
    )
    connection.execute(
        f'COPY FROM DATABASE {quoted(source)} TO "@target" {"(SCHEMA)" * schema_only}'
    )


def write_copy(connection: Connection, target: Path) -> None:
    with staged(target) as draft:
        copy_database(connection, draft)
        connection.execute('DETACH "@target"')


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def is_damage(error: BaseException) -> bool:
    return isinstance(error, duckdb.Error) and any(text in str(error) for text in DAMAGE_WORDINGS)


def _is_busy(error: BaseException) -> bool:
    return isinstance(error, duckdb.IOException) and any(
        text in str(error) for text in BUSY_WORDINGS
    )
