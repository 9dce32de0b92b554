"""Differences between options and the verdicts on them, beside BART and a causal forest."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
import pandas as pd

from benchmarks import problems, simulated
from benchmarks.causal_peers import bart, causal_forest
from benchmarks.problems import Problem
from benchmarks.scoring import CLEAR, PROBABLE, Found, leaders, scores, tandem, timed

PEERS = {"BART": bart, "Causal forest": causal_forest}
METHODS = {"pooled": tandem} | PEERS
CLINICS, SHUFFLES = 10, 100
WINNERS = {"strep_tb": "streptomycin", "indo_rct": "indomethacin"}


def measure() -> dict[str, pd.DataFrame]:
    with_peers = {
        "IHDP": problems.semi_simulated("ihdp"),
        "ACIC": problems.semi_simulated("acic"),
        "Thresholds, 4,000": map(problems.threshold_clinic, range(CLINICS)),
        "Thresholds, 300": _simulations(problems.threshold_clinic, 300, 100),
    }
    alone = {
        # A clinic's patients share one order of the options' levels, so verdicts need many clinics.
        "Thresholds, 4,000, 100 more": map(
            problems.threshold_clinic, range(CLINICS, CLINICS + 100)
        ),
        **{
            f"{name}, {size:,}, 400 clinics": _simulations(
                partial(problems.threshold_clinic, own_risks=own_risks), size, 400
            )
            for size in (1000, 300)
            for name, own_risks in (("Thresholds", True), ("Shared thresholds only", False))
        },
        "ACIC, 300": problems.semi_simulated("acic", 300),
        **{
            f"Registry, {size:,}": _simulations(
                problems.simulated_registry, size, simulated.REGISTRIES
            )
            for size in simulated.SIZES
        },
        "Psoriasis, 240": _simulations(problems.psoriasis_clinic, 240, CLINICS),
        "Psoriasis, 3,000": _simulations(problems.psoriasis_clinic, 3000, CLINICS // 2),
    }
    runs = pd.DataFrame(
        {"Data": name} | row
        for name, instances in (with_peers | alone).items()
        for problem in instances
        for row in _scored(problem, PEERS if name in with_peers else {})
    )
    means = runs.groupby(["Data", "Method"], sort=False).mean()
    return {
        "Error of the difference, and CPU seconds": _errors(means.loc[list(with_peers)]),
        "Coverage and verdicts": _calibration(means),
        "Small real trials": pd.DataFrame(
            _small_trial(name, method) for name in WINNERS for method in METHODS
        ).round(3),
    }


def _simulations(make: Callable[[int, int], Problem], size: int, count: int) -> Iterable[Problem]:
    return (make(seed, size) for seed in range(count))


def _scored(problem: Problem, peers: dict[str, Callable[[Problem], Found]]) -> list[dict]:
    found = {name: timed(method, problem) for name, method in ({"pooled": tandem} | peers).items()}
    return [{"Method": name} | scores(problem, found[name], found["pooled"]) for name in found]


def _errors(means: pd.DataFrame) -> pd.DataFrame:
    errors, seconds = (
        means[key].unstack(sort=False)[list(METHODS)] for key in ("error", "seconds")
    )
    errors["÷ best"] = errors["pooled"] / errors[list(PEERS)].min(axis=1)
    times = {
        "Seconds": seconds["pooled"],
        "BART's seconds": seconds["BART"],
        "÷ BART's": seconds["pooled"] / seconds["BART"],
    }
    return errors.assign(**times).round(3).reset_index()


def _calibration(means: pd.DataFrame) -> pd.DataFrame:
    table = {
        "Coverage, values": means["values"],
        "Coverage, differences": means["differences"],
        "Answered": means["answered"],
    }
    for verdict in ("clear", "probable"):
        table[f"Told {verdict}"] = means[verdict]
        table[f"Best when {verdict}"] = means[f"{verdict} and best"] / means[verdict]
    return pd.DataFrame(table).round(3).reset_index()


def _small_trial(name: str, method: str) -> dict[str, object]:
    trial = problems.small_trial(name)
    found, winner = METHODS[method](trial), list(trial.condition.options).index(WINNERS[name])
    leader, chance = leaders(trial.condition, found)
    by_chance = [
        leaders(trial.condition, METHODS[method](problems.small_trial(name, seed)))[1] >= CLEAR
        for seed in range(SHUFFLES)
    ]
    return {
        "Trial": WINNERS[name],
        "Method": method,
        "Told the winner": np.mean((leader == winner) & (chance >= PROBABLE)),
        "Median chance": np.median(found.chance_first[:, winner]),
        "Told clear, arms shuffled": np.mean(by_chance),
    }
