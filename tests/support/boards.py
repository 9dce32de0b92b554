"""Simulated boards whose true chances are known, for the intervals of the shares."""

import numpy as np
from scipy.special import expit

from tandem.engine.cases.case_base import CaseBase
from tandem.engine.cases.voting import Vote
from tandem.engine.common.model_cache import ModelCache
from tests.support.helpers import CONDITION, TODAY, cohort, visits

HABITS = {
    "one attribute decides": lambda age, smokes: np.where(smokes, 0.8, 0.3),
    "a smooth trend": lambda age, smokes: expit((age - 50) / 12 + smokes - 0.5),
    "a threshold and an interaction": lambda age, smokes: np.where((age > 60) == smokes, 0.85, 0.2),
}


def share_coverage(habit: str, seed: int, size: int = 400) -> dict[str, float]:
    """How often a new case's interval holds its true chance, and the intervals' mean width."""
    rows = cohort(2 * size, seed)
    chances = HABITS[habit](rows["age"].to_numpy(), rows["smoker"].eq("yes").to_numpy())
    luck = np.random.default_rng([seed, 1]).random(len(rows))
    rows["option"] = np.where(luck < chances, "a", "b")
    cases, is_new = CaseBase.of(CONDITION, visits(rows), TODAY), np.arange(len(rows)) >= size
    vote = Vote(cases.take(~is_new), ModelCache())
    ballot = vote.ballot(cases.values[is_new], np.zeros((size, size), bool))
    low, high = (end[:, 0] for end in ballot.intervals(vote.design_effect))
    truth = chances[is_new]
    return {"coverage": np.mean((low <= truth) & (truth <= high)), "width": np.mean(high - low)}
