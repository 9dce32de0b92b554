"""Why a goal is suggested: what a group of other children did."""

import numpy as np
import pandas as pd

from tandem.engine.goals.als import Als
from tandem.engine.goals.caseload import Caseload, Moments
from tandem.engine.goals.methods import GoalMethod, Level, NextStep, Similar, at_level, worked_on
from tandem.engine.goals.tables import TARGET
from tandem.engine.text import wording
from tandem.engine.text.messages import Message

ALIKE_BY_PROGRAMME = 20


def reasons(
    caseload: Caseload, method: GoalMethod, asked: Moments, items: list[int], level: Level
) -> dict[int, Message]:
    """For one child. An item that nobody in the group worked on has none."""
    if isinstance(method, NextStep) and level == "target":
        is_next, groups = True, []
        for example in method.precedents.examples(asked, items):
            group = Message("goals.similar", size=example.group)
            if example.after is not None:
                before = caseload.goals[TARGET][example.after]
                group = Message("goals.had", size=example.group, target=before)
            groups.append((example.followers, group))
    else:
        marks, (others, group) = worked_on(caseload, level), _group(caseload, method, asked, level)
        is_next, groups = (
            False,
            [(np.flatnonzero(others & marks[:, target]), group) for target in items],
        )
    found = {}
    for item, (followers, group) in zip(items, groups, strict=True):
        # A family sees this, so it counts no group of fewer than five.
        count = len(followers) * (len(followers) >= wording.SMALLEST_GROUP)
        outcome = _outcome(caseload, followers, item) if count and level == "target" else ""
        if len(followers):
            found[item] = Message(
                "goals.reason", count=count, group=group, is_next=is_next, outcome=outcome
            )
    return found


def _group(
    caseload: Caseload, method: GoalMethod, asked: Moments, level: Level
) -> tuple[np.ndarray, Message]:
    """The children that the method goes by, and what to call them."""
    if isinstance(method, Similar):
        return method.nearest_children(asked)[0] > 0, Message("goals.similar", size=None)
    others = np.arange(len(caseload)) != asked.child[0]
    if not isinstance(method, Als):
        return others, Message("goals.here", size=others.sum())
    marks = worked_on(caseload, level)
    shared = (
        marks @ at_level(caseload, asked.had, level)[0].astype(float) / marks.sum(axis=1) ** 0.5
    )
    others &= shared >= np.sort(shared[others])[-min(ALIKE_BY_PROGRAMME, others.sum())]
    return others, Message("goals.similar_programmes", size=others.sum())


def _outcome(caseload: Caseload, followers: np.ndarray, target: int) -> Message:
    days = pd.Series(
        caseload.mastered[followers, target] - caseload.started[followers, target]
    ).dropna()
    if len(days) < wording.SMALLEST_GROUP:
        return Message("goals.few_mastered", any=len(days) > 0)
    return Message("goals.mastered", count=len(days), weeks=round(days.median() / 7))
