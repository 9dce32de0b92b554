"""A simulated clinic whose therapists climb ten skill ladders from each child's level."""

import tomllib
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from tandem.engine.conditions.schema import DATE, PATIENT
from tandem.engine.goals.caseload import DAYS_PER_MONTH
from tandem.engine.goals.tables import AGE, GOAL, NEEDS, PROGRAMME, SEX

LADDERS = tomllib.loads(Path(__file__).with_name("ladders.toml").read_text(encoding="utf-8"))
RUNGS, AT_ONCE, TYPICAL_DAYS = 10, 5, 35
# The first five ladders are about communication, and the rest about everyday life.
SCORES = {"Communication score": slice(0, 5), "Everyday skills score": slice(5, 10)}
SRS = "SRS-2 total T-score"


@dataclass(frozen=True)
class SimulatedCentre:
    assessments: pd.DataFrame
    programme: pd.DataFrame
    # The rung below each child's level at intake, as a target that they could do already.
    baseline: pd.DataFrame


def curriculum() -> pd.DataFrame:
    rows = [
        (domain, target, domain if before else None, before)
        for domain, targets in LADDERS.items()
        for before, target in pairwise([None, *targets])
    ]
    return pd.DataFrame(rows, columns=[*GOAL, *NEEDS], dtype="str")


def simulate(children: int, seed: int, today: date) -> SimulatedCentre:
    random = np.random.default_rng(seed)
    difficulty = random.lognormal(0, 0.45, (len(LADDERS), RUNGS))
    parts = [
        _child(f"Demo {n:03}", difficulty, random, pd.Timestamp(today))
        for n in range(1, children + 1)
    ]
    assessments, programme, baseline = (
        [row for table in part for row in table] for part in zip(*parts, strict=True)
    )
    tables = (
        pd.DataFrame(frame, columns=list(PROGRAMME)).astype(PROGRAMME)
        for frame in (programme, baseline)
    )
    return SimulatedCentre(pd.DataFrame(assessments).astype({DATE: PROGRAMME["started"]}), *tables)


def _child(
    name: str, difficulty: np.ndarray, random: np.random.Generator, today: pd.Timestamp
) -> tuple[list[dict], list[tuple], list[tuple]]:
    domains, ability = list(LADDERS), random.uniform(0, 7)
    levels = ability + random.normal(0, 0.7, 2).repeat(5) + random.normal(0, 0.6, len(domains))
    reached = levels.round().clip(0, RUNGS - 1).astype(int)
    age, sex = (
        28 + 5 * ability + random.normal(0, 7),
        random.choice(["female", "male"], p=[0.2, 0.8]),
    )
    pace, first = (
        random.lognormal(0, 0.3),
        today - pd.Timedelta(days=int(random.integers(30, 1200))),
    )
    length = min((today - first).days - 1, int(random.integers(120, 270)))
    baseline = [
        (name, domain, LADDERS[domain][rung - 1], None, first)
        for domain, rung in zip(domains, reached, strict=True)
        if rung
    ]
    assessments, programme, due = [], [], dict[int, int]()
    for day in range(0, length + 1, 7):
        when = first + pd.Timedelta(days=day)
        for ladder in [domain for domain, end in due.items() if end <= day]:
            reached[ladder] += 1
            del due[ladder]
        if day % 91 == 0:
            scores = {
                key: round(max(0, 10 * reached[members].mean() + random.normal(0, 3)))
                for key, members in SCORES.items()
            }
            srs = round(88 - 3 * reached.mean() + random.normal(0, 5))
            assessments.append(
                {
                    PATIENT: name,
                    DATE: when,
                    AGE: round(age + day / DAYS_PER_MONTH),
                    SEX: sex,
                    SRS: srs,
                }
                | scores
            )
        # Therapists lean toward the ladders on which the child is furthest behind.
        free = [
            choice
            for choice in np.argsort(reached + random.gumbel(0, 1.5, len(domains)))
            if choice not in due and reached[choice] < RUNGS
        ]
        for ladder in free[: AT_ONCE - len(due)]:
            days = (
                TYPICAL_DAYS * pace * difficulty[ladder, reached[ladder]] * random.lognormal(0, 0.5)
            )
            due[ladder] = day + 7 * int(np.ceil(days / 7))
            mastered = first + pd.Timedelta(days=due[ladder]) if due[ladder] <= length else None
            programme.append(
                (name, domains[ladder], LADDERS[domains[ladder]][reached[ladder]], when, mastered)
            )
    return assessments, programme, baseline
