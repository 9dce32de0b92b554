"""One examination in front of an audiologist: its tests, what the model says, and their verdict."""

import json
from dataclasses import dataclass, field
from datetime import date

import numpy as np
import pandas as pd

from tandem.engine.common.errors import InputError
from tandem.engine.common.names import Ids, folded
from tandem.engine.conditions.schema import PATIENT
from tandem.engine.conditions.variables import NO, YES, Value
from tandem.engine.conditions.visits import is_on
from tandem.engine.hearing.alerts import contradictions, is_sloping
from tandem.engine.hearing.assessing import (
    CafpaProfiles,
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
    is_measured,
    silent_key,
)
from tandem.engine.hearing.records import HearingRecords
from tandem.engine.hearing.scheme import (
    CAFPAS,
    EXPERT,
    FINDINGS,
    HIGH,
    NORMAL,
    OUTDATED,
    TICKS,
    TREATMENTS,
    TREES,
)
from tandem.engine.hearing.storing import add_labels, load_labels
from tandem.engine.io.tables.numbers import typed_number
from tandem.engine.records.editing import value_problems
from tandem.engine.records.visit import Visit
from tandem.engine.store.audit import Event
from tandem.engine.store.consultations import consultation_ids
from tandem.engine.store.database import Store
from tandem.engine.store.revisions import HEARING
from tandem.engine.text import wording
from tandem.engine.text.messages import Message

MAX_NAME_LENGTH = 80


