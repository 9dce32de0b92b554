"""Fitted models in a folder beside the store, so that the next command or server reuses them."""

import shutil
from contextlib import suppress
from pathlib import Path

import joblib
import numpy as np

from tandem.engine.common.errors import StoreError
from tandem.engine.common.model_cache import Arrays, ModelCache
from tandem.engine.store import files
from tandem.engine.store.conditions import StoredCondition, stored_conditions

NAMES = "@names"


class FileModelCache(ModelCache):
    """Holds plain arrays, never pickles. A file that cannot be read or written costs a refit."""

    def __init__(self, store: Path, source: StoredCondition) -> None:
        self._store, self._source = store, source

    def _take(self, slot: str) -> Arrays:
        # A damaged zip directory can raise nearly anything, or drop an array in silence.
        with suppress(Exception), self._path(slot).open("rb") as file:
            arrays = dict(np.load(file))
            if arrays.pop(NAMES).tolist() == list(arrays):
                return arrays
        return {}

    def _put(self, slot: str, arrays: Arrays) -> None:
        with suppress(StoreError), files.turn_at(self._store):
            with files.connect(self._store, read_only=True) as connection:
                # Somebody may have been erased while this was being learned.
                if stored_conditions(connection).get(self._source.name) != self._source:
                    return
            self._path(slot).parent.mkdir(exist_ok=True)
            with files.staged(self._path(slot)) as draft, draft.open("wb") as file:
                np.savez(file, allow_pickle=False, **arrays, **{NAMES: np.array(list(arrays))})

    def _path(self, slot: str) -> Path:
        return _folder(self._store) / f"{joblib.hash((self._source.name, slot))}.npz"


def discard_models(store: Path) -> None:
    """The caller must hold the turn."""
    if _folder(store).exists():
        shutil.rmtree(_folder(store))


def _folder(store: Path) -> Path:
    return files.beside(store, "models")
