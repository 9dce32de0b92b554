"""After a save, a large clinic reads only the patients whose rows have changed."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import pandas as pd

from tandem.engine.conditions.schema import DATE, PATIENT, Condition
from tandem.engine.records.courses import Courses
from tandem.engine.store.consultations import load_visits, visits_of_patients
from tandem.engine.store.sql import Connection, statement_text

FEWEST_CONSULTATIONS, MOST_PATIENTS = 5000, 20


class Series:
    """Loadings between which only a few patients were added or changed."""

    def __init__(self) -> None:
        self._latest: tuple[Courses, dict[Hashable, dict]] | None = None

    def summaries(self, courses: Courses, basis: Hashable) -> dict:
        """A place for what is worked out from the courses. It lasts while they stay the same."""
        latest = self._latest
        kept = latest[1] if latest and latest[0].equals(courses) else {}
        self._latest = courses, kept
        return kept.setdefault(basis, {})


@dataclass(frozen=True)
class Loading:
    visits: pd.DataFrame
    digests: pd.Series | None  # by patient
    series: Series = field(default_factory=Series)


def loaded(connection: Connection, condition: Condition, earlier: Loading | None) -> Loading:
    """`earlier` must be of the same condition."""
    if earlier is None or earlier.digests is None:
        visits = load_visits(connection, condition)
        is_large = len(visits) >= FEWEST_CONSULTATIONS
        return Loading(visits, _digests(connection, condition) if is_large else None)
    digests = _digests(connection, condition)
    places = earlier.digests.index.get_indexer(digests.index)
    changed = digests.index[(places < 0) | (earlier.digests.to_numpy()[places] != digests)]
    if len(changed) > MOST_PATIENTS or (places >= 0).sum() < len(earlier.digests):
        return Loading(load_visits(connection, condition), digests if len(digests) else None)
    visits = earlier.visits
    if len(changed):
        theirs = visits_of_patients(connection, condition, changed.to_series())
        visits = pd.concat([visits[~visits[PATIENT].isin(changed)], theirs])
        visits = visits.sort_values([PATIENT, DATE], na_position="first", ignore_index=True)
    return Loading(visits, digests, earlier.series)


def _digests(connection: Connection, condition: Condition) -> pd.Series:
    query, asked = statement_text("select_patient_digests"), {"condition": condition.name}
    table = connection.sql(query, params=asked).to_arrow_table().to_pandas()
    return table.set_index(PATIENT)["digest"]
