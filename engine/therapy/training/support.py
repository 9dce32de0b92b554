"""Whether the patients behind an estimate are enough, and anything like this patient."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from tandem.engine.conditions.schema import OPTION, PATIENT, Condition
from tandem.engine.records.decision_points import LINE, DecisionPoints
from tandem.engine.text.wording import SMALLEST_GROUP
from tandem.engine.therapy.training.characteristics import LINE_LABEL

# A state that nobody on an option had is no accident once this many were to be expected.
EXPECTED_IF_BY_CHANCE = 10


class Support:
    """For the starts that have an outcome of one aspect."""

    def __init__(self, condition: Condition, starts: pd.DataFrame) -> None:
        self._attributes, options = condition.predictors, list(condition.options)
        on_option = starts.groupby(OPTION)
        self.patients = on_option[PATIENT].nunique().reindex(options, fill_value=0).to_numpy()
        # Per number: each option's lowest and highest value, and how far beyond is still near.
        self._ranges: dict[str, tuple[np.ndarray, np.ndarray, np.ndarray]] = {}
        # Per other attribute, by state and option: whether nobody had it, and not by chance.
        self._unseen: dict[str, tuple[np.ndarray, np.ndarray]] = {}
        for key, attribute in self._attributes.items():
            if attribute.type == "number":
                seen = on_option[key].agg(["min", "max", "count"]).reindex(options)
                low, high, count = seen.where(seen["count"] >= SMALLEST_GROUP).to_numpy(float).T
                # The range of a few patients understates that of their kind.
                reach = np.fmax((high - low) * (0.5 + 5 / count), starts[key].std() / 2)
                self._ranges[key] = low, high, reach
            else:
                seen = _counts(starts, starts[key], attribute.states, options)
                expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / max(seen.sum(), 1)
                # Where everyone in the records is alike in this, they say nothing about others.
                if (seen.sum(axis=1) > 0).sum() == 1 and attribute.type != "flag":
                    expected = np.broadcast_to(seen.sum(axis=0), seen.shape)
                unseen = (seen == 0) & (seen.sum(axis=0) >= SMALLEST_GROUP)
                self._unseen[key] = unseen, unseen & (expected >= EXPECTED_IF_BY_CHANCE)
        seen = _counts(starts, starts[LINE] > 0, [False, True], options)
        unseen = (seen == 0) & (seen.sum(axis=0) >= SMALLEST_GROUP) & seen[1].any()
        # An option given in both lines tells the line's effect from the other options' effects.
        is_bridged = (seen.min(axis=0) >= SMALLEST_GROUP).any()
        self._unseen[LINE] = (
            unseen,
            unseen & ~is_bridged & (seen.sum(axis=0) >= EXPECTED_IF_BY_CHANCE),
        )

    def gaps(self, questions: DecisionPoints) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
        """Per attribute: its label and, by question and option, outside and far outside."""
        characteristics = {
            key: (attribute.label, attribute.as_numbers(questions.rows[key]))
            for key, attribute in self._attributes.items()
        }
        characteristics[LINE] = LINE_LABEL, np.minimum(questions.earlier_counts, 1.0)
        for key, (label, values) in characteristics.items():
            if key in self._ranges:
                low, high, reach = self._ranges[key]
                beyond = np.maximum(low - values[:, None], values[:, None] - high)
                yield label, beyond > 0, beyond > reach
            else:
                states, known = np.nan_to_num(values).astype(int), ~np.isnan(values)[:, None]
                unseen, remote = self._unseen[key]
                yield label, unseen[states] & known, remote[states] & known


def _counts(
    starts: pd.DataFrame, values: pd.Series, states: Sequence, options: list[str]
) -> np.ndarray:
    """Starts by state and option."""
    counts = starts.groupby([values, OPTION]).size().unstack(fill_value=0)
    return counts.reindex(index=states, columns=options, fill_value=0).to_numpy()
