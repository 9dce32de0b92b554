"""What would change which option comes first."""

import numpy as np

from tandem.engine.measures.ranking import ranks
from tandem.engine.therapy.ranking.weights import Weights, fits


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


def always_leads(scaled: np.ndarray, leader: int, lowest: np.ndarray, highest: np.ndarray) -> bool:
    """Whether it comes first among `scaled` under all weights between these limits.

    Against each rival, the worst case gives the rival's advantages the highest weight.
    """
    leads = (scaled[leader] - scaled)[:, highest > 0]
    worst_case = np.where(leads > 0, lowest[highest > 0], highest[highest > 0])
    return bool(((worst_case * leads).sum(axis=1) >= 0).all())
