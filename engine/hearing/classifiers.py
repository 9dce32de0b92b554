"""From CAFPAs to the five comparison sets and the three trees, by either method."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from tandem.engine.conditions.schema import DATE, PATIENT
from tandem.engine.hearing import paper
from tandem.engine.hearing.calibrated import Calibrated
from tandem.engine.hearing.scheme import CAFPAS, IN_STUDY, SETS, TREES, set_title
from tandem.engine.measures.folds import patient_folds

HearingMethod = Literal["calibrated", "paper"]
Weighting = Literal["uniform", "rel-model", "rel-all"]
FEWEST_A_SIDE, FEWEST_IN_A_SET = 3, 15
YOUDEN_FOLDS = 10


@dataclass(frozen=True)
class Verdicts:
    """Both frames have a row per case."""

    chances: pd.DataFrame  # per set, of its second category
    categories: pd.DataFrame  # per tree

    @classmethod
    def joined(cls, parts: list["Verdicts"]) -> "Verdicts":
        return cls(
            pd.concat(part.chances for part in parts).sort_index(),
            pd.concat(part.categories for part in parts).sort_index(),
        )

    def leaves(self, tree: str) -> pd.DataFrame:
        """The chance of each of the tree's categories, multiplied down its branches."""
        upper, lower = self.chances[TREES[tree].upper], self.chances[TREES[tree].lower]
        shares = _leaves(upper.to_numpy(), lower.to_numpy())
        return pd.DataFrame(shares, self.chances.index, list(TREES[tree].categories))

    @cached_property
    def certainties(self) -> pd.DataFrame:
        """Per tree, that of the chosen category."""
        return pd.DataFrame(
            {
                tree: (leaves := self.leaves(tree))
                .where(chosen.to_numpy(object)[:, None] == leaves.columns.to_numpy(object))
                .max(axis=1)
                for tree, chosen in self.categories.items()
            }
        )


