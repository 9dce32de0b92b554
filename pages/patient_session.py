"""All that belongs to one patient at the screen. Nothing of it carries over to the next."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from datetime import date
from typing import Any, Generic, TypeVar
from uuid import uuid4

from tandem.engine.records import PatientRecords, Visit
from tandem.engine.store import Removal
from tandem.engine.text import ENGLISH
from tandem.pages.binding import Start, bound

RecordsT = TypeVar("RecordsT")
Removals = Callable[[], list[Removal]]
VisitRecordsT = TypeVar("VisitRecordsT", bound=PatientRecords)


class PatientSession(ABC, Generic[RecordsT]):
    def __init__(self, opened_as: str) -> None:
        self.opened_as, self.opened_on = opened_as, date.today()  # "" for a new patient
        self.id, self.is_discarded = uuid4(), False
        self.language = ENGLISH
        # What the widgets show, by name.
        self.inputs: dict[str, Any] = {}

    @property
    def patient(self) -> str:
        return self.opened_as

    @property
    def stored_as(self) -> str:
        """The id that must stay in the records for this session to go on."""
        return self.opened_as

    @property
    def day(self) -> date | None:
        return self.opened_on

    @property
    @abstractmethod
    def has_unsaved_work(self) -> bool: ...

    @abstractmethod
    def follow(self, records: RecordsT, removals: Removals) -> bool:
        """Takes up what is stored now. True if that changes the patient's details on the screen."""

    def on_set_aside(self) -> None:
        """Lets go of whatever would keep old records in memory."""
        self.inputs.pop("shown", None)

    def key(self, name: str) -> str:
        return f"{self.id}:{name}"

    def input(self, name: str, default: object, start: Start = "value") -> dict[str, Any]:
        """Keyword arguments for a widget whose value is kept in `inputs`."""
        value = self.inputs.setdefault(name, default)
        return bound(self.key(name), value, lambda new: self.inputs.update({name: new}), start)


class VisitSession(PatientSession[VisitRecordsT]):
    """With the draft of a consultation, an examination or an assessment."""

    def __init__(self, visit: Visit) -> None:
        super().__init__(visit.patient)
        self.visit = visit

    @property
    def patient(self) -> str:
        return self.visit.patient

    @property
    def stored_as(self) -> str:
        return self.opened_as if self.visit.is_new else self.visit.patient

    @property
    def day(self) -> date | None:
        return self.visit.day

    @property
    def has_unsaved_work(self) -> bool:
        return bool(self.visit.changes) or self.patient != self.stored_as

    def follow(self, records: VisitRecordsT, removals: Removals = list) -> bool:
        before, self.visit = self.visit, self.visit.followed(records, removals)
        has_news = bool(self.visit.updates)
        self.visit.updates[:0] = before.updates
        return has_news

    def on_set_aside(self) -> None:
        super().on_set_aside()
        self.visit.updates.clear()
