"""Fitted models in a folder beside the store, so that the next command or server reuses them."""

import shutil
from contextlib import suppress
from pathlib import Path

from tandem.engine.common.errors import StoreError
from tandem.engine.common.model_cache import Arrays, FolderCache
from tandem.engine.store import files
from tandem.engine.store.conditions import StoredCondition, stored_conditions


class FileModelCache(FolderCache):
    def __init__(self, store: Path, source: StoredCondition) -> None:
        """Make it in the turn in which the records are read."""
        super().__init__(_folder(store), source.name)
        self._store, self._erasures = store, files.stamp(files.beside(store, "erasures"))

    def _put(self, slot: str, arrays: Arrays) -> None:
        with suppress(StoreError), files.readers_turn(self._store):
            with files.connect(self._store, read_only=True) as connection:
                is_stored = self._name in stored_conditions(connection)
            # Somebody may have been erased while this was being learned.
            if is_stored and self._erasures == files.stamp(files.beside(self._store, "erasures")):
                super()._put(slot, arrays)


def discard_models(store: Path) -> None:
    """The caller must hold the turn."""
    if _folder(store).exists():
        shutil.rmtree(_folder(store))


def _folder(store: Path) -> Path:
    return files.beside(store, "models")
