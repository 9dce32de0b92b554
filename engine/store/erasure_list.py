"""Who has been erased, kept as digests of their ids, so that nothing brings them back unasked.

The list is a table, which backups carry, and a file beside the store, which outlasts damage to it.
"""

import hashlib
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import pandas as pd
from pydantic import TypeAdapter, ValidationError

from tandem.engine.common.errors import StoreError
from tandem.engine.common.names import folded
from tandem.engine.store import files
from tandem.engine.store.sql import Connection, run


@dataclass(frozen=True)
class Erasure:
    digest: str
    condition: str
    stand_in: str
    erased_at: datetime
    account: str
    is_readmitted: bool = False


_JSON = TypeAdapter(list[Erasure])


def id_digest(condition: str, patient: str) -> str:
    return hashlib.sha256(f"tandem\0{condition}\0{folded(patient)}".encode()).hexdigest()


def stored_erasures(connection: Connection) -> list[Erasure]:
    if ("erasures",) not in run(connection, "select_tables").fetchall():
        return []  # a backup in an older format
    return [Erasure(*row) for row in run(connection, "select_erasures").fetchall()]


def erasures_beside(store: Path) -> list[Erasure]:
    path = files.beside(store, "erasures")
    try:
        return _JSON.validate_json(path.read_bytes()) if path.exists() else []
    except ValidationError:
        raise StoreError(f"The list of erasures {path} is damaged. Delete it to go on.") from None


def add_erasures(connection: Connection, store: Path, erasures: list[Erasure]) -> None:
    """To the table, the audit trail and the file. The caller must hold the turn."""
    known = {(e.digest, e.stand_in): e for e in (*erasures_beside(store), *erasures)}
    if known:
        connection.register("incoming", pd.DataFrame(known.values()))
        run(connection, "insert_erasures")
    if stored := stored_erasures(connection):
        with files.staged(files.beside(store, "erasures")) as draft:
            draft.write_bytes(_JSON.dump_json(stored))
