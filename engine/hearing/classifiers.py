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
        shares = [1 - upper, upper * (1 - lower), upper * lower, upper]
        return pd.DataFrame(dict(zip(TREES[tree].categories, shares, strict=True)))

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
        self._ticked = labels
        self._calibrated: dict[tuple[str, object], Calibrated | None] = {}

    @cached_property
    def lacking_data(self) -> dict[str, str]:
        """For each set with too few labels: how many more it needs."""
        return {name: lack for name in SETS if (lack := _lack(self.labels, name))}

    def calibrated(
        self, cafpas: pd.DataFrame, source: object = None, alike: pd.DataFrame | None = None
    ) -> Verdicts:
        """`alike` are labelled examinations' CAFPAs from the same source as these.

        A model's CAFPAs are less extreme than an expert's, and blind to other things, so a chance
        holds only if it was learned from the same kind.
        """
        chances = pd.DataFrame(np.nan, cafpas.index, list(SETS))
        for name in SETS:
            if model := self._model(name, source, alike) or self._model(name, None, None):
                chances[name] = model.chances(np.clip(cafpas.to_numpy(float), 0, 1))
        verdicts, categories = Verdicts(chances, pd.DataFrame()), {}
        for key, tree in TREES.items():
            leaves = verdicts.leaves(key)
            leaves.iloc[:, -1] = leaves.iloc[:, -1].where(chances[tree.lower].isna())
            categories[key] = leaves.fillna(-1).idxmax(axis=1).where(chances[tree.upper].notna())
        return Verdicts(chances, pd.DataFrame(categories, cafpas.index).astype("str"))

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
            name: paper.relative_weights([self.youden(name, source) for source in (None, *sources)])
            for name in self.densities
        }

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

    def _model(self, name: str, source: object, alike: pd.DataFrame | None) -> Calibrated | None:
        if (name, source) not in self._calibrated:
            cases = self.labels if alike is None else with_cafpas(self._ticked, alike)
            cases = cases.dropna(subset=name).dropna(subset=list(CAFPAS), how="all")
            self._calibrated[name, source] = None
            if not _lack(cases, name):
                weights = 1 / cases.groupby(PATIENT)[PATIENT].transform("size").to_numpy()
                cafpas = np.clip(cases[list(CAFPAS)].to_numpy(float), 0, 1)
                self._calibrated[name, source] = Calibrated(
                    cafpas, cases[name].to_numpy() == 1, weights
                )
        return self._calibrated[name, source]


def with_cafpas(labels: pd.DataFrame, predicted: pd.DataFrame) -> pd.DataFrame:
    """The labels, with a model's CAFPAs for their examinations in place of the experts'."""
    others = predicted[[PATIENT, DATE, *CAFPAS]]
    return labels.drop(columns=list(CAFPAS)).merge(others, how="left").set_axis(labels.index)


def _densities(cases: pd.DataFrame, name: str) -> paper.Densities:
    cases = cases.dropna(subset=name)
    return paper.Densities(cases[list(CAFPAS)].to_numpy(float), cases[name].to_numpy() == 1)


def _lack(cases: pd.DataFrame, name: str) -> str:
    counts = [cases.loc[cases[name] == side, PATIENT].nunique() for side in (0, 1)]
    lacking = [max(FEWEST_A_SIDE - count, 0) for count in counts]
    more = max(FEWEST_IN_A_SET - cases.dropna(subset=name)[PATIENT].nunique(), sum(lacking))
    sides = [f"{n} with “{side.label}”" for n, side in zip(lacking, SETS[name], strict=True) if n]
    among = f", among them {' and '.join(sides)}" if sides else ""
    return f"{set_title(name)}: needs {more} more labelled{among}." if more else ""
