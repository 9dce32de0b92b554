"""One audiologist's session: whose records, which examination, and their settings."""

from datetime import date

from tandem.data.hearing import demo
from tandem.engine.common.names import Ids
from tandem.engine.hearing.assessing import Settings
from tandem.engine.hearing.records import HearingRecords
from tandem.engine.hearing.review import Review
from tandem.engine.store.revisions import HEARING
from tandem.pages.patient_session import VisitSession
from tandem.pages.tool_records import ToolRecords, ToolWorkspace

REVIEW, TESTS, QUEUE, EVALUATION = "Review", "Tests", "Queue", "Evaluation"
RECORDS = ToolRecords(HEARING, HearingRecords.load, "hearing clinic", demo.fill, demo.NOTES)


class HearingSession(VisitSession[HearingRecords]):
    def __init__(self, review: Review) -> None:
        super().__init__(review.visit)
        self.review = review

    @property
    def has_unsaved_work(self) -> bool:
        return super().has_unsaved_work or self.review.has_unsaved_label

    def follow(self, records: HearingRecords) -> bool:
        has_news = super().follow(records)
        self.review.visit = self.visit
        return has_news


class HearingWorkspace(ToolWorkspace[HearingRecords, HearingSession]):
    view, expert, settings = QUEUE, "", Settings()

    def load(self) -> HearingRecords:
        return self.live.records()

    def ids(self, records: HearingRecords) -> Ids:
        return records.ids

    def usual_day(self, records: HearingRecords, patient: str) -> date | None:
        return [date.today(), *records.days_of(patient)][-1]

    def begin(self, records: HearingRecords, patient: str, day: date | None) -> HearingSession:
        return HearingSession(Review.open(records, patient, day, self.expert))

    def choose_first_view(self, session: HearingSession) -> None:
        self.view = REVIEW if session.visit.is_saved else TESTS

    def close(self) -> None:
        # With nothing to keep, the next opening starts from the stored label.
        if self.session and not self.session.has_unsaved_work:
            self.sessions = [other for other in self.sessions if other is not self.session]
        super().close()
        self.view = REVIEW
