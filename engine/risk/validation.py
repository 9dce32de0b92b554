"""External validation of a pool on a hospital's own records, and its recalibration to them."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import expit

from tandem.engine.common.errors import InputError
from tandem.engine.conditions.schema import PATIENT
from tandem.engine.measures.calibration import rising_groups, wilson
from tandem.engine.measures.folds import patient_folds
from tandem.engine.risk.card import Recalibration
from tandem.engine.risk.combining import Z
from tandem.engine.risk.fitting import EVENT, Cohort, outcome_of, weights_of
from tandem.engine.risk.logistic import fit_logistic, shift_to_fit
from tandem.engine.risk.pool import Pool, counterparts
from tandem.engine.text import wording

# Patients with the rarer outcome. With fewer than the second, a slope would be mostly noise.
FEWEST_EVENTS, FEWEST_FOR_A_SLOPE = 10, 100
FOLDS, RESAMPLES = 5, 200
THRESHOLDS = np.arange(1, 100) / 100
AS_IT_IS, RECALIBRATED = "the pool", "recalibrated"


class PoolValidation:
    """Cards that were made from these patients are left out, as they would flatter the pool."""

    def __init__(self, pool: Pool, cohort: Cohort) -> None:
        if not pool.outcome.reads_as(outcome := outcome_of(cohort.condition, cohort.aspect)):
            raise InputError(
                f"The cards are for “{pool.outcome.title}”, and these records for "
                f"“{outcome.title}”."
            )
        source, self.cohort = cohort.source, cohort
        self._own = [c for c in pool.cards if source and c.source and source.overlaps(c.source)]
        if len(self._own) == len(pool.cards):
            raise InputError(
                "Every card was made from these patients, so they cannot test it. "
                "Choose one site, or add another hospital's card."
            )
        self._pool = Pool([card for card in pool.cards if card not in self._own])
        variables = self._pool.variables
        stored = counterparts(variables, cohort.condition.attributes)
        values = pd.DataFrame({key: cohort.rows[name] for key, name in stored.items()})
        values = values.reindex(cohort.rows.index, columns=list(variables))
        self._lacking = [variables[key].label for key in variables if values[key].isna().all()]
        scores = self._pool.uncalibrated(self._pool.each(values))[0].mean
        self._rows, self._scores = cohort.rows[~np.isnan(scores)], scores[~np.isnan(scores)]
        self._events = self._rows[EVENT].to_numpy()
        self._rarer = int(min(self._events.sum(), (1 - self._events).sum()))
        if self._rarer < FEWEST_EVENTS:
            raise InputError(
                f"A validation needs {FEWEST_EVENTS} patients with the outcome and as many "
                f"without. The cards can be used for {len(self._rows):,} patients, of whom "
                f"{self._events.sum():,.0f} had it. {self._lacking_note}".strip()
            )
        self._weights = weights_of(self._rows)
        self._has_slope = self._rarer >= FEWEST_FOR_A_SLOPE and np.ptp(self._scores) > 1e-6

    @property
    def notes(self) -> list[str]:
        unknown = [c.name for c in self._pool.cards if c.fitted_by and not c.source]
        notes = [
            f"Tested on {len(self._rows):,} of {len(self.cohort.rows):,} patients, of whom "
            f"{self._events.sum():,.0f} had the outcome.",
            self._lacking_note,
            f"Left out, as made from these patients: {self._own_names}." * bool(self._own),
            f"If {wording.listed(unknown, last='or')} was made from these patients, which its "
            "card does not say, the figures are too good." * bool(unknown),
            f"With under {FEWEST_FOR_A_SLOPE} patients of the rarer outcome, the figures are "
            "rough, and recalibrating moves only the level." * (self._rarer < FEWEST_FOR_A_SLOPE),
        ]
        return list(filter(None, notes))

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row per measure: the pool's, its 95% bootstrap interval, and the recalibrated one's."""
        random, count = np.random.default_rng(0), len(self._events)
        # Within each outcome a rate could not vary, so all patients are drawn together.
        draws = (random.multinomial(count, np.full(count, 1 / count)) for _ in range(RESAMPLES))
        resampled = pd.DataFrame(
            self._measures(self._scores, self._weights * drawn)
            for drawn in draws
            if 0 < drawn @ self._events < count
        )
        columns = {
            "pool": self._measures(self._scores, self._weights),
            "low": resampled.quantile(0.025),
            "high": resampled.quantile(0.975),
            RECALIBRATED: self._measures(self._held_out, self._weights),
        }
        table = pd.DataFrame(columns)
        table.loc["calibration slope"] = [
            *self._slope(self._scores),
            self._slope(self._held_out)[0],
        ]
        return table.reset_index(names="measure")

    @property
    def calibration(self) -> pd.DataFrame:
        """By model and group of rising risk: both means, and the observed one's interval."""
        tables = []
        for name, risks in self._risks.items():
            parts = {"predicted": risks, "observed": self._events, "weight": 1}
            rows = pd.DataFrame(parts).mul(self._weights, axis=0)
            groups = rows.assign(square=self._weights**2, n=1).groupby(
                rising_groups(pd.Series(risks))
            )
            sums = groups.sum()
            table = sums[["predicted", "observed"]].div(sums["weight"], axis=0)
            effective = (sums["weight"] ** 2 / sums["square"]).to_numpy()
            low, high = wilson(table["observed"].to_numpy(), effective)
            tables.append(table.assign(n=sums["n"], low=low, high=high, model=name))
        return pd.concat(tables).set_index("model").reset_index()

    @property
    def net_benefit(self) -> pd.DataFrame:
        """Per patient, the true positives less the false ones at each threshold's odds."""
        odds, shares = THRESHOLDS / (1 - THRESHOLDS), self._weights / self._weights.sum()
        columns = {"threshold": THRESHOLDS}
        for name, risks in (self._risks | {"act for all": np.ones(len(shares))}).items():
            acts = risks >= THRESHOLDS[:, None]
            true, false = (acts @ (shares * side) for side in (self._events, 1 - self._events))
            columns[name] = true - odds * false
        return pd.DataFrame(columns).assign(**{"act for none": 0.0})

    @property
    def obstacle(self) -> str:
        """Why the pool cannot be recalibrated to these patients, if so."""
        if self._own:
            return (
                f"To recalibrate, first remove what was made from these patients: "
                f"{self._own_names}."
            )
        slope, _, highest = self._slope(self._scores)
        if (slope if self._has_slope else highest) <= 0:
            return "The pool does not rank these patients by risk, which no recalibration mends."
        return ""

    def recalibration(self) -> Recalibration:
        if self.obstacle:
            raise InputError(self.obstacle)
        (intercept, slope), covariance = self._fitted(np.ones(len(self._events), bool))
        return Recalibration(
            pool=self._pool.digest,
            fitted_to=self.cohort.title,
            patients=len(self._rows),
            intercept=intercept,
            slope=slope,
            covariance=covariance.tolist(),
        )

    @property
    def _own_names(self) -> str:
        return ", ".join(card.name for card in self._own)

    @property
    def _lacking_note(self) -> str:
        names = ", ".join(self._lacking)
        return names and f"The records lack these, or have them in other units: {names}."

    @property
    def _risks(self) -> dict[str, np.ndarray]:
        return {AS_IT_IS: expit(self._scores), RECALIBRATED: expit(self._held_out)}

    @cached_property
    def _held_out(self) -> np.ndarray:
        """Each patient's log odds after a recalibration that has not seen them."""
        fold = self._rows.groupby(EVENT)[PATIENT].transform(patient_folds, FOLDS).to_numpy()
        lines = np.array([self._fitted(fold != number)[0] for number in range(FOLDS)])[fold]
        return lines[:, 0] + lines[:, 1] * self._scores

    def _fitted(self, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The intercept and the slope, and their covariance."""
        scores, events, weights = self._scores[among], self._events[among], self._weights[among]
        if self._has_slope:
            fit = fit_logistic(np.column_stack([np.ones(len(scores)), scores]), events, weights)
            return fit.coefficients, fit.covariance
        shift = shift_to_fit(scores, events, weights)
        noise = expit(scores + shift) * expit(-scores - shift)
        return np.array([shift, 1]), np.diag([weights**2 @ noise / (weights @ noise) ** 2, 0])

    def _slope(self, scores: np.ndarray) -> np.ndarray:
        """With the ends of its Wald interval. A pool with one risk for all has none."""
        if np.ptp(self._scores) <= 1e-6:
            return np.full(3, np.nan)
        columns = np.column_stack([np.ones(len(scores)), scores])
        fit = fit_logistic(columns, self._events, self._weights)
        return fit.coefficients[1] + Z * np.sqrt(fit.covariance[1, 1]) * np.array([0, -1, 1])

    def _measures(self, scores: np.ndarray, weights: np.ndarray) -> dict[str, float]:
        from sklearn.metrics import roc_auc_score  # slow to import

        risks, shares = expit(scores), weights / weights.sum()
        return {
            "observed": shares @ self._events,
            "expected": shares @ risks,
            "observed ÷ expected": (shares @ self._events) / (shares @ risks),
            "AUC": roc_auc_score(self._events, scores, sample_weight=weights),
            "Brier score": shares @ (risks - self._events) ** 2,
        }
