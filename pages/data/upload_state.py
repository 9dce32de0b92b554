"""An upload and the answers about it, which last while the user looks at other pages."""

from collections.abc import Callable
from dataclasses import dataclass, field
from io import BytesIO
from typing import Any, TypeVar
from uuid import uuid4

import streamlit as st

from tandem.engine.common import InputError
from tandem.engine.io import Column, IdAnswer, Report, Table

FILE_TYPES = [
    *("csv", "tsv", "txt", "xlsx", "xlsm", "xls", "parquet"),
    *("sav", "zsav", "dta", "sas7bdat", "xpt"),
]
T = TypeVar("T")


@dataclass
class Upload:
    """One session's file, and what was worked out from it. No other session can reach it."""

    file: BytesIO
    dictionary: BytesIO | None = None
    id: str = field(default_factory=lambda: uuid4().hex)
    stored: tuple[str, Report] | None = None
    doubts: dict[str, Any] = field(default_factory=dict)  # by topic, once each has come up
    _results: dict[str, tuple[object, Any]] = field(default_factory=dict)

    def once(
        self,
        name: str,
        inputs: object,
        work: Callable[[], T],
        doing: str = "Looking at the columns…",
    ) -> T:
        """A refusal is kept too, as it takes as long to find as a result."""
        if name not in self._results or self._results[name][0] != inputs:
            self._results.pop(name, None)  # which may be as large as the file
            with st.spinner(doing, show_time=True):
                try:
                    self._results[name] = inputs, work()
                except InputError as refusal:
                    self._results[name] = inputs, refusal
        if isinstance(result := self._results[name][1], InputError):
            raise result.with_traceback(None)
        return result


@dataclass(frozen=True)
class Draft:
    """What the answers about the columns come to."""

    source: str
    table: Table  # with only the columns in use
    ignored: list[str]
    has_limits: bool
    asks_where_results_are: bool
    visit: str | None = None
    ids: IdAnswer | None = None


def kept(key: str) -> dict[str, Any]:
    """Keyword arguments for a widget whose answer must outlast a look at another page."""
    return {"key": key, "persist_state": "session"}


def choose(label: str, choices: dict[Any, str], default: object, key: str, **options: Any) -> Any:
    """A kept select box. A default that is not among the choices leaves it unanswered."""
    place = list(choices).index(default) if default in choices else None
    if None in choices:  # Streamlit shows that as no choice at all
        options["placeholder"] = choices[None]
    return st.selectbox(label, list(choices), place, choices.__getitem__, **kept(key), **options)


def any_limits(columns: dict[str, Column], used: list[str]) -> bool:
    return any(columns[header].type == "number" and columns[header].has_limits for header in used)
