"""The demo clinic: simulated records, and a few invented people to start from."""

from datetime import date, timedelta

import pandas as pd

from tandem.data.psoriasis.people import nothing_wrong
from tandem.data.psoriasis.simulate import simulate
from tandem.engine.conditions.loading import built_in_source, parse_condition
from tandem.engine.conditions.schema import DATE, PATIENT
from tandem.engine.conditions.visits import as_visits
from tandem.engine.records.demo import import_visits
from tandem.engine.store.database import Store

SOURCE = built_in_source("psoriasis")
PATIENTS, SEED = 3000, 1

USUAL = {"site": "Central", "smoking": "never", "years_ill": 12, "earlier_conventional": "yes"}
# Name: why they are worth a look, what they are like, and their visits by days ago.
EXAMPLES: dict[str, tuple[str, dict, dict[int, dict]]] = {
    "Alex": (
        "heavy, allergic to two drugs",
        {"age": 44, "sex": "male", "bmi": 42.0, "earlier_biologic": "yes"}
        | {"allergies": "Ixekizumab; Brodalumab"},
        {
            330: {"pasi": 14.2, "dlqi": 15, "option": "uvb"}
            | {"effectiveness": "moderate", "adverse_event": "no"},
            215: {"pasi": 6.1, "dlqi": 9, "option": "uvb"},
            125: {"pasi": 15.6, "dlqi": 16, "option": "mtx"}
            | {"effectiveness": "bad", "adverse_event": "yes"},
            0: {"pasi": 13.8, "dlqi": 17},
        },
    ),
    "Bea": (
        "pregnant",
        {"age": 31, "sex": "female", "bmi": 24.0, "pregnant": "yes", "hla_c06": "yes"},
        {0: {"pasi": 17.4, "dlqi": 19}},
    ),
    "Chidi": (
        "infection; try “Avoid side effects”",
        {"age": 58, "sex": "male", "bmi": 24.0, "infection": "yes"},
        {0: {"pasi": 19.0, "dlqi": 14}},
    ),
    "Dana": (
        "high weight, back for a result",
        {"age": 52, "sex": "female", "bmi": 43.0, "arthritis": "active", "smoking": "current"},
        {118: {"pasi": 21.0, "dlqi": 22, "option": "ada"}},
    ),
}
NOTES = {name: note for name, (note, _, _) in EXAMPLES.items()}


def demo_visits(today: date, patients: int = PATIENTS) -> pd.DataFrame:
    condition = parse_condition(SOURCE)
    examples = [
        nothing_wrong(condition)
        | USUAL
        | person
        | visit
        | {PATIENT: name, DATE: today - timedelta(ago)}
        for name, (_, person, visits) in EXAMPLES.items()
        for ago, visit in visits.items()
    ]
    clinic = [simulate(patients, SEED, today).visits] if patients else []
    return as_visits(
        pd.concat([*clinic, as_visits(pd.DataFrame(examples), condition)], ignore_index=True),
        condition,
    )


def fill(store: Store, today: date) -> None:
    import_visits(store, {SOURCE: demo_visits(today)})
