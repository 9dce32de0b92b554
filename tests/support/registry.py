"""Simulated, confounded registries whose true outcomes are known."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from tandem.engine.conditions.schema import OPTION, Condition
from tandem.engine.conditions.visits import as_visits
from tandem.engine.records.decision_points import at_latest_visits
from tandem.engine.therapy.ranking.recommender import Recommender
from tandem.engine.therapy.ranking.weights import fits, scaled_criteria, starting_weights

OPTIONS, NUMBERS, FLAGS, CATEGORIES = 8, 12, 10, 2
MODIFIERS = 3
MISSING_SHARE = 0.05
LEVELS, GRADES = ["a", "b", "c"], ["bad", "moderate", "good"]
CUTS = np.array([-0.7, 0.7])

NEW_PATIENTS = 400
CONDITION = Condition.model_validate(
    {
        "name": "registry",
        "title": "Simulated registry",
        "options": {f"o{i}": {"label": f"Option {i}"} for i in range(OPTIONS)},
        "attributes": {
            **{f"x{i}": {"label": f"Number {i}", "type": "number"} for i in range(NUMBERS)},
            **{f"f{i}": {"label": f"Flag {i}", "type": "flag"} for i in range(FLAGS)},
            **{
                f"c{i}": {"label": f"Kind {i}", "type": "category", "levels": LEVELS}
                for i in range(CATEGORIES)
            },
        },
        "aspects": {
            "relief": {"label": "Relief", "period": "3 months", "type": "number"}
            | {"worst": 0, "best": 100},
            "response": {"label": "Response", "period": "3 months", "type": "ordinal"}
            | {"levels": GRADES},
            "harm": {"label": "Harm", "period": "3 months", "type": "flag", "better": "no"},
        },
    }
)


@dataclass(frozen=True)
class Sample:
    visits: pd.DataFrame
    truth: dict[str, np.ndarray]  # per aspect, a row per patient and a column per option

    @property
    def true_fit(self) -> np.ndarray:
        scaled = [aspect.scaled(self.truth[key]) for key, aspect in CONDITION.aspects.items()]
        return np.mean(scaled, axis=0)


class Registry:
    """Sicker patients (x0) get the stronger options, and three attributes change which works.

    Even seeds have modifiers that touch every option; odd seeds, two options each.
    """

    def __init__(self, seed: int) -> None:
        self._random = random = np.random.default_rng(seed)
        width = NUMBERS + FLAGS + CATEGORIES
        self._strength = np.linspace(-0.5, 0.5, OPTIONS)
        self._benefit = random.normal(0, 0.25, width) * (random.random(width) < 0.3)
        self._benefit[0] = -0.6
        self._harm = random.normal(0, 0.25, width) * (random.random(width) < 0.3)
        self._option_harm = -1.2 + self._strength + random.normal(0, 0.3, OPTIONS)
        self._modifiers = np.zeros((width, OPTIONS))
        for column in random.choice(np.arange(1, width), MODIFIERS, replace=False):
            if seed % 2:
                touched = random.choice(OPTIONS, 2, replace=False)
                self._modifiers[column, touched] = random.choice([-0.7, 0.7], 2)
            else:
                self._modifiers[column] = random.normal(0, 0.35, OPTIONS)
        self._habits = random.normal(0, 0.3, (width, OPTIONS)) * (random.random((width, 1)) < 0.2)
        self._habits[0] = 2 * self._strength

    def sample(self, patients: int, prefix: str = "P") -> Sample:
        random = self._random
        numbers = 0.5 * random.normal(size=(patients, 1)) + 0.87 * random.normal(
            size=(patients, NUMBERS)
        )
        flags = random.random((patients, FLAGS)) < 0.35
        kinds = random.integers(len(LEVELS), size=(patients, CATEGORIES))
        x = np.hstack([numbers, (flags - 0.35) / 0.48, ((kinds == 0) - 1 / 3) / 0.47])
        benefit = (x @ self._benefit)[:, None] + self._strength + x @ self._modifiers
        harm = expit((x @ self._harm)[:, None] + self._option_harm)
        truth = {
            "relief": 50 + 15 * benefit,
            "response": expit(benefit[..., None] - CUTS).mean(axis=-1),
            "harm": harm,
        }
        chances = softmax(x @ self._habits, axis=1).cumsum(axis=1)
        given = (random.random((patients, 1)) > chances[:, :-1]).sum(axis=1)
        got = np.arange(patients), given
        values = [*numbers.T, *np.where(flags, "yes", "no").T, *np.array(LEVELS)[kinds].T]
        rows = pd.DataFrame(dict(zip(CONDITION.attributes, values, strict=True)))
        rows = rows.mask(random.random(rows.shape) < MISSING_SHARE).assign(
            patient=[f"{prefix}{i:07}" for i in range(patients)],
            option=np.array(list(CONDITION.options))[given],
            relief=truth["relief"][got] + random.normal(0, 15, patients),
            response=np.array(GRADES)[np.digitize(random.logistic(benefit[got]), CUTS)],
            harm=np.where(random.random(patients) < harm[got], "yes", "no"),
        )
        return Sample(as_visits(rows, CONDITION), truth)


def scores(size: int, seed: int) -> dict[str, float]:
    """Coverage of the intervals, and the fit lost by following the ranking."""
    today, registry, weights = date.today(), Registry(seed), starting_weights(CONDITION)
    training, new = registry.sample(size), registry.sample(NEW_PATIENTS, prefix="New")
    recommender = Recommender(CONDITION, training.visits, today)
    questions = at_latest_visits(new.visits, CONDITION, today)
    found = {key: recommender.pooled.estimate(key, questions) for key in CONDITION.aspects}
    averages = recommender.training.evidence.groupby(training.visits[OPTION]).mean()

    def loss(outcomes: dict[str, np.ndarray]) -> float:
        fit = np.nan_to_num(fits(scaled_criteria(CONDITION, outcomes), weights), nan=-1)
        followed = new.true_fit[np.arange(NEW_PATIENTS), fit.argmax(axis=-1)]
        return float(np.mean(new.true_fit.max(axis=1) - followed))

    return {
        "Patients": size,
        **{
            f"Coverage, {CONDITION.aspects[key].type}": np.mean(
                ((estimates.low <= new.truth[key]) & (new.truth[key] <= estimates.high))[
                    ~np.isnan(estimates.value)
                ]
            )
            for key, estimates in found.items()
        },
        "Loss, ranking": loss({key: estimates.value for key, estimates in found.items()}),
        "Loss, averages": loss({key: means.to_numpy() for key, means in averages.items()}),
    }
