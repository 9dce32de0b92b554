"""A few bytes that tell roughly how much of the evidence has changed, and nothing of a patient.

It is a one-permutation, 8-bit MinHash (Li, Owen and Zhang, 2012).
"""

import numpy as np
from pandas.util import hash_pandas_object

from tandem.engine.conditions.schema import DATE, OPTION, PATIENT
from tandem.engine.records.snapshot import Records
from tandem.engine.therapy.ranking.recommender import recommender_of
from tandem.engine.therapy.training.data import TrainingData

BINS = 512


def sketch_of(records: Records) -> str:
    training = recommender_of(records).training
    return training.summary("sketch", lambda: {"": _sketch(training)})[""].tobytes().hex()


def changed_share(one: str, other: str) -> float:
    """Of the courses in either, the share that is not the same in both."""
    if len(one) != len(other):
        return 1.0
    bins = np.array([list(bytes.fromhex(sketch)) for sketch in (one, other)])
    return float((bins[0] != bins[1]).sum() / max(bins.any(axis=0).sum(), 1))


def _sketch(training: TrainingData) -> np.ndarray:
    courses = training.courses.starts[[PATIENT, DATE, OPTION]].assign(start=training.start_digests)
    rows = courses.join(training.evidence.set_axis(range(training.evidence.shape[1]), axis=1))
    # An event's evidence moves with other patients' follow-up, so its own times stand in for it.
    for key, times in training.times.items():
        rows[training.evidence.columns.get_loc(key)] = times.days * (1 - 2 * times.is_event)
    hashes = np.sort(hash_pandas_object(rows[training.is_known.any(axis=1)], index=False))
    used, smallest = np.unique(hashes % BINS, return_index=True)
    bins = np.zeros(BINS, np.uint8)  # 0: no course fell here
    bins[used] = 1 + hashes[smallest] // BINS % 255
    return bins