class Classifiers:
    """`labels` have the patient, the date, CAFPAs and the sides of each set."""

    def __init__(self, labels: pd.DataFrame) -> None:
        self.labels = labels[labels[list(CAFPAS)].notna().any(axis=1)]
        self._ticked = labels[[PATIENT, DATE, *CAFPAS, *SETS]]
        self._calibrated: dict[object, dict[str, Calibrated]] = {}

    @cached_property
    def lacking_data(self) -> dict[str, str]:
        """For each set with too few labels: how many more it needs."""
        patients = pd.factorize(self.labels[PATIENT])[0]
        return {name: lack for name in SETS if (lack := _lack(patients, self.labels, name))}

    def calibrated(
        self, cafpas: pd.DataFrame, source: object = None, alike: pd.DataFrame | None = None
    ) -> Verdicts:
        """`alike` are labelled examinations' CAFPAs from the same source as these.

        A model's CAFPAs are less extreme than an expert's, and blind to other things, so a chance
        holds only if it was learned from the same kind.
        """
        values, models = np.clip(cafpas.to_numpy(float), 0, 1), self._models(source, alike)
        if len(models) < len(SETS):
            models = self._models(None, None) | models
        none = np.full(len(values), np.nan)
        chances = {name: models[name].chances(values) if name in models else none for name in SETS}
        categories = {}
        for key, tree in TREES.items():
            upper, lower = chances[tree.upper], chances[tree.lower]
            leaves = _leaves(upper, lower)
            leaves[~np.isnan(lower), -1] = np.nan
            chosen = np.array(list(tree.categories), object)[
                np.nan_to_num(leaves, nan=-1).argmax(1)
            ]
            categories[key] = np.where(np.isnan(upper), None, chosen)
        return Verdicts(
            pd.DataFrame(chances, cafpas.index), pd.DataFrame(categories, cafpas.index, dtype="str")
        )

    def published(
        self, cafpas: pd.DataFrame, weights: dict[str, np.ndarray] | None = None
    ) -> Verdicts:
        chances, is_second = pd.DataFrame(np.nan, cafpas.index, list(SETS)), {}
        for name, densities in self.densities.items():
            evidence = densities.evidence(cafpas.to_numpy(float))
            set_weights = weights[name] if weights else paper.UNIFORM
            is_second[name], chances[name] = paper.decide(evidence, set_weights)
        categories = {}
        for key, tree in TREES.items():
            first, second, third, undivided = tree.categories
            below = np.where(is_second.get(tree.lower, False), third, second)
            below = np.where(chances[tree.lower].isna(), undivided, below)
            chosen = np.where(is_second.get(tree.upper, False), below, first)
            categories[key] = pd.Series(chosen, cafpas.index).where(chances[tree.upper].notna())
        return Verdicts(chances, pd.DataFrame(categories).astype("str"))

    @cached_property
    def one_each(self) -> pd.DataFrame:
        """The paper takes one expert's label per patient, at random unless it is marked."""
        shuffled = self.labels.sample(frac=1, random_state=0)
        marked_first = shuffled.sort_values(IN_STUDY, ascending=False, kind="stable")
        return marked_first.drop_duplicates(PATIENT).sort_index()

    @cached_property
    def densities(self) -> dict[str, paper.Densities]:
        return {
            name: _densities(self.one_each, name) for name in SETS if name not in self.lacking_data
        }

    def youden(
        self, name: str, predicted: pd.DataFrame | None, weights: np.ndarray = paper.COMBINATIONS
    ) -> np.ndarray:
        """For the experts' CAFPAs, or the `predicted` ones, under densities without the patient."""
        cases, fold, densities = self._held_out_densities[name]
        cafpas = (cases if predicted is None else with_cafpas(cases, predicted))[list(CAFPAS)]
        evidence = np.empty(cafpas.shape)
        for number, density in enumerate(densities):
            evidence[fold == number] = density.evidence(cafpas.to_numpy(float)[fold == number])
        return paper.youden(evidence, cases[name].to_numpy() == 1, weights)

    def relative_weights(self, sources: list[pd.DataFrame]) -> dict[str, np.ndarray]:
        return {
            name: paper.relative_weights(
                [by_experts, *(self.youden(name, source) for source in sources)]
            )
            for name, by_experts in self._experts_youden.items()
        }

    @cached_property
    def _experts_youden(self) -> dict[str, np.ndarray]:
        return {name: self.youden(name, None) for name in self.densities}

    @cached_property
    def _held_out_densities(
        self,
    ) -> dict[str, tuple[pd.DataFrame, np.ndarray, list[paper.Densities]]]:
        found = {}
        for name in self.densities:
            cases = self.one_each.dropna(subset=name)
            fold = patient_folds(cases[PATIENT], YOUDEN_FOLDS)
            found[name] = (
                cases,
                fold,
                [_densities(cases[fold != n], name) for n in range(YOUDEN_FOLDS)],
            )
        return found

    def _models(self, source: object, alike: pd.DataFrame | None) -> dict[str, Calibrated]:
        """For the sets that have enough labels."""
        if source not in self._calibrated:
            cases = self.labels if alike is None else with_cafpas(self._ticked, alike)
            cafpas, models = np.clip(cases[list(CAFPAS)].to_numpy(float), 0, 1), {}
            # An examination without CAFPAs counts as no patient's.
            patients = np.where(np.isnan(cafpas).all(axis=1), -1, pd.factorize(cases[PATIENT])[0])
            for name in SETS:
                if not _lack(patients, cases, name):
                    sides = cases[name].to_numpy()
                    used = (patients >= 0) & ~np.isnan(sides)
                    weights = 1 / np.bincount(patients[used])[patients[used]]
                    models[name] = Calibrated(cafpas[used], sides[used] == 1, weights)
            self._calibrated[source] = models
        return self._calibrated[source]


def with_cafpas(labels: pd.DataFrame, predicted: pd.DataFrame) -> pd.DataFrame:
    """The labels, with a model's CAFPAs for their examinations in place of the experts'."""
    others = predicted[[PATIENT, DATE, *CAFPAS]]
    return labels.drop(columns=list(CAFPAS)).merge(others, how="left").set_axis(labels.index)


def _densities(cases: pd.DataFrame, name: str) -> paper.Densities:
    cases = cases.dropna(subset=name)
    return paper.Densities(cases[list(CAFPAS)].to_numpy(float), cases[name].to_numpy() == 1)


def _leaves(upper: np.ndarray, lower: np.ndarray) -> np.ndarray:
    return np.column_stack([1 - upper, upper * (1 - lower), upper * lower, upper])


def _lack(patients: np.ndarray, cases: pd.DataFrame, name: str) -> str:
    """`patients` are the cases' numbers, with -1 for a case that does not count."""
    ticks = np.where(patients < 0, np.nan, cases[name].to_numpy(float))
    *counts, both = (
        int(np.count_nonzero(np.bincount(patients[among])))
        for among in (ticks == 0, ticks == 1, ~np.isnan(ticks))
    )
    lacking = [max(FEWEST_A_SIDE - count, 0) for count in counts]
    more = max(FEWEST_IN_A_SET - both, sum(lacking))
    sides = [f"{n} with “{side.label}”" for n, side in zip(lacking, SETS[name], strict=True) if n]
    among = f", among them {' and '.join(sides)}" if sides else ""
    return f"{set_title(name)}: needs {more} more labelled{among}." if more else ""
