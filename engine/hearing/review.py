"""One examination in front of an audiologist: its tests, what the model says, and their verdict."""

import json
from dataclasses import dataclass, field
from datetime import date
from uuid import UUID, uuid4

import numpy as np
import pandas as pd

from tandem.engine.conditions.base import folded
from tandem.engine.conditions.schema import DATE, PATIENT
from tandem.engine.conditions.variables import NO, YES, Value
from tandem.engine.editing import edit_consultation, value_problems, values_on
from tandem.engine.errors import InputError
from tandem.engine.hearing.alerts import contradictions, is_sloping
from tandem.engine.hearing.assessing import (
    Profiles,
    Settings,
    all_alerts,
    are_enough,
    classify,
    stored_profiles,
)
from tandem.engine.hearing.classifiers import Verdicts
from tandem.engine.hearing.features import features
from tandem.engine.hearing.measurements import (
    EXAMINATION,
    MAY_BE_SILENT,
    NO_RESPONSE,
    NO_RESPONSE_SPELLINGS,
    silent_key,
)
from tandem.engine.hearing.records import HearingRecords
from tandem.engine.hearing.scheme import (
    CAFPAS,
    EXPERT,
    FINDINGS,
    HIGH,
    NORMAL,
    TICKS,
    TREATMENTS,
    TREES,
)
from tandem.engine.hearing.storing import add_labels
from tandem.engine.ids import Ids
from tandem.engine.store.audit import Event
from tandem.engine.store.consultations import consultation_ids, patient_ids
from tandem.engine.store.database import Store
from tandem.engine.store.revisions import HEARING
from tandem.engine.store.sql import Connection
from tandem.engine.tables.numbers import typed_number
from tandem.engine.visits import as_visits

MAX_NAME_LENGTH = 80


@dataclass(frozen=True)
class Opinion:
    """For one examination."""

    examination: pd.DataFrame
    profile: Profiles  # as the model has it
    cafpas: pd.DataFrame  # with the audiologist's changes, to the two decimals that are shown
    verdicts: Verdicts

    @property
    def suggested(self) -> pd.Series:
        return self.profile.cafpas.iloc[0].clip(0, 1).round(2)

    @property
    def alerts(self) -> list[str]:
        return all_alerts(self.examination, self.profile, self.verdicts)[0]

    @property
    def ranges(self) -> dict[str, tuple[float, float]]:
        margins, values = self.profile.margins.iloc[0], self.suggested
        ends = pd.concat([values - margins, values + margins], axis=1).dropna().clip(0, 1)
        return {key: (low, high) for key, low, high in ends.itertuples()}

    @property
    def ticks(self) -> list[str]:
        """What confirming it would tick."""
        chosen = self.verdicts.categories.iloc[0].dropna()
        ticks = {tick for tree, key in chosen.items() for tick in TREES[tree].categories[key].ticks}
        if (
            len(ticks & set(FINDINGS)) > 1
            or contradictions(self.examination, self.verdicts.categories)[0]
        ):
            ticks -= set(NORMAL.ticks)
        # The trees take every loss for a high-frequency one; its shape is for the audiogram to say.
        if not is_sloping(self.examination):
            ticks -= set(HIGH.ticks)
        return [key for key in TICKS if key in ticks]


