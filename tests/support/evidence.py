"""Published trials for the tests and the benchmark: the public tables, and simulated clinics."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd
import tomli_w
from scipy.special import expit, softmax

from tandem.engine.conditions.loading import parse_condition
from tandem.engine.conditions.schema import Condition
from tandem.engine.conditions.visits import as_visits
from tandem.engine.io.tables.cells import Conventions
from tandem.engine.io.tables.trials import parse_trials, trials_table
from tandem.engine.records.decision_points import at_latest_visits
from tandem.engine.therapy.evidence.trials import TrialEvidence
from tandem.engine.therapy.ranking.recommendation import Recommendation
from tandem.engine.therapy.ranking.recommender import Recommender
from tests.support.trials import DATA

PUBLISHED = DATA / "evidence"
HARMS = ("dropout", "dropout_ae", "any_ae", "disc_ae", "disc_any", "sae", "serious_infection")
SCALES = {"hba1c": (1, -3), "off_time_change": (1, -5)}
PERIODS = {"depression_cipriani2018": "8 weeks", "psoriasis": "16 weeks"}


def flag(label, better="yes", period="8 weeks"):
    return {"label": label, "type": "flag", "better": better, "period": period}


def source_of(options, aspects, name="trial", **more):
    options = {key: {"label": key} for key in options}
    return tomli_w.dumps(
        {"name": name, "title": name, "options": options, "aspects": aspects} | more
    )


EVERY_KIND_SOURCE = source_of(
    "abcd",
    {
        "better": flag("Better"),
        "relief": {"label": "Relief", "type": "ordinal", "period": "8 weeks"}
        | {"levels": ["none", "some", "good"]},
        "gain": {"label": "Gain", "type": "number", "period": "8 weeks", "worst": 0, "best": 100},
        "death": flag("Death", "no", "1 year") | {"type": "event"},
    },
    attributes={"age": {"label": "Age", "type": "number"}},
)
EVERY_KIND = parse_condition(EVERY_KIND_SOURCE)


def counts(study, aspect="better", size=100, more=None, **events):
    about = {"study": study, "aspect": aspect, "n": size} | (more or {})
    return [about | {"option": arm, "events": count} for arm, count in events.items()]


def published_source(name):
    """A condition with every arm but placebo and every aspect of one of the public tables."""
    table, period = pd.read_csv(PUBLISHED / f"{name}.csv"), PERIODS.get(name, "6 months")
    aspects = {
        key: {"label": key, "type": "number", "period": period}
        | dict(zip(("worst", "best"), SCALES[key], strict=True))
        if key in SCALES
        else flag(key, "no" if key in HARMS else "yes", period)
        for key in table["aspect"].unique()
    }
    return source_of(sorted(set(table["option"]) - {"placebo"}), aspects, name)


def evidence_from(rows, condition):
    read = parse_trials(trials_table(rows), condition, Conventions())
    return TrialEvidence(condition, read.rows.assign(added_at=pd.Timestamp("2024-01-01")))


def recommendation(condition, visits, trials, patients):
    today = date.today()
    recommender = Recommender(condition, as_visits(visits, condition), today, trials=trials)
    questions = at_latest_visits(as_visits(patients, condition), condition, today)
    return recommender, Recommendation(recommender, questions)


DRUGS = [f"d{number}" for number in range(10)]
TEN_DRUGS: Condition = parse_condition(
    source_of(
        DRUGS,
        {"response": flag("Response") | {"weight": 2}, "harm": flag("Harm", "no")},
        attributes={
            "severity": {"label": "Severity", "type": "number"},
            "age": {"label": "Age", "type": "number"},
        },
    )
)
# In log odds, for the response and the harm.
PLACEBO, MEAN_EFFECT, EFFECT_SPREAD = np.array([[-1, -2], [1, 0.5], [0.6, 0.5]])[..., None]
SLOPES = np.array([[-0.5, 0], [0, 0.3]])
TRIALS, TAU, TRIAL_LEVELS, CLINIC_LEVEL = 30, 0.15, 0.3, 0.5


@dataclass
class TenDrugs:
    """Thirty trials, and a clinic in which each drug works `departure` log odds otherwise.

    Sicker patients do worse, and tend to get the later drugs. With `overrated`, the drug that
    is best in the trials responds that much less in the clinic.
    """

    seed: int
    departure: float = 0.15
    overrated: float = 0

    def __post_init__(self):
        self._random = random = np.random.default_rng(self.seed)
        in_trials = PLACEBO + random.normal(MEAN_EFFECT, EFFECT_SPREAD, (2, len(DRUGS)))
        self.trials = self._trials(np.c_[in_trials, PLACEBO])
        self._odds = in_trials + random.normal(0, self.departure, in_trials.shape)
        self._odds += random.normal(0, CLINIC_LEVEL, (2, 1))
        self._odds[0, fit_of(expit(in_trials)).argmax()] -= self.overrated

    def people(self, count):
        severity, age = self._random.normal(size=(2, count))
        ids = [f"P{number:05}" for number in range(count)]
        return pd.DataFrame({"patient": ids, "severity": severity, "age": 55 + 12 * age})

    def truth(self, people):
        """By aspect, patient and drug."""
        scaled = np.array([people["severity"], (people["age"] - 55) / 12])
        return expit(self._odds[:, None] + (SLOPES @ scaled)[..., None])

    def records(self, count):
        people = self.people(count)
        leaning = softmax(np.outer(people["severity"], np.linspace(-0.5, 0.5, len(DRUGS))), axis=1)
        given = (leaning.cumsum(axis=1) < self._random.random((count, 1))).sum(axis=1)
        happened = self._random.random((2, count)) < self.truth(people)[:, np.arange(count), given]
        response, harm = np.where(happened, "yes", "no")
        return people.assign(option=np.array(DRUGS)[given], response=response, harm=harm)

    def _trials(self, odds):
        """Each drug meets placebo twice, and ten trials compare two drugs."""
        random, rows, names = self._random, [], [*DRUGS, "placebo"]
        for study in range(TRIALS):
            arms = [study % 10, 10] if study < 20 else random.choice(10, 2, replace=False)
            size = random.integers(100, 300)
            levels = random.normal(0, TRIAL_LEVELS, (2, 1))
            shares = expit(odds[:, arms] + levels + random.normal(0, TAU / np.sqrt(2), (2, 2)))
            for aspect, counts in zip(
                TEN_DRUGS.aspects, random.binomial(size, shares), strict=True
            ):
                rows += [
                    (f"Trial {study}", names[arm], aspect, size, events)
                    for arm, events in zip(arms, counts, strict=True)
                ]
        return pd.DataFrame(rows, columns=["study", "option", "aspect", "n", "events"])


def fit_of(outcomes):
    return (2 * outcomes[0] + 1 - outcomes[1]) / 3
