"""The chance of mastering a target within three months of starting it."""

import numpy as np
import pandas as pd
from scipy import stats

from tandem.engine.goals.caseload import THREE_MONTHS, Caseload
from tandem.engine.measures.calibration import wilson

# How many children's worth of the domain's chance joins a target's, and of the clinic's a domain's.
BORROWED = 2
# The most that a chance may owe to reading silent children as gone, not stuck.
BENEFIT_OF_DOUBT = 0.25


def mastery_chances(caseload: Caseload) -> pd.DataFrame:
    """By target: mastery, its interval, and the children whose result is known.

    A child whose records stop may have left, or may be stuck and so make no record. The interval
    allows for both: its ends follow an open target to the child's last record and to the clinic's.
    """
    last = np.full(len(caseload), np.fmax.reduce(caseload.last_seen, initial=np.nan))
    usual = np.minimum(caseload.last_seen + _usual_gaps(caseload), last)
    (if_stuck, tried), (likely, _), (if_left, known) = (
        _kaplan_meier(caseload, followed_to) for followed_to in (last, usual, caseload.last_seen)
    )
    likely = np.minimum(likely, if_stuck + BENEFIT_OF_DOUBT)
    return pd.DataFrame(
        {
            "mastery": likely,
            "mastery_low": np.fmin(wilson(if_stuck, np.maximum(tried, 0.1))[0], likely),
            "mastery_high": np.fmax(wilson(if_left, np.maximum(known, 0.1))[1], likely),
            "mastery_n": known,
        }
    )


def _usual_gaps(caseload: Caseload) -> np.ndarray:
    """By child, the mean days between records: a child stays about that long after their last."""
    days = pd.DataFrame(np.hstack([caseload.started, caseload.mastered]))
    steps = np.sum(np.diff(np.sort(days)) > 0, axis=1)
    gaps = (days.max(axis=1) - days.min(axis=1)) / steps
    return gaps.fillna(gaps.dropna().median()).fillna(0).to_numpy()


def _kaplan_meier(caseload: Caseload, followed_to: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By target: the chance, and how many children mastered it or were followed long enough."""
    is_mastered = ~np.isnan(caseload.mastered)
    days = np.where(is_mastered, caseload.mastered, followed_to[:, None]) - caseload.started

    def estimate(columns: np.ndarray | slice, prior: float) -> tuple[float, int]:
        tried = ~np.isnan(days[:, columns])
        lengths, ended = days[:, columns][tried], is_mastered[:, columns][tried]
        settled = int(np.sum(ended | (lengths >= THREE_MONTHS)))
        if not settled:
            return prior, 0
        sample = stats.CensoredData(lengths[ended], right=lengths[~ended])
        chance = float(stats.ecdf(sample).cdf.evaluate(THREE_MONTHS))
        return (settled * chance + BORROWED * prior) / (settled + BORROWED), settled

    overall, settled = estimate(slice(None), 0.5)
    by_domain = [
        estimate(members, overall if settled else np.nan)[0] for members in caseload.in_domain.T
    ]
    found = [
        estimate(np.array([target]), by_domain[domain])
        for target, domain in enumerate(caseload.domains)
    ]
    chances, counts = np.reshape(found, (-1, 2)).T
    return chances, counts.astype(int)
