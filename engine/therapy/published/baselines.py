"""The two methods that give every patient the same answer."""

import numpy as np
import pandas as pd

from tandem.engine.conditions.schema import OPTION, PATIENT
from tandem.engine.therapy.estimates import Answers, Estimates
from tandem.engine.therapy.past import Past
from tandem.engine.therapy.published.averages import Tally
from tandem.engine.therapy.published.ledger import Ledger
from tandem.engine.therapy.situations import Situations
from tandem.engine.wording import TOO_FEW


class Average:
    """Each option's mean outcome over its consultations."""

    def __init__(self, past: Past, fewest: int) -> None:
        ledger = Ledger.of(past, pd.factorize(past.visits[PATIENT])[0])
        rows, options = np.flatnonzero(ledger.given >= 0), len(past.condition.options)
        tally = Tally(ledger, options, ledger.given[rows], rows, np.ones(len(rows)))
        self._estimates, self._patients = tally.means(fewest)

    def answer(self, questions: Situations) -> Answers:
        each = len(questions), 1
        return Answers(
            {
                key: Estimates(*(np.tile(part, each) for part in vars(found).values()))
                for key, found in self._estimates.items()
            },
            {key: np.tile(count, each) for key, count in self._patients.items()},
            [TOO_FEW] * len(questions),
        )

    def attribute_weights(self) -> None:
        return None


class Popularity:
    """The number of consultations at which each option was given."""

    def __init__(self, past: Past, fewest: int) -> None:
        self._aspects = past.condition.aspects
        counts = past.visits.groupby(OPTION)[PATIENT].agg(["size", "nunique"])
        counts = counts.reindex(list(past.condition.options))
        self._popularity = counts["size"].where(counts["nunique"] >= fewest).to_numpy(float)

    def answer(self, questions: Situations) -> Answers:
        popularity = np.tile(self._popularity, (len(questions), 1))
        return Answers(
            dict.fromkeys(self._aspects, Estimates.none(popularity.shape)),
            dict.fromkeys(self._aspects, np.zeros(popularity.shape, int)),
            ["Too few patients were given it"] * len(questions),
            popularity,
        )

    def attribute_weights(self) -> None:
        return None
