"""The ranking for many patients at once, as `tandem recommend` prints it."""

from functools import cache

import numpy as np
import pandas as pd

from tandem.engine.conditions.schema import OPTION, PATIENT
from tandem.engine.records.carry_forward import carried_forward
from tandem.engine.records.decision_points import at_latest_visits
from tandem.engine.records.safety import Finding, reasons
from tandem.engine.text.messages import Message, joined
from tandem.engine.therapy.methods.registry import DEFAULT
from tandem.engine.therapy.ranking.recommendation import Recommendation
from tandem.engine.therapy.ranking.recommender import Recommender
from tandem.engine.therapy.ranking.weights import Weights

PATIENTS_PER_BATCH = 2_000


def recommendations(
    recommender: Recommender, visits: pd.DataFrame, weights: Weights, method: str = DEFAULT
) -> pd.DataFrame:
    """A row per patient and option, each patient's in order of rank."""
    condition, today = recommender.condition, recommender.today
    questions = at_latest_visits(carried_forward(visits, condition), condition, today)
    batches = np.array_split(np.arange(len(questions)), -(-len(questions) // PATIENTS_PER_BATCH))
    table = pd.concat(
        _table(Recommendation(recommender, questions.take(batch), method), weights)
        for batch in batches
    )
    return table.sort_values([PATIENT, "rank", OPTION], ignore_index=True)


def _table(found: Recommendation, weights: Weights) -> pd.DataFrame:
    condition, patients, ranking = (
        found.condition,
        found.questions.rows[PATIENT],
        found.ranking(weights),
    )

    @cache
    def in_words(findings: tuple[Finding, ...], gaps: tuple[Message, ...]) -> str:
        return joined([*reasons(findings, condition), *gaps])

    columns = {
        PATIENT: np.repeat(patients.to_numpy(), len(condition.options)),
        OPTION: list(condition.options) * len(patients),
        "rank": pd.array(ranking.rank.ravel(), dtype="Int64"),
        "fit": ranking.fit.ravel(),
        "rules": found.marks.ravel(),
        "tried": np.where(found.tried, "yes", "no").ravel(),
        "evidence": np.where(np.isnan(ranking.merit), "too_few", "ok").ravel(),
        "reasons": [
            in_words(tuple(findings[key]), tuple(gaps[key].reasons(weights)))
            for findings, gaps in zip(found.findings, found.gaps, strict=True)
            for key in condition.options
        ],
    }
    for key, estimates in found.answers.estimates.items():
        columns |= {
            key: estimates.value.ravel(),
            f"{key}_low": estimates.low.ravel(),
            f"{key}_high": estimates.high.ravel(),
            f"{key}_n": found.answers.patients[key].ravel(),
            f"{key}_missing": np.tile(found.unknown_outcomes[key], len(patients)),
        }
    return pd.DataFrame(columns)
