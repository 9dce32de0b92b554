"""What the records hold for a method to learn from."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import date
from functools import cached_property, partial

import numpy as np
import pandas as pd

from tandem.engine.common.errors import InputError
from tandem.engine.common.model_cache import Arrays
from tandem.engine.conditions.schema import DATE, OPTION, PATIENT, Condition
from tandem.engine.measures.survival import EventTimes
from tandem.engine.records.courses import Courses, due_days, find_courses, result_window
from tandem.engine.records.decision_points import DecisionPoints, at_starts
from tandem.engine.text.messages import Message, joined
from tandem.engine.text.wording import SMALLEST_GROUP
from tandem.engine.therapy.evidence.trials import TrialEvidence
from tandem.engine.therapy.training.backing import TRIALS_WORTH, Backing
from tandem.engine.therapy.training.characteristics import (
    Characteristic,
    characteristic_rows,
    differences,
)
from tandem.engine.therapy.training.support import CodedStarts, Support, count_support

LONG_TERM, MANY_UNKNOWN = 365, 0.1


class TrainingData:
    def __init__(
        self,
        condition: Condition,
        visits: pd.DataFrame | Callable[[], pd.DataFrame],
        today: date,
        courses: Courses | None = None,
        at: str | None = None,
        trials: TrialEvidence | None = None,
    ) -> None:
        """`at` is a time that replaces the periods of the events."""
        if not (condition.options and condition.aspects):
            raise InputError(f"{condition.name!r} needs options and aspects to rank treatments.")
        self.condition, self.today, self.trials = condition, today, trials
        self._visits, self._courses = visits, courses
        self.aspects = condition.aspects | {
            key: event.model_copy(update={"period": at})
            for key, event in condition.events.items()
            if at
        }
        # All that an answer needs of the rows. With these at hand, the visits are never read.
        self.summaries: dict[str, Arrays] = {}

    def summary(self, name: str, make: Callable[[], Arrays]) -> Arrays:
        if name not in self.summaries:
            self.summaries[name] = make()
        return self.summaries[name]

    @cached_property
    def visits(self) -> pd.DataFrame:
        return self._visits if isinstance(self._visits, pd.DataFrame) else self._visits()

    @cached_property
    def courses(self) -> Courses:
        return self._courses or find_courses(self.visits, self.condition, self.today)

    @cached_property
    def evidence(self) -> pd.DataFrame:
        """A row per course and a column per aspect."""
        return pd.DataFrame(
            {
                key: self.courses.evidence(key, aspect).where(self._is_declared)
                for key, aspect in self.aspects.items()
            }
        )

    @cached_property
    def times(self) -> dict[str, EventTimes]:
        return {
            key: self.courses.usable_times(key).without(~self._is_declared.to_numpy())
            for key in self.condition.events
        }

    @cached_property
    def is_known(self) -> pd.DataFrame:
        is_known = self.evidence.notna()
        for key, times in self.times.items():
            is_known[key] = times.is_known
        return is_known

    @cached_property
    def _is_declared(self) -> pd.Series:
        return self.courses.starts[OPTION].isin(self.condition.options)

    def followed(self, key: str, day: float) -> np.ndarray:
        """By option, the patients who were followed for the event for that long."""
        starts = self.courses.starts.loc[self.times[key].followed(day), [OPTION, PATIENT]]
        counts = starts.drop_duplicates()[OPTION].value_counts()
        return counts.reindex(list(self.condition.options), fill_value=0).to_numpy()

    @property
    def too_short(self) -> dict[str, np.ndarray]:
        """Per event, the options whose follow-up does not reach its period."""
        return self.summary("too short", self._find_too_short)

    def _find_too_short(self) -> Arrays:
        has_evidence = self.evidence.notna().groupby(self.courses.starts[OPTION]).any()
        has_evidence = has_evidence.reindex(list(self.condition.options), fill_value=False)
        return {key: ~has_evidence[key].to_numpy(bool) for key in self.times}

    def too_few(
        self, key: str, questions: DecisionPoints, backing: Backing | None = None
    ) -> np.ndarray:
        """By question and option. Trials make up for few patients, but not for unlike ones."""
        if backing and backing.is_alone:
            return np.tile(~backing.suffices, (len(questions), 1))
        is_few = (self.support[key].patients < SMALLEST_GROUP) | self.too_short.get(key, False)
        remote = np.any([remote for _, _, remote in self.gaps(key, questions, backing)], axis=0)
        return remote | (is_few & ~backing.suffices if backing else is_few)

    def gaps(
        self, key: str, questions: DecisionPoints, backing: Backing | None
    ) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
        """As `Support.gaps`. Where trials carry an option, the whole clinic's patients count."""
        support = self.support[key]
        if not (
            backing and (is_carried := backing.suffices & (support.patients < TRIALS_WORTH)).any()
        ):
            yield from support.gaps(questions)
            return
        both = zip(support.gaps(questions), self._clinic_support[key].gaps(questions), strict=True)
        for (label, *own), (_, *overall) in both:
            outside, remote = np.where(is_carried, np.array(overall)[..., :1], own)
            # The first few patients hardly move the trials' figure, so nobody need be like them.
            yield label, outside, remote & ~(is_carried & (support.patients.sum() < TRIALS_WORTH))

    @cached_property
    def _clinic_support(self) -> dict[str, Support]:
        """Of all patients as if on the first option: a figure from trials takes their level."""
        return self._support_of(
            "clinic", lambda: replace(self._coded, options=0 * self._coded.options)
        )

    @cached_property
    def _coded(self) -> CodedStarts:
        return CodedStarts.of(self.condition, self.starts)

    def _support_of(self, name: str, starts: Callable[[], CodedStarts]) -> dict[str, Support]:
        def count(key: str) -> Arrays:
            return count_support(self.condition, starts(), self.is_known[key].to_numpy(bool))

        return {
            key: Support(self.condition, self.summary(f"support {name} {key}", partial(count, key)))
            for key in self.aspects
        }

    @cached_property
    def backing(self) -> dict[str, Backing]:
        """By aspect. Empty if no trials are stored."""
        if self.trials is None:
            return {}
        return {
            key: Backing.of(
                self.trials.networks.get(key),
                list(self.condition.options),
                {"label": aspect.label, "period": aspect.period},
                partial(self._are_enough, key),
                (self.aspects[key].period_days or 1) / (aspect.period_days or 1),
            )
            for key, aspect in self.condition.aspects.items()
        }

    @property
    def rests_on_trials(self) -> bool:
        """Whether there are figures, and all of them come from trials alone."""
        rest = [key for key, backing in self.backing.items() if not backing.is_alone]
        options = list(self.condition.options)
        return len(rest) < len(self.backing) and not any(self._are_enough(k, options) for k in rest)

    def _are_enough(self, key: str, options: list[str]) -> bool:
        return bool(
            self._single(f"enough {key} {options}", partial(self._count_enough, key, options))
        )

    def _single(self, name: str, make: Callable[[], object]) -> np.ndarray:
        return self.summary(name, lambda: {"": np.array(make())})[""]

    def _count_enough(self, key: str, options: list[str]) -> bool:
        starts = self.courses.starts
        rows = (starts[OPTION].isin(options) & self.is_known[key]).to_numpy()
        if starts.loc[rows, PATIENT].nunique() < SMALLEST_GROUP:
            return False
        period = self.condition.aspects[key].period_days  # the trials' level is that by then
        return key not in self.times or self.times[key][rows].reaches(period)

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
        return self._support_of("options", lambda: self._coded)

    @property
    def unknown_outcomes(self) -> dict[str, np.ndarray]:
        """Per aspect and option, the patients whose outcome was due and who have none on it."""
        return self.summary(
            "unknown", lambda: {key: self._count_unknown(key) for key in self.aspects}
        )

    @property
    def notes(self) -> str:
        """On the results that are left out, or may mislead."""
        return str(
            self._single("notes", lambda: joined([self._not_counted, *self._one_sided_notes], " "))
        )

    def may_be_one_sided(self, key: str) -> bool:
        """Whether many outcomes of a flag are unknown that may nearly all be of one state."""
        aspect, unknown = self.aspects[key], self.unknown_outcomes[key].sum()
        is_many = unknown > MANY_UNKNOWN * (unknown + self.support[key].patients.sum())
        is_all_yes = self._single(f"all yes {key}", lambda: self.evidence[key].min() == 1)
        is_suspect = aspect.period_days >= LONG_TERM or is_all_yes
        return bool(aspect.type == "flag" and is_many and is_suspect)

    @property
    def _one_sided_notes(self) -> Iterator[Message]:
        for key, aspect in self.aspects.items():
            if key not in self.condition.result_keys:
                continue  # the newest courses' stops merely wait for the others' next visits
            if patients := self.courses.starts.loc[self.courses.one_sided[key], PATIENT].nunique():
                yield Message(
                    "evidence.one_sided",
                    label=aspect.label,
                    patients=patients,
                    is_event=key in self.times,
                )
            elif self.may_be_one_sided(key):
                yield Message("evidence.maybe_one_sided", label=aspect.label)

    @property
    def _not_counted(self) -> Message | None:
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
        return (self.courses.outcomes.notna() & ~self.courses.matured).where(
            self._is_declared, False, axis=0
        )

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
        return np.flatnonzero((self.courses.starts[OPTION] == option) & self._has_outcome)

    def differences(self, option: str) -> list[Characteristic]:
        """Where those who got this option differ from those who got another."""
        followed = self.characteristics[self._has_outcome]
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

    @cached_property
    def _has_outcome(self) -> pd.Series:
        """Nearly every course has a time to its stop, which counts only if there is no other."""
        recorded = [key for key in self.aspects if key in self.condition.result_keys]
        return self.is_known[recorded or list(self.aspects)].any(axis=1)

    def _count_unknown(self, key: str) -> np.ndarray:
        rows = self.courses.starts
        aspect = self.condition.aspects[key]
        opens, due_on = result_window(rows[DATE], aspect)[0], due_days(self.courses, key, aspect)
        today = pd.Timestamp(self.today)
        is_due = ~(due_on > today) | (self._pending[key] & (opens <= today))
        # A cohort that is left out as a whole says nothing of those who are kept.
        left_out = rows.loc[self.courses.one_sided[key], DATE]
        is_due &= ~(rows[DATE] >= left_out.min()) | (key in self.times)
        coded, count = self._coded, len(self.condition.options)
        due, known = np.zeros((2, coded.patients.max(initial=0) + 1, count + 1), bool)
        for marks, holds in (
            (due, is_due.to_numpy(bool)),
            (known, self.is_known[key].to_numpy(bool)),
        ):
            marks[coded.patients[holds], coded.options[holds]] = True
        return (due & ~known).sum(axis=0)[:count]
