"""Risk strategies on the paper's simulation, and with a card per site on two real data sets."""

import pandas as pd

from tandem.data.risk import paper
from tandem.engine.common.parallel import Workers
from tandem.engine.risk.evaluation import evaluate_strategies
from tests.support.datasets import HEART, cohorts, on_test_rows

# Those that the trial recorded for everyone.
IST = ["age", "sex", "systolic_bp", "hours_since_onset", "consciousness", "stroke_type"]


def measure() -> dict[str, pd.DataFrame]:
    train = cohorts("heart", "disease")[0]
    tables = {
        "The paper's simulation": evaluate_strategies(paper.draw, (), Workers()).summary,
        "heart, training rows": evaluate_strategies(lambda _: train, HEART, Workers()).summary[:5],
        "heart, test rows": on_test_rows("heart", "disease", HEART),
        **{
            f"ist, test rows, {aspect}": on_test_rows("ist", aspect, IST)
            for aspect in ("dead_or_dependent", "second_stroke")
        },
    }
    return {name: table.round(4) for name, table in tables.items()}
