"""CAFPAs from measurements: a regression per CAFPA, trained on the store's labelled cases."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import RegressorMixin
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import ElasticNetCV

from tandem.engine.hearing.scheme import CAFPAS
from tandem.engine.measures.distance import far_outside
from tandem.engine.measures.folds import patient_folds
from tandem.engine.measures.gaps import GapFiller, gap_precision

FEWEST_PATIENTS, FEWEST_KNOWN, FOLDS = 30, 10, 5
COVERAGE = 0.95
Splits = list[tuple[np.ndarray, np.ndarray]]


def _linear(l1_ratio: float) -> Callable[[Splits], RegressorMixin]:
    return lambda splits: ElasticNetCV(
        l1_ratio=l1_ratio, alphas=12, eps=0.01, cv=splits, tol=1e-3, max_iter=5000
    )


REGRESSORS: dict[str, Callable[[Splits], RegressorMixin]] = {
    "elastic_net": _linear(0.5),
    "lasso": _linear(1),
    "random_forest": lambda _: RandomForestRegressor(
        40, min_samples_leaf=3, max_features=1 / 3, random_state=0
    ),
}


@dataclass(frozen=True)
class Training:
    """A row per examination that has both a hearing test and an expert's CAFPAs."""

    features: pd.DataFrame
    cafpas: pd.DataFrame
    patients: np.ndarray
    # Where the expert kept a model's value. That says little about how far off a model can be.
    kept: pd.DataFrame


class _Regressions:
    def __init__(self, kind: str, training: Training, rows: np.ndarray) -> None:
        table = training.features.iloc[rows]
        self.used = ((table.count() >= FEWEST_KNOWN) & (table.std() > 0)).to_numpy()
        table = table.loc[:, self.used]
        self._centre, self._scale = table.mean().to_numpy(), table.std().to_numpy()
        self._filler = GapFiller(gap_precision(self._standard(table.to_numpy()), caution=0.2))
        inputs = self.inputs(training.features.to_numpy()[rows])
        people = pd.factorize(training.patients[rows], sort=True)[0]
        self._models: list[RegressorMixin | None] = []
        for targets in training.cafpas.to_numpy()[rows].T:
            known = ~np.isnan(targets)
            patients = people[known]
            if len(np.unique(patients)) < FEWEST_KNOWN or not self.used.any():
                self._models.append(None)
                continue
            fold = patient_folds(patients, 3)
            splits = [
                (np.flatnonzero(fold != number), np.flatnonzero(fold == number))
                for number in range(3)
            ]
            with config_context(skip_parameter_validation=True, assume_finite=True):
                self._models.append(REGRESSORS[kind](splits).fit(inputs[known], targets[known]))

    def inputs(self, values: np.ndarray) -> np.ndarray:
        return self._filler.fill(self._standard(values[:, self.used]))

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        found = [_predicted(model, inputs) for model in self._models]
        return np.clip(np.column_stack(found), 0, 1)

    def _standard(self, values: np.ndarray) -> np.ndarray:
        return (values - self._centre) / self._scale


def _predicted(model: RegressorMixin | None, inputs: np.ndarray) -> np.ndarray:
    if isinstance(model, ElasticNetCV):  # its checks take many times longer than this
        return inputs @ model.coef_ + model.intercept_
    return np.full(len(inputs), np.nan) if model is None else model.predict(inputs)


class Predictor:
    """Its errors are those on held-out patients who lack the same tests as the one asked about."""

    def __init__(self, kind: str, training: Training) -> None:
        self.training, self._fold = training, patient_folds(training.patients, FOLDS)
        self._whole = _Regressions(kind, training, np.arange(len(self._fold)))
        self._parts = [
            _Regressions(kind, training, np.flatnonzero(self._fold != number))
            for number in range(FOLDS)
        ]
        self._held_out: dict[bytes, pd.DataFrame] = {}

    def usable(self, features: pd.DataFrame) -> pd.DataFrame:
        """Without the tests that too few labelled cases had."""
        return features.where(np.broadcast_to(self._whole.used, features.shape))

    def predict(self, features: pd.DataFrame) -> np.ndarray:
        return self._whole.predict(self._whole.inputs(features.to_numpy()))

    def held_out(self, unknown: np.ndarray | None = None) -> pd.DataFrame:
        """For the training cases, with the `unknown` features hidden."""
        unknown = self._whole.used & (False if unknown is None else unknown)
        if unknown.tobytes() not in self._held_out:
            values = np.where(unknown, np.nan, self.training.features.to_numpy())
            found = np.empty(self.training.cafpas.shape)
            for number, part in enumerate(self._parts):
                found[self._fold == number] = part.predict(
                    part.inputs(values[self._fold == number])
                )
            index = self.training.cafpas.index
            self._held_out[unknown.tobytes()] = pd.DataFrame(found, index, list(CAFPAS))
        return self._held_out[unknown.tobytes()]

    def margins(self, unknown: np.ndarray) -> np.ndarray:
        """Per CAFPA, how far an expert's value lies from the prediction, 95 times in 100."""
        return np.fmax(self._margins(unknown), self._margins(None))

    def is_beyond(self, features: pd.DataFrame) -> pd.DataFrame:
        """By case and measurement: outside the labelled cases by over a standard deviation."""
        beyond = far_outside(self.usable(features), self.training.features)
        return beyond.T.groupby(level=0, sort=False).any().T

    def drivers(self, features: pd.DataFrame) -> pd.DataFrame:
        """For one case, by test: how far each CAFPA lies from where an average result puts it."""
        names = features.columns.get_level_values(0)[self._whole.used]
        known = features.iloc[0].notna().to_numpy()[self._whole.used]
        measured = names[known].unique()
        inputs = self._whole.inputs(features.to_numpy())
        without = np.where(names.to_numpy() == measured.to_numpy()[:, None], 0, inputs)
        shifts = self._whole.predict(inputs) - self._whole.predict(without)
        return pd.DataFrame(shifts, measured, list(CAFPAS))

    def _margins(self, unknown: np.ndarray | None) -> np.ndarray:
        margins = []
        gaps = np.abs(self.held_out(unknown).to_numpy() - self.training.cafpas.to_numpy())
        for errors, is_kept in zip(gaps.T, self.training.kept.to_numpy().T, strict=True):
            misses = errors[~is_kept & ~np.isnan(errors)]
            misses = np.sort(
                misses if len(misses) >= FEWEST_PATIENTS else errors[~np.isnan(errors)]
            )
            # The conformal quantile. With too few cases for it, anything is possible.
            margins.append(
                np.append(misses, 1)[
                    min(int(np.ceil(COVERAGE * (len(misses) + 1))) - 1, len(misses))
                ]
            )
        return np.array(margins)
