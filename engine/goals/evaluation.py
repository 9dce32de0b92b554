"""The methods on children that they have not seen, forward in time or under the paper's masking."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.metrics import roc_curve

from tandem.engine.common.errors import InputError
from tandem.engine.common.parallel import Workers
from tandem.engine.goals.als import MASKED
from tandem.engine.goals.caseload import DAYS_PER_MONTH, Caseload, Moments
from tandem.engine.goals.curriculum import Curriculum
from tandem.engine.goals.methods import Level, at_level, worked_on
from tandem.engine.goals.models import METHODS, MethodName
from tandem.engine.goals.prognosis import Prognosis, followed_starts
from tandem.engine.goals.recommender import listed_scores
from tandem.engine.measures.folds import at_most, patient_folds
from tandem.engine.measures.ranking import auc, average_precision, ndcg, top_hits

Protocol = Literal["forward", "masking"]
FOLDS, TOP, FEWEST_CHILDREN, MOST_QUESTIONS_A_FOLD = 5, 5, 10, 600
PERIODS = {"effective_1_3": (0, 3), "effective_4_6": (3, 6), "effective_1_6": (0, 6)}


@dataclass(frozen=True)
class GoalEvaluation:
    summary: pd.DataFrame  # a row per method; each child counts once
    roc: pd.DataFrame


def evaluate_goals(
    caseload: Caseload,
    protocol: Protocol,
    level: Level,
    workers: Workers,
    curriculum: Curriculum | None = None,
) -> GoalEvaluation:
    """Forward in time, the lists are those that the page would have shown."""
    fold = _folds(caseload)
    # Masking hides prerequisites and what they imply alike, so no curriculum can apply to it.
    order = curriculum if protocol == "forward" else None
    tasks = [
        partial(_scored, caseload, fold == number, name, protocol, level, order)
        for name in METHODS
        for number in range(FOLDS)
    ]
    by_child, pairs = (pd.concat(part) for part in zip(*workers.run(tasks), strict=True))
    if by_child.empty:
        raise InputError("No child has enough targets for this protocol.")
    grid, curves = np.linspace(0, 1, 101), []
    for name, group in pairs.groupby("method", sort=False):
        if group["relevant"].nunique() == 2:
            false, true, _ = roc_curve(group["relevant"], group["score"])
            curves.append(
                pd.DataFrame(
                    {"method": name, "false_rate": grid, "true_rate": np.interp(grid, false, true)}
                )
            )
    roc = (
        pd.concat(curves) if curves else pd.DataFrame(columns=["method", "false_rate", "true_rate"])
    )
    return GoalEvaluation(by_child.groupby("method", sort=False, as_index=False).mean(), roc)


def evaluate_mastery(caseload: Caseload) -> pd.DataFrame:
    """The Brier score of the chance of mastery. Each child counts once."""
    fold, parts = _folds(caseload), []
    for number in range(FOLDS):
        prognosis, tested = Prognosis(caseload.take(fold != number)), caseload.take(fold == number)
        moments, targets, results = followed_starts(tested)
        chances = {
            "per target": prognosis.by_target["mastery"].to_numpy()[targets],
            "this child's": prognosis.chances(moments, targets)["mastery"].to_numpy(),
        }
        errors = pd.DataFrame({key: (chance - results) ** 2 for key, chance in chances.items()})
        parts.append(errors.dropna().groupby(pd.Series(moments.child)).mean())
    by_child = pd.concat(parts)
    if len(by_child) < FEWEST_CHILDREN:
        raise InputError(f"This needs {FEWEST_CHILDREN} children with three months of records.")
    gains = by_child.rsub(by_child["per target"], axis=0)
    margin = stats.t.ppf(0.975, len(gains) - 1) * gains.sem()
    columns = {"children": len(by_child), "brier": by_child.mean(), "gain": gains.mean()}
    ends = {"gain_low": gains.mean() - margin, "gain_high": gains.mean() + margin}
    return pd.DataFrame(columns | ends).reset_index(names="chance")


def _folds(caseload: Caseload) -> np.ndarray:
    if len(caseload) < FEWEST_CHILDREN:
        raise InputError(
            f"An evaluation needs {FEWEST_CHILDREN} programmes; there are {len(caseload)}."
        )
    return patient_folds(caseload.children, FOLDS)


def _scored(
    caseload: Caseload,
    is_tested: np.ndarray,
    name: MethodName,
    protocol: Protocol,
    level: Level,
    curriculum: Curriculum | None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The measures per child, and each candidate's score beside whether it was chosen."""
    tested = caseload.take(is_tested)
    asked, relevant, allowed = (
        _forward(tested, level) if protocol == "forward" else _masked(tested, level)
    )
    if not len(asked):
        return pd.DataFrame(), pd.DataFrame()
    is_open = curriculum.is_open_to(asked.had, asked.mastered) if curriculum else ~asked.had
    method = METHODS[name](caseload.take(~is_tested))
    scores = listed_scores(caseload, method, asked.as_strangers(), is_open, level) * allowed
    hits, wanted, suggested = top_hits(scores, relevant, TOP), relevant.sum(axis=1), scores > 0
    right = np.sum(suggested & relevant, axis=1)
    measures = {
        "precision_at_5": hits.sum(axis=1) / TOP,
        "map_at_5": average_precision(hits, wanted),
        "ndcg_at_5": ndcg(hits, wanted),
        "auc": [
            auc(score[among], truth[among])
            for score, truth, among in zip(scores, relevant, allowed, strict=True)
        ],
        "precision": right / np.maximum(suggested.sum(axis=1), 1),
        "recall": right / wanted,
        "f1": 2 * right / (suggested.sum(axis=1) + wanted),
        "commonality": np.mean(suggested == relevant, axis=1),
        "shown": np.minimum(suggested.sum(axis=1), TOP),
    }
    if level == "target":
        measures |= _effectiveness(tested, asked, scores, protocol)
    by_child = pd.DataFrame(measures).groupby(asked.child).mean()
    pairs = pd.DataFrame({"score": scores[allowed], "relevant": relevant[allowed]})
    return by_child.assign(method=name), pairs.assign(method=name)


