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
from tandem.engine.records.cache import RecordCache
from tandem.engine.records.learning import LearningCache, LearningRecords, TrainingSet
from tandem.engine.store.consultations import load_visits
from tandem.engine.store.database import Store
from tandem.engine.store.revisions import HEARING
from tandem.engine.store.sql import Connection
from tandem.engine.text.messages import Message

KEYS = [PATIENT, DATE]


@dataclass(frozen=True, eq=False)
class Labelled(TrainingSet):
    """All that the models learn from. An examination without a label is no part of it."""

    examinations: pd.DataFrame = field(repr=False)
    labels: pd.DataFrame = field(repr=False)
    predictions: pd.DataFrame = field(repr=False)


@dataclass(frozen=True, eq=False)
class HearingRecords(LearningRecords[Labelled]):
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

    @property
    def classifiers(self) -> Classifiers:
        return self.training_set.derived(_classifiers)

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
        return None if self.lacking_data else self.training_set.derived(_predictor, kind)

    @property
    def training(self) -> Training:
        return self.training_set.derived(_training)

    def _training_set(self) -> Labelled:
        labelled = self.examinations.merge(self.labels[KEYS].drop_duplicates())
        return Labelled(labelled, self.labels, self.predictions)


def days(examinations: pd.DataFrame) -> list[date | None]:
    return list(map(day_of, examinations[DATE]))


def hearing_cache(store: Store) -> RecordCache[HearingRecords]:
    return LearningCache(store, HEARING, lambda connection, _: HearingRecords.load(connection))


def _classifiers(labelled: Labelled) -> Classifiers:
    return Classifiers(labelled.labels)


def _predictor(labelled: Labelled, kind: str) -> Predictor:
    return Predictor(kind, labelled.derived(_training))


def _training(labelled: Labelled) -> Training:
    labels = labelled.derived(_classifiers).labels
    cafpas = labels.groupby(KEYS, dropna=False)[list(CAFPAS)].mean()
    shown: list[dict] = [
        json.loads(record)["cafpas"] if pd.notna(record) else {} for record in labels["shown"]
    ]
    kept = labels[list(CAFPAS)] == pd.DataFrame(shown, labels.index, list(CAFPAS), float)
    kept = kept.groupby([labels[key] for key in KEYS], dropna=False).all()
    table = features(cafpas.index.to_frame(index=False).merge(labelled.examinations, how="left"))
    tested = has_hearing_test(table)
    patients = cafpas.index.get_level_values(PATIENT).to_numpy()
    return Training(table[tested], cafpas[tested], patients[tested], kept[tested])
