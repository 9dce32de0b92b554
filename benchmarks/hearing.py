"""The hearing classifiers on the experts' labels of Buhl et al."""

from typing import get_args

import pandas as pd

from tandem.engine.hearing.classifiers import Weighting
from tandem.engine.hearing.evaluation import EXPERTS, HearingEvaluation
from tests.support.datasets import MODELS, PUBLISHED, real_records

REPEATS = 5


def measure() -> dict[str, pd.DataFrame]:
    records = real_records()
    runs = [HearingEvaluation(records, seed) for seed in range(REPEATS)]
    same = [
        [
            weighting,
            model,
            *map("{:.2f} ({:.2f})".format, runs[0].same_category(model, weighting), published),
        ]
        for weighting in get_args(Weighting)
        for model, published in zip(MODELS, PUBLISHED[weighting], strict=True)
    ]
    scores = {
        (method, source): pd.concat([run.brier(source)[method] for run in runs], axis=1).mean(
            axis=1
        )
        for method in ("calibrated", "paper")
        for source in (EXPERTS, *MODELS)
    }
    brier = pd.DataFrame(scores).set_axis(["I", "II", "III", "IV", "V"]).T
    return {
        "Same category": pd.DataFrame(same, columns=["Weights", "Model", "I", "II", "III"]),
        "Brier ÷ base rate's": brier.assign(Mean=brier.mean(axis=1))
        .round(3)
        .reset_index(names=["Method", "CAFPAs"]),
    }
