"""An evaluation: run once, and then read as tables."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

import numpy as np
import pandas as pd

from tandem.engine.common.parallel import Workers
from tandem.engine.conditions.schema import PATIENT, Condition
from tandem.engine.measures.calibration import calibration
from tandem.engine.measures.ranking import average_precision
from tandem.engine.measures.significance import friedman, wilcoxon_holm
from tandem.engine.measures.survival import EventTimes, brier_score, concordance, event_calibration
from tandem.engine.records.snapshot import Records
from tandem.engine.therapy.evaluation import judging
from tandem.engine.therapy.evaluation.predictions import (
    AVERAGE,
    SAME_ORDER,
    SHRUNK_AVERAGE,
    WITHOUT_TRIALS,
    Predictions,
    cross_validate,
)
from tandem.engine.therapy.evaluation.questions import Questions, questions_with_answers
from tandem.engine.therapy.evaluation.self_check import SelfCheck
from tandem.engine.therapy.evidence.trials import evidence_of
from tandem.engine.therapy.explanation.neighbourhood import source_label
from tandem.engine.therapy.methods.registry import DEFAULT, checked_method
from tandem.engine.therapy.ranking.weights import is_good
from tandem.engine.therapy.training.data import TrainingData

TOP = 3
Measure = Literal["rmse", "map_at_3"]


@dataclass(frozen=True)
class Evaluation:
    condition: Condition
    methods: list[str]
    as_published: bool
    questions: Questions
    predictions: dict[str, Predictions]
    verdict: SelfCheck | None
    notes: str = ""

    @property
    def basis(self) -> str:
        questions = self.questions
        scored = ~np.isnan(questions.fit)
        unit = "consultations" if self.as_published else "starts of a course"
        sample = f", from a sample of {len(scored):,}" * (len(scored) < questions.out_of)
        return (
            f"{scored.sum():,} {unit} of {len(set(questions.patients[scored])):,} patients have "
            f"every outcome known{sample}. The methods have "
            f"{self._common.sum():,} of them in common."
        )

    @property
    def remarks(self) -> list[str]:
        silent = [name for name in self.methods if name not in self._answering]
        return [f"Nothing to go on in these records: {', '.join(silent)}."] * bool(silent) + [
            self.notes
        ] * bool(self.notes)

    @cached_property
    def summary(self) -> pd.DataFrame:
        scored = ~np.isnan(self.questions.fit)
        found = {name: self.predictions[name] for name in self.methods}
        columns = {
            "rmse": self._overall("rmse", scored),
            "map_at_3": self._overall("map_at_3", scored),
            "overlap": self._is_ranked[scored].mean(),
            "coverage": {
                name: predictions.scores["covered"][scored].mean()
                for name, predictions in found.items()
            },
            "rmse_common": self._overall("rmse", self._common),
            "map_at_3_common": self._overall("map_at_3", self._common)[self._answering],
            "n": self._values["rmse"].count(),
            "k": {
                name: pd.Series(predictions.sizes, dtype=float).quantile(0.5, "lower")
                for name, predictions in found.items()
            },
        }
        return pd.DataFrame(columns).reindex(self.methods).reset_index(names="method")

    def per_patient(self, measure: Measure) -> pd.DataFrame:
        """On the consultations that all methods cover: what the paired tests compare."""
        values = self._by_patient(measure, self._common)[self._answering]
        return values.dropna(axis=1, how="all").dropna()

    def quartiles(self, measure: Measure) -> pd.DataFrame:
        marks = {"low": 0.05, "first": 0.25, "median": 0.5, "third": 0.75, "high": 0.95}
        table = self.per_patient(measure).quantile(list(marks.values())).set_axis(list(marks))
        return table.T.reset_index(names="method")

    @cached_property
    def curves(self) -> pd.DataFrame:
        """The inner loops' error and overlap by method and K, averaged over the outer folds."""
        curves = [
            curve.assign(method=name)
            for name in self.methods
            for curve in self.predictions[name].curves
        ]
        if not curves:
            return pd.DataFrame(columns=["method", "size", "rmse", "overlap"])
        return pd.concat(curves).groupby(["method", "size"], as_index=False).mean().dropna()

    @cached_property
    def attribute_weights(self) -> pd.DataFrame:
        """For the methods that learn any: per cent, averaged over the folds, the largest first."""
        rows = []
        for name in self.methods:
            if folds := self.predictions[name].weights:
                mean = pd.concat(folds, axis=1).fillna(0).mean(axis=1)
                for key, weight in (
                    mean[mean > 0].sort_values(ascending=False, kind="stable").items()
                ):
                    rows.append((name, source_label(self.condition, key), 100 * weight))
        return pd.DataFrame(rows, columns=["method", "attribute", "weight"])

    @cached_property
    def tests(self) -> pd.DataFrame:
        """By measure and pair of methods: Wilcoxon-Holm's p, its leaning, and Friedman's p."""
        tables = []
        for measure in get_args(Measure):
            scores = self.per_patient(measure)
            pairs = wilcoxon_holm(-scores if measure == "rmse" else scores)
            tables.append(pairs.assign(measure=measure, friedman=friedman(scores), n=len(scores)))
        table = pd.concat(tables, ignore_index=True).rename(columns={"higher": "better"})
        return table[["measure", "one", "other", "better", "p", "friedman", "n"]]

    @cached_property
    def relative_errors(self) -> pd.DataFrame:
        """By method and aspect: the RMSE ÷ that of the options' averages, on the same rows."""
        observed, weights = self.questions.outcomes, self.questions.weights
        plain = weights * (self.predictions[AVERAGE].outcomes - observed) ** 2
        ratios = {}
        for name in self.methods:
            errors = (weights * (self.predictions[name].outcomes - observed) ** 2).where(
                plain.notna()
            )
            ratios[name] = np.sqrt(
                errors.mean() / plain.where(errors.notna()).mean().replace(0, np.nan)
            )
        return pd.DataFrame(ratios).T.dropna(how="all")

    def calibration(self, method: str, aspect: str) -> pd.DataFrame:
        predicted = self.predictions[method].outcomes[aspect]
        if aspect in self.questions.times:
            return event_calibration(*self._followed(method, aspect))
        return calibration(predicted.to_numpy(), self.questions.outcomes[aspect].to_numpy())

    @cached_property
    def events(self) -> pd.DataFrame:
        """By event and method, on the courses that the method has a figure for."""
        rows = [
            (
                key,
                name,
                brier_score(*scored),
                concordance(*scored),
                scored[1].mean(),
                scored[0].incidence(scored[2]),
                len(scored[1]),
            )
            for key in self.questions.times
            for name in self.methods
            if (scored := self._followed(name, key))[0].reaches(scored[2])
        ]
        return pd.DataFrame(
            rows,
            columns=["aspect", "method", "brier", "concordance", "predicted", "kaplan_meier", "n"],
        )

    def _followed(self, method: str, event: str) -> tuple[EventTimes, np.ndarray, float]:
        times, chances = (
            self.questions.times[event],
            self.predictions[method].outcomes[event].to_numpy(),
        )
        rows = times.is_known & ~np.isnan(chances)
        return times[rows], chances[rows], self.condition.aspects[event].period_days

    def _overall(self, measure: Measure, rows: np.ndarray) -> pd.Series:
        if self.as_published:
            return self._by_patient(measure, rows).mean()
        mean = self._values[measure][rows].mean()
        return np.sqrt(mean) if measure == "rmse" else mean

    def _by_patient(self, measure: Measure, rows: np.ndarray) -> pd.DataFrame:
        means = self._values[measure][rows].groupby(self.questions.patients[rows]).mean()
        return np.sqrt(means) if measure == "rmse" else means

    @cached_property
    def _values(self) -> dict[Measure, pd.DataFrame]:
        """By question and method: the squared error, and the precision where it went well."""
        fit, places = self.questions.fit, np.arange(1, TOP + 1)
        precisions = self._scores("rank").apply(
            lambda rank: average_precision(rank.to_numpy()[:, None] == places, np.ones(len(rank)))
        )
        return {
            "rmse": (self._scores("fit").sub(fit, axis=0) ** 2).mul(
                self.questions.fit_weights, axis=0
            ),
            "map_at_3": precisions.where(pd.Series(is_good(fit)), axis=0),
        }

    @cached_property
    def _is_ranked(self) -> pd.DataFrame:
        return (
            self._scores("rank")
            .notna()
            .where(pd.Series(~np.isnan(self.questions.fit)), False, axis=0)
        )

    @cached_property
    def _answering(self) -> list[str]:
        """A method that covers nothing would leave nothing in common."""
        return [name for name in self.methods if self._is_ranked[name].any()]

    @cached_property
    def _common(self) -> np.ndarray:
        is_ranked = self._is_ranked[self._answering]
        return (is_ranked.all(axis=1) & is_ranked.any(axis=1)).to_numpy(bool)

    def _scores(self, column: str) -> pd.DataFrame:
        return pd.DataFrame({name: self.predictions[name].scores[column] for name in self.methods})


