"""How much of a clinic's data is known."""

import pandas as pd

from tandem.engine.conditions.schema import OPTION, OTHER
from tandem.engine.records.courses import Status, find_courses
from tandem.engine.records.snapshot import Records


def completeness(records: Records) -> pd.DataFrame:
    """Attributes count over the starts of a treatment, and outcomes over those that are due."""
    condition, visits = records.condition, records.visits
    if not condition.options:
        visits = visits.assign(**{OPTION: OTHER})
    courses = find_courses(visits, condition, records.today)
    known = [
        *(
            (
                aspect.label,
                "Outcome",
                pd.Series(courses.times[key].days)
                if key in courses.times
                else courses.outcomes[key][courses.status[key] != Status.NOT_YET_DUE],
            )
            for key, aspect in condition.aspects.items()
        ),
        *(
            (attribute.label, "Attribute", courses.starts[key])
            for key, attribute in condition.attributes.items()
        ),
    ]
    rows = [
        (label, kind, f"{values.count():,} of {len(values):,}", values.notna().mean())
        for label, kind, values in known
    ]
    return pd.DataFrame(rows, columns=["Column", "Kind", "Known", "Share"])
