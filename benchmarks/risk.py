"""Risk strategies on the paper's simulation, and with a card per site on two real data sets."""

import pandas as pd

from tandem.data.risk import paper
from tandem.engine.common.parallel import Workers
from tandem.engine.risk.evaluation import evaluate_strategies
from tests.support.datasets import HEART, IST, cohorts, on_test_rows
from tests.support.hospitals import coverage, rare_outcome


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
        "A rare outcome, simulated": pd.DataFrame(
            rare_outcome(patients, numbers, flags)
            for patients in (150, 500)
            for numbers, flags in ((1, 0), (2, 2), (3, 6), (8, 0))
        ),
        "The pool's interval, simulated": pd.DataFrame(
            {"cards": cards, "spread": spread, **coverage(cards, spread)}
            for cards in (2, 3, 4)
            for spread in (0, 0.25, 0.5, 1)
        ),
    }
    return {name: table.round(4) for name, table in tables.items()}
