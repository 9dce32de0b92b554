"""Measurements as the numbers that CAFPAs are predicted from. Labels are for the worse ear."""

import numpy as np
import pandas as pd

from tandem.engine.conditions.variables import YES
from tandem.engine.hearing.measurements import (
    EARS,
    LOUDNESS_FREQUENCIES,
    MEASUREMENTS,
    SPEECH_IN_NOISE,
    silent_key,
    thresholds,
)

USED_FREQUENCIES = [250, 500, 1000, 2000, 3000, 4000, 6000, 8000]
SPEECH_FREQUENCIES = [500, 1000, 2000, 4000]
# Severity runs from 0 at 0 dB HL to 1 here. No response is at the top, whatever the audiometer.
MOST_SEVERE_DB = 120
AS_MEASURED = ("difficulty_quiet", "difficulty_noise", "tinnitus", "age", "sex")
TESTS = ("demtect", "vocabulary", "socio_economic")
WORDS_MISSED = ("Speech in quiet, Freiburg", 0)


def features(examinations: pd.DataFrame) -> pd.DataFrame:
    """The columns are pairs: the measurement as a person would name it, and its part."""
    right, left = (_ear(examinations, ear) for ear in EARS)
    means = [ear.filter(like="Audiogram").mean(axis=1) for ear in (right, left)]
    # The ears are compared where both were tested. With only one tested, that one counts.
    difference = (right - left).filter(like="Audiogram").mean(axis=1).fillna(means[0] - means[1])
    is_right_worse = (difference >= 0) | (means[1].isna() & means[0].notna())
    by_words = right[WORDS_MISSED] - left[WORDS_MISSED]
    otherwise = by_words.fillna(right.count(axis=1) - left.count(axis=1)) > 0
    is_right_worse |= means[0].isna() & means[1].isna() & otherwise
    worse, better = (
        right.where(is_right_worse, left, axis=0),
        left.where(is_right_worse, right, axis=0),
    )
    columns = {(f"{name}, worse ear", part): level for (name, part), level in worse.items()}
    columns |= {
        ("Audiogram, better ear", part): level
        for (name, part), level in better.items()
        if name.startswith("Audiogram")
    }
    for key in SPEECH_IN_NOISE:
        severity, is_silent = examinations[key] / 20, examinations[silent_key(key)] == YES
        columns[MEASUREMENTS[key].label, 0] = severity.clip(upper=1).mask(is_silent, 1)
    for key in (*AS_MEASURED, *TESTS):
        columns[MEASUREMENTS[key].label, 0] = MEASUREMENTS[key].as_numbers(examinations[key])
    return pd.DataFrame(columns, examinations.index)


def has_hearing_test(table: pd.DataFrame) -> np.ndarray:
    """Age and self-reports alone are no ground for a finding."""
    return table.filter(regex="Audiogram|Speech|Loudness").notna().any(axis=1).to_numpy()


def _ear(examinations: pd.DataFrame, ear: str) -> pd.DataFrame:
    air, bone = (_severities(examinations, route, ear) for route in ("air", "bone"))
    air = _interpolated(air)
    columns = {
        (f"Audiogram {'to 1 kHz' if hertz <= 1000 else 'from 2 kHz'}", hertz): air[hertz]
        for hertz in USED_FREQUENCIES
    }
    gaps = (air - bone.mask(thresholds(examinations, "bone", ear)[1]))[SPEECH_FREQUENCIES]
    columns["Air-bone gap", 0] = gaps.mean(axis=1)
    columns[WORDS_MISSED] = 1 - examinations[f"freiburg_{ear}"] / 100
    for frequency in LOUDNESS_FREQUENCIES:
        soft, medium, loud = (
            examinations[f"acalos_{ear}_{frequency}_{step}"] for step in ("l2_5", "l25", "l50")
        )
        columns["Loudness scaling", frequency] = loud - soft
        columns["Loudness scaling", -frequency] = medium
    return pd.DataFrame(columns)


def _interpolated(levels: pd.DataFrame) -> pd.DataFrame:
    """A frequency between two tested ones lies on the audiogram's line."""
    # pandas would interpolate row by row.
    values = levels.to_numpy()
    octaves = np.log2(levels.columns.to_numpy(float))
    known = np.stack([values, np.where(np.isnan(values), np.nan, octaves)])
    table = pd.DataFrame(known.reshape(-1, len(octaves)))
    (low, below), (high, above) = (
        filled.to_numpy().reshape(known.shape)
        for filled in (table.ffill(axis=1), table.bfill(axis=1))
    )
    slopes = (high - low) / np.where(above > below, above - below, 1)
    return pd.DataFrame(slopes * (octaves - below) + low, levels.index, levels.columns)


def _severities(examinations: pd.DataFrame, route: str, ear: str) -> pd.DataFrame:
    levels, silent = thresholds(examinations, route, ear)
    return (levels / MOST_SEVERE_DB).clip(upper=1).mask(silent, 1)
