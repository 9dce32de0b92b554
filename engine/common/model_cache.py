"""Keeps what was learned from the records, so that it is not learned again until they change."""

from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path

import joblib
import numpy as np

Arrays = dict[str, np.ndarray]
# Given all that a result depends on and the way to work it out, gives the result.
Recall = Callable[[object, Callable[[], Arrays]], Arrays]
DIGEST = "@digest"


class ModelCache:
    """In memory. Each slot holds its latest result only."""

    def __init__(self) -> None:
        self._slots: dict[str, Arrays] = {}

    def recall(self, slot: str, inputs: object, learn: Callable[[], Arrays]) -> Arrays:
        digest = joblib.hash((_code(), inputs), hash_name="sha1")
        kept = self._take(slot)
        if kept.get(DIGEST) != digest:
            kept = learn() | {DIGEST: np.array(digest)}
            self._put(slot, kept)
        return kept

    def _take(self, slot: str) -> Arrays:
        return self._slots.get(slot, {})

    def _put(self, slot: str, arrays: Arrays) -> None:
        self._slots[slot] = arrays


@cache
def _code() -> str:
    """What another release learned from the same records may differ."""
    sources = [path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))]
    return joblib.hash((sources, version("numpy"), version("scipy")))
