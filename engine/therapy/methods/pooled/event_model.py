"""The `pooled` estimate of a time to an event."""

from dataclasses import replace
from typing import Any, cast

import numpy as np
import pandas as pd

from tandem.engine.common.model_cache import Arrays
from tandem.engine.conditions.aspects import Band
from tandem.engine.conditions.schema import DATE, Condition
from tandem.engine.records.decision_points import DecisionPoints
from tandem.engine.therapy.methods.pooled.design import PatientDesign
from tandem.engine.therapy.methods.pooled.event_learning import compressed, drifting
from tandem.engine.therapy.methods.pooled.links import HazardLink, Link
from tandem.engine.therapy.methods.pooled.model import Asked, PooledModel

# Doubt in the log hazard that the fit cannot see, as drifts are taken as known and censoring hides
# thresholds from the search: shared by all options, and each one's own. Set in simulations.
SHARED_DOUBT, OWN_DOUBT = 0.1, 0.04


class EventModel(PooledModel):
    """One fit serves every time. `day` is the one that estimates are given for."""

    def __init__(
        self, condition: Condition, aspect: str, learned: Arrays, day: float, **keywords: Any
    ) -> None:
        super().__init__(condition, aspect, learned, **keywords)
        self.day, self._latest_start = day, pd.Timestamp(learned["latest_start"][0])
        self._unknown = self._unknown + SHARED_DOUBT**2 + OWN_DOUBT**2 * np.eye(len(self._unknown))

    def over_time(
        self, question: DecisionPoints, normals: np.ndarray, days: np.ndarray
    ) -> np.ndarray:
        """One patient's plausible chances, by draw, day and option."""
        drawn, link = self._drawn_parameters(question, normals), cast(HazardLink, self._link(None))
        prediction, chances = self._posterior(question).prediction, []
        for day in days:
            by_then = replace(prediction, link=replace(link, day=day))
            shift = (by_then.parameters - prediction.parameters).astype(drawn.dtype)
            chances.append(by_then.link.outcome(drawn + shift[:, None]))
        return np.hstack(chances)

    def drivers(self, question: DecisionPoints, option: int) -> pd.Series:
        return super().drivers(self._prepared(question), option)

    def _new_posterior(self, questions: DecisionPoints) -> Asked:
        return super()._new_posterior(self._prepared(questions))

    def _prepared(self, questions: DecisionPoints) -> DecisionPoints:
        days = questions.rows[DATE]
        rows = questions.rows.assign(
            **{DATE: days.where(days < self._latest_start, self._latest_start.floor("D"))}
        )
        return compressed(self._condition, replace(questions, rows=rows), self._learned["skewed"])

    def _link(self, band: Band | None) -> Link:
        return replace(cast(HazardLink, super()._link(band)), day=self.day)

    def _parameters(self, questions: DecisionPoints, rows: np.ndarray) -> np.ndarray:
        design = PatientDesign(self._condition, self._learned)
        drift = drifting(design, design.asked(questions)[0]) @ self._learned["drifts"]
        parameters = super()._parameters(questions, rows)
        parameters[1:] += np.outer(cast(HazardLink, self._regression.link).drift, drift)[..., None]
        return parameters