def evaluate(
    records: Records, methods: list[str], workers: Workers, as_published: bool = False
) -> Evaluation:
    """There is a verdict where the default method is evaluated under the default protocol."""
    methods = list(dict.fromkeys(map(checked_method, methods)))
    # Workers, which may be other machines, get numbers in place of the patients' ids.
    numbers = pd.Series(pd.factorize(records.visits[PATIENT])[0]).astype("str").str.zfill(9)
    training = TrainingData(
        records.condition,
        records.visits.assign(**{PATIENT: numbers}),
        records.today,
        trials=evidence_of(records),
    )
    questions = questions_with_answers(training, starts_only=not as_published)
    judged = DEFAULT in methods and not as_published
    names = [*methods, AVERAGE, *([SHRUNK_AVERAGE, SAME_ORDER] if judged else [])]
    names += [WITHOUT_TRIALS] * (judged and training.trials is not None)
    found = cross_validate(training, questions, names, as_published, workers)
    verdict = None
    if judged:
        verdict = SelfCheck.of(
            records,
            judging.judge_prognosis(questions, found),
            judging.judge_order(questions, found),
            judging.reordered_share(found),
            judging.judge_trials(questions, found),
        )
    return Evaluation(
        records.condition, methods, as_published, questions, found, verdict, training.notes
    )
