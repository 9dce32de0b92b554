"""The demo clinic, with two of its children under invented names."""

from datetime import date

import pandas as pd

from tandem.data.goals.simulate import curriculum, simulate
from tandem.engine.conditions.schema import DATE, PATIENT
from tandem.engine.goals.storing import import_goals
from tandem.engine.store.database import Store

CHILDREN, SEED = 150, 1
NOTES = {"Noor": "some months into a plan", "Otto": "new, with an assessment alone"}


def fill(store: Store, today: date) -> None:
    clinic = simulate(CHILDREN, SEED, today)
    visits = clinic.assessments.groupby(PATIENT)[DATE].agg(["min", "size"]).sort_values("min")
    under_way = visits[visits["size"] > 1].index[-1]
    once = clinic.assessments.drop_duplicates(PATIENT, keep=False)
    newest = once.loc[once["Communication score"].idxmax(), PATIENT]
    names = {PATIENT: dict(zip((under_way, newest), NOTES, strict=True))}
    programme = pd.concat([clinic.baseline, clinic.programme]).query(f"{PATIENT} != @newest")
    import_goals(store, clinic.assessments.replace(names), programme.replace(names), curriculum())
