"""A clinic's records, ready to answer: the courses, a model per aspect, and their support."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd

from tandem.engine.conditions.schema import DATE, OPTION, PATIENT, Condition
from tandem.engine.errors import InputError
from tandem.engine.therapy.bands import Band
from tandem.engine.therapy.courses import find_courses, result_window
from tandem.engine.therapy.estimates import Estimates
from tandem.engine.therapy.neighbours import Gower
from tandem.engine.therapy.pooled.model import PooledModel
from tandem.engine.therapy.situations import Situations, at_starts
from tandem.engine.therapy.support import Support
from tandem.engine.therapy.traits import trait_rows
from tandem.engine.wording import SMALLEST_GROUP

METHOD = "pooled"
DRAWS = 2000
# The share of the similarity's weight that is spread evenly, so that no attribute is ignored.
EVEN_WEIGHT = 0.1


@dataclass(frozen=True)
class _Fitted:
    fingerprint: int
    courses: np.ndarray
    model: PooledModel


class Recommender:
    def __init__(
        self,
        condition: Condition,
        visits: pd.DataFrame,
        today: date,
        previous: "Recommender | None" = None,
    ) -> None:
        """Models of `previous` are kept where the evidence behind them is unchanged."""
        if not (condition.options and condition.aspects):
            raise InputError(f"{condition.name!r} needs options and aspects to rank treatments.")
        self.condition, self.today = condition, today
        self.courses = find_courses(visits, condition, today)
        self.starts = at_starts(self.courses, condition)
        declared = self.starts.rows[OPTION].isin(condition.options)
        self.evidence = pd.DataFrame(
            {key: self.courses.evidence(key).where(declared) for key in condition.aspects}
        )
        self.support = {
            key: Support(condition, trait_rows(self.starts)[known.notna()])
            for key, known in self.evidence.items()
        }
        self.unknown_outcomes = {key: self._count_unknown(key) for key in condition.aspects}
        self._fitted: dict[tuple[str, Band | None], _Fitted] = {}
        self._reusable = previous._fitted if previous and previous.condition == condition else {}

    def model(self, aspect: str, band: Band | None = None) -> PooledModel | None:
        """With a band, the model of the chance that the outcome falls in it."""
        if self.support[aspect].patients.max() < SMALLEST_GROUP:
            return None
        if (aspect, band) not in self._fitted:
            courses = np.flatnonzero(self.evidence[aspect].notna())
            starts, outcomes = self.starts.take(courses), self.evidence[aspect].to_numpy()[courses]
            if band:
                outcomes = band.holds(outcomes).astype(float)
            fingerprint = hash((starts.fingerprint(), outcomes.tobytes()))
            old = self._reusable.get((aspect, band))
            if old and old.fingerprint == fingerprint:
                model = old.model
            else:
                shares = bool(band) or self.condition.aspects[aspect].type != "number"
                model = PooledModel(self.condition, aspect, starts, outcomes, shares)
            self._fitted[aspect, band] = _Fitted(fingerprint, courses, model)
        model = self._fitted[aspect, band].model
        return model if model.converged else None

    def estimate(self, aspect: str, questions: Situations, band: Band | None = None) -> Estimates:
        """NaN where there are too few patients like this one to say."""
        thin = self.support[aspect].too_few(questions)
        if model := self.model(aspect, band):
            found = model.estimate(questions)
            return Estimates(*(np.where(thin, np.nan, part) for part in vars(found).values()))
        return Estimates(*np.full((3, *thin.shape), np.nan))

    def share(self, aspect: str, questions: Situations, band: Band) -> Estimates:
        """The chance of an outcome in the band."""
        if self.condition.aspects[aspect].type != "flag":
            return self.estimate(aspect, questions, band)
        yes = self.estimate(aspect, questions)
        return (
            yes
            if band.holds(np.array(1.0))
            else Estimates(1 - yes.value, 1 - yes.high, 1 - yes.low)
        )

    def draws(self, question: Situations) -> dict[str, np.ndarray]:
        """Per aspect, plausible outcomes of all options, with errors tied across aspects."""
        models = {key: model for key in self.condition.aspects if (model := self.model(key))}
        shape = (len(models), DRAWS, len(self.condition.options))
        if not models:
            return {}
        # Aspects measured on the same patients err together, as their residuals do.
        residuals = pd.DataFrame(
            {
                key: pd.Series(m.residuals, self._fitted[key, None].courses)
                for key, m in models.items()
            }
        )
        correlation = residuals.corr(min_periods=SMALLEST_GROUP).fillna(0).to_numpy(copy=True)
        np.fill_diagonal(correlation, 1)
        values, vectors = np.linalg.eigh(correlation)
        root = vectors * np.sqrt(np.maximum(values, 0))
        root /= np.linalg.norm(root, axis=1, keepdims=True)
        normals = np.tensordot(root, np.random.default_rng(0).standard_normal(shape), axes=1)
        return {
            key: model.draws(question, own)
            for (key, model), own in zip(models.items(), normals, strict=True)
        }

    def relevance(self, option: str) -> pd.Series:
        """How much each attribute moves the option's fit under the starting weights; sums to 1."""
        position = list(self.condition.options).index(option)
        moves = pd.Series(1e-12, index=self._gower.sources)
        for key, aspect in self.condition.aspects.items():
            if model := self.model(key):
                own = model.relevance.iloc[position].reindex(moves.index, fill_value=0)
                moves += aspect.weight * own
        return (1 - EVEN_WEIGHT) * moves / moves.sum() + EVEN_WEIGHT / len(moves)

    def courses_on(self, option: str) -> np.ndarray:
        """The positions of the option's courses that have any outcome."""
        return np.flatnonzero(
            (self.starts.rows[OPTION] == option) & self.evidence.notna().any(axis=1)
        )

    def neighbours(self, question: Situations, option: str) -> pd.Series:
        return self._gower.nearest(question, self.courses_on(option), self.relevance(option))

    @cached_property
    def _gower(self) -> Gower:
        return Gower(self.condition, self.starts)

    def _count_unknown(self, key: str) -> np.ndarray:
        """Per option, the patients whose outcome was due and who have none on it."""
        rows = self.starts.rows
        due_on = result_window(rows[DATE], self.condition.aspects[key])[1]
        state = rows[[OPTION, PATIENT]].assign(
            due=~(due_on > pd.Timestamp(self.today)), known=self.evidence[key].notna()
        )
        people = state.groupby([OPTION, PATIENT]).any()
        counts = (people["due"] & ~people["known"]).groupby(OPTION).sum()
        return counts.reindex(list(self.condition.options), fill_value=0).to_numpy(dtype=int)
