"""The hearing classifiers on the experts' labels of Buhl et al."""

from datetime import date
from pathlib import Path
from typing import get_args

import pandas as pd

from benchmarks.trials import DATA
from tandem.engine.hearing.classifiers import Weighting
from tandem.engine.hearing.evaluation import EXPERTS, HearingEvaluation
from tandem.engine.hearing.reading import Mapping, read_hearing
from tandem.engine.hearing.records import HearingRecords
from tandem.engine.hearing.storing import import_hearing
from tandem.engine.io.tables.cells import Conventions
from tandem.engine.store.database import MemoryStore

MODELS, REPEATS = ("lasso", "elastic_net", "random_forest"), 5
# The paper's Table 1: by weights and model, trees I to III.
PUBLISHED = {
    "uniform": [(0.67, 0.58, 0.70), (0.67, 0.57, 0.69), (0.66, 0.60, 0.71)],
    "rel-model": [(0.64, 0.59, 0.75), (0.64, 0.61, 0.75), (0.67, 0.62, 0.78)],
    "rel-all": [(0.74, 0.59, 0.78), (0.73, 0.58, 0.77), (0.71, 0.58, 0.78)],
}


def real_records(folder: Path = DATA / "cafpa") -> HearingRecords:
    store = MemoryStore()
    for name in ("expert_labels.csv", "predicted_cafpas.csv"):
        import_hearing(store, read_hearing(folder / name, Mapping(), Conventions(), date.today()))
    with store.reading() as connection:
        return HearingRecords.load(connection)


def measure() -> dict[str, pd.DataFrame]:
    records = real_records()
    runs = [HearingEvaluation(records, seed) for seed in range(REPEATS)]
    same = [
        [
            weighting,
            model,
            *map("{:.2f} ({:.2f})".format, runs[0].same_category(model, weighting), own),
        ]
        for weighting in get_args(Weighting)
        for model, own in zip(MODELS, PUBLISHED[weighting], strict=True)
    ]
    scores = {
        (method, source): pd.concat([own.brier(source)[method] for own in runs], axis=1).mean(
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
