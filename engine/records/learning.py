"""Keeps a tool's models through the writes that change nothing which they learn from."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from datetime import date
from functools import cached_property
from typing import Generic, TypeVar

from tandem.engine.records.cache import RecordCache, Snapshot
from tandem.engine.store.sql import Connection


@dataclass(frozen=True, eq=False)
class TrainingSet(Snapshot):
    """A subclass has a frame in each field, and holds the models that are learned from them."""

    def equals(self, other: "TrainingSet") -> bool:
        return all(getattr(self, f.name).equals(getattr(other, f.name)) for f in fields(self))


TrainingSetT = TypeVar("TrainingSetT", bound=TrainingSet)


class LearningRecords(Snapshot, ABC, Generic[TrainingSetT]):
    @cached_property
    def training_set(self) -> TrainingSetT:
        return self._training_set()

    @abstractmethod
    def _training_set(self) -> TrainingSetT: ...

    def keep_models_of(self, earlier: "LearningRecords[TrainingSetT]") -> None:
        """Only if the rows are the very same, so that none is stale or of an erased patient."""
        if self.training_set.equals(earlier.training_set):
            vars(self)["training_set"] = earlier.training_set


Loaded = TypeVar("Loaded", bound=LearningRecords)


class LearningCache(RecordCache[Loaded]):
    def _read(self, connection: Connection, today: date, earlier: Loaded | None) -> Loaded:
        records = super()._read(connection, today, earlier)
        if earlier:
            records.keep_models_of(earlier)
        return records
