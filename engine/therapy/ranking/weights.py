"""From estimates and weights to fits and ranks. Cheap, because every slider move repeats it."""

import math
from collections.abc import Mapping

import numpy as np

from tandem.engine.common.errors import InputError, unknown_name
from tandem.engine.conditions.schema import Condition

Weights = dict[str, float]
GOOD_ABOVE = 0.5


def starting_weights(condition: Condition) -> Weights:
    return {key: criterion.weight for key, criterion in condition.criteria.items()}


def checked_weights(condition: Condition, chosen: Mapping[str, float]) -> Weights:
    """The starting weights, with the chosen ones in their place."""
    for key, weight in chosen.items():
        if key not in condition.criteria:
            raise InputError(f"Cannot weigh an {unknown_name('aspect', key, condition.criteria)}.")
        if not (math.isfinite(weight) and weight >= 0):
            raise InputError(f"The weight of {key} is {weight:g}; expected a number from 0 up.")
    weights = starting_weights(condition) | dict(chosen)
    if not any(weights.values()):
        raise InputError("Every weight is 0. Give at least one of them a weight above 0.")
    return weights


def weight_steps(condition: Condition) -> list[float]:
    """The positions of a slider."""
    starting = starting_weights(condition).values()
    top = max(10, math.ceil(2 * max(starting)))
    return sorted({*(top * step / 10 for step in range(11)), *starting})


def weights_favouring(condition: Condition, key: str | None) -> Weights:
    """The answer to "What matters most to you?" as weights."""
    return starting_weights(condition) | ({key: weight_steps(condition)[-1]} if key else {})


def scaled_criteria(condition: Condition, outcomes: Mapping[str, np.ndarray]) -> np.ndarray:
    """Each criterion from worst (0) to best (1), by row, option and criterion. NaN: not known."""
    columns = [aspect.scaled(outcomes[key]) for key, aspect in condition.aspects.items()]
    for key, fact in condition.facts.items():
        positions = dict(zip(fact.levels, np.linspace(0, 1, len(fact.levels)), strict=True))
        stated = (option.facts.get(key, "") for option in condition.options.values())
        columns.append(np.array([positions.get(level, np.nan) for level in stated]))
    return np.moveaxis(np.stack(np.broadcast_arrays(*columns)), 0, -1)


def fits(scaled: np.ndarray, weights: Weights) -> np.ndarray:
    """The weighted mean. A weighted criterion that is not known leaves the option without one."""
    weight = np.array(list(weights.values())) / max(weights.values())
    total = sum(weight[place] * scaled[..., place] for place in np.flatnonzero(weight))
    return total / weight.sum()


def affinity(condition: Condition, scaled: np.ndarray, partly: bool = False) -> np.ndarray:
    """The fit of outcomes under the starting weights, from a scaled column per aspect.

    With `partly`, that of the known ones: it describes a past result, and ranks nothing.
    """
    weight = np.array([aspect.weight for aspect in condition.aspects.values()])
    counted = (~np.isnan(scaled) if partly else np.ones(scaled.shape))[..., weight > 0]
    total = np.where(counted, scaled[..., weight > 0], 0) @ weight[weight > 0]
    spent = counted @ weight[weight > 0]
    return total / np.where(spent > 0, spent, np.nan)


def scaled_aspects(condition: Condition, outcomes: Mapping[str, np.ndarray]) -> np.ndarray:
    columns = [
        aspect.scaled(np.asarray(outcomes[key])) for key, aspect in condition.aspects.items()
    ]
    return np.stack(columns, axis=-1)


def is_good(affinities: np.ndarray) -> np.ndarray:
    return affinities.round(12) > GOOD_ABOVE
