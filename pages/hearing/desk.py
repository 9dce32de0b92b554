"""One audiologist's session: whose records, which examination, and their settings."""

from dataclasses import dataclass, field
from datetime import date

import pandas as pd

from tandem.data.hearing import demo
from tandem.engine.hearing.assessing import Settings
from tandem.engine.hearing.records import HearingRecords
from tandem.engine.hearing.review import Review
from tandem.engine.store.revisions import HEARING
from tandem.pages.desk import OwnRecords, ToolDesk

REVIEW, TESTS, QUEUE, EVALUATION = "Review", "Tests", "Queue", "Evaluation"
RECORDS = OwnRecords(HEARING, HearingRecords.load, "hearing clinic", demo.fill, demo.NOTES)


@dataclass
class HearingDesk(ToolDesk[HearingRecords]):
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
