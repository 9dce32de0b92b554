"""Keeps what was learned from the records, so that it is not learned again until they change."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from uuid import uuid4

import joblib
import numpy as np

Arrays = dict[str, np.ndarray]
# Given all that a result depends on and the way to work it out, gives the result.
Recall = Callable[[object, Callable[[], Arrays]], Arrays]
DIGEST, NAMES = "@digest", "@names"
_turns: dict[Path, threading.Lock] = {}


class ModelCache:
    """In memory. Each slot holds its latest result only."""

    def __init__(self, shared: "ModelCache | None" = None) -> None:
        """What `shared` holds is used too, and never replaced."""
        self._slots: dict[str, Arrays] = {}
        self._shared = shared

    def recall(self, slot: str, inputs: object, learn: Callable[[], Arrays]) -> Arrays:
        if (kept := self.find(slot, inputs)) is not None:
            return kept
        with self.turn(slot):
            if (kept := self.find(slot, inputs)) is None:
                self.keep(slot, inputs, kept := learn())
        return kept

    def turn(self, slot: str) -> AbstractContextManager[object]:
        """Held while a slot is filled, so that whoever comes second finds the result."""
        return nullcontext()

    def find(self, slot: str, inputs: object) -> Arrays | None:
        if (kept := self._take(slot)).get(DIGEST) == _digest(inputs):
            return {name: array for name, array in kept.items() if name != DIGEST}
        return self._shared.find(slot, inputs) if self._shared else None

    def keep(self, slot: str, inputs: object, arrays: Arrays) -> None:
        self._put(slot, arrays | {DIGEST: np.array(_digest(inputs))})

    def _take(self, slot: str) -> Arrays:
        return self._slots.get(slot, {})

    def _put(self, slot: str, arrays: Arrays) -> None:
        self._slots[slot] = arrays


class FolderCache(ModelCache):
    """Holds plain arrays, never pickles. A file that cannot be read or written costs a refit."""

    def __init__(self, folder: Path, name: str) -> None:
        super().__init__()
        self._folder, self._name = folder, name

    def turn(self, slot: str) -> AbstractContextManager[object]:
        # By file, as each revision of the records has a cache of its own on the same folder.
        return _turns.setdefault(self._path(slot), threading.Lock())

    def _take(self, slot: str) -> Arrays:
        # A damaged zip directory can raise nearly anything, or drop an array in silence.
        with suppress(Exception), self._path(slot).open("rb") as file:
            arrays = dict(np.load(file))
            if arrays.pop(NAMES).tolist() == list(arrays):
                return arrays
        return {}

    def _put(self, slot: str, arrays: Arrays) -> None:
        draft = self._folder / f"{uuid4().hex}.part"
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            try:
                with draft.open("wb") as file:
                    np.savez(file, allow_pickle=False, **arrays, **{NAMES: np.array(list(arrays))})
                draft.replace(self._path(slot))
            finally:
                draft.unlink(missing_ok=True)

    def _path(self, slot: str) -> Path:
        return self._folder / f"{joblib.hash((self._name, slot))}.npz"


def _digest(inputs: object) -> str:
    return joblib.hash((_code(), inputs), hash_name="sha1")


@cache
def _code() -> str:
    """What another release learned from the same records may differ."""
    sources = [path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))]
    return joblib.hash((sources, *map(version, ("numpy", "scipy", "pandas"))))
