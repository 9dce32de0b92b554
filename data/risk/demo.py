"""Four simulated hospitals with different patients. The effects are invented."""

from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from tandem.engine.conditions.loading import parse_condition
from tandem.engine.conditions.schema import DATE, PATIENT, SITE
from tandem.engine.conditions.visits import as_visits
from tandem.engine.records.demo import import_visits
from tandem.engine.risk.fitting import Cohort, fit_card
from tandem.engine.risk.library import add_card
from tandem.engine.store.database import Store

SOURCE = Path(__file__).with_name("demo.toml").read_text(encoding="utf-8")
ASPECT, SEED = "readmitted", 1
# Patients, their mean age, the shift in the log odds, and what the site does not measure.
SITES = {
    "City": (900, 70, 0.0, []),
    "University": (500, 58, 0.25, []),
    "Coast": (350, 81, -0.2, ["ejection_fraction"]),
    "Valley": (90, 73, 0.1, ["creatinine"]),
}
USUAL = {"sex": "female", "diabetes": "no", "earlier_stay": "no"}
EXAMPLES: dict[str, tuple[str, dict]] = {
    "Kofi": (
        "all is known",
        {
            "age": 72,
            "sex": "male",
            "ejection_fraction": 30,
            "creatinine": 150,
            "earlier_stay": "yes",
        },
    ),
    "Lena": ("no scan yet", {"age": 84, "creatinine": 95, "diabetes": "yes"}),
    "Mei": ("much younger than most", {"age": 29, "ejection_fraction": 25, "creatinine": 70}),
}
NOTES = {name: note for name, (note, _) in EXAMPLES.items()}


def fill(store: Store, today: date) -> None:
    condition, random = parse_condition(SOURCE), np.random.default_rng(SEED)
    examples = pd.DataFrame(
        USUAL | values | {PATIENT: name, DATE: today} for name, (_, values) in EXAMPLES.items()
    )
    tables = [*(_hospital(site, random, today) for site in SITES), examples]
    visits = as_visits(pd.concat([as_visits(table, condition) for table in tables]), condition)
    import_visits(store, {SOURCE: visits})
    for site, cohort in Cohort.of(condition, ASPECT, visits, today).kept_in(store).sites.items():
        add_card(store, fit_card(cohort, site, f"Simulated: {site} Hospital")[0], is_demo=True)


def _hospital(site: str, random: np.random.Generator, today: date) -> pd.DataFrame:
    count, mean_age, shift, unmeasured = SITES[site]
    rows = pd.DataFrame(
        {
            "age": random.normal(mean_age, 9, count).clip(20, 102).round(),
            "ejection_fraction": random.normal(40, 11, count).clip(10, 75).round(),
            "creatinine": random.lognormal(np.log(105), 0.35, count).round(),
            "diabetes": random.random(count) < 0.35,
            "earlier_stay": random.random(count) < 0.3,
        }
    )
    centred = rows - [70, 40, 110, 0, 0]
    chance = expit(-1.6 + shift + centred.astype(float) @ [0.03, -0.035, 0.008, 0.35, 0.9])
    rows[ASPECT] = random.random(count) < chance
    flags = {key: np.where(rows[key], "yes", "no") for key in ("diabetes", "earlier_stay", ASPECT)}
    return rows.drop(columns=unmeasured).assign(
        **flags,
        sex=random.choice(["female", "male"], count),
        **{
            PATIENT: [f"{site} {number:03}" for number in range(1, count + 1)],
            SITE: site,
            DATE: pd.Timestamp(today)
            - pd.to_timedelta(random.integers(100, 1500, count), unit="D"),
        },
    )
