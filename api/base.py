"""What the interface's methods share."""

import sys
from collections.abc import Callable
from functools import wraps
from inspect import signature
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypeVar, cast

import pandas as pd
from pydantic import ConfigDict, ValidationError, validate_call

from tandem.engine.common import InputError, Progress, Workers, listing
from tandem.engine.conditions import Condition
from tandem.engine.records import RecordCache, Records, condition_cache
from tandem.engine.store import FileStore, stored_condition

Rows: TypeAlias = pd.DataFrame | Path | str
Decimal = Literal[".", ","] | None
DateOrder = Literal["day-first", "month-first"] | None
Function = TypeVar("Function", bound=Callable[..., Any])


def checked(method: Function) -> Function:
    """Holds the arguments to their annotations, and raises InputError for a wrong one."""
    validated = validate_call(config=ConfigDict(arbitrary_types_allowed=True))(method)

    @wraps(method)
    def call(*arguments: object, **keywords: object) -> object:
        try:
            return validated(*arguments, **keywords)
        except ValidationError as error:
            if error.title != method.__qualname__:
                raise
            names = dict(enumerate(signature(method).parameters))
            # A union fails once per member, which one line per argument sums up.
            wrong = (names.get(cast(int, p["loc"][0]), p["loc"][0]) for p in error.errors())
            reasons: dict[object, dict[str, None]] = {}
            for name, problem in zip(wrong, error.errors(), strict=True):
                reasons.setdefault(name, {})[problem["msg"]] = None
            problems = [f"{name}: {'; or '.join(texts)}" for name, texts in reasons.items()]
            raise InputError(listing(f"{method.__name__} has wrong arguments:", problems)) from None

    return cast(Function, call)


def results_on(next_row: bool | None) -> Literal["own-row", "next-row"] | None:
    """None leaves it to the condition."""
    return None if next_row is None else "next-row" if next_row else "own-row"


def print_note(note: str) -> None:
    print(note, file=sys.stderr)


class StoreBase:
    def __init__(self, path: Path, on_note: Callable[[str], object]) -> None:
        self.path, self.on_note = path, on_note
        self.on_progress: Progress = lambda done, total: None
        self._store = FileStore(path)
        self._caches: dict[str, RecordCache[Records]] = {}

    def _cache(self, name: str) -> RecordCache[Records]:
        return self._caches.setdefault(name, condition_cache(self._store, name))

    def _condition(self, name: str) -> Condition:
        with self._store.reading() as connection:
            return stored_condition(connection, name).condition

    def _note(self, *notes: object) -> None:
        for note in filter(None, notes):
            self.on_note(str(note))

    def _workers(self, jobs: int | None, scheduler: str | None = None) -> Workers:
        return Workers(jobs, scheduler, self.on_progress)
