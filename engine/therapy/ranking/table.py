"""The ranking for many patients at once, as `tandem recommend` prints it."""

import numpy as np
import pandas as pd

from tandem.engine.conditions.schema import OPTION, PATIENT
from tandem.engine.records import safety
from tandem.engine.records.carry_forward import carried_forward
from tandem.engine.records.decision_points import DecisionPoints, at_latest_visits
from tandem.engine.therapy.methods.registry import DEFAULT
from tandem.engine.therapy.ranking.evidence_gaps import evidence_gaps
from tandem.engine.therapy.ranking.recommender import Recommender
from tandem.engine.therapy.ranking.weights import Weights, ranks

PATIENTS_PER_BATCH = 2_000


def recommendations(
    recommender: Recommender, visits: pd.DataFrame, weights: Weights, method: str = DEFAULT
) -> pd.DataFrame:
    """A row per patient and option, each patient's in order of rank."""
    condition, today = recommender.condition, recommender.today
    questions = at_latest_visits(carried_forward(visits, condition), condition, today)
    batches = np.array_split(np.arange(len(questions)), -(-len(questions) // PATIENTS_PER_BATCH))
    table = pd.concat(
        _batch(recommender, questions.take(batch), weights, method) for batch in batches
    )
    return table.sort_values([PATIENT, "rank", OPTION], ignore_index=True)


def _batch(
    recommender: Recommender,
    questions: DecisionPoints,
    weights: Weights,
    method: str,
) -> pd.DataFrame:
    condition = recommender.condition
    options = list(condition.options)
    answers = recommender.answer(questions, method)
    fit, merit = answers.fits(condition, weights), answers.merits(condition, weights)
    findings = [own for row in safety.apply_rules(condition, questions) for own in row.values()]
    marks = np.array([safety.mark_of(own) for own in findings])
    excluded = (marks == safety.Mark.EXCLUDED).reshape(fit.shape)
    notes = [
        own
        for row in evidence_gaps(recommender.training, questions, answers)
        for own in row.values()
    ]
    columns = {
        PATIENT: np.repeat(questions.rows[PATIENT].to_numpy(), len(options)),
        OPTION: options * len(questions),
        "rank": pd.array(ranks(merit, excluded, options).ravel(), dtype="Int64"),
        "fit": fit.ravel(),
        "rules": marks,
        "tried": np.where(questions.tried(condition), "yes", "no").ravel(),
        "evidence": np.where(np.isnan(merit), "too_few", "ok").ravel(),
        "reasons": [
            "; ".join([*safety.reasons(found, condition), *own.reasons(weights)])
            for found, own in zip(findings, notes, strict=True)
        ],
    }
    for key, found in answers.estimates.items():
        columns |= {
            key: found.value.ravel(),
            f"{key}_low": found.low.ravel(),
            f"{key}_high": found.high.ravel(),
            f"{key}_n": answers.patients[key].ravel(),
            f"{key}_missing": np.tile(recommender.training.unknown_outcomes[key], len(questions)),
        }
    return pd.DataFrame(columns)
