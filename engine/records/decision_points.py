"""Patients at a moment of choice: how they are, and what was known that day about their past."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pandas as pd
from pandas.util import hash_pandas_object

from tandem.engine.conditions.schema import DATE, OPTION, PATIENT, STOP_DATE, STOP_REASON, Condition
from tandem.engine.records.courses import Courses, find_courses

# Names for the line of treatment and for earlier results. No attribute's key can start with @.
LINE, HISTORY, RESULT_ON = "@line", "@history", "@on "


@dataclass(frozen=True)
class DecisionPoints:
    rows: pd.DataFrame
    # A row per point and earlier course: `point` is its position in `rows`.
    earlier: pd.DataFrame
    # Beside `earlier`, a column per aspect: the outcome from worst (0) to best (1), if known then.
    results: pd.DataFrame
    # The same, from the course's latest consultation whose outcome was known then.
    latest_results: pd.DataFrame

    @classmethod
    def joined(cls, parts: Sequence["DecisionPoints"]) -> "DecisionPoints":
        offsets = np.cumsum([0, *map(len, parts[:-1])])
        shifted = [
            replace(part, earlier=part.earlier.assign(point=part.earlier["point"] + offset))
            for part, offset in zip(parts, offsets, strict=True)
        ]
        by_field = zip(*(vars(part).values() for part in shifted), strict=True)
        return cls(*(pd.concat(frames, ignore_index=True) for frames in by_field))

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def earlier_counts(self) -> np.ndarray:
        return np.bincount(self.earlier["point"], minlength=len(self))

    def digests(self) -> np.ndarray:
        """A number per point, which changes with anything in it."""
        digests = hash_pandas_object(self.rows, index=False).to_numpy(copy=True)
        earlier = pd.concat([self.earlier.drop(columns="point"), self.results], axis=1)
        np.add.at(digests, self.earlier["point"], hash_pandas_object(earlier, index=False))
        return digests

    def tried(self, condition: Condition) -> np.ndarray:
        """By point and option: whether it was had before, alone or in a combination."""
        tried = np.zeros((len(self), len(condition.options)), dtype=bool)
        for name, owners in self.earlier.groupby(OPTION)["point"]:
            parts = pd.Index(condition.options).get_indexer(condition.parts_of(name))
            tried[np.ix_(owners, parts)] = True
        return tried

    def take(self, positions: np.ndarray) -> "DecisionPoints":
        renumbered = pd.Index(positions).get_indexer(self.earlier["point"])
        kept = renumbered >= 0
        return DecisionPoints(
            self.rows.iloc[positions].reset_index(drop=True),
            self.earlier[kept].assign(point=renumbered[kept]).reset_index(drop=True),
            self.results[kept].reset_index(drop=True),
            self.latest_results[kept].reset_index(drop=True),
        )


def at_starts(courses: Courses, condition: Condition) -> DecisionPoints:
    pairs = _pairs(courses.starts, courses)
    rows = courses.starts.drop(columns=[STOP_DATE, STOP_REASON, *condition.result_keys])
    return _points(rows, pairs[pairs["course"] < pairs["point"]], courses, condition)


def at_every_visit(visits: pd.DataFrame, courses: Courses, condition: Condition) -> DecisionPoints:
    rows = visits.drop(columns=[STOP_DATE, STOP_REASON, *condition.result_keys]).reset_index(
        drop=True
    )
    pairs = _pairs(rows, courses)
    began_at = visits.index.get_indexer(courses.start_visits)[pairs["course"]]
    return _points(rows, pairs[began_at < pairs["point"]], courses, condition)


def at_latest_visits(visits: pd.DataFrame, condition: Condition, today: date) -> DecisionPoints:
    """Each patient's latest row as a question: its own option and outcomes are left out."""
    is_latest = ~visits.duplicated(PATIENT, keep="last")
    undecided = visits.assign(**{OPTION: visits[OPTION].mask(is_latest)})
    courses = find_courses(undecided, condition, today)
    rows = visits[is_latest].reset_index(drop=True)
    rows = rows.drop(columns=[OPTION, STOP_DATE, STOP_REASON, *condition.result_keys])
    return _points(rows, _pairs(rows, courses), courses, condition)


def _pairs(rows: pd.DataFrame, courses: Courses) -> pd.DataFrame:
    points = rows[[PATIENT]].reset_index(names="point")
    return points.merge(courses.starts[[PATIENT]].reset_index(names="course"))


def _points(
    rows: pd.DataFrame, pairs: pd.DataFrame, courses: Courses, condition: Condition
) -> DecisionPoints:
    course, day = pairs["course"].to_numpy(), rows[DATE].to_numpy()[pairs["point"]]
    ended = courses.ends[STOP_DATE].to_numpy()[course]
    earlier = pd.DataFrame(
        {
            "point": pairs["point"].to_numpy(),
            OPTION: courses.starts[OPTION].array[course],
            DATE: courses.starts[DATE].array[course],
            STOP_DATE: np.where(ended <= day, ended, np.datetime64("NaT")),
            STOP_REASON: pd.Series(courses.ends[STOP_REASON].array[course]).where(ended <= day),
        }
    )
    results = {
        key: np.where(
            courses.known_on[key].to_numpy()[course] > day,
            np.nan,
            aspect.scaled(courses.outcomes[key].to_numpy()[course]),
        )
        for key, aspect in condition.aspects.items()
    }
    first = latest = pd.DataFrame(results, index=earlier.index)
    if len(courses.later_courses) and len(earlier):
        asked = pd.DataFrame({"course": course, DATE: day}).sort_values(DATE)
        later = {
            key: _later_results(asked, courses, key, condition) for key in condition.untimed_aspects
        }
        latest = pd.DataFrame(later).reindex_like(first).fillna(first)
    return DecisionPoints(rows, earlier, first, latest)


def _later_results(
    asked: pd.DataFrame, courses: Courses, key: str, condition: Condition
) -> pd.Series:
    results = pd.DataFrame(
        {
            "course": courses.later_courses,
            DATE: courses.later_known_on[key],
            "result": condition.aspects[key].scaled(courses.later_outcomes[key].to_numpy()),
        }
    )
    found = pd.merge_asof(asked, results.dropna().sort_values(DATE), on=DATE, by="course")
    return found["result"].set_axis(asked.index)
