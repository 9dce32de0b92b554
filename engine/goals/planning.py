"""What a therapist and a family change in a child's plan, and the plan on paper."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date

import pandas as pd

from tandem.engine.common.errors import InputError
from tandem.engine.conditions.schema import DATE, FIXED_COLUMNS, PATIENT
from tandem.engine.goals.records import GoalRecords
from tandem.engine.goals.storing import write_programme
from tandem.engine.goals.tables import (
    DOMAIN,
    GOAL,
    MASTERED,
    PERSON,
    STARTED,
    TARGET,
    Goal,
    assessment_condition,
    scores_of,
    spelled_as,
)
from tandem.engine.io.tables.reader import header_form
from tandem.engine.records.visit import Visit, last_known
from tandem.engine.store.audit import Event
from tandem.engine.store.database import Store
from tandem.engine.store.revisions import GOALS, renew
from tandem.engine.store.sql import Connection, run
from tandem.engine.text import wording
from tandem.engine.text.pdf import PrintSection, sheet

WEIGHTS = {0.0: "not now", 0.5: "less", 1.0: "as usual", 2.0: "more"}
MAX_NAME_LENGTH = 200
WIDEST_RANGE = 0.5  # of a chance that is still given as one number
GOALS_NOTE = "Suggestions show what therapists here chose for other children, not what works best."


@dataclass(frozen=True)
class Plan:
    """Each change is checked against the store as it is then, so a second click does no harm."""

    store: Store
    patient: str

    def accept(self, goal: Goal, day: date) -> None:
        with self._changing("accepted a goal", goal) as (connection, row):
            if row[[STARTED, MASTERED]].isna().all(axis=None):
                write_programme(connection, row.assign(**{STARTED: pd.Timestamp(day)}))

    def master(self, goal: Goal, day: date) -> None:
        """A goal that was never started is one that the child could do already."""
        with self._changing("marked a goal as mastered", goal) as (connection, row):
            if (row[STARTED] > pd.Timestamp(day)).any():
                raise InputError("A goal cannot be mastered before it was started.")
            write_programme(connection, row.fillna({MASTERED: pd.Timestamp(day)}))

    def reopen(self, goal: Goal) -> None:
        with self._changing("reopened a goal", goal) as (connection, row):
            write_programme(connection, row.assign(**{MASTERED: pd.NaT}))

    def remove(self, goal: Goal) -> None:
        with self._changing("removed a goal", goal) as (connection, row):
            if row[MASTERED].isna().all():
                write_programme(connection, row.assign(**{STARTED: pd.NaT}))

    def wish(self, domain: str, target: str | None, weight: float) -> None:
        """A domain's weight or, with 0 for a target, that it is declined. 1 is no wish."""
        with self._writing("noted a family's wish") as (connection, _):
            whose = {PATIENT: self.patient, DOMAIN: domain, TARGET: target}
            run(connection, "delete_goal_wish", **whose)
            if weight != 1:
                run(connection, "insert_goal_wish", **whose, weight=weight)
            renew(connection, GOALS)

    def assess(self, visit: Visit) -> None:
        if all(value is None for value in visit.values.values()):
            raise InputError("Enter the age or a score first.")
        visit.save(self.store, "saved an assessment")

    @contextmanager
    def _writing(self, action: str) -> Iterator[tuple[Connection, GoalRecords]]:
        with self.store.writing(Event(action, GOALS, self.patient)) as connection:
            records = GoalRecords.load(connection)
            records.ids.check(self.patient, is_new=False)
            yield connection, records

    @contextmanager
    def _changing(self, action: str, goal: Goal) -> Iterator[tuple[Connection, pd.DataFrame]]:
        names = [" ".join(own.split()) for own in goal]
        if not all(len(own) > 0 for own in names):
            raise InputError("A goal needs a domain and a target.")
        with self._writing(action) as (connection, records):
            row = spelled_as(pd.DataFrame([names], columns=GOAL, dtype="str"), records.goals)
            row = row.merge(records.of(self.patient)[1], how="left")
            yield connection, row.assign(**{PATIENT: self.patient}, origin="app")


def with_scores(records: GoalRecords, further: Iterable[str]) -> GoalRecords:
    """With an empty column for each further score, so that a form has a field for it."""
    labels = (attribute.label for attribute in PERSON.values())
    taken = {"", *map(header_form, [*FIXED_COLUMNS, *labels, *records.assessments])}
    added = {header_form(name): name.strip() for name in further if header_form(name) not in taken}
    if not added:
        return records
    empty = dict.fromkeys(added.values(), float("nan"))
    return replace(records, assessments=records.assessments.assign(**empty))


def profile(records: GoalRecords, patient: str) -> list[str]:
    """The latest known value of each score, in a line for each day that they are from."""
    assessments, by_day = records.of(patient)[0], dict[pd.Timestamp, list[str]]()
    for key, own in assessment_condition(scores_of(assessments)).attributes.items():
        if known := last_known(assessments, key):
            text = f"{own.label}: {wording.value_text(known[0], own)}"
            by_day.setdefault(known[1], []).append(text)
    return [
        " · ".join([f"On {wording.day(day)}", *by_day[day]]) for day in sorted(by_day, reverse=True)
    ]


def progress(records: GoalRecords, patient: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """By date: the scores, and how many goals had been started and mastered."""
    assessments, programme = records.of(patient)
    scores = assessments.drop(columns=[PATIENT, *PERSON]).set_index(DATE).stack().dropna()
    taught = programme.dropna(subset=STARTED)
    counts = pd.DataFrame({key: taught[key].value_counts() for key in (STARTED, MASTERED)})
    counts = counts.sort_index().fillna(0).cumsum().stack()
    scores, counts = (
        own.rename_axis([DATE, "line"]).reset_index(name="value") for own in (scores, counts)
    )
    return scores, counts


def mastery_text(suggestion: pd.Series) -> str:
    if suggestion["mastery_n"] < wording.SMALLEST_GROUP:
        return "Too few children to say how soon it is mastered."
    low, high = suggestion[["mastery_low", "mastery_high"]]
    ends = wording.span(*map(wording.count_in_100, (low, high)))
    children = f"{suggestion['mastery_n']:,} children"
    if high - low > WIDEST_RANGE:
        return f"Uncertain: {ends} in 100 master it within 3 months ({children})."
    chance = wording.in_100(suggestion["mastery"]).capitalize()
    return f"{chance} master it within 3 months (likely {ends}; {children})."


def plan_sheet(records: GoalRecords, patient: str, day: date, simulated: bool) -> bytes:
    programme, (weights, declined) = records.of(patient)[1], records.wishes_of(patient)
    running = programme[programme[MASTERED].isna()].sort_values([DOMAIN, STARTED])
    done = programme.dropna(subset=[STARTED, MASTERED]).nlargest(12, MASTERED)
    said = [f"{domain}: {WEIGHTS[own]}" for domain, own in weights.items() if own != 1]
    said += [f"Not for now: {target}" for _, target in declined]

    def rows(table: pd.DataFrame, when: str) -> list[list[str]]:
        return [[own[DOMAIN], own[TARGET], wording.day(own[when])] for _, own in table.iterrows()]

    sections = [
        PrintSection(
            "Working on now",
            ["Nothing yet."] * running.empty,
            ["Area", "Goal", "Since"],
            rows(running, STARTED),
        ),
        *[PrintSection("Mastered lately", (), ["Area", "Goal", "On"], rows(done, MASTERED))]
        * (not done.empty),
        *[PrintSection("What the family asked for", said)] * bool(said),
    ]
    return sheet("Our plan", [patient, wording.day(day)], simulated, "", sections, "")
