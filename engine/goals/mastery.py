"""The chance of mastering a target within three months of starting it."""

import numpy as np
import pandas as pd
from scipy import stats

from tandem.engine.goals.caseload import DAYS_PER_MONTH, Caseload
from tandem.engine.measures.calibration import wilson

HORIZON_DAYS = np.ceil(3 * DAYS_PER_MONTH)
# How many children's worth of the domain's chance joins a target's, and of the clinic's a domain's.
BORROWED = 2
# A child with no record for this long before the clinic's last one has left.
STILL_COMING_DAYS = 90


def mastery_chances(caseload: Caseload) -> pd.DataFrame:
    """By target: mastery, its 95% interval, and the children whose result is known.

    It is the Kaplan-Meier estimate, so an open target counts only for as long as it was followed.
    """
    last = np.fmax.reduce(caseload.last_seen, initial=np.nan)
    followed_to = np.where(caseload.last_seen >= last - STILL_COMING_DAYS, last, caseload.last_seen)
    is_mastered = ~np.isnan(caseload.mastered)
    days = np.where(is_mastered, caseload.mastered, followed_to[:, None]) - caseload.started

    def estimate(columns: np.ndarray | slice, prior: float) -> tuple[float, int]:
        tried = ~np.isnan(days[:, columns])
        lengths, ended = days[:, columns][tried], is_mastered[:, columns][tried]
        settled = int(np.sum(ended | (lengths >= HORIZON_DAYS)))
        if not settled:
            return prior, 0
        sample = stats.CensoredData(lengths[ended], right=lengths[~ended])
        chance = float(stats.ecdf(sample).cdf.evaluate(HORIZON_DAYS))
        return (settled * chance + BORROWED * prior) / (settled + BORROWED), settled

    overall, settled = estimate(slice(None), 0.5)
    by_domain = [estimate(own, overall if settled else np.nan)[0] for own in caseload.in_domain.T]
    found = [
        estimate(np.array([target]), by_domain[own]) for target, own in enumerate(caseload.domains)
    ]
    table = pd.DataFrame(found, columns=["mastery", "mastery_n"])
    low, high = wilson(
        table["mastery"].to_numpy(float), np.maximum(table["mastery_n"].to_numpy(float), 0.1)
    )
    return table.assign(mastery_low=low, mastery_high=high)
