"""Simulated clinics in which nine options are alike, and few patients had a tenth."""

from datetime import date

import numpy as np
import pandas as pd
from scipy.stats import norm

from tandem.engine.common.model_cache import ModelCache
from tandem.engine.records.decision_points import at_latest_visits
from tandem.engine.therapy.methods.pooled.method import Pooled
from tandem.engine.therapy.training.data import TrainingData
from tests.support.wide import wide_condition, wide_visits

CONDITION = wide_condition(attributes=3, options=10)
OTHER_PATIENTS, MEAN, NOISE = 900, 50, 10


def scores(lead: float, patients: int, clinics: int) -> dict[str, float]:
    """Of the tenth option's estimate. Its `lead` is in standard deviations."""
    *others, last = CONDITION.options
    rows, today = wide_visits(CONDITION, OTHER_PATIENTS + patients, missing=0), date.today()
    rows["option"] = pd.array([*np.resize(others, OTHER_PATIENTS), *[last] * patients], "str")
    asked, found = at_latest_visits(rows[-patients:], CONDITION, today), []
    for seed in range(clinics):
        rows["relief"] = MEAN + NOISE * np.random.default_rng(seed).normal(
            lead * (rows["option"] == last)
        )
        ours = Pooled(TrainingData(CONDITION, rows, today), ModelCache()).estimate("relief", asked)
        found.append([ours.value[:, -1], ours.low[:, -1], ours.high[:, -1]])
    value, low, high = (np.hstack(found) - MEAN) / NOISE
    return {
        "Patients": patients,
        "True lead": lead,
        "Estimated lead": np.mean(value),
        "Coverage": np.mean((low <= lead) & (lead <= high)),
        "Width ÷ a plain mean’s": np.mean(high - low) * np.sqrt(patients) / (2 * norm.ppf(0.975)),
    }
