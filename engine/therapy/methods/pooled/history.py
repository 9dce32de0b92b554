"""Columns that describe how the patient's own earlier treatments went."""

import numpy as np
import pandas as pd

from tandem.engine.common.model_cache import Arrays
from tandem.engine.conditions.schema import OPTION, Condition
from tandem.engine.records.decision_points import HISTORY, DecisionPoints
from tandem.engine.therapy.methods.pooled.terms import Role, Term

FEWEST_EARLIER_RESULTS = 20


class HistoryDesign:
    """An earlier result counts by its surprise: how far it lay from that option's average."""

    def __init__(self, condition: Condition, aspect: str, learned: Arrays) -> None:
        """`learned` is from `learn_history`."""
        self._condition, self._aspect = condition, aspect
        self._overall, self._spread = learned["history_scale"]
        self._usual = pd.DataFrame(learned["history_usual"], learned["history_options"].tolist())
        self._common = learned["history_common"].tolist()
        self.terms: list[Term] = []
        if len(self._usual):
            general = [Term(HISTORY, Role.EFFECT, key == aspect, key) for key in condition.aspects]
            per_option = [Term(HISTORY, Role.BEND, True, f"@on {key}") for key in self._common]
            related = [
                Term(HISTORY, Role.EFFECT, False, f"@{kin} {what}", about_option=True)
                for kin in ("same option", "same class")
                for what in ("tried", "result")
            ]
            self.terms = [*general, *per_option, *related]

    def columns(self, points: DecisionPoints, options: np.ndarray) -> np.ndarray:
        """By row of `options`, point and column, for starting the option at that position."""
        earlier = points.earlier
        designs = np.zeros((len(options), len(points), len(self.terms)), dtype=np.float32)
        if not self.terms or earlier.empty:
            return designs
        usual = self._usual.reindex(earlier[OPTION]).fillna(0).to_numpy()
        surprises = (points.results - self._overall - usual) / self._spread
        owner, result = earlier["point"].to_numpy(), surprises[self._aspect].to_numpy()

        def total(values: np.ndarray) -> np.ndarray:
            return np.bincount(owner, np.nan_to_num(values), len(points))

        def typical(values: np.ndarray) -> np.ndarray:
            # One imagined average result makes a single one count for less than several.
            return total(values) / (total(~np.isnan(values)) + 1)

        columns = [typical(surprises[key].to_numpy()) for key in self._condition.aspects]
        recorded, names = pd.factorize(earlier[OPTION])
        places = names.get_indexer(self._common)
        columns += [typical(np.where(recorded == place, result, np.nan)) for place in places]
        designs[..., : len(columns)] = np.column_stack(columns)
        for place, kinship in enumerate(self._kinships(list(names))):
            tried = len(columns) + 2 * place
            for rows, started in zip(designs, options, strict=True):
                related = kinship[recorded, started[owner]]
                rows[:, tried] = total(related) > 0
                rows[:, tried + 1] = typical(np.where(related, result, np.nan))
        return designs

    def weights(self, points: DecisionPoints) -> np.ndarray:
        """Per point, what its earlier results count for together: from 0 toward 1."""
        known = points.results[self._aspect].notna().to_numpy(float)
        counts = np.bincount(points.earlier["point"], known, len(points))
        return counts / (counts + 1)

    def _kinships(self, recorded: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """Whether each recorded option involves each declared one, or one of its class."""
        condition = self._condition
        parts = map(condition.parts_of, recorded)
        same = np.array([[key in involved for key in condition.options] for involved in parts])
        classes = [option.drug_class for option in condition.options.values()]
        classmates = np.array([[a is not None and a == b for b in classes] for a in classes])
        return same, same @ classmates


def learn_history(condition: Condition, aspect: str, training: DecisionPoints) -> Arrays:
    results, options = training.results, training.earlier[OPTION]
    overall, spread = results.mean(), results.std().where(lambda spread: spread > 0).fillna(0.5)
    by_option = (results - overall).groupby(options)
    usual = by_option.sum() / (by_option.count() + 5)
    counts = options[results[aspect].notna()].value_counts()
    common = [key for key in condition.options if counts.get(key, 0) >= FEWEST_EARLIER_RESULTS]
    return {
        "history_scale": np.array([overall, spread], float),
        "history_usual": usual.to_numpy(float),
        "history_options": np.array(usual.index, str),
        "history_common": np.array(common, str),
    }
