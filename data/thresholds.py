"""Simulated clinics whose true risks have thresholds, and factors that only matter together."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from tandem.engine.conditions.schema import Condition
from tandem.engine.conditions.visits import as_visits

OPTIONS, NUMBERS, FLAGS = 4, 6, 6
DAYS_PER_COURSE = 200

CONDITION = Condition.model_validate(
    {
        "name": "thresholds",
        "title": "Simulated clinic with thresholds",
        "options": {f"o{i}": {"label": f"Option {i}"} for i in range(OPTIONS)},
        "attributes": {
            **{f"x{i}": {"label": f"Number {i}", "type": "number"} for i in range(NUMBERS)},
            **{f"f{i}": {"label": f"Flag {i}", "type": "flag"} for i in range(FLAGS)},
        },
        "aspects": {
            "harm": {"label": "Harm", "period": "3 months", "type": "flag", "better": "no"}
        },
    }
)


@dataclass(frozen=True)
class SimulatedPatients:
    visits: pd.DataFrame
    truth: dict[str, np.ndarray]  # per aspect, a row per patient and a column per option


class ThresholdClinic:
    """Sicker patients (x0) get the later options. The seed places the risks.

    All options share a threshold and a pair of risk factors. With `own_risks`, each option has
    one more: a threshold, a pair of flags, a threshold with a flag, or two thresholds.
    """

    def __init__(self, seed: int, own_risks: bool = True) -> None:
        self._random = random = np.random.default_rng(seed)
        width = NUMBERS + FLAGS
        self._slopes = random.normal(0, 0.25, width) * (random.random(width) < 0.4)
        self._slopes[0] = 0.5
        self._levels = random.normal(-1.5, 0.4, OPTIONS)
        self._habits = random.normal(0, 0.25, (width, OPTIONS)) * (random.random((width, 1)) < 0.3)
        self._habits[0] = np.linspace(-0.6, 0.6, OPTIONS)
        # Each risk: the options that it touches, its log odds, its columns, their cuts and sides.
        self._risks = []
        touched = [*np.ones((2, OPTIONS)), *np.eye(OPTIONS)]
        shapes = [(1, 0), (1, 1), (1, 0), (0, 2), (1, 1), (2, 0)]
        for options, (numbers, flags) in zip(touched, shapes, strict=True):
            columns = np.r_[
                random.choice(NUMBERS, numbers, replace=False),
                NUMBERS + random.choice(FLAGS, flags, replace=False),
            ]
            cuts = np.r_[random.uniform(-0.3, 0.9, numbers), np.zeros(flags)]
            sides = np.r_[random.choice([-1, 1], numbers), np.ones(flags)]
            size = random.uniform(0.8, 1.5) if options.all() else random.uniform(1.5, 3)
            if own_risks or options.all():
                self._risks.append((size * options, columns, cuts, sides))

    def sample(
        self, patients: int, prefix: str = "P", courses: int = 1, frailty: float = 0
    ) -> SimulatedPatients:
        """`frailty` is the spread, in log odds, of what a patient's courses share unrecorded.

        The truth is the average over it.
        """
        random = self._random
        numbers = 0.4 * random.normal(size=(patients, 1)) + 0.92 * random.normal(
            size=(patients, NUMBERS)
        )
        flags = random.random((patients, FLAGS)) < 0.4
        x = np.hstack([numbers, (flags - 0.4) / 0.49])
        odds = (x @ self._slopes)[:, None] + self._levels
        for sizes, columns, cuts, sides in self._risks:
            odds = odds + np.outer((sides * x[:, columns] > cuts).all(axis=1), sizes)
        nodes, weights = np.polynomial.hermite_e.hermegauss(24)
        truth = expit(odds[..., None] + frailty * nodes) @ weights / weights.sum()

        person, turn = np.divmod(np.arange(patients * courses), courses)
        leanings = np.log(softmax(x @ self._habits, axis=1))[person]
        leanings += random.gumbel(size=leanings.shape)
        given = leanings.argmax(axis=1)
        for later in range(1, courses):
            # The same option again would continue the course.
            rows = np.flatnonzero(turn == later)
            leanings[rows, given[rows - 1]] = -np.inf
            given[rows] = leanings[rows].argmax(axis=1)
        risk = expit(odds[person, given] + random.normal(0, frailty, patients)[person])
        values = [*numbers.T, *np.where(flags, "yes", "no").T]
        table = pd.DataFrame(dict(zip(CONDITION.attributes, values, strict=True))).iloc[person]
        table = table.reset_index(drop=True).assign(
            patient=[f"{prefix}{i:07}" for i in person],
            option=np.array(list(CONDITION.options))[given],
            harm=np.where(random.random(len(person)) < risk, "yes", "no"),
        )
        if courses > 1:
            days = random.integers(1000, size=patients)[person] + DAYS_PER_COURSE * turn
            table["date"] = pd.Timestamp("2010-01-01") + pd.to_timedelta(days, unit="D")
        return SimulatedPatients(as_visits(table, CONDITION), {"harm": truth})
