"""What an audiogram shows that no classifier may hide. The limits are model-written."""

import numpy as np
import pandas as pd

from tandem.engine.hearing.measurements import EARS, thresholds
from tandem.engine.hearing.scheme import NORMAL
from tandem.engine.text.messages import Message

GAP_DB, LONE_GAP_DB = 15, 25
ASYMMETRY_DB, LONE_ASYMMETRY_DB = 15, 30
CLEAR_LOSS_DB, SLOPE_DB = 40, 10
# Any audiometer reaches this by air, so no response differs from a level by at least the rest.
SURELY_PLAYED_DB = 90


def alerts(examinations: pd.DataFrame) -> list[list[Message]]:
    found: list[list[Message]] = [[] for _ in range(len(examinations))]
    air = {ear: thresholds(examinations, "air", ear) for ear in EARS}
    at_least = {ear: levels.mask(silent, SURELY_PLAYED_DB) for ear, (levels, silent) in air.items()}
    for ear, other in (EARS, EARS[::-1]):
        gaps = at_least[ear] - thresholds(examinations, "bone", ear)[0]
        differences = at_least[ear] - air[other][0]
        checks = {
            "hearing.gap": _marked(gaps, GAP_DB, LONE_GAP_DB, adjacent=False),
            "hearing.asymmetry": _marked(
                differences, ASYMMETRY_DB, LONE_ASYMMETRY_DB, adjacent=True
            ),
            "hearing.no_response": air[ear][1],
        }
        for key, marked in checks.items():
            khz, marks = marked.columns.to_numpy() / 1000, marked.to_numpy(bool)
            for row in np.flatnonzero(marks.any(axis=1)):
                found[row].append(Message(key, ear=ear, khz=list(khz[marks[row]])))
        is_untested = at_least[ear].isna().all(axis=1) & at_least[other].notna().any(axis=1)
        for row in np.flatnonzero(is_untested):
            found[row].append(Message("hearing.untested", ear=ear))
    return found


def contradictions(examinations: pd.DataFrame, findings: pd.DataFrame) -> list[list[Message]]:
    """Where a classifier says "normal" against the audiogram, as it may for an unusual shape."""
    has_loss = pd.Series(False, examinations.index)
    for ear in EARS:
        levels, silent = thresholds(examinations, "air", ear)
        has_loss |= ((levels >= CLEAR_LOSS_DB) | silent).sum(axis=1) >= 2
    is_doubtful = has_loss.to_numpy() & (findings == NORMAL.key).any(axis=1).to_numpy()
    return [
        [Message("hearing.not_normal", level=CLEAR_LOSS_DB)] * int(doubt) for doubt in is_doubtful
    ]


def is_sloping(examination: pd.DataFrame) -> bool:
    """Whether the high tones are clearly the worse in some ear."""
    for ear in EARS:
        levels, silent = thresholds(examination, "air", ear)
        tones = levels.mask(silent, np.inf).iloc[0]
        if (
            tones.loc[3000:].mean() >= tones.loc[:1000].mean() + SLOPE_DB
            and not silent.iloc[0].loc[:1000].any()
        ):
            return True
    return False


def _marked(differences: pd.DataFrame, twice: float, once: float, adjacent: bool) -> pd.DataFrame:
    """The frequencies that reach `twice`, where two of them do or one reaches `once`."""
    reaches = differences >= twice
    if adjacent:
        is_repeated = (reaches & (differences.ffill(axis=1).shift(axis=1) >= twice)).any(axis=1)
    else:
        is_repeated = reaches.sum(axis=1) >= 2
    return reaches.where(is_repeated | (differences >= once).any(axis=1), False, axis=0)
