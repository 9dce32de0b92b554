"""What the store holds about hearing at one revision, and the models learned from it."""

import json
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

import pandas as pd

from tandem.engine.common.names import Ids
from tandem.engine.conditions.schema import DATE, PATIENT, Condition
from tandem.engine.conditions.visits import day_of
from tandem.engine.hearing.classifiers import Classifiers
from tandem.engine.hearing.features import features, has_hearing_test
from tandem.engine.hearing.measurements import EXAMINATION
from tandem.engine.hearing.prediction import FEWEST_PATIENTS, Predictor, Training
from tandem.engine.hearing.scheme import CAFPAS, MODEL, OUTDATED
from tandem.engine.hearing.storing import load_labels, load_predictions
from tandem.engine.records.cache import RecordCache, Snapshot
from tandem.engine.store.consultations import load_visits
from tandem.engine.store.database import Store
from tandem.engine.store.revisions import HEARING
from tandem.engine.store.sql import Connection
from tandem.engine.text.messages import Message

KEYS = [PATIENT, DATE]


@dataclass(frozen=True, eq=False)
class HearingRecords(Snapshot):
    examinations: pd.DataFrame = field(repr=False)
    labels: pd.DataFrame = field(repr=False)
    predictions: pd.DataFrame = field(repr=False)
    outdated: pd.DataFrame = field(repr=False)  # labels whose tests have changed since

    @classmethod
    def load(cls, connection: Connection) -> "HearingRecords":
        examinations, labels = load_visits(connection, EXAMINATION), load_labels(connection)
        valid = labels[~labels[OUTDATED]].reset_index(drop=True)
        return cls(examinations, valid, load_predictions(connection), labels[labels[OUTDATED]])

    @cached_property
    def ids(self) -> Ids:
        return Ids(self.examinations[PATIENT].unique())

    @cached_property
    def classifiers(self) -> Classifiers:
        return Classifiers(self.labels)

    @cached_property
    def imported(self) -> dict[str, pd.DataFrame]:
        return dict(list(self.predictions.groupby(MODEL)))

    @cached_property
    def lacking_data(self) -> Message | None:
        """Why CAFPAs cannot be predicted yet, if so."""
        more = FEWEST_PATIENTS - len(set(self.training.patients))
        return Message("hearing.lacking", more=more, fewest=FEWEST_PATIENTS) if more > 0 else None

    @property
    def condition(self) -> Condition:
        return EXAMINATION

    def visits_of(self, patient: str) -> pd.DataFrame:
        return self.examinations[self.examinations[PATIENT] == patient]

    def days_of(self, patient: str) -> list[date | None]:
        return days(self.visits_of(patient))

    def predictor(self, kind: str) -> Predictor | None:
        return None if self.lacking_data else self.derived(_predictor, kind)

    @cached_property
    def training(self) -> Training:
        labels = self.classifiers.labels
        cafpas = labels.groupby(KEYS, dropna=False)[list(CAFPAS)].mean()
        shown: list[dict] = [
            json.loads(record)["cafpas"] if pd.notna(record) else {} for record in labels["shown"]
        ]
        kept = labels[list(CAFPAS)] == pd.DataFrame(shown, labels.index, list(CAFPAS), float)
        kept = kept.groupby([labels[key] for key in KEYS], dropna=False).all()
        table = features(cafpas.index.to_frame(index=False).merge(self.examinations, how="left"))
        tested = has_hearing_test(table)
        patients = cafpas.index.get_level_values(PATIENT).to_numpy()
        return Training(table[tested], cafpas[tested], patients[tested], kept[tested])


def days(examinations: pd.DataFrame) -> list[date | None]:
    return list(map(day_of, examinations[DATE]))


def hearing_cache(store: Store) -> RecordCache[HearingRecords]:
    return RecordCache(store, HEARING, lambda connection, _: HearingRecords.load(connection))


def _predictor(records: HearingRecords, kind: str) -> Predictor:
    return Predictor(kind, records.training)
