"""What is measured at a hearing examination."""

import numpy as np
import pandas as pd

from tandem.engine.conditions.schema import Condition
from tandem.engine.conditions.variables import YES, Attribute
from tandem.engine.store.revisions import HEARING

EARS = ("right", "left")
FREQUENCIES = {
    "air": (125, 250, 500, 750, 1000, 1500, 2000, 3000, 4000, 6000, 8000),
    "bone": (250, 500, 750, 1000, 1500, 2000, 3000, 4000, 6000),
}
LOUDNESS_FREQUENCIES = (1500, 4000)
LOUDNESS_STEPS = {"l2_5": "L2.5", "l25": "L25", "l50": "L50"}
DIFFICULTY = ("none", "mild", "moderate", "severe", "very severe")
NO_RESPONSE = "no response"
NO_RESPONSE_SPELLINGS = (NO_RESPONSE, "nr", "n.r.", "n/r", "no_response")
SPEECH, LOUDNESS, PERSON = "Speech and self-report", "Loudness scaling (ACALOS)", "The person"


def threshold_key(route: str, ear: str, frequency: int) -> str:
    return f"{route}_{ear}_{frequency}"


def silent_key(key: str) -> str:
    """The flag beside a measurement that says "no response". It overrules any number."""
    return f"{key}_no_response"


def _number(label: str, low: float, high: float, group: str, unit: str = "") -> Attribute:
    return Attribute(label=label, type="number", range=(low, high), unit=unit, group=group)


THRESHOLDS = {
    threshold_key(route, ear, frequency): _number(
        f"{route.capitalize()}, {ear}, {frequency} Hz", -20, 130, "Audiogram", "dB HL"
    )
    for route, frequencies in FREQUENCIES.items()
    for ear in EARS
    for frequency in frequencies
}
MEASUREMENTS: dict[str, Attribute] = {
    **THRESHOLDS,
    "goesa_srt": _number("Speech in noise, GÖSA", -20, 40, SPEECH, "dB SNR"),
    "matrix_srt": _number("Speech in noise, matrix test", -20, 40, SPEECH, "dB SNR"),
    **{
        f"freiburg_{ear}": _number(f"Freiburg words at 65 dB, {ear}", 0, 100, SPEECH, "%")
        for ear in EARS
    },
    **{
        f"difficulty_{place}": Attribute(
            label=f"Difficulty in {place}", type="ordinal", levels=DIFFICULTY, group=SPEECH
        )
        for place in ("quiet", "noise")
    },
    "tinnitus": Attribute(label="Tinnitus", type="flag", group=SPEECH),
    **{
        f"acalos_{ear}_{frequency}_{step}": _number(
            f"{name}, {ear}, {frequency} Hz", -30, 160, LOUDNESS, "dB HL"
        )
        for ear in EARS
        for frequency in LOUDNESS_FREQUENCIES
        for step, name in LOUDNESS_STEPS.items()
    },
    "age": _number("Age", 0, 120, PERSON, "years"),
    "sex": Attribute(label="Sex", type="category", levels=("female", "male"), group=PERSON),
    "demtect": _number("DemTect", 0, 18, PERSON),
    "vocabulary": _number("Vocabulary test, WST raw score", 0, 42, PERSON),
    "socio_economic": _number("Socio-economic index, SWI", 3, 21, PERSON),
}
SPEECH_IN_NOISE = ("goesa_srt", "matrix_srt")
MAY_BE_SILENT = [*THRESHOLDS, *SPEECH_IN_NOISE]
_SILENT_FLAGS = {
    silent_key(key): Attribute(label=f"{MEASUREMENTS[key].label}: {NO_RESPONSE}", type="flag")
    for key in MAY_BE_SILENT
}

# Examinations are stored as consultations of this.
EXAMINATION = Condition(
    name=HEARING,
    title="Hearing",
    attributes={
        key: attribute.model_copy(update={"carry": "never"})
        for key, attribute in (MEASUREMENTS | _SILENT_FLAGS).items()
    },
)


def thresholds(
    examinations: pd.DataFrame, route: str, ear: str
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """By examination and frequency: the levels in dB HL, and where there was no response."""
    keys = [threshold_key(route, ear, frequency) for frequency in FREQUENCIES[route]]
    silent = np.column_stack([examinations[silent_key(key)].array == YES for key in keys])
    levels = np.where(silent, np.nan, examinations[keys].to_numpy(float))
    axes = examinations.index, pd.Index(FREQUENCIES[route])
    return pd.DataFrame(levels, *axes), pd.DataFrame(silent, *axes)


def is_measured(examinations: pd.DataFrame) -> pd.Series:
    """Whether anything about hearing is known. An age or a test of memory is not."""
    keys = [key for key, attribute in MEASUREMENTS.items() if attribute.group != PERSON]
    is_silent = examinations[list(_SILENT_FLAGS)] == YES
    return examinations[keys].notna().any(axis=1) | is_silent.any(axis=1)


def as_written(examinations: pd.DataFrame) -> pd.DataFrame:
    """A column per measurement, with "no response" in the place of the number."""
    written = examinations[list(MEASUREMENTS)].astype(object)
    for key in MAY_BE_SILENT:
        written[key] = written[key].mask(examinations[silent_key(key)] == YES, NO_RESPONSE)
    return written
