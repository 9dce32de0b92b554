"""Simulated hospitals whose true risks are known, for the pool's level and interval."""

import numpy as np
from scipy.special import expit

from tandem.engine.risk.combining import LogOdds, Z, pooled
from tandem.engine.risk.logistic import fit_logistic, recentred


def coverage(cards: int, spread: float, trials: int = 4000) -> dict[str, float]:
    """How often the interval holds the truth at a further hospital, and its width in log odds.

    Hospitals differ by `spread`, and the cards' standard errors run from 0.15 to 0.8.
    """
    random = np.random.default_rng(0)
    errors = np.exp(random.uniform(np.log(0.15), np.log(0.8), (trials, cards)))
    each = LogOdds(random.normal(0, np.hypot(errors, spread)), errors**2)
    found = pooled(each, np.zeros(errors.shape), np.eye(cards))[0]
    margin = Z * np.sqrt(found.variance)
    misses = np.abs(found.mean - random.normal(0, spread, trials))
    return {"coverage": np.mean(misses <= margin), "width": 2 * np.median(margin)}


def rare_outcome(patients: int, numbers: int, flags: int, trials: int = 10) -> dict[str, float]:
    """The pool's mean risk ÷ the observed rate, for 20 like hospitals and a risk of 3 in 100."""
    random, ratios = np.random.default_rng(0), []
    effects = np.array([-3.7, *[0.4 / np.sqrt(numbers)] * numbers, *[0.2] * flags])
    for _ in range(trials):
        size = 20 * patients
        marks = random.random((size, flags)) < np.geomspace(0.5, 0.1, flags)
        columns = np.column_stack([np.ones(size), random.normal(size=(size, numbers)), marks])
        events, fits = 1.0 * (random.random(size) < expit(columns @ effects)), []
        for rows in np.split(np.arange(size), 20):
            if events[rows].any():
                data = columns[rows], events[rows], np.ones(patients)
                fits.append(recentred(*data, fit_logistic(*data)))
        asked = columns[:1000]
        each = LogOdds(
            np.column_stack([asked @ fit.coefficients for fit in fits]),
            np.column_stack([np.sum(asked @ fit.covariance * asked, axis=1) for fit in fits]),
        )
        risks = pooled(each, np.zeros(each.mean.shape), np.eye(len(fits)))[0].risks[0]
        ratios.append(risks.mean() / events.mean())
    found = {"patients each": patients, "attributes": numbers + flags}
    return found | {"mean risk ÷ observed": np.mean(ratios)}