@dataclass(frozen=True)
class Opinion:
    """For one examination."""

    examination: pd.DataFrame
    profile: CafpaProfiles  # as the model has it
    cafpas: pd.DataFrame  # with the audiologist's changes, to the two decimals that are shown
    verdicts: Verdicts

    @property
    def suggested(self) -> pd.Series:
        return self.profile.cafpas.iloc[0].clip(0, 1).round(2)

    @property
    def alerts(self) -> list[Message]:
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
    visit: Visit
    changed_cafpas: dict[str, float] = field(default_factory=dict)
    typed: dict[str, str] = field(default_factory=dict)  # CAFPAs that could not be read
    # None until the audiologist touches them, so that they follow the model until then.
    findings: list[str] | None = None
    treatments: list[str] | None = None
    started_from: str = ""  # the expert whose label was taken up
    _taken_up: tuple = ({}, None, None)
    _label_time: pd.Timestamp | None = None
    _was_outdated: bool = False

    @classmethod
    def open(
        cls, records: HearingRecords, patient: str, day: date | None, expert: str = ""
    ) -> "Review":
        """It starts from the expert's own label, never from another's."""
        review = cls(Visit.of(records, patient, day))
        review.turn_to(records, expert)
        return review

    def turn_to(self, records: HearingRecords, expert: str, before: str = "") -> None:
        """Opens this expert's label in place of that of the one `before`. Changes are kept."""
        if self.has_unsaved_label:
            return
        if before and folded(self.started_from) == folded(before):
            self._start_afresh()
        label = self._label_by(expert, records.labels)
        if label is not None and not self.started_from:
            self.take_up(label)

    def drop_outdated(self, records: HearingRecords) -> None:
        """A label that was opened must not lie over tests that have changed since."""
        label = self._label_by(self.started_from, records.outdated)
        is_news = label is not None and self.is_based_on(label) and not self._was_outdated
        if is_news and not self.has_unsaved_label:
            self._start_afresh()

    @property
    def has_tests(self) -> bool:
        return bool(is_measured(self.examination).iloc[0])

    @property
    def has_unsaved_label(self) -> bool:
        return bool(self.typed) or self._taken_up != self._label()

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
        return list(value_problems(EXAMINATION, self.visit.values).values())

    def measurement(self, key: str) -> Value | None:
        return (
            NO_RESPONSE if self.visit.values.get(silent_key(key)) == YES else self.visit.values[key]
        )

    def measure(self, key: str, value: Value | None) -> None:
        is_silent = key in MAY_BE_SILENT and str(value).strip().lower() in NO_RESPONSE_SPELLINGS
        self.visit.values[key] = None if is_silent else value
        if key in MAY_BE_SILENT:
            self.visit.values[silent_key(key)] = None if value is None else YES if is_silent else NO

    @property
    def examination(self) -> pd.DataFrame:
        return self.visit.row()

    def labels(self, labels: pd.DataFrame) -> pd.DataFrame:
        """Those of this examination."""
        is_own = (labels[PATIENT] == self.visit.patient) & is_on(labels, self.visit.day)
        return labels[is_own & (not self.visit.is_new)].reset_index(drop=True)

    def take_up(self, label: pd.Series) -> None:
        """Starts from a stored label."""
        self.typed.clear()
        self.started_from, self._label_time = label[EXPERT], label["recorded_at"]
        self._was_outdated = bool(label[OUTDATED])
        self.changed_cafpas = label[list(CAFPAS)].dropna().astype(float).to_dict()
        self.findings, self.treatments = (ticked(label, kind) for kind in (FINDINGS, TREATMENTS))
        self._taken_up = self._label()

    def opinion(self, records: HearingRecords, settings: Settings) -> Opinion:
        examination = self.examination.assign(**{PATIENT: ""} if self.visit.is_new else {})
        profile = stored_profiles(records, examination, settings.regression)
        cafpas = profile.cafpas.clip(0, 1).round(2).assign(**self.changed_cafpas)
        return Opinion(
            examination, profile, cafpas, classify(records, cafpas, profile.sources, settings)
        )

    def drivers(self, records: HearingRecords, opinion: Opinion) -> pd.DataFrame | None:
        source = opinion.profile.sources[0]
        predictor = records.predictor(source.model) if source.unknown else None
        return predictor.drivers(features(opinion.examination)) if predictor else None

    def verdict(self, opinion: Opinion) -> tuple[list[str], list[str]]:
        """The findings and the treatments as they stand."""
        findings, treatments = (
            [k for k in opinion.ticks if k in kind] for kind in (FINDINGS, TREATMENTS)
        )
        return (
            findings if self.findings is None else self.findings,
            treatments if self.treatments is None else self.treatments,
        )

    def save_tests(self, store: Store) -> None:
        if self.visit.saved is None and not self.has_tests:
            raise InputError("Enter a measurement first.")
        self.visit.save(store, "saved an examination")

    def save_label(
        self,
        store: Store,
        records: HearingRecords,
        settings: Settings,
        expert: str,
        opinion: Opinion | None = None,
    ) -> None:
        """`opinion` saves working it out again, where it is on the screen already."""
        opinion = opinion or self.opinion(records, settings)
        findings, treatments = self.verdict(opinion)
        if self.typed:
            raise InputError(f"Correct {', '.join(self.typed)} first.")
        _check_label(expert.strip(), findings, treatments)
        if not are_enough(opinion.cafpas, audibility=1).all():
            raise InputError("Enter the CAFPAs first. The classifiers learn from them.")
        label = opinion.cafpas.assign(
            **{key: key in (*findings, *treatments) for key in TICKS},
            **{EXPERT: Ids(records.labels[EXPERT].unique()).matching(expert) or expert.strip()},
            shown=_model_output(records, opinion, settings),
        )
        with store.writing(Event("saved a label", HEARING, self.visit.patient)) as connection:
            earlier = self._label_by(expert, load_labels(connection, self.visit.patient))
            if earlier is not None and not (earlier[OUTDATED] or self.is_based_on(earlier)):
                raise InputError(
                    "You have labelled this already. Choose “Start from this” at the top first."
                )
            stored = self.visit.write(connection)
            own = opinion.examination.assign(**{PATIENT: self.visit.patient})
            ids = consultation_ids(connection, EXAMINATION, own)
            add_labels(connection, label.assign(consultation=ids), "app")
        self.visit.mark_saved(stored)
        self._taken_up = self._label()

    def is_based_on(self, label: pd.Series) -> bool:
        return (label[EXPERT], label["recorded_at"]) == (self.started_from, self._label_time)

    def _start_afresh(self) -> None:
        self.changed_cafpas, self.findings, self.treatments = {}, None, None
        self.started_from, self._label_time, self._taken_up = "", None, self._label()

    def _label(self) -> tuple:
        return dict(self.changed_cafpas), self.findings, self.treatments

    def _label_by(self, expert: str, labels: pd.DataFrame) -> pd.Series | None:
        rows = (label for _, label in self.labels(labels).iterrows())
        return next((label for label in rows if folded(label[EXPERT]) == folded(expert)), None)


def ticked(label: pd.Series, keys: dict[str, str]) -> list[str]:
    return [key for key in keys if label[key] is not pd.NA and label[key]]


def label_text(label: pd.Series) -> str:
    ticks = [TICKS[key] for key in ticked(label, TICKS)]
    return wording.listed(ticks, most=len(TICKS)) or "CAFPAs only"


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
    known = {key: part.replace(np.nan, None).dropna().to_dict() for key, part in parts.items()}
    return json.dumps(
        known | {"model": source[0].model, "method": settings.method, "weights": settings.weights}
    )
