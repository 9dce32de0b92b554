"""One audiologist's session: whose records, which examination, and their settings."""

from dataclasses import dataclass, field
from datetime import date
from functools import partial

import pandas as pd
import streamlit as st

from tandem.data.hearing import demo
from tandem.engine.demo import DemoStore
from tandem.engine.hearing.assessing import Settings
from tandem.engine.hearing.records import HearingRecords
from tandem.engine.hearing.review import Review
from tandem.engine.live import Live
from tandem.engine.store.revisions import HEARING
from tandem.pages.access import user_store
from tandem.pages.records_choice import choose_own_or_demo, in_session, visitors_copy

REVIEW, TESTS, QUEUE, EVALUATION = "Review", "Tests", "Queue", "Evaluation"


@dataclass
class HearingDesk:
    live: Live[HearingRecords]
    simulated: bool = False
    examples: dict[str, str] = field(default_factory=dict)
    search: str = ""
    view: str = QUEUE
    expert: str = ""
    settings: Settings = field(default_factory=Settings)
    review: Review | None = None
    unsaved_new: Review | None = None
    # Looking at another examination loses nothing that was typed.
    _drafts: dict[tuple[str, date | None], Review] = field(default_factory=dict)

    @property
    def patient(self) -> str | None:
        return self.review.patient if self.review else None

    def records(self) -> HearingRecords:
        records = self.live.records()
        self._drafts = {
            key: own for key, own in self._drafts.items() if records.ids.matching(key[0])
        }
        if self.review and not (self.review.is_new or records.ids.matching(self.review.patient)):
            self.review = None
        return records

    def open(self, patient: str | None) -> None:
        days = self.live.records().days_of(patient or "")
        self.open_day(patient or "", days[-1] if days else date.today())

    def resume_new(self) -> None:
        review, self.unsaved_new = self.unsaved_new, None
        self.close()
        self.review, self.view = review, TESTS

    def is_unfinished(self, patient: str, day: date | None) -> bool:
        return (patient, day) in self._drafts

    def open_day(self, patient: str, day: date | None) -> None:
        self.close()
        day = None if pd.isna(day) else day
        self.review = self._drafts.pop((patient, day), None) or Review.open(
            self.live.records(), patient, day, self.expert
        )
        self.view, self.search = REVIEW if self.review.saved is not None else TESTS, ""

    def close(self) -> None:
        if (review := self.review) and review.has_unsaved_work:
            if review.is_new:
                self.unsaved_new = review
            else:
                self._drafts[review.patient, review.day] = review
        self.review, self.view = None, REVIEW


def choose_desk() -> HearingDesk:
    if choose_own_or_demo(HEARING, "hearing clinic"):
        return in_session("hearing:demo", _demo_desk)
    return in_session("hearing:own", lambda: HearingDesk(_stored()))


def _demo_desk() -> HearingDesk:
    desk = HearingDesk(visitors_copy(_demo(date.today())), True, demo.NOTES)
    desk.open(next(iter(demo.NOTES)))
    return desk


@st.cache_resource(show_spinner=False)
def _stored() -> Live[HearingRecords]:
    return Live(user_store(), HEARING, HearingRecords.load)


@st.cache_resource(max_entries=1, show_spinner="Simulating the demo clinic…")
def _demo(today: date) -> Live[HearingRecords]:
    return Live(DemoStore(partial(demo.fill, today=today)), HEARING, HearingRecords.load)
