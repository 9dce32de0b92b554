"""One audiologist's session: whose records, which examination, and their settings."""

from collections.abc import Sequence
from datetime import date

from tandem.data.hearing import demo
from tandem.engine.hearing import HearingRecords, Review, Settings, hearing_cache
from tandem.engine.records import RecordCache
from tandem.engine.store import Store
from tandem.pages.patient_session import Removals, VisitSession
from tandem.pages.records_choice import Demo
from tandem.pages.workspace import Workspace

REVIEW, TESTS, QUEUE, EVALUATION = "Review", "Tests", "Queue", "Evaluation"
DEMO = Demo("hearing clinic", demo.fill, demo.NOTES)


class HearingSession(VisitSession[HearingRecords]):
    def __init__(self, review: Review) -> None:
        super().__init__(review.visit)
        self.review = review

    @property
    def has_unsaved_work(self) -> bool:
        return super().has_unsaved_work or self.review.has_unsaved_label

    def follow(self, records: HearingRecords, removals: Removals = list) -> bool:
        has_news = super().follow(records, removals)
        self.review.visit = self.visit
        self.review.drop_outdated(records)
        return has_news


class HearingWorkspace(Workspace[HearingRecords, HearingSession]):
    view, expert, settings = QUEUE, "", Settings()
    # The queue's patients as they were last ranked. Once a label is saved, the queue keeps this
    # order until it is asked for a new one, so that the click waits for no model.
    order: Sequence[str] = ()
    is_order_kept = False

    @staticmethod
    def make_cache(store: Store, name: str) -> RecordCache:
        return hearing_cache(store)

    def records(self) -> HearingRecords:
        records = super().records()
        self.order = list(filter(records.ids.matching, self.order))  # forgets the erased
        return records

    def usual_day(self, records: HearingRecords, patient: str) -> date | None:
        return [date.today(), *records.days_of(patient)][-1]

    def begin(self, records: HearingRecords, patient: str, day: date | None) -> HearingSession:
        return HearingSession(Review.open(records, patient, day, self.expert))

    def sign_as(self, expert: str) -> None:
        before, self.expert = self.expert, expert
        for session in self.sessions:
            session.review.turn_to(self.load(), expert, before)

    def choose_first_view(self, session: HearingSession) -> None:
        self.view = REVIEW if session.visit.is_saved else TESTS

    def close(self) -> None:
        # With nothing to keep, the next opening starts from the stored label.
        if self.session and not self.session.has_unsaved_work:
            self.sessions = [other for other in self.sessions if other is not self.session]
        super().close()
        self.view = REVIEW
