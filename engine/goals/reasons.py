"""Why a goal is suggested: what a group of other children did."""

import numpy as np
import pandas as pd

from tandem.engine.goals.als import Als
from tandem.engine.goals.caseload import Caseload, Moments
from tandem.engine.goals.methods import GoalMethod, Level, NextStep, Similar, at_level, worked_on
from tandem.engine.goals.tables import TARGET
from tandem.engine.text import wording

ALIKE_BY_PROGRAMME = 20


def reasons(
    caseload: Caseload, method: GoalMethod, asked: Moments, items: list[int], level: Level
) -> dict[int, str]:
    """For one child. An item that nobody in the group worked on has none."""
    if isinstance(method, NextStep) and level == "target":
        when, groups = " next", []
        for own in method.precedents.examples(asked, items):
            group = f"{own.group} most similar children"
            if own.after is not None:
                before = caseload.goals[TARGET][own.after]
                group = f"{wording.people(own.group)} children who had “{before}”"
            groups.append((own.followers, group))
    else:
        marks, (others, group) = worked_on(caseload, level), _group(caseload, method, asked, level)
        when, groups = "", [(np.flatnonzero(others & marks[:, own]), group) for own in items]
    found = {}
    for item, (followers, group) in zip(items, groups, strict=True):
        # A family sees this, so it counts no group of fewer than five.
        if len(followers) >= wording.SMALLEST_GROUP:
            outcome = _outcome(caseload, followers, item) if level == "target" else ""
            found[item] = f"{len(followers)} of the {group} worked on this{when}{outcome}."
        elif len(followers):
            found[item] = f"Some of the {group} worked on this{when}."
    return found


def _group(
    caseload: Caseload, method: GoalMethod, asked: Moments, level: Level
) -> tuple[np.ndarray, str]:
    """The children that the method goes by, and what to call them."""
    if isinstance(method, Similar):
        return method.nearest_children(asked)[0] > 0, "most similar children"
    others = np.arange(len(caseload)) != asked.child[0]
    if not isinstance(method, Als):
        return others, f"{others.sum()} children here"
    marks = worked_on(caseload, level)
    shared = (
        marks @ at_level(caseload, asked.had, level)[0].astype(float) / marks.sum(axis=1) ** 0.5
    )
    others &= shared >= np.sort(shared[others])[-min(ALIKE_BY_PROGRAMME, others.sum())]
    return others, f"{others.sum()} children with the most similar programmes"


def _outcome(caseload: Caseload, followers: np.ndarray, target: int) -> str:
    days = pd.Series(
        caseload.mastered[followers, target] - caseload.started[followers, target]
    ).dropna()
    if len(days) < wording.SMALLEST_GROUP:
        return f"; {'some' if len(days) else 'none'} have mastered it so far"
    weeks = round(days.median() / 7)
    time = f"in {weeks} weeks" if weeks > 1 else "within about a week"
    return f"; {len(days)} mastered it, typically {time}"