def _forward(tested: Caseload, level: Level) -> tuple[Moments, np.ndarray, np.ndarray]:
    """Each day that a child started something. The answer is what they started next."""
    moments, coming = tested.decisions()
    kept = at_most(np.arange(len(moments)), MOST_QUESTIONS_A_FOLD)
    return (
        moments.take(kept),
        at_level(tested, coming[kept], level),
        at_level(tested, ~moments.had[kept], level),
    )


def _masked(tested: Caseload, level: Level) -> tuple[Moments, np.ndarray, np.ndarray]:
    """Each child at the end, with a random fifth of their targets, or domains, hidden."""
    marks, now = worked_on(tested, level), tested.now()
    luck = np.where(marks, np.random.default_rng(0).random(marks.shape), np.inf)
    count = marks.sum(axis=1, keepdims=True)
    hidden = (np.argsort(np.argsort(luck)) < np.ceil(MASKED * count)) & (count > 1)
    shown = ~(hidden if level == "target" else hidden[:, tested.domains])
    left = replace(
        tested,
        started=np.where(shown, tested.started, np.nan),
        mastered=np.where(shown, tested.mastered, np.nan),
    )
    asked, kept = replace(left.now(), day=now.day), np.flatnonzero(hidden.any(axis=1))
    return asked.take(kept), hidden[kept], ~at_level(tested, asked.had, level)[kept]


def _effectiveness(
    tested: Caseload, asked: Moments, scores: np.ndarray, protocol: Protocol
) -> dict[str, np.ndarray]:
    """The share of the first five suggestions mastered in each period, if followed that long.

    Months count from the question's day or, under masking, from the start of the child's programme.
    """
    origin = asked.day if protocol == "forward" else np.nanmin(tested.started[asked.child], axis=1)
    months = (tested.mastered[asked.child] - origin[:, None]) / DAYS_PER_MONTH
    followed = (tested.last_seen[asked.child] - origin) / DAYS_PER_MONTH
    listed = np.minimum(np.sum(scores > 0, axis=1), TOP)
    return {
        name: top_hits(scores, (months >= start) & (months < end), TOP).sum(axis=1)
        / np.where((listed > 0) & (followed >= end), listed, np.nan)
        for name, (start, end) in PERIODS.items()
    }
