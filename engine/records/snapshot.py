"""One condition's records in one store, reloaded only when somebody has written to them."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Any, TypeVar

import pandas as pd

from tandem.engine.common.model_cache import ModelCache
from tandem.engine.common.names import Ids
from tandem.engine.conditions.checks import duration_problems
from tandem.engine.conditions.schema import PATIENT, SITE, Condition
from tandem.engine.io.questions import KEYS, with_stored_rows
from tandem.engine.io.tables.consultations import Consultations
from tandem.engine.store.audit import Event
from tandem.engine.store.conditions import stored_condition
from tandem.engine.store.consultations import load_visits, on_visits_before
from tandem.engine.store.database import Store
from tandem.engine.therapy.evaluation.self_check import UNCHECKED, SelfCheck, stored_verdict
from tandem.engine.therapy.ranking.recommender import Recommender

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Records:
    """What the store held at one revision."""

    condition: Condition
    revision: str
    today: date
    visits: pd.DataFrame = field(repr=False)
    model_cache: ModelCache
    verdict: SelfCheck | None = None
    _derived: dict[Callable, Any] = field(default_factory=dict, repr=False)

    def derived(self, make: Callable[["Records"], T]) -> T:
        """What a tool makes of these records, made once."""
        if make not in self._derived:
            self._derived[make] = make(self)
        return self._derived[make]

    @cached_property
    def recommender(self) -> Recommender:
        return Recommender(self.condition, self.visits, self.today, self.model_cache)

    @cached_property
    def cautions(self) -> tuple[str, str]:
        """A warning that the figures are not personal, and a note that nobody has checked."""
        if self.verdict and self.verdict.warning:
            return self.verdict.warning, ""
        is_checked = self.verdict and self.verdict.is_current(self.condition, self.visits)
        return "", "" if is_checked else UNCHECKED

    @property
    def condition_warnings(self) -> list[str]:
        return [
            f"Figures may count results at the wrong time. Correct the condition file: {problem}."
            for problem in duration_problems(self.condition)
        ]

    def visits_of(self, patient: str) -> pd.DataFrame:
        return self.visits[self.visits[PATIENT] == patient].reset_index(drop=True)

    @cached_property
    def sites(self) -> list[str]:
        return sorted(self.visits[SITE].dropna().unique())

    @cached_property
    def ids(self) -> Ids:
        return Ids(self.visits[PATIENT].unique())


class Clinic:
    def __init__(
        self, store: Store, name: str, simulated: bool = False, known: Records | None = None
    ) -> None:
        self.store, self.name, self.simulated = store, name, simulated
        self._known = known
        self._turn = threading.Lock()

    def records(self, today: date) -> Records:
        with self._turn:
            known = self._known
            with self.store.reading() as connection:
                stored = stored_condition(connection, self.name)
                if known and (known.revision, known.today) == (stored.revision, today):
                    return known
                visits = load_visits(connection, stored.condition)
                verdict = stored_verdict(connection, self.name)
            model_cache = self.store.model_cache(stored)
            self._known = Records(
                stored.condition, stored.revision, today, visits, model_cache, verdict
            )
            return self._known

    def with_stored_rows(self, asked: Consultations, records: Records) -> Consultations:
        """A file's questions with their patients' stored rows, which counts as viewing those."""
        stored = records.visits
        if (results := asked.earlier_results) is not None and len(results):
            results = on_visits_before(results, stored, records.condition)
            results[PATIENT] = records.ids.respelled(results[PATIENT])
            stored = stored.set_index(KEYS).fillna(results.set_index(KEYS)).reset_index()
        visits, notes = with_stored_rows(asked.visits, stored, records.today)
        if visits is not asked.visits:
            self.store.note(Event("viewed the stored rows of a file's patients", self.name))
        return Consultations(visits, [*asked.notes, *notes])
