"""Simulated trials of the demo's options, and its clinic at three ages. No count is a real one."""

from datetime import date

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from tandem.data.psoriasis import demo, outcomes
from tandem.data.psoriasis.people import draw_people
from tandem.engine.conditions.loading import parse_condition
from tandem.engine.conditions.schema import Condition
from tandem.engine.records.demo import import_visits
from tandem.engine.store.database import Store

SEED = 2
# By label, the clinic's patients beside the examples.
STAGES = {"First day": 0, "60 patients": 60, f"{demo.PATIENTS:,} patients": demo.PATIENTS}
PLACEBO, LIKE_PLACEBO, UNTRIED = "placebo", "top", "puva"
HEAD_TO_HEAD = (
    ("mtx", "csa"),
    ("mtx", "ada", PLACEBO),
    ("apr", "deu", PLACEBO),
    ("eta", "ust"),
    ("eta", "ixe", PLACEBO),
    ("ust", "sec"),
    ("ada", "gus", PLACEBO),
    ("ust", "ris"),
    ("sec", "bim"),
    ("dmf", "mtx"),
)
# In log odds: how far an option works otherwise in trials, and how far trials and their arms vary.
OTHERWISE, TRIALS_VARY, ARMS_VARY = 0.2, 0.25, 0.1


def simulated_trials(condition: Condition) -> pd.DataFrame:
    """Two against placebo for each option but one, which shows what a lack of trials looks like."""
    random, options = np.random.default_rng(SEED), outcomes.OPTIONS
    otherwise = random.normal(0, OTHERWISE, (2, len(options)))
    designs = [(option, PLACEBO) for option in options.drop(UNTRIED)] * 2 + list(HEAD_TO_HEAD)
    pool = draw_people(condition, 2000, random).assign(
        pasi=lambda people: people["usual_pasi"],
        had_biologic=lambda people: people["earlier_biologic"] == "yes",
    )
    odds = np.array([outcomes.response(pool), outcomes.harm(pool)]) + otherwise[:, None]
    rows = []
    for number, arms in enumerate(designs, start=1):
        size, level = random.integers(80, 320), random.normal(0, TRIALS_VARY, (2, 1))
        for arm in arms:
            place = options.get_loc(LIKE_PLACEBO if arm == PLACEBO else arm)
            own = odds[:, random.choice(len(pool), size), place] + level
            own += random.normal(0, ARMS_VARY, (2, 1))
            own += random.normal(0, outcomes.TRAIT_SPREAD, own.shape)
            about = {"study": f"Simulated trial {number:02}", "option": arm, "weeks": 16, "n": size}
            rows += [about | result for result in _results(own[0], own[1], place, random)]
    return pd.DataFrame(rows)


def _results(
    response: np.ndarray, harm: np.ndarray, place: int, random: np.random.Generator
) -> list[dict[str, object]]:
    size = len(response)
    is_harmed = random.random(size) < expit(harm)
    stays = ~is_harmed | (random.random(size) > outcomes.stop_chance_if_harmed()[place])
    response = response + outcomes.NOISE * logit(random.random(size))
    judged = response + random.normal(0, outcomes.ASSESSOR_NOISE, size)
    fall = stays * 100 * (1 - outcomes.share_of_score_left(response))
    cuts = {"moderate": outcomes.MODERATE_FROM, "good": outcomes.GOOD_FROM}
    return [
        {"aspect": "pasi_change", "mean": fall.mean().round(1), "sd": fall.std().round(1)},
        {"aspect": "adverse_event", "events": is_harmed.sum()},
        *(
            {"aspect": "effectiveness", "level": level, "events": (stays & (judged >= cut)).sum()}
            for level, cut in cuts.items()
        ),
    ]


def fill(patients: int, store: Store, today: date) -> None:
    from tandem.engine.io import Conventions, import_trials, parse_trials, trials_table  # slow

    condition = parse_condition(demo.SOURCE)
    import_visits(store, {demo.SOURCE: demo.demo_visits(today, patients)})
    table = trials_table(simulated_trials(condition))
    import_trials(store, condition, parse_trials(table, condition, Conventions()))
