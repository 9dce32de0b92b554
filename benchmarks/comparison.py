"""All methods, by patient folds, on two real trials and on simulated psoriasis clinics."""

import tomllib
from datetime import date

import pandas as pd
import tomli_w

from tandem.data.psoriasis.simulate import simulate
from tandem.engine.common.model_cache import ModelCache
from tandem.engine.common.parallel import Workers
from tandem.engine.conditions.loading import BUILT_IN_FOLDER, parse_condition
from tandem.engine.conditions.schema import Condition
from tandem.engine.records.snapshot import Records
from tandem.engine.therapy.evaluation.report import Evaluation, evaluate
from tandem.engine.therapy.methods.registry import DEFAULT, METHODS
from tests.support.trials import TRIALS, read_trial

_CONTENT = tomllib.loads((BUILT_IN_FOLDER / "psoriasis" / "condition.toml").read_text("utf-8"))
del _CONTENT["aspects"]["treatment_stop"]  # it has no weight, and the simulator no truth for it
PSORIASIS = parse_condition(tomli_w.dumps(_CONTENT))
PAPERS_PATIENTS, CLINICS = 239, 12
SHOWN = ["rmse", "map_at_3", "overlap", "coverage", "rmse_common", "k"]


def measure() -> dict[str, pd.DataFrame]:
    runs = {trial: [evaluated(*read_trial(trial, "train.csv"))] for trial in TRIALS}
    runs["simulated psoriasis"] = [evaluated(PSORIASIS, clinic(seed)) for seed in range(CLINICS)]
    verdicts = [
        {
            "Data": name,
            "Outlook personal": f"{sum(o.verdict.prognosis_is_personal for o in results)} "
            f"of {len(results)}",
            "Order personal": f"{sum(o.verdict.order_is_personal for o in results)} "
            f"of {len(results)}",
        }
        for name, results in runs.items()
    ]
    return {name: averaged(results) for name, results in runs.items()} | {
        "": pd.DataFrame(verdicts)
    }


def clinic(seed: int) -> pd.DataFrame:
    return simulate(PAPERS_PATIENTS, seed, date.today()).visits


def evaluated(condition: Condition, visits: pd.DataFrame, as_published: bool = False) -> Evaluation:
    records = Records(condition, "", date.today(), visits, ModelCache())
    return evaluate(records, list(METHODS), Workers(), as_published)


def averaged(runs: list[Evaluation]) -> pd.DataFrame:
    tables = pd.concat(result.summary.set_index("method")[SHOWN] for result in runs)
    table = tables.groupby("method", sort=False).mean()
    if len(runs) > 1:
        errors = tables["rmse"].dropna()
        ahead = [result.summary.set_index("method")["rmse"] for result in runs]
        table[f"ahead of {DEFAULT}"] = sum(is_ahead < is_ahead[DEFAULT] for is_ahead in ahead)[
            errors.index.unique()
        ]
    return table.round(3).round({"k": 0}).reset_index()
