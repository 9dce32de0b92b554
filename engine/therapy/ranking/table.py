"""The ranking for many patients at once, as `tandem recommend` prints it."""

from collections.abc import Iterator
from functools import cache
from itertools import chain, count

import numpy as np
import pandas as pd

from tandem.engine.conditions.schema import OPTION, PATIENT
from tandem.engine.records.carry_forward import carried_forward
from tandem.engine.records.decision_points import at_latest_visits
from tandem.engine.records.safety import Finding, reasons
from tandem.engine.text.messages import Message, joined
from tandem.engine.therapy.methods.estimates import Estimates
from tandem.engine.therapy.methods.registry import DEFAULT
from tandem.engine.therapy.ranking.recommendation import Ranking, Recommendation
from tandem.engine.therapy.ranking.recommender import Recommender
from tandem.engine.therapy.ranking.weights import Weights

# Each row of the table has a thousand draws per aspect behind it.
ROWS_PER_BATCH = 4_000
Columns = Iterator[tuple[str, np.ndarray]]  # each by patient and option


def recommendations(
    recommender: Recommender,
    visits: pd.DataFrame,
    weights: Weights,
    method: str = DEFAULT,
    versus: str | None = None,
) -> pd.DataFrame:
    """A row per patient and option, each patient's in order of rank."""
    condition, today = recommender.condition, recommender.today
    questions = at_latest_visits(carried_forward(visits, condition), condition, today)
    size = max(1, ROWS_PER_BATCH // len(condition.options))
    batches = np.array_split(np.arange(len(questions)), -(-len(questions) // size))
    table = pd.concat(
        _table(Recommendation(recommender, questions.take(batch), method), weights, versus)
        for batch in batches
    )
    return table.sort_values([PATIENT, "rank", OPTION], ignore_index=True)


def _table(found: Recommendation, weights: Weights, versus: str | None) -> pd.DataFrame:
    condition, patients = found.condition, found.questions.rows[PATIENT]
    ranking, options = found.ranking(weights), list(condition.options)

    @cache
    def in_words(findings: tuple[Finding, ...], gaps: tuple[Message, ...]) -> str:
        return joined([*reasons(findings, condition), *gaps])

    columns = {
        PATIENT: np.repeat(patients.to_numpy(), len(options)),
        OPTION: options * len(patients),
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
    for name, values in chain(
        _estimates(found), _comparison(found, weights, ranking, versus), _sources(found)
    ):
        # An aspect's key can be anything, and no column may overwrite another.
        free_name = next(name + "_" * n for n in count() if name + "_" * n not in columns)
        columns[free_name] = np.broadcast_to(values, ranking.fit.shape).ravel()
    return pd.DataFrame(columns)


def _estimates(found: Recommendation) -> Columns:
    for key, estimates in found.answers.estimates.items():
        yield from _with_interval(key, estimates)
        yield f"{key}_n", found.answers.patients[key]
        yield f"{key}_missing", found.unknown_outcomes[key]


def _comparison(
    found: Recommendation, weights: Weights, ranking: Ranking, versus: str | None
) -> Columns:
    places = found.versus(versus)
    yield "versus", np.array(list(found.condition.options))[places, None]
    for key, difference in found.differences(places).items():
        yield from _with_interval(f"{key}_diff", difference)
    certainty = found.certainty(weights, ranking) if found.has_posterior else None
    yield "chance_first", certainty.chance_first if certainty else np.array(np.nan)
    yield "verdict", certainty.verdicts[:, None] if certainty else np.array("")


def _sources(found: Recommendation) -> Columns:
    for key, estimates in found.answers.estimates.items():
        backing = found.answers.backing.get(key)
        sources = backing.sources(found.answers.patients[key]) if backing else "records"
        yield f"{key}_source", np.where(np.isnan(estimates.value), "", sources)


def _with_interval(name: str, estimates: Estimates) -> Columns:
    yield name, estimates.value
    yield f"{name}_low", estimates.low
    yield f"{name}_high", estimates.high
