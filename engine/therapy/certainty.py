"""How sure a ranking is, and what would change it."""

from dataclasses import dataclass

import numpy as np

from tandem.engine.therapy.ranking import Weights, fits, ranks

# A rival is too close to call while the 95% interval of the leader's margin includes zero.
RIVAL_CHANCE = 0.025


@dataclass(frozen=True)
class Certainty:
    """By option, with NaN or False for one that is not ranked."""

    low: np.ndarray
    high: np.ndarray
    chance_first: np.ndarray
    rivals_leader: np.ndarray


def certainty(drawn_fits: np.ndarray, rank: np.ndarray) -> Certainty:
    """From plausible fits, a row per draw. At least one option must be ranked."""
    ranked = ~np.isnan(rank)
    contenders = np.where(ranked, drawn_fits, -1.0)
    leads = contenders >= contenders.max(axis=1, keepdims=True) - 1e-12
    chance = (leads / leads.sum(axis=1, keepdims=True)).mean(axis=0)
    leader = np.nanargmin(rank)
    beats_leader = (contenders >= contenders[:, [leader]] - 1e-12).mean(axis=0)
    low, high = np.sort(contenders, axis=0)[[len(contenders) // 40, -1 - len(contenders) // 40]]
    low, high, chance = np.where(ranked, [low, high, chance], np.nan)
    return Certainty(low, high, chance, (beats_leader > RIVAL_CHANCE) & (rank > 1))


def turning_point(
    scaled: np.ndarray, excluded: np.ndarray, keys: list[str], weights: Weights, steps: list[float]
) -> tuple[str, float, str] | None:
    """The smallest move of one slider that changes the leader: criterion, weight, new leader."""
    moves = [
        (key, step)
        for key in weights
        for step in steps
        if step != weights[key] and any((weights | {key: step}).values())
    ]
    moves.sort(key=lambda move: abs(move[1] - weights[move[0]]))
    outcomes = np.array(
        [fits(scaled, weights), *(fits(scaled, weights | dict([m])) for m in moves)]
    )
    now, *after = ranks(outcomes, excluded, keys)
    leader = np.nanargmin(now)
    for (key, step), rank, fit in zip(moves, after, outcomes[1:], strict=True):
        # A leader that merely loses its figure, or a tie, has not been overtaken.
        if rank[leader] > 1 and fit[np.nanargmin(rank)] > fit[leader] + 1e-12:
            return key, step, keys[np.nanargmin(rank)]
    return None
