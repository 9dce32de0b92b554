"""Simulated tables of mixed attributes with gaps, in any size."""

from datetime import date

import numpy as np
import pandas as pd
from scipy.special import expit

from tandem.engine.conditions.schema import PATIENT, Condition
from tandem.engine.conditions.visits import as_visits
from tandem.engine.therapy.methods.published.matrix import OutcomeMatrix
from tandem.engine.therapy.training.data import TrainingData

LEVELS = ["a", "b", "c"]
KINDS = ("number", "flag", "ordinal", "number", "flag", "category")


def wide_condition(attributes: int, options: int = 1, last_levels: int = 0) -> Condition:
    """With `last_levels`, the last attribute is a category of that many."""

    def attribute(place: int) -> dict[str, object]:
        kind = KINDS[place % len(KINDS)]
        if last_levels and place == attributes - 1:
            levels = [f"level {number}" for number in range(last_levels)]
            return {"label": f"x{place}", "type": "category", "levels": levels}
        has_levels = kind in ("ordinal", "category")
        return {"label": f"x{place}", "type": kind} | ({"levels": LEVELS} if has_levels else {})

    aspect = {"period": "3 months"}
    return Condition.model_validate(
        {
            "name": "wide",
            "title": "Simulated table",
            "options": {f"o{i}": {"label": f"Option {i}"} for i in range(options)},
            "attributes": {f"x{place}": attribute(place) for place in range(attributes)},
            "aspects": {
                "relief": aspect | {"label": "Relief", "type": "number", "worst": 0, "best": 100},
                "response": aspect | {"label": "Response", "type": "ordinal", "levels": LEVELS},
                "harm": aspect | {"label": "Harm", "type": "flag", "better": "no"},
            },
        }
    )


def wide_visits(
    condition: Condition, rows: int, missing: float, visits_each: int = 1
) -> pd.DataFrame:
    """The first three attributes bear on the outcomes."""
    random, columns, benefit = np.random.default_rng(0), {}, np.zeros(rows)
    for place, (key, attribute) in enumerate(condition.attributes.items()):
        if attribute.type == "number":
            values = numbers = random.normal(size=rows).round(2)
        else:
            numbers = random.integers(len(attribute.states), size=rows)
            values = pd.array(attribute.states, dtype="str").take(numbers)
        benefit += (place < 3) * 0.6 * (numbers - numbers.mean())
        columns[key] = pd.Series(values).mask(random.random(rows) < missing)
    person, turn = np.divmod(np.arange(rows), visits_each)
    days = random.integers(1500, size=rows)[person] + 120 * turn
    columns |= {
        "patient": [f"P{number:07}" for number in person],
        "date": pd.Timestamp("2015-01-01") + pd.to_timedelta(days, unit="D"),
        "option": random.choice(list(condition.options), rows),
        "relief": (50 + 15 * random.normal(benefit)).round(1),
        "response": np.array(LEVELS)[np.digitize(random.logistic(benefit), [-0.7, 0.7])],
        "harm": np.where(random.random(rows) < expit(-benefit), "yes", "no"),
    }
    return as_visits(pd.DataFrame(columns), condition)


def matrix_of(rows: int, missing: float, attributes: int = 159) -> OutcomeMatrix:
    condition = wide_condition(attributes)
    visits = wide_visits(condition, rows, missing)
    return OutcomeMatrix.of(
        TrainingData(condition, visits, date.today()), pd.factorize(visits[PATIENT])[0]
    )
