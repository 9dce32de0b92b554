"""Past decisions as numbers: a row for each start of a declared option."""

from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pandas as pd

from tandem.engine.conditions.schema import DATE, OPTION, PATIENT, Condition
from tandem.engine.errors import InputError
from tandem.engine.therapy.courses import find_courses

# Of a larger store, the latest. Practice changes, and the search stays quick.
MOST_CASES = 20_000


@dataclass(frozen=True)
class Casebook:
    """In order of patient and date."""

    condition: Condition
    rows: pd.DataFrame
    outcomes: pd.DataFrame
    values: np.ndarray  # a column per attribute; a state by its position, and NaN for unknown
    decided: np.ndarray  # the option's position
    person: np.ndarray

    @classmethod
    def of(cls, condition: Condition, visits: pd.DataFrame, today: date) -> "Casebook":
        if not (condition.options and condition.predictors):
            raise InputError(f"{condition.name!r} needs options and attributes to compare cases.")
        courses = find_courses(visits, condition, today)
        rows = courses.starts[courses.starts[OPTION].isin(condition.options)]
        rows = (
            rows.sort_values(DATE, na_position="first", kind="stable").tail(MOST_CASES).sort_index()
        )
        outcomes = pd.DataFrame(
            {key: courses.evidence(key) for key in condition.aspects}, rows.index
        )
        return cls(
            condition,
            rows.reset_index(drop=True),
            outcomes.reset_index(drop=True),
            attribute_values(condition, rows),
            pd.Index(condition.options).get_indexer(rows[OPTION]),
            pd.factorize(rows[PATIENT])[0],
        )

    def __len__(self) -> int:
        return len(self.decided)

    @property
    def people(self) -> int:
        return len(np.unique(self.person))

    @property
    def base_rates(self) -> np.ndarray:
        """Half a case each keeps an option possible that nobody has had."""
        counts = np.bincount(self.decided, minlength=len(self.condition.options)) + 0.5
        return counts / counts.sum()

    def take(self, kept: np.ndarray) -> "Casebook":
        parts = {key: own[kept] for key, own in vars(self).items() if key != "condition"}
        return replace(self, **parts)


def attribute_values(condition: Condition, rows: pd.DataFrame) -> np.ndarray:
    return np.column_stack([own.as_numbers(rows[key]) for key, own in condition.predictors.items()])
