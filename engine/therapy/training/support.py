"""Whether the patients behind an estimate are enough, and anything like this patient."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tandem.engine.common.model_cache import Arrays
from tandem.engine.conditions.schema import OPTION, PATIENT, Condition
from tandem.engine.records.decision_points import LINE, DecisionPoints
from tandem.engine.text.wording import SMALLEST_GROUP
from tandem.engine.therapy.training.characteristics import LINE_LABEL

# A state that nobody on an option had is no accident once this many were to be expected.
EXPECTED_IF_BY_CHANCE = 10
# An attribute's label and, by question and option, whether it is outside and far outside.
Gap = tuple[str, np.ndarray, np.ndarray]


@dataclass(frozen=True)
class CodedStarts:
    """Starts as numbers, which count much faster than texts. An undeclared option is −1."""

    options: np.ndarray
    patients: np.ndarray
    values: dict[str, np.ndarray]

    @classmethod
    def of(cls, condition: Condition, starts: DecisionPoints) -> "CodedStarts":
        given, names = pd.factorize(starts.rows[OPTION])
        return cls(
            pd.Index(condition.options).get_indexer(names)[given],
            pd.factorize(starts.rows[PATIENT])[0],
            _numbers(condition, starts),
        )


class Support:
    """For the starts that have an outcome of one aspect."""

    def __init__(self, condition: Condition, counted: Arrays) -> None:
        """`counted` is from `count_support`."""
        self._condition, self._counted, self.patients = condition, counted, counted[PATIENT]
        self._latest: tuple[DecisionPoints, list[Gap]] | None = None

    def gaps(self, questions: DecisionPoints) -> list[Gap]:
        """Kept for the latest questions, which are asked about several times."""
        if (latest := self._latest) is None or latest[0] is not questions:
            self._latest = latest = questions, list(self._gaps(questions))
        return latest[1]

    def _gaps(self, questions: DecisionPoints) -> Iterator[Gap]:
        for key, values in _numbers(self._condition, questions).items():
            label = LINE_LABEL if key == LINE else self._condition.attributes[key].label
            if key != LINE and self._condition.attributes[key].type == "number":
                low, high, reach = self._counted[key]
                beyond = np.maximum(low - values[:, None], values[:, None] - high)
                yield label, beyond > 0, beyond > reach
            else:
                states, known = np.nan_to_num(values).astype(int), ~np.isnan(values)[:, None]
                unseen, remote = self._counted[key]
                yield label, unseen[states] & known, remote[states] & known


def count_support(condition: Condition, starts: CodedStarts, is_known: np.ndarray) -> Arrays:
    """By option, the patients. Per number, the lowest and highest value and how far beyond is
    still near. Per other attribute and state, whether nobody had it, and whether that is no chance.
    """
    count = len(condition.options)
    rows = np.flatnonzero(is_known)
    given = starts.options[rows]
    pairs = pd.unique(starts.patients[rows] * count + given)
    found: dict[str, ArrayLike] = {PATIENT: np.bincount(pairs % count, minlength=count)}

    def counts(key: str, states: int) -> np.ndarray:
        """Starts by state and option."""
        cells = np.nan_to_num(starts.values[key][rows], nan=states).astype(int) * count + given
        return np.bincount(cells, minlength=(states + 1) * count).reshape(-1, count)[:states]

    for key, attribute in condition.predictors.items():
        if attribute.type == "number":
            found[key] = _range(starts.values[key][rows], given, count)
        else:
            seen = counts(key, len(attribute.states))
            expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / max(seen.sum(), 1)
            # Where everyone in the records is alike in this, they say nothing about others.
            if (seen.sum(axis=1) > 0).sum() == 1 and attribute.type != "flag":
                expected = np.broadcast_to(seen.sum(axis=0), seen.shape)
            unseen = (seen == 0) & (seen.sum(axis=0) >= SMALLEST_GROUP)
            found[key] = unseen, unseen & (expected >= EXPECTED_IF_BY_CHANCE)
    seen = counts(LINE, 2)
    unseen = (seen == 0) & (seen.sum(axis=0) >= SMALLEST_GROUP) & seen[1].any()
    # An option given in both lines tells the line's effect from the other options' effects.
    is_bridged = (seen.min(axis=0) >= SMALLEST_GROUP).any()
    found[LINE] = (
        unseen,
        unseen & ~is_bridged & (seen.sum(axis=0) >= EXPECTED_IF_BY_CHANCE),
    )
    return {key: np.array(parts) for key, parts in found.items()}


def _numbers(condition: Condition, points: DecisionPoints) -> dict[str, np.ndarray]:
    numbers = {
        key: attribute.as_numbers(points.rows[key])
        for key, attribute in condition.predictors.items()
    }
    return numbers | {LINE: np.minimum(points.earlier_counts, 1.0)}


def _range(
    values: np.ndarray, given: np.ndarray, options: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    is_known = ~np.isnan(values)
    values, given = values[is_known], given[is_known]
    low, high = np.full(options, np.inf), np.full(options, -np.inf)
    np.minimum.at(low, given, values)
    np.maximum.at(high, given, values)
    count = np.bincount(given, minlength=options)
    low, high, count = np.where(count >= SMALLEST_GROUP, [low, high, count], np.nan)
    spread = values.std(ddof=1) if len(values) > 1 else np.nan
    # The range of a few patients understates that of their kind.
    return low, high, np.fmax((high - low) * (0.5 + 5 / count), spread / 2)
