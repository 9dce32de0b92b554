"""One browser tab's work in one tool: whose records, who is on the screen, and who is set aside."""

from abc import ABC, abstractmethod
from datetime import date
from functools import partial
from typing import Any, Generic, TypeVar
from weakref import ref

import streamlit as st

from tandem.engine.common import Ids
from tandem.engine.records import RecordCache
from tandem.engine.store import Event, Store, removals
from tandem.pages.access import note_once
from tandem.pages.binding import bound
from tandem.pages.patient_session import PatientSession, RecordsT

SessionT = TypeVar("SessionT", bound=PatientSession)


class Workspace(ABC, Generic[RecordsT, SessionT]):
    person = "patient"
    view = ""

    def __init__(self, cache: RecordCache[RecordsT], examples: dict[str, str]) -> None:
        self.cache, self.store, self.name = cache, cache.store, cache.name
        self.simulated, self.examples = cache.store.is_simulated, examples
        self.search = ""
        self.session: SessionT | None = None
        # The latest last. Looking at another patient loses nothing that was entered.
        self.sessions: list[SessionT] = []
        self._followed: object = None

    @staticmethod
    @abstractmethod
    def make_cache(store: Store, name: str) -> RecordCache: ...

    def load(self) -> RecordsT:
        return self.cache.records()

    def ids(self, records: Any) -> Ids:
        return records.ids

    @abstractmethod
    def begin(self, records: RecordsT, patient: str, day: date | None) -> SessionT:
        """A session for a stored patient or, with an empty id, for a new one."""

    @abstractmethod
    def choose_first_view(self, session: SessionT) -> None: ...

    def usual_day(self, records: RecordsT, patient: str) -> date | None:
        return date.today()

    def watched(self) -> list[str]:
        """The conditions and tools whose changes the screen must follow."""
        return [self.name]

    @property
    def patient(self) -> str | None:
        """Who is on the screen; empty for a new patient with no id yet."""
        return self.session.patient if self.session else None

    @property
    def unsaved(self) -> list[SessionT]:
        return [s for s in self.sessions if s.has_unsaved_work and not s.is_discarded]

    def records(self) -> RecordsT:
        """As they are now. Whoever has been erased leaves the screen and the unsaved entries."""
        with st.spinner("Reading the records…"):
            records = self.load()
        ids, shown = self.ids(records), self.session
        for session in list(self.sessions):
            is_erased = bool(session.stored_as) and not ids.matching(session.stored_as)
            is_old = session.opened_on != date.today() and not session.has_unsaved_work
            if is_erased or is_old or session.is_discarded:
                self.discard(session)
                if session is shown and is_erased:
                    st.toast(f"This {self.person} is no longer in the records.")
                elif session is shown and is_old:
                    self.open(session.stored_as or None)  # or today's values would go to that day
        return records

    def follow(self, records: RecordsT) -> bool:
        """True if somebody else has changed the details of the patient on the screen."""
        before, self._followed = self._followed, (self.session, ref(records))
        return bool(
            self.session and before != self._followed and self.catch_up(self.session, records)
        )

    def catch_up(self, session: SessionT, records: RecordsT) -> bool:
        return session.follow(records, lambda: removals(self.store, self.name, session.patient))

    def open(self, patient: str | None) -> None:
        """Turns to a stored patient or, with None, to an empty form."""
        self.resume(self.session_of(patient or ""))

    def open_day(self, patient: str, day: date | None) -> None:
        self.resume(self._session_on(self.load(), patient, day))

    def session_of(self, patient: str) -> SessionT:
        """The one with their unsaved entries, if there are any."""
        records = self.load()
        unsaved = (s for s in reversed(self.unsaved) if patient and s.stored_as == patient)
        return next(unsaved, None) or self._session_on(
            records, patient, self.usual_day(records, patient)
        )

    def resume(self, session: SessionT) -> None:
        self.close()
        self.sessions = [*(other for other in self.sessions if other is not session), session]
        self.session, self.search = session, ""
        self.catch_up(session, self.load())
        self.choose_first_view(session)

    def close(self) -> None:
        if self.session:
            self.session.on_set_aside()
        self.session = None

    def discard(self, session: SessionT) -> None:
        session.is_discarded = True  # another tab may hold it too
        self.sessions = [other for other in self.sessions if other is not session]
        if session is self.session:
            self.close()

    def note_view(self, what: str, patient: str | None = None) -> None:
        note_once(self.store, Event(f"viewed {what}", self.name, patient))

    def choose_view(self, views: list[str]) -> None:
        binding = bound(f"{self.name}:view", self.view, partial(setattr, self, "view"), "default")
        st.segmented_control("View", views, required=True, label_visibility="collapsed", **binding)

    def _session_on(self, records: RecordsT, patient: str, day: date | None) -> SessionT:
        for session in self.sessions:
            if (
                patient
                and (session.stored_as, session.day) == (patient, day)
                and not session.is_discarded
            ):
                return session
        self.sessions.append(self.begin(records, patient, day))
        return self.sessions[-1]
