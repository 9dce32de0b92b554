"""What published trials add to a clinic's records (simulated), and how they hold on real trials."""

import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import tandem
from tandem.engine.conditions.loading import parse_condition
from tandem.engine.therapy.explanation.sources import conflicts
from tandem.engine.therapy.ranking.weights import starting_weights
from tests.support.browser import TANDEM
from tests.support.evidence import (
    PUBLISHED,
    TEN_DRUGS,
    TenDrugs,
    evidence_from,
    fit_of,
    published_source,
    recommendation,
)

NEW_PATIENTS, FIRST_SEED = 100, 1000
# The clinic's patients, how far the trials overrate their best drug, and the number of clinics.
CASES = [(0, 0, 200), (10, 0, 100), (60, 0, 200), (240, 0, 200), (3000, 0, 30), (3000, 1.5, 30)]
FURTHER_CASES = [(0, 0, 100), (60, 0, 100), (240, 0, 100)]
HELD_OUT = 60


def measure() -> dict[str, pd.DataFrame]:
    return {
        "Each drug works 0.15 log odds otherwise in the clinic": simulated(CASES, 0.15),
        "Each drug works 0.3 log odds otherwise": simulated(FURTHER_CASES, 0.3),
        "Real trials, each held out in turn": held_out(),
        "Seconds": timings(),
    }


def simulated(cases: list, departure: float) -> pd.DataFrame:
    rows = []
    for size, overrated, clinics in cases:
        seeds = range(FIRST_SEED, FIRST_SEED + clinics)
        runs = pd.DataFrame(run(TenDrugs(seed, departure, overrated), size) for seed in seeds)
        mean, gap = runs.mean(), runs["Loss: joined"] - runs["Loss: trials"]
        patients = f"{size:,}" + ", best drug overrated" * bool(overrated)
        rows.append(
            {"Patients": patients, "Clinics": clinics}
            | {name: f"{mean[name]:.4f}" for name in runs if name.startswith("Loss")}
            | {"Joined less trials (SE)": f"{gap.mean():+.4f} ({gap.sem():.4f})"}
            | {name: f"{mean[name]:.1%}" for name in runs if not name.startswith("Loss")}
        )
    return pd.DataFrame(rows)


def run(clinic: TenDrugs, size: int) -> dict[str, float]:
    """Where nothing is ranked, the loss is that of a drug chosen by chance."""
    new, trials = clinic.people(NEW_PATIENTS), evidence_from(clinic.trials, TEN_DRUGS)
    truth, records, weights = clinic.truth(new), clinic.records(size), starting_weights(TEN_DRUGS)
    lost, row = fit_of(truth).max(axis=1, keepdims=True) - fit_of(truth), {}
    sources = {
        "records": (records, None),
        "trials": (records[:0], trials),
        "joined": (records, trials),
    }
    for name, (visits, evidence) in sources.items():
        recommender, found = recommendation(TEN_DRUGS, visits, evidence, new)
        ranking = found.ranking(weights)
        is_first = ranking.rank == 1
        chosen = np.where(is_first.any(axis=1), (lost * is_first).sum(axis=1), lost.mean(axis=1))
        row[f"Loss: {name}"] = chosen.mean()
    versus = np.zeros(NEW_PATIENTS, int)
    differences = list(found.differences(versus).values())
    is_sure = np.isin(found.certainty(weights, ranking).verdicts, ("clear", "probable"))
    return row | {
        "Coverage": _coverage(found.answers.estimates.values(), truth, slice(None)),
        "Coverage of differences": _coverage(differences, truth - truth[..., :1], slice(1, None)),
        "Clear or probable": is_sure.mean(),
        "So, but wrong": (is_sure & (chosen > 0)).mean(),
        "Disagreement reported": bool(conflicts(recommender)),
    }


def _coverage(estimates: list, truth: np.ndarray, drugs: slice) -> float:
    value, low, high = np.swapaxes([list(vars(e).values()) for e in estimates], 0, 1)[..., drugs]
    return ((low <= truth[..., drugs]) & (truth[..., drugs] <= high))[~np.isnan(value)].mean()


def held_out() -> pd.DataFrame:
    """A trial stands in for a clinic on its first day. Its own sampling error is allowed for."""
    rows, random = [], np.random.default_rng(0)
    tables = {"depression_linde2015": "response", "depression_cipriani2018": "response"}
    for name, key in (tables | {"psoriasis": "pasi75", "smoking": "quit"}).items():
        condition, table = (
            parse_condition(published_source(name)),
            pd.read_csv(PUBLISHED / f"{name}.csv"),
        )
        table, options, arms = table[table["aspect"] == key], list(condition.options), []
        for study in random.permutation(table["study"].unique())[:HELD_OUT]:
            others, own = table[table["study"] != study], table[table["study"] == study]
            asked = pd.DataFrame({"patient": ["new"]})
            found = recommendation(condition, asked[:0], evidence_from(others, condition), asked)[1]
            for arm in own[own["option"].isin(options)].itertuples():
                place, plain = options.index(arm.option), others[others["option"] == arm.option]
                if len(plain):
                    value, share = found.values[key][0, place], arm.events / arm.n
                    drawn = random.binomial(arm.n, found.draws[key][:, 0, place])
                    low, high = np.quantile(drawn, [0.025, 0.975])
                    pooled = plain["events"].sum() / plain["n"].sum()
                    arms.append(
                        (low <= arm.events <= high, abs(value - share), abs(pooled - share))
                    )
        covered, error, plain_error = np.nanmean(arms, axis=0)
        rows.append((name, key, len(arms), f"{covered:.1%}", f"{error:.3f}", f"{plain_error:.3f}"))
    columns = ["Trials", "Aspect", "Arms", "Coverage", "Mean error", "Mean error of summed arms"]
    return pd.DataFrame(rows, columns=columns)


def timings() -> pd.DataFrame:
    """A command's time includes starting Python. The calls follow each other in one process."""
    rows = []
    for name in ("depression_linde2015", "psoriasis", "depression_cipriani2018"):
        with tempfile.TemporaryDirectory() as folder:
            path, source, asked = (Path(folder) / file for file in ("store", "c.toml", "new.csv"))
            source.write_text(published_source(name))
            asked.write_text("patient\nnew\n")
            store, table = tandem.open(path, on_note=bool), PUBLISHED / f"{name}.csv"
            store.import_table(source)
            steps = {
                "evidence import": (store.evidence_import, name, table),
                "evidence show": (store.evidence_show, name),
                "recommend": (store.recommend, name, asked),
            }
            row = {"Trials": name}
            for command, (method, *arguments) in steps.items():
                line = [*TANDEM, "--db", path, *command.split(), *arguments]
                whole = _seconds(subprocess.run, line, check=True, capture_output=True)
                row[f"{command}: command, call"] = (
                    f"{whole:.1f}, {_seconds(method, *arguments):.2f}"
                )
            rows.append(row)
    return pd.DataFrame(rows)


def _seconds(work, *arguments, **keywords) -> float:
    start = time.perf_counter()
    work(*arguments, **keywords)
    return time.perf_counter() - start
