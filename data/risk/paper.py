"""The paper's simulation: two sites whose decision boundaries are nearly at right angles."""

import numpy as np
import pandas as pd
from scipy.special import expit

from tandem.engine.conditions.schema import PATIENT, SITE, Condition
from tandem.engine.risk.fitting import EVENT, Cohort

PATIENTS = 300
# Each site's centre, and its intercept and slopes.
SITES = {"A": (1.5, (-0.3, 0.5, 0.5)), "B": (-1.0, (0.0, -0.5, 0.5))}
CONDITION = Condition.model_validate(
    {
        "name": "simulation",
        "title": "The paper's simulation",
        "attributes": {key: {"label": key, "type": "number"} for key in ("x1", "x2")},
        "aspects": {
            "event": {"label": "Event", "period": "at once", "type": "flag", "better": "no"}
        },
    }
)


def draw(repeat: int) -> Cohort:
    random, parts = np.random.default_rng(repeat), []
    for site, (centre, (intercept, *slopes)) in SITES.items():
        values = random.normal(centre, 1, (PATIENTS, 2))
        events = random.random(PATIENTS) < expit(intercept + values @ slopes)
        ids = [f"{site}{repeat}-{number}" for number in range(PATIENTS)]
        parts.append(
            pd.DataFrame(values, columns=["x1", "x2"]).assign(
                **{PATIENT: ids, SITE: site, EVENT: 1.0 * events}
            )
        )
    return Cohort(CONDITION, "event", pd.concat(parts, ignore_index=True))
