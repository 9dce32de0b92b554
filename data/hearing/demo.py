"""The demo: simulated labels, a queue, and a few invented people to start from."""

from datetime import date

import numpy as np
import pandas as pd

from tandem.data.hearing.simulate import draw_people, examine, simulate
from tandem.engine.conditions.schema import DATE, PATIENT
from tandem.engine.hearing.reading import Mapping, parse_hearing
from tandem.engine.hearing.storing import import_hearing
from tandem.engine.io.tables.cells import Conventions
from tandem.engine.io.tables.reader import parse_table
from tandem.engine.store.database import Store

LABELLED, WAITING, SEED = 300, 24, 1
EXAMPLES = {
    "Elif": (
        "sloping loss, sensitive to loud sounds",
        {"level": 30, "slope": 14, "recruits": True},
    ),
    "Femi": (
        "air-bone gap, and one ear worse",
        {"level": 24, "slope": 7, "gap": 28, "asymmetry": 22},
    ),
    "Greta": ("no response to high tones", {"level": 92, "slope": 11}),
}
NOTES = {name: note for name, (note, _) in EXAMPLES.items()}


def fill(store: Store, today: date) -> None:
    random = np.random.default_rng(SEED)
    usual = draw_people(1, random).iloc[0].to_dict() | {"gap": 0, "asymmetry": 3, "recruits": False}
    people = pd.DataFrame(usual | {"age": 67} | values for _, values in EXAMPLES.values())
    examples = examine(people, random, complete=True)
    examples = examples.assign(**{PATIENT: list(EXAMPLES), DATE: pd.Timestamp(today)})
    rows = pd.concat([simulate(LABELLED, WAITING, SEED, today), examples])
    table = parse_table(rows.to_csv(index=False).encode(), "the demo")
    import_hearing(store, parse_hearing(table, Mapping(), Conventions(), today))
