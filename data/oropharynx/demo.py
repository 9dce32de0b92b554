"""The demo board: simulated decisions, and a few invented cases to start from."""

from datetime import date, timedelta

import pandas as pd

from tandem.data.oropharynx.simulate import FRAILTY, NECK, SPREAD, simulate
from tandem.engine.conditions.loading import built_in_source, parse_condition
from tandem.engine.conditions.schema import DATE, OPTION, PATIENT
from tandem.engine.conditions.visits import as_visits
from tandem.engine.records.demo import import_visits
from tandem.engine.store.database import Store

COPIES, SEED = 5, 1
SURVIVAL = """
[aspects.death]
label = "Death"
type = "event"
better = "no"
period = "3 years"
opposite = "are alive"
[translations.de]
Death = "Tod"
"are alive" = "leben noch"
"""
USUAL = dict.fromkeys([*SPREAD, *NECK, *FRAILTY], "no") | {
    "tobacco": "yes",
    "m": "M0",
    "grade": "G2",
}
PRIMARY = {
    "Hugo": {"age": 63, "sex": "male", "ecog": "1", "t": "T4a", "n": "N3", "tongue": "yes"},
    "Ines": {
        "age": 74,
        "sex": "female",
        "ecog": "3",
        "t": "T4b",
        "n": "N2",
        "m": "M1",
        "heart": "yes",
    },
    "Jonas": {"age": 55, "sex": "male", "ecog": "0", "t": "T2", "n": "N2", "hpv": "yes"},
}
PRIMARY_NOTES = {"Hugo": "large tumour, borderline for surgery", "Ines": "frail, with metastases"}
ADJUVANT_NOTES = {"Jonas": "back after surgery; enter the pathology"}


def demo_visits(today: date) -> dict[str, pd.DataFrame]:
    primary, adjuvant = simulate(COPIES, SEED, today)
    examples = pd.DataFrame(
        USUAL | values | {PATIENT: name, DATE: today} for name, values in PRIMARY.items()
    )
    examples.loc[examples[PATIENT] == "Jonas", [OPTION, DATE]] = [
        "surgery_selective",
        today - timedelta(35),
    ]
    tables = {"oropharynx": [primary, examples], "oropharynx_adjuvant": [adjuvant]}
    visits = {}
    for name, parts in tables.items():
        condition = parse_condition(source := built_in_source(name) + SURVIVAL)
        rows = pd.concat([as_visits(part, condition) for part in parts], ignore_index=True)
        visits[source] = as_visits(rows, condition)
    return visits


def fill(store: Store, today: date) -> None:
    import_visits(store, demo_visits(today))
