"""The patient's view: how often five questions find the best option, and how hard it is to read."""

from datetime import date

import numpy as np
import pandas as pd

from tandem.data.psoriasis import demo
from tandem.data.psoriasis.people import nothing_wrong
from tandem.data.psoriasis.simulate import simulate
from tandem.engine.conditions.visits import as_visits
from tandem.engine.records.demo import DemoStore
from tandem.engine.records.snapshot import condition_cache
from tandem.engine.text.language import ENGLISH, language_of
from tandem.engine.therapy.consultation.patient_options import PatientOptions
from tandem.engine.therapy.conversation.ranking import shortlist
from tandem.engine.therapy.conversation.summary import concluded
from tandem.engine.therapy.conversation.words import Words
from tandem.engine.therapy.ranking.recommender import recommender_of
from tandem.engine.therapy.ranking.weights import starting_weights
from tests.support.reading import grade, leader, questioned, strings_in

PATIENTS, ANSWERERS, SEED = 40, 8, 77
# How the true weights are drawn, and the chance that an answer is the wrong one.
KINDS = {
    "Any weights alike": (lambda random, n: random.dirichlet(np.ones(n)), 0.0),
    "One or two things matter": (lambda random, n: random.dirichlet(np.full(n, 0.3)), 0.0),
    "Sliders from 1 to 10": (lambda random, n: random.integers(1, 11, n), 0.0),
    "Any weights, one answer in ten wrong": (lambda random, n: random.dirichlet(np.ones(n)), 0.1),
}


def measure() -> pd.DataFrame:
    today, random = date.today(), np.random.default_rng(SEED)
    records = condition_cache(
        DemoStore("psoriasis", lambda store: demo.fill(store, today)), "psoriasis"
    ).records()
    condition, usual = records.condition, starting_weights(records.condition)
    people = simulate(2 * PATIENTS, SEED, today).visits.drop_duplicates("patient")
    people = people.assign(date=pd.Timestamp(today)).fillna(nothing_wrong(condition))
    everyone = (
        PatientOptions(recommender_of(records), as_visits(people[place : place + 1], condition))
        for place in range(PATIENTS)
    )
    patients = [options for options in everyone if len(options.compare(usual).ranked) > 1]
    words, grades = Words(condition, language_of(ENGLISH)), []
    for options in patients:
        keys = shortlist(comparison := options.compare(usual), None, None)
        grades.append(
            grade(strings_in(concluded(options, comparison, keys, words, keys[0], today)))
        )
    rows = []
    for kind, (draw, slips) in KINDS.items():
        for options in patients * ANSWERERS:
            weights = dict(zip(usual, draw(random, len(usual)), strict=True))
            (first, asked), best = (
                questioned(options, weights, slips, random),
                leader(options, weights),
            )
            fit = options.recommendation.ranking(weights).fit[0]
            rows.append(
                (
                    kind,
                    first == best,
                    leader(options, usual) == best,
                    100 * (fit[best] - fit[first]),
                    asked,
                )
            )
    columns = ["Patients", "Best option found", "With the usual weights", "Fit lost", "Questions"]
    table = pd.DataFrame(rows, columns=columns).groupby("Patients", sort=False).mean().reset_index()
    return table.assign(**{"Highest reading grade": max(grades)}).round(3)
