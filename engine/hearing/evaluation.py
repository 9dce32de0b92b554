"""How well the hearing chain does on the store's labels. A patient is always in one fold."""

from functools import cached_property
from itertools import combinations
from typing import get_args

import numpy as np
import pandas as pd

from tandem.engine.conditions.schema import PATIENT
from tandem.engine.hearing import paper
from tandem.engine.hearing.classifiers import (
    Classifiers,
    HearingMethod,
    Verdicts,
    Weighting,
    with_cafpas,
)
from tandem.engine.hearing.prediction import REGRESSORS
from tandem.engine.hearing.records import KEYS, HearingRecords
from tandem.engine.hearing.scheme import CAFPAS, SETS, TREES, set_title
from tandem.engine.measures.calibration import calibration
from tandem.engine.measures.folds import patient_folds

EXPERTS, FOLDS = "experts", 5
LOCAL = {f"{kind} (here)": kind for kind in REGRESSORS}
QUARTILES = {0.25: "first", 0.5: "median", 0.75: "third"}


class HearingEvaluation:
    def __init__(self, records: HearingRecords, seed: int = 0) -> None:
        self._records, self._classifiers = records, records.classifiers
        self._labels = self._classifiers.labels
        self._fold = patient_folds(self._labels[PATIENT], FOLDS, seed)
        self._verdicts: dict[tuple[str, HearingMethod], Verdicts] = {}

    @cached_property
    def models(self) -> list[str]:
        imported = self._records.imported.items()
        shared = [name for name, table in imported if len(table.merge(self._labels[KEYS]))]
        return list(dict.fromkeys([*shared, *(() if self._records.lacking_data else LOCAL)]))

    def predicted(self, model: str) -> pd.DataFrame:
        """The model's CAFPAs for labelled examinations that it was not trained on.

        A regression is fitted only when it is asked for, as the forest takes long.
        """
        if model in LOCAL and (predictor := self._records.predictor(LOCAL[model])):
            return predictor.held_out().reset_index()
        return self._records.imported[model]

    def cafpas(self, source: str) -> pd.DataFrame:
        labels = (
            self._labels if source == EXPERTS else with_cafpas(self._labels, self.predicted(source))
        )
        return labels[list(CAFPAS)]

    def held_out(self, source: str, method: HearingMethod) -> Verdicts:
        if (source, method) not in self._verdicts:
            parts, cafpas = [], self.cafpas(source)
            alike = None if source == EXPERTS else self.predicted(source)
            for number, trained in enumerate(self._trained):
                rows = cafpas[self._fold == number]
                parts.append(
                    trained.published(rows)
                    if method == "paper"
                    else trained.calibrated(rows, source, alike)
                )
            self._verdicts[source, method] = Verdicts.joined(parts)
        return self._verdicts[source, method]

    def brier(self, source: str) -> pd.DataFrame:
        """Per set: the patients a side, and each method's Brier score ÷ the base rate's."""
        rows = []
        for name in self._classifiers.densities:
            ticks, patients = self._labels[name], self._labels[PATIENT]
            rates = [_by_patient(ticks[self._fold != number], patients) for number in range(FOLDS)]
            plain = (np.array(rates)[self._fold] - ticks) ** 2
            row: dict[str, object] = {"Comparison": set_title(name)}
            row["Patients"] = " / ".join(str(patients[ticks == side].nunique()) for side in (0, 1))
            for method in get_args(HearingMethod):
                errors = (self.held_out(source, method).chances[name] - ticks) ** 2
                row[method] = _by_patient(errors, patients) / _by_patient(
                    plain[errors.notna()], patients
                )
            rows.append(row)
        return pd.DataFrame(rows)

    def calibration(self, source: str, method: HearingMethod, name: str) -> pd.DataFrame:
        chances = self.held_out(source, method).chances[name]
        return calibration(chances.to_numpy(), self._labels[name].to_numpy())

    def youden(self, model: str) -> pd.DataFrame:
        """For every set and combination of CAFPAs, the experts' index and the model's."""
        tables = []
        for name in self._classifiers.densities:
            pair = [
                self._classifiers.youden(name, predicted)
                for predicted in (None, self.predicted(model))
            ]
            is_near = np.all([paper.near_the_best(cafpas_used) for cafpas_used in pair], axis=0)
            columns = {EXPERTS: pair[0], "model": pair[1], "near the best": is_near}
            tables.append(pd.DataFrame(columns).assign(comparison=set_title(name)))
        return pd.concat(tables, ignore_index=True)

    def same_category(self, model: str, weighting: Weighting) -> pd.Series:
        """The paper's accuracy: how often predicted and expert CAFPAs lead to the same category."""
        classifiers, predicted = self._classifiers, self.predicted(model)
        weights = self._weights(model, weighting)
        one, other = (
            classifiers.published(cases[list(CAFPAS)], weights).categories
            for cases in (classifiers.one_each, with_cafpas(classifiers.one_each, predicted))
        )
        return (one == other).where(one.notna() & other.notna()).astype(float).mean()

    @property
    def thresholds(self) -> tuple[pd.DataFrame, list[str]]:
        """By set and CAFPA (the paper's Figure 3C), and those whose second category lies below."""
        densities = self._classifiers.densities
        table = {set_title(name): found.thresholds for name, found in densities.items()}
        falling = [
            f"{key} in “{set_title(name)}”"
            for name, found in densities.items()
            for key in np.array(list(CAFPAS))[~found.is_rising & ~np.isnan(found.thresholds)]
        ]
        return pd.DataFrame(table, list(CAFPAS)).T, falling

    def weights(self, model: str, weighting: Weighting) -> pd.DataFrame:
        """By set and CAFPA (the paper's Figure 5)."""
        weights = self._weights(model, weighting)
        return pd.DataFrame(weights, list(CAFPAS)).T.rename(set_title)

    def distances(self, model: str, name: str, side: int) -> tuple[pd.DataFrame, int]:
        """Quartiles of CAFPA − threshold for the confused patients, and their number (Figure 9).

        They are those whom the experts' CAFPAs put on this `side`, and the model's on the other.
        """
        densities, cases = self._classifiers.densities[name], self._classifiers.one_each
        both = {EXPERTS: cases, model: with_cafpas(cases, self.predicted(model))}
        # Only those who reach this set in its tree can be confused in it.
        path = [tree.upper for tree in TREES.values() if tree.lower == name][:1]
        is_confused = np.ones(len(cases), bool)
        for rows, wanted in zip(both.values(), (side, 1 - side), strict=True):
            for step, answer in [*((upper, 1) for upper in path), (name, wanted)]:
                if found := self._classifiers.densities.get(step):
                    evidence = found.evidence(rows[list(CAFPAS)].to_numpy(float))
                    is_second, certainty = paper.decide(evidence, paper.UNIFORM)
                    is_confused &= (is_second == answer) & ~np.isnan(certainty)
        tables = {
            source: (rows.loc[is_confused, list(CAFPAS)] - densities.thresholds)
            .quantile(list(QUARTILES))
            .T
            for source, rows in both.items()
        }
        table = pd.concat(tables, names=["source", "row"]).rename(columns=QUARTILES)
        return table.dropna().reset_index(), int(is_confused.sum())

    def certainty_quartiles(self, method: HearingMethod, tree: str) -> pd.DataFrame:
        """By source and the category that held-out labels were put in (Figure 10)."""
        rows = []
        for source in (EXPERTS, *self.models):
            verdicts = self.held_out(source, method)
            for key, category in TREES[tree].categories.items():
                if len(found := verdicts.certainties[tree][verdicts.categories[tree] == key]):
                    rows.append((source, category.label, *found.quantile(list(QUARTILES))))
        return pd.DataFrame(rows, columns=["source", "row", *QUARTILES.values()])

    def confusion(
        self, source: str, method: HearingMethod, tree: str, against_ticks: bool
    ) -> pd.DataFrame:
        """Labels by the experts' category (from their ticks, or their CAFPAs) and the source's."""
        expert = (
            self._ticked(tree) if against_ticks else self.held_out(EXPERTS, method).categories[tree]
        )
        pairs = pd.DataFrame(
            {"expert": expert, "found": self.held_out(source, method).categories[tree]}
        )
        names = {leaf.key: leaf.label for leaf in TREES[tree].leaves}
        counts = pd.crosstab(pairs["expert"], pairs["found"]).reindex(
            list(names), columns=list(names)
        )
        return counts.fillna(0).rename(names).rename(columns=names)

    def patterns(self, source: str, method: HearingMethod, tree: str) -> pd.DataFrame:
        """Per category: how many were put there, with their median certainty and CAFPAs."""
        verdicts = self.held_out(source, method)
        groups = self.cafpas(source).assign(certainty=verdicts.certainties[tree])
        groups = groups.groupby(verdicts.categories[tree])
        table = groups.median().assign(cases=groups.size())
        names = {key: category.label for key, category in TREES[tree].categories.items()}
        return table.reindex([key for key in names if key in table.index]).rename(names)

    @cached_property
    def prediction_errors(self) -> pd.DataFrame:
        """By model and CAFPA, the mean distance from the experts' values."""
        errors = {
            name: (self.cafpas(name) - self.cafpas(EXPERTS)).abs().mean() for name in self.models
        }
        return pd.DataFrame(errors).T.reset_index(names="Model")

    @cached_property
    def agreement(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Between two experts on one examination: on each set, and on each CAFPA."""
        groups = self._labels.groupby(KEYS, dropna=False).indices.values()
        pairs = np.array([pair for rows in groups for pair in combinations(rows, 2)], int)
        one, other = (self._labels.iloc[places].reset_index() for places in pairs.reshape(-1, 2).T)
        rows = []
        for name in SETS:
            same = (one[name] == other[name])[one[name].notna() & other[name].notna()]
            rate, agreed = (
                _by_patient(self._labels[name], self._labels[PATIENT]),
                _by_patient(same, one[PATIENT]),
            )
            by_chance = rate**2 + (1 - rate) ** 2
            kappa = (agreed - by_chance) / (1 - by_chance) if by_chance < 1 else np.nan
            rows.append((set_title(name), one[PATIENT][same.index].nunique(), agreed, kappa))
        gaps = (one[list(CAFPAS)] - other[list(CAFPAS)]).abs().groupby(one[PATIENT]).mean().mean()
        return pd.DataFrame(
            rows, columns=["Comparison", "Patients", "Agreed", "Kappa"]
        ), gaps.to_frame().T

    @cached_property
    def _trained(self) -> list[Classifiers]:
        return [Classifiers(self._labels[self._fold != number]) for number in range(FOLDS)]

    def _weights(self, model: str, weighting: Weighting) -> dict[str, np.ndarray]:
        if weighting == "uniform":
            return dict.fromkeys(self._classifiers.densities, paper.UNIFORM)
        sources = [model] if weighting == "rel-model" else self.models
        return self._classifiers.relative_weights(list(map(self.predicted, sources)))

    def _ticked(self, tree: str) -> pd.Series:
        upper, lower = self._labels[TREES[tree].upper], self._labels[TREES[tree].lower]
        place = (1 + lower).where(upper == 1, upper)
        return place.map(dict(enumerate(leaf.key for leaf in TREES[tree].leaves)))


def _by_patient(values: pd.Series, patients: pd.Series) -> float:
    """The mean in which each patient counts once."""
    return values.astype(float).groupby(patients).mean().mean()
