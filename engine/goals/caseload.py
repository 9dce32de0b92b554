"""Children's records as arrays, and each child as they stood on a day."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
import pandas as pd

from tandem.engine.conditions.durations import UNITS
from tandem.engine.conditions.schema import DATE, PATIENT
from tandem.engine.conditions.visits import day_numbers
from tandem.engine.goals.tables import AGE, DOMAIN, GOAL, MASTERED, PERSON, SEX, STARTED

DAYS_PER_MONTH = UNITS["month"]
# "Next" is the next five targets that a child started, and all that started on the fifth's day.
NEXT = 5
THREE_MONTHS = np.ceil(3 * DAYS_PER_MONTH)


@dataclass(frozen=True)
class Moments:
    """A row per child and day. From `had` on, a column per target."""

    child: np.ndarray  # the row in the caseload, or -1 for a stranger to it
    day: np.ndarray
    scores: np.ndarray
    intake: np.ndarray  # the scores when their programme began, or on this day if it has not
    had: np.ndarray  # running or mastered
    mastered: np.ndarray
    latest: np.ndarray  # the newest that the child has in its domain
    days_had: np.ndarray  # since the child started it; infinite for never
    days_tried: np.ndarray  # from its start to its mastery or this day; NaN if not started
    idle_days: np.ndarray  # since the child started anything in its domain

    def __len__(self) -> int:
        return len(self.child)

    def take(self, rows: np.ndarray | slice) -> "Moments":
        return Moments(*(getattr(self, part.name)[rows] for part in fields(self)))

    def as_strangers(self) -> "Moments":
        return replace(self, child=np.full(len(self), -1))


@dataclass(frozen=True)
class Caseload:
    """Days count from 1970, and NaN is never."""

    goals: pd.DataFrame
    score_names: list[str]
    children: pd.Index
    started: np.ndarray  # by child and target
    mastered: np.ndarray
    assessed: pd.DataFrame  # child, day and the scores, each carried forward

    @classmethod
    def of(
        cls,
        assessments: pd.DataFrame,
        programme: pd.DataFrame,
        goals: pd.DataFrame,
        scores: list[str],
    ) -> "Caseload":
        """Targets that are not among the `goals` are left out."""
        children = pd.Index(
            sorted({*assessments[PATIENT].unique(), *programme[PATIENT].unique()}), dtype="str"
        )
        column = pd.MultiIndex.from_frame(goals).get_indexer(
            pd.MultiIndex.from_frame(programme[GOAL])
        )
        rows = programme[column >= 0]
        started, mastered = np.full((2, len(children), len(goals)), np.nan)
        at = children.get_indexer(rows[PATIENT]), column[column >= 0]
        started[at], mastered[at] = day_numbers(rows[STARTED]), day_numbers(rows[MASTERED])
        names, child, day = (
            [*PERSON, *scores],
            children.get_indexer(assessments[PATIENT]),
            day_numbers(assessments[DATE]),
        )
        values = assessments.reindex(columns=names).assign(
            **{SEX: PERSON[SEX].as_numbers(assessments[SEX])}
        )
        # Kept as the age on day 0, so that it can be carried forward like a score.
        values[AGE] = values[AGE].astype(float) - day / DAYS_PER_MONTH
        values = values.astype(float).set_axis(range(len(names)), axis=1).groupby(child).ffill()
        return cls(goals, names, children, started, mastered, values.assign(child=child, day=day))

    def __len__(self) -> int:
        return len(self.children)

    def take(self, kept: np.ndarray) -> "Caseload":
        assessed = self.assessed[kept[self.assessed["child"]]]
        return replace(
            self,
            children=self.children[kept],
            started=self.started[kept],
            mastered=self.mastered[kept],
            assessed=assessed.assign(child=(kept.cumsum() - 1)[assessed["child"]]),
        )

    @cached_property
    def domains(self) -> np.ndarray:
        """Each target's domain, by its position."""
        return pd.factorize(self.goals[DOMAIN])[0]

    @cached_property
    def in_domain(self) -> np.ndarray:
        """By target and domain."""
        return self.domains[:, None] == np.arange(self.domains.max(initial=-1) + 1)

    @cached_property
    def last_seen(self) -> np.ndarray:
        assessed = self.assessed.groupby("child")["day"].max().reindex(range(len(self)))
        return np.fmax.reduce(np.column_stack([self.started, self.mastered, assessed]), axis=1)

    @cached_property
    def began(self) -> np.ndarray:
        """What a child could do already counts as begun just before it was recorded."""
        return np.where(np.isnan(self.started), self.mastered - 0.5, self.started)

    def now(self) -> Moments:
        """Each child on the day of their last record, with all that is known."""
        return self._moments(
            np.arange(len(self)), np.nan_to_num(self.last_seen), before_starts=False
        )

    def decisions(self) -> tuple[Moments, np.ndarray]:
        """Each day on which a child started something, just before; and what they started next."""
        child, target = np.nonzero(~np.isnan(self.started))
        starts = pd.DataFrame({"child": child, "day": self.started[child, target]})
        child, day = starts.drop_duplicates().sort_values(["child", "day"]).to_numpy().T
        moments = self._moments(child.astype(int), day, before_starts=True)
        coming = np.where(
            self.started[moments.child] >= day[:, None], self.started[moments.child], np.inf
        )
        fifth = np.sort(coming)[:, :NEXT].max(axis=1, initial=-np.inf, keepdims=True)
        return moments, (coming <= fifth) & np.isfinite(coming)

    def before_starts(self, child: np.ndarray, day: np.ndarray) -> Moments:
        return self._moments(child, day, before_starts=True)

    def at_assessments(self) -> Moments:
        return self._moments(
            self.assessed["child"].to_numpy(), self.assessed["day"].to_numpy(), True
        )

    def _moments(self, child: np.ndarray, day: np.ndarray, before_starts: bool) -> Moments:
        started, mastered, today = self.started[child], self.mastered[child], day[:, None]
        began = self.began[child]
        had = began < today if before_starts else began <= today
        newest = np.where(had, began, -np.inf)
        days_had = today - newest
        for members in self.in_domain.T:
            newest[:, members] = newest[:, members].max(axis=1, keepdims=True)
        latest = had & (began == newest)
        is_mastered = had & (mastered <= today)
        first_day = np.ceil(np.where(had, began, today).min(axis=1, initial=np.inf))
        return Moments(
            child,
            day,
            self._scores_on(child, day),
            self._scores_on(child, np.minimum(first_day, day)),
            had,
            is_mastered,
            latest,
            days_had,
            np.where(had, np.where(is_mastered, mastered, today) - started, np.nan),
            today - newest,
        )

    def _scores_on(self, child: np.ndarray, day: np.ndarray) -> np.ndarray:
        asked = pd.DataFrame({"child": child, "day": day}).sort_values("day", kind="stable")
        found = pd.merge_asof(asked, self.assessed.sort_values("day"), on="day", by="child")
        scores = (
            found.set_axis(asked.index)
            .sort_index()
            .drop(columns=["child", "day"])
            .to_numpy(float, copy=True)
        )
        scores[:, self.score_names.index(AGE)] += day / DAYS_PER_MONTH
        return scores


def standardiser(among: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """An unknown score counts as the mean, and so does one that never varies."""
    known = pd.DataFrame(among)
    mean, spread = known.mean().to_numpy(), known.std().where(lambda sd: sd > 1e-9).to_numpy()
    return lambda scores: np.clip(np.nan_to_num((scores - mean) / spread), -5, 5)
