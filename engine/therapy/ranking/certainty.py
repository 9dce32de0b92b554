"""How sure a ranking is, and what would change it."""

from dataclasses import dataclass

import numpy as np

from tandem.engine.measures.ranking import ranks
from tandem.engine.therapy.ranking.weights import Weights, fits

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
    now = np.array(list(weights.values()))
    moves = [(place, step) for place in range(len(now)) for step in steps if step != now[place]]
    moves.sort(key=lambda move: abs(move[1] - now[move[0]]))
    tried = np.tile(now, (len(moves), 1)).astype(float)
    for row, (place, step) in enumerate(moves):
        tried[row, place] = step
    tried /= tried.max()
    leader = np.nanargmin(ranks(fits(scaled, weights), excluded, keys))
    # The sum of the weights is the same for all options, so it need not be divided out.
    totals = np.where(
        ((tried > 0) @ np.isnan(scaled).T) | excluded, np.nan, tried @ np.nan_to_num(scaled).T
    )
    # A leader that merely loses its figure, or a tie, has not been overtaken.
    overtaken = np.flatnonzero((totals > totals[:, [leader]] + 1e-9).any(axis=1))
    if not len(overtaken):
        return None
    place, step = moves[overtaken[0]]
    return (
        list(weights)[place],
        step,
        keys[np.nanargmin(ranks(totals[overtaken[0]], excluded, keys))],
    )
