"""Why a goal is suggested: what a group of other children did. Each count is true as worded."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tandem.engine.goals.als import Als
from tandem.engine.goals.caseload import THREE_MONTHS, Caseload, Moments
from tandem.engine.goals.methods import GoalMethod, Level, NextStep, Similar, at_level, worked_on
from tandem.engine.goals.tables import TARGET
from tandem.engine.text.wording import SMALLEST_GROUP, people

ALIKE_BY_PROGRAMME = 20
# A family sees these, so a count under five is given as "fewer than 5".
SOON = (
    "Of the {size} most similar children, {count} worked on this within 3 months of being at "
    "this stage."
)
WENT_ON = (
    "Of {size} other children who went on from “{before}” to a new goal in this area, {count} "
    "worked on this next."
)
SIMILAR = "At least one of the most similar children has worked on this."
BY_PROGRAMME = "Of the {size} children with the most similar programmes, {count} worked on this."
HERE = "Of {size} other children here, {count} worked on this at some time."
NONE_MASTERED = "None of those has mastered it so far."
FEW_MASTERED = "Fewer than 5 of those have mastered it so far."
MASTERED_AT_ONCE = "{count} of those mastered it, typically within about a week."
MASTERED_IN_WEEKS = "{count} of those mastered it, typically in {weeks} weeks."


@dataclass(frozen=True)
class Example:
    """A group of other children, and those of them that the sentence counts."""

    sentence: str
    size: int
    followers: np.ndarray  # their rows in the caseload
    before: str = ""

    @property
    def strength(self) -> float:
        """The share of followers, marked down for a small group."""
        return len(self.followers) / (self.size + SMALLEST_GROUP)


def reasons(
    caseload: Caseload, method: GoalMethod, asked: Moments, items: list[int], level: Level
) -> list[str]:
    """For one child. Where nobody in the method's own group did it, the clinic is the group."""
    marks, others = worked_on(caseload, level), np.arange(len(caseload)) != asked.child[0]

    def among(sentence: str, group: np.ndarray) -> list[Example]:
        return [Example(sentence, group.sum(), np.flatnonzero(group & marks[:, i])) for i in items]

    examples = everyone = among(HERE, others)
    if isinstance(method, NextStep) and level == "target":
        examples = _precedents(caseload, method, asked, items)
    elif isinstance(method, Similar):
        examples = among(SIMILAR, method.nearest_children(asked)[0] > 0)
    elif isinstance(method, Als):
        own = at_level(caseload, asked.had, level)[0].astype(float)
        shared = marks @ own / marks.sum(axis=1) ** 0.5
        least = np.sort(shared[others])[-min(ALIKE_BY_PROGRAMME, others.sum())]
        examples = among(BY_PROGRAMME, others & (shared >= least))
    found = []
    for item, close, wide in zip(items, examples, everyone, strict=True):
        example = close if len(close.followers) else wide
        count = len(example.followers)
        text = example.sentence.format(
            size=people(example.size), count=people(count), before=example.before
        )
        if count >= SMALLEST_GROUP and level == "target":
            text = f"{text} {_outcome(caseload, example.followers, item)}"
        found.append(text)
    return found


def _precedents(
    caseload: Caseload, method: NextStep, asked: Moments, targets: list[int]
) -> list[Example]:
    """The most similar children or, where under half of them did it, whichever group says more."""
    placed, domains, found = method.precedents.caught_up(asked), caseload.domains, []
    alike = {key: method.precedents.most_similar(placed, key) for key in set(domains[targets])}
    for target in targets:
        group = alike[domains[target]]
        waited = caseload.started[group.child, target] - group.day
        examples = [
            Example(SOON, len(group), group.child[(waited >= 0) & (waited <= THREE_MONTHS)])
        ]
        if 2 * len(examples[0].followers) < len(group):
            latest = np.flatnonzero(asked.latest[0] & (domains == domains[target])).tolist()
            examples += [_went_on(caseload, asked.child[0], before, target) for before in latest]
        found.append(max(examples, key=lambda example: example.strength))
    return found


def _went_on(caseload: Caseload, child: int, before: int, target: int) -> Example:
    """A follower started the target on the first later day with any start in the domain."""
    starts = caseload.started[:, caseload.domains == caseload.domains[target]]
    next_day = np.where(starts > caseload.began[:, [before]], starts, np.inf).min(axis=1)
    group = np.isfinite(next_day) & (np.arange(len(caseload)) != child)
    followers = np.flatnonzero(group & (caseload.started[:, target] == next_day))
    return Example(WENT_ON, int(group.sum()), followers, caseload.goals[TARGET][before])


def _outcome(caseload: Caseload, followers: np.ndarray, target: int) -> str:
    days = pd.Series(
        caseload.mastered[followers, target] - caseload.started[followers, target]
    ).dropna()
    if len(days) < SMALLEST_GROUP:
        return FEW_MASTERED if len(days) else NONE_MASTERED
    weeks = round(days.median() / 7)
    sentence = MASTERED_IN_WEEKS if weeks > 1 else MASTERED_AT_ONCE
    return sentence.format(count=people(len(days)), weeks=weeks)
