"""Past decisions as numbers: a row for each start of a treatment."""

from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pandas as pd

from tandem.engine.common.errors import InputError
from tandem.engine.conditions.schema import DATE, OPTION, OTHER, PATIENT, Condition
from tandem.engine.measures.survival import EventTimes
from tandem.engine.records.courses import find_courses

# Of a larger store, the latest. Practice changes, and the search stays quick.
MOST_CASES = 20_000


@dataclass(frozen=True)
class CaseBase:
    """In order of patient and date."""

    condition: Condition
    choices: list[str]  # the options and, where anybody got something else, "other"
    rows: pd.DataFrame
    outcomes: pd.DataFrame
    times: dict[str, EventTimes]
    values: np.ndarray  # a column per attribute; a state by its position, and NaN for unknown
    decided: np.ndarray  # the position among the choices
    person: np.ndarray

    @classmethod
    def of(cls, condition: Condition, visits: pd.DataFrame, today: date) -> "CaseBase":
        if not (condition.options and condition.predictors):
            raise InputError(f"{condition.name!r} needs options and attributes to compare cases.")
        courses = find_courses(visits, condition, today)
        by_date = courses.starts.sort_values(DATE, na_position="first", kind="stable")
        rows = by_date.tail(MOST_CASES).sort_index()
        outcomes = pd.DataFrame(
            {key: courses.evidence(key, item) for key, item in condition.untimed_aspects.items()},
            rows.index,
        )
        # What the condition does not declare is still a decision that such a case can get.
        decided = rows[OPTION].where(rows[OPTION].isin(condition.options), OTHER)
        choices = list(dict.fromkeys([*condition.options, *decided.unique()]))
        return cls(
            condition,
            choices,
            rows.reset_index(drop=True),
            outcomes.reset_index(drop=True),
            {key: courses.usable_times(key)[rows.index.to_numpy()] for key in condition.events},
            attribute_values(condition, rows),
            pd.Index(choices).get_indexer(decided),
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
        counts = np.bincount(self.decided, minlength=len(self.choices)) + 0.5
        return counts / counts.sum()

    def take(self, kept: np.ndarray) -> "CaseBase":
        parts = {
            key: part[kept]
            for key, part in vars(self).items()
            if key not in ("condition", "choices", "times")
        }
        return replace(self, **parts, times={key: times[kept] for key, times in self.times.items()})


def attribute_values(condition: Condition, rows: pd.DataFrame) -> np.ndarray:
    return np.column_stack(
        [attribute.as_numbers(rows[key]) for key, attribute in condition.predictors.items()]
    )
