"""Past decisions as numbers: a row for each start of a treatment, and each further advice."""

from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pandas as pd

from tandem.engine.common.errors import InputError
from tandem.engine.conditions.schema import DATE, OPTION, OTHER, PATIENT, Condition
from tandem.engine.measures.survival import EventTimes
from tandem.engine.records.cache import Snapshot
from tandem.engine.records.courses import find_courses
from tandem.engine.store.consultations import ADVICE

# Of a larger store, the latest. Practice changes, and the search stays quick.
MOST_CASES = 20_000


@dataclass(frozen=True)
class CaseBase(Snapshot):
    """In order of patient and date."""

    condition: Condition
    choices: list[str]  # the options and, where anybody got something else, "other"
    rows: pd.DataFrame
    outcomes: pd.DataFrame
    times: dict[str, EventTimes]
    values: np.ndarray  # a column per attribute; a state by its position, and NaN for unknown
    decided: np.ndarray  # the position among the choices of what was advised
    given: np.ndarray  # that of the treatment which the outcomes belong to, or -1 for none
    person: np.ndarray

    @classmethod
    def of(cls, condition: Condition, visits: pd.DataFrame, today: date) -> "CaseBase":
        if not (condition.options and condition.predictors):
            raise InputError(f"{condition.name!r} needs options and attributes to compare cases.")
        courses = find_courses(visits, condition, today)
        visits = visits if ADVICE in visits else visits.assign(**{ADVICE: None})
        course = pd.Series(np.arange(len(courses.starts)), courses.start_visits)
        rows = visits[visits.index.isin(course.index) | visits[ADVICE].notna()]
        rows = rows.sort_values(DATE, na_position="first", kind="stable").tail(MOST_CASES)
        rows = rows.sort_index()
        # A case that started no course takes the place after the last, where nothing is known.
        places = course.reindex(rows.index, fill_value=len(course)).to_numpy()
        outcomes = pd.DataFrame(
            {key: courses.evidence(key, item) for key, item in condition.untimed_aspects.items()},
            places,
        )
        rows = rows.assign(**{ADVICE: rows[ADVICE].fillna(rows[OPTION])})
        # What the condition does not declare is still a decision that such a case can get.
        decided, given = (
            rows[key].where(rows[key].isin(condition.options) | rows[key].isna(), OTHER)
            for key in (ADVICE, OPTION)
        )
        choices = list(dict.fromkeys([*condition.options, *decided.unique()]))
        return cls(
            condition,
            choices,
            rows.reset_index(drop=True),
            outcomes.reset_index(drop=True),
            {key: _and_unknown(courses.usable_times(key))[places] for key in condition.events},
            attribute_values(condition, rows),
            pd.Index(choices).get_indexer(decided),
            pd.Index(choices).get_indexer(given),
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

    @property
    def content(self) -> tuple[object, ...]:
        """All that the methods learn from, as the inputs of a `ModelCache`."""
        people = pd.factorize(self.person)[0]
        return self.condition.meaning, len(self.choices), self.values, self.decided, people

    def take(self, kept: np.ndarray) -> "CaseBase":
        parts = {
            key: getattr(self, key)[kept]
            for key in ("rows", "outcomes", "values", "decided", "given", "person")
        }
        return replace(self, **parts, times={key: times[kept] for key, times in self.times.items()})


def _and_unknown(times: EventTimes) -> EventTimes:
    endings = np.append(times.endings, np.zeros(1, times.endings.dtype))
    return EventTimes(np.append(times.days, np.nan), endings)


def attribute_values(condition: Condition, rows: pd.DataFrame) -> np.ndarray:
    return np.column_stack(
        [attribute.as_numbers(rows[key]) for key, attribute in condition.predictors.items()]
    )
