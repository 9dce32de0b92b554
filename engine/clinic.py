"""One condition's records in one store, reloaded only when somebody has written to them."""

import threading
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

import pandas as pd

from tandem.engine.conditions.base import folded
from tandem.engine.conditions.schema import PATIENT, SITE, Condition
from tandem.engine.store.conditions import stored_condition
from tandem.engine.store.consultations import load_visits
from tandem.engine.store.database import Store
from tandem.engine.therapy.recommender import Recommender


@dataclass(frozen=True, eq=False)
class Records:
    """What the store held at one revision."""

    condition: Condition
    revision: str
    today: date
    visits: pd.DataFrame = field(repr=False)
    recommender: Recommender

    def visits_of(self, patient: str) -> pd.DataFrame:
        return self.visits[self.visits[PATIENT] == patient].reset_index(drop=True)

    def with_id(self, text: str) -> str | None:
        return self._ids.get(folded(text))

    def find(self, text: str) -> list[str]:
        """The patients whose id contains the text."""
        return [patient for form, patient in self._ids.items() if folded(text) in form]

    @cached_property
    def sites(self) -> list[str]:
        return sorted(self.visits[SITE].dropna().unique())

    @cached_property
    def _ids(self) -> dict[str, str]:
        return {folded(patient): patient for patient in self.visits[PATIENT].unique()}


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
            if known and not known.visits[PATIENT].isin(visits[PATIENT]).all():
                known = None  # somebody was erased, so nothing made with them may stay
            recommender = Recommender(
                stored.condition, visits, today, known.recommender if known else None
            )
            self._known = Records(stored.condition, stored.revision, today, visits, recommender)
            return self._known
