"""What the records hold for a method to learn from."""

from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd

from tandem.engine.common.errors import InputError
from tandem.engine.conditions.schema import DATE, OPTION, PATIENT, Condition
from tandem.engine.records.courses import Courses, find_courses, result_window
from tandem.engine.records.decision_points import DecisionPoints, at_starts
from tandem.engine.text.messages import Message
from tandem.engine.therapy.training.characteristics import (
    Characteristic,
    characteristic_rows,
    differences,
)
from tandem.engine.therapy.training.support import Support


class TrainingData:
    def __init__(
        self,
        condition: Condition,
        visits: pd.DataFrame,
        today: date,
        courses: Courses | None = None,
    ) -> None:
        if not (condition.options and condition.aspects):
            raise InputError(f"{condition.name!r} needs options and aspects to rank treatments.")
        self.condition, self.visits, self.today = condition, visits, today
        self.courses = courses or find_courses(visits, condition, today)
        declared = self.courses.starts[OPTION].isin(condition.options)
        # A row per course and a column per aspect.
        self.evidence = pd.DataFrame(
            {key: self.courses.evidence(key).where(declared) for key in condition.aspects}
        )

    @cached_property
    def starts(self) -> DecisionPoints:
        return at_starts(self.courses, self.condition)

    @cached_property
    def start_digests(self) -> np.ndarray:
        return self.starts.digests()

    @cached_property
    def characteristics(self) -> pd.DataFrame:
        return characteristic_rows(self.starts)

    @cached_property
    def support(self) -> dict[str, Support]:
        return {
            key: Support(self.condition, self.characteristics[outcomes.notna()])
            for key, outcomes in self.evidence.items()
        }

    @cached_property
    def unknown_outcomes(self) -> dict[str, np.ndarray]:
        """Per aspect and option, the patients whose outcome was due and who have none on it."""
        return {key: self._count_unknown(key) for key in self.condition.aspects}

    @cached_property
    def not_counted(self) -> Message | None:
        """How many patients' recorded results do not count yet, and why."""
        starts, today, aspects = (
            self.courses.starts,
            pd.Timestamp(self.today),
            self.condition.aspects,
        )
        is_early = pd.DataFrame(
            {key: today < result_window(starts[DATE], aspects[key])[0] for key in aspects}
        )
        early, waiting = (
            starts.loc[(self._pending & rows).any(axis=1), PATIENT].nunique()
            for rows in (is_early, ~is_early)
        )
        return (
            Message("evidence.not_counted", early=early, waiting=waiting)
            if early or waiting
            else None
        )

    @cached_property
    def _pending(self) -> pd.DataFrame:
        declared = self.courses.starts[OPTION].isin(self.condition.options)
        return (self.courses.outcomes.notna() & self.evidence.isna()).where(declared, False, axis=0)

    @cached_property
    def visit_outcomes(self) -> pd.DataFrame:
        """A row per visit: its course's outcome if it began one, and else what it records."""
        later = self.courses.later_outcomes.where(
            self.courses.later_known_on <= pd.Timestamp(self.today)
        )
        outcomes = pd.concat([self.evidence.set_axis(self.courses.start_visits), later])
        return outcomes.reindex(self.visits.index).where(
            self.visits[OPTION].isin(self.condition.options), axis=0
        )

    def courses_on(self, option: str) -> np.ndarray:
        """The positions of the option's courses that have any outcome."""
        return np.flatnonzero(
            (self.courses.starts[OPTION] == option) & self.evidence.notna().any(axis=1)
        )

    def differences(self, option: str) -> list[Characteristic]:
        """Where those who got this option differ from those who got another."""
        followed = self.characteristics[self.evidence.notna().any(axis=1)]
        is_on_it = followed[OPTION] == option
        return differences(self.condition, followed[is_on_it], followed[~is_on_it])

    def head_counts(self) -> pd.DataFrame:
        """Per option, the patients with an outcome and the ways in which they stand out."""
        return pd.DataFrame(
            {
                "Option": option.label,
                "Patients": self.characteristics[PATIENT].iloc[self.courses_on(key)].nunique(),
                "How they differ from the rest": "; ".join(
                    f"{difference.label}: {difference.one}, against {difference.other}"
                    for difference in self.differences(key)
                )
                or "No clear difference",
            }
            for key, option in self.condition.options.items()
        )

    def _count_unknown(self, key: str) -> np.ndarray:
        rows = self.courses.starts
        opens, due_on, _ = result_window(rows[DATE], self.condition.aspects[key])
        today = pd.Timestamp(self.today)
        is_due = ~(due_on > today) | (self._pending[key] & (opens <= today))
        state = rows[[OPTION, PATIENT]].assign(due=is_due, known=self.evidence[key].notna())
        people = state.groupby([OPTION, PATIENT]).any()
        counts = (people["due"] & ~people["known"]).groupby(OPTION).sum()
        return counts.reindex(list(self.condition.options), fill_value=0).to_numpy(dtype=int)
