"""Who viewed, changed, exported or erased what. Every write must name its event."""

import getpass
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

import pandas as pd

from tandem.engine.store.sql import Connection, changed_rows, now, run


@dataclass(frozen=True)
class Event:
    action: str  # fixed words, never a patient's values
    condition: str | None = None
    patient: str | None = None
    file: str | None = None


def local_account() -> str:
    return f"{getpass.getuser()} (local)"


def record(connection: Connection, account: str, event: Event | Callable[[], Event]) -> None:
    """A function gives the event of a write whose counts are known only at its end."""
    event = event if isinstance(event, Event) else event()
    run(connection, "insert_audit", now=now(), account=account, **vars(event))


def length(connection: Connection) -> int:
    return changed_rows(connection, "select_event_count")


def take_over(connection: Connection, other: Connection, known: int) -> None:
    """Adds the events that `other` has after its first `known` ones."""
    for happened_at, account, *event in run(other, "select_later_events", known=known).fetchall():
        run(connection, "insert_audit", now=happened_at, account=account, **vars(Event(*event)))


def trail(connection: Connection, most: int | None = None) -> pd.DataFrame:
    return run(connection, "select_audit", most=most).df().astype("str")


def has_changes(
    connection: Connection, since: datetime, names: list[str], patient: str | None
) -> bool:
    found = run(connection, "select_change_count", since=since, conditions=names, patient=patient)
    return bool(found.fetchall()[0][0])