@dataclass(eq=False)
class Review:
    patient: str
    day: date | None
    is_new: bool
    saved: dict | None
    values: dict[str, Value | None]
    changed_cafpas: dict[str, float] = field(default_factory=dict)
    typed: dict[str, str] = field(default_factory=dict)  # CAFPAs that could not be read
    # None until the audiologist touches them, so that they follow the model until then.
    findings: list[str] | None = None
    treatments: list[str] | None = None
    started_from: str = ""  # the expert whose label was taken up
    id: UUID = field(default_factory=uuid4)

    @classmethod
    def open(
        cls, records: HearingRecords, patient: str, day: date | None, expert: str = ""
    ) -> "Review":
        """It starts from the expert's own label, never from another's."""
        visits = records.examinations[records.examinations[PATIENT] == patient]
        saved = values_on(visits, day)
        values: dict = dict.fromkeys(EXAMINATION.attributes) | (saved or {})
        review = cls(patient, day, visits.empty, saved, values)
        if (own := review._label_by(expert, records)) is not None:
            review.take_up(own)
        return review

    @property
    def is_saved(self) -> bool:
        return self.saved == {key: own for key, own in self.values.items() if own is not None}

    @property
    def has_unsaved_work(self) -> bool:
        has_tests = any(own is not None for own in self.values.values()) and not self.is_saved
        return has_tests or any([self.changed_cafpas, self.findings, self.treatments])

    def reload(self, records: HearingRecords) -> None:
        stored = Review.open(records, self.patient, self.day)
        self.saved, self.values = stored.saved, stored.values

    def set_cafpa(self, key: str, text: str) -> None:
        """An empty field goes back to the model's value."""
        value = typed_number(text, "")
        self.typed.pop(key, None)
        self.changed_cafpas.pop(key, None)
        if isinstance(value, float) and 0 <= value <= 1:
            self.changed_cafpas[key] = round(value, 2)
        elif value is not None:
            self.typed[key] = text

    @property
    def problems(self) -> list[str]:
        return list(value_problems(EXAMINATION, self.values).values())

    def measurement(self, key: str) -> Value | None:
        return NO_RESPONSE if self.values.get(silent_key(key)) == YES else self.values[key]

    def measure(self, key: str, value: Value | None) -> None:
        is_silent = key in MAY_BE_SILENT and str(value).strip().lower() in NO_RESPONSE_SPELLINGS
        self.values[key] = None if is_silent else value
        if key in MAY_BE_SILENT:
            self.values[silent_key(key)] = None if value is None else YES if is_silent else NO

    @property
    def examination(self) -> pd.DataFrame:
        faulty = value_problems(EXAMINATION, self.values)
        values = {key: own for key, own in self.values.items() if key not in faulty}
        return as_visits(
            pd.DataFrame([{PATIENT: self.patient, DATE: self.day, **values}]), EXAMINATION
        )

    def labels(self, records: HearingRecords) -> pd.DataFrame:
        return records.labels.merge(self.examination[[PATIENT, DATE]])[: 0 if self.is_new else None]

    def take_up(self, label: pd.Series) -> None:
        """Starts from a stored label."""
        self.typed.clear()
        self.started_from = label[EXPERT]
        self.changed_cafpas = label[list(CAFPAS)].dropna().astype(float).to_dict()
        self.findings, self.treatments = (ticked(label, own) for own in (FINDINGS, TREATMENTS))

    def opinion(self, records: HearingRecords, settings: Settings) -> Opinion:
        examination = self.examination.assign(**{PATIENT: ""} if self.is_new else {})
        profile = stored_profiles(records, examination, settings.regression)
        cafpas = profile.cafpas.clip(0, 1).round(2).assign(**self.changed_cafpas)
        return Opinion(
            examination, profile, cafpas, classify(records, cafpas, profile.sources, settings)
        )

    def drivers(self, records: HearingRecords, opinion: Opinion) -> pd.DataFrame | None:
        source = opinion.profile.sources[0]
        predictor = records.predictor(source.model) if source.unknown else None
        return predictor.drivers(features(self.examination)) if predictor else None

    def verdict(self, opinion: Opinion) -> tuple[list[str], list[str]]:
        """The findings and the treatments as they stand."""
        findings, treatments = (
            [k for k in opinion.ticks if k in own] for own in (FINDINGS, TREATMENTS)
        )
        return (
            findings if self.findings is None else self.findings,
            treatments if self.treatments is None else self.treatments,
        )

    def save_tests(self, store: Store) -> None:
        with store.writing(Event("saved an examination", HEARING, self.patient)) as connection:
            stored = self._write(connection)
        self.saved, self.is_new = stored, False

    def save_label(
        self, store: Store, records: HearingRecords, settings: Settings, expert: str
    ) -> None:
        opinion = self.opinion(records, settings)
        findings, treatments = self.verdict(opinion)
        if self.typed:
            raise InputError(f"Correct {', '.join(self.typed)} first.")
        _check_label(expert.strip(), findings, treatments)
        if not are_enough(opinion.cafpas, audibility=1).all():
            raise InputError("Enter the CAFPAs first. The classifiers learn from them.")
        if (own := self._label_by(expert, records)) is not None and own[
            EXPERT
        ] != self.started_from:
            raise InputError(
                "You have labelled this already. Choose “Start from this” at the top first."
            )
        label = opinion.cafpas.assign(
            **{key: key in (*findings, *treatments) for key in TICKS},
            **{EXPERT: Ids(records.labels[EXPERT].unique()).matching(expert) or expert.strip()},
            shown=_model_output(records, opinion, settings),
        )
        with store.writing(Event("saved a label", HEARING, self.patient)) as connection:
            stored = self._write(connection)
            ids = consultation_ids(connection, EXAMINATION, self.examination)
            add_labels(connection, label.assign(consultation=ids), "app")
        self.saved, self.is_new = stored, False

    def _label_by(self, expert: str, records: HearingRecords) -> pd.Series | None:
        return next(
            (
                own
                for _, own in self.labels(records).iterrows()
                if folded(own[EXPERT]) == folded(expert)
            ),
            None,
        )

    def _write(self, connection: Connection) -> dict:
        patient_ids(connection, EXAMINATION).check(self.patient, self.is_new)
        return edit_consultation(
            connection, EXAMINATION, self.patient, self.day, self.values, self.saved
        )


def ticked(label: pd.Series, keys: dict[str, str]) -> list[str]:
    return [key for key in keys if label[key] is not pd.NA and label[key]]


def _check_label(expert: str, findings: list[str], treatments: list[str]) -> None:
    if not 0 < len(expert) <= MAX_NAME_LENGTH:
        raise InputError("Enter your name or initials first, so that experts can be told apart.")
    if not findings:
        raise InputError("Tick at least one finding.")
    if not treatments:
        raise InputError("Tick a treatment. For a hearing aid, say which kind.")
    for key, ticks in (("finding_normal", findings), ("treatment_none", treatments)):
        if key in ticks and set(ticks) - {key, "treatment_other"}:
            raise InputError(f"“{TICKS[key]}” contradicts the other ticks beside it.")


def _model_output(records: HearingRecords, opinion: Opinion, settings: Settings) -> str:
    """What the model said before the audiologist changed anything."""
    source = opinion.profile.sources
    verdicts = classify(records, opinion.suggested.to_frame().T, source, settings)
    parts = {
        "cafpas": opinion.suggested,
        "chances": verdicts.chances.iloc[0],
        "categories": verdicts.categories.iloc[0],
    }
    known = {key: own.replace(np.nan, None).dropna().to_dict() for key, own in parts.items()}
    return json.dumps(
        known | {"model": source[0].model, "method": settings.method, "weights": settings.weights}
    )
