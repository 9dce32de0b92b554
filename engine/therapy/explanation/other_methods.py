"""One patient's ranking by a chosen method, beside the one on the shared screen."""

import numpy as np
import pandas as pd

from tandem.engine.conditions.aspects import Aspect
from tandem.engine.records.safety import Mark
from tandem.engine.therapy.consultation.patient_options import PatientOptions
from tandem.engine.therapy.methods.estimates import Estimates
from tandem.engine.therapy.ranking.recommendation import Recommendation
from tandem.engine.therapy.ranking.weights import Weights

MARKS = {Mark.EXCLUDED: "Ruled out", Mark.CHECK: "Check first", Mark.CAUTION: "Caution"}


def ranking_by(
    patient_options: PatientOptions, method: str, weights: Weights
) -> tuple[pd.DataFrame, list[str]]:
    """The options that it ranks, and why the others have no place."""
    condition, recommender, shown = (
        patient_options.condition,
        patient_options.recommender,
        patient_options.compare(weights),
    )
    if not any(weights.values()):
        return pd.DataFrame(), [shown.verdict]
    found = Recommendation(recommender, patient_options.question, method)
    answers, ranking = found.answers, found.ranking(weights)
    choices, rank = [shown.choice(key) for key in condition.options], ranking.rank[0]
    columns = [
        ("Rank", pd.array(rank, "Int64")),
        ("Option", [choice.label for choice in choices]),
        ("Rules", [MARKS.get(choice.mark, "") for choice in choices]),
        ("Shared screen", pd.array([o.standing and o.standing.rank for o in choices], "Int64")),
    ]
    if answers.popularity is None:
        columns.append(("Fit", pd.array((100 * ranking.fit[0]).round(), "Int64")))
        columns += [
            (_heading(aspect), _texts(aspect, answers.estimates[key], answers.patients[key][0]))
            for key, aspect in condition.aspects.items()
        ]
    else:
        columns.append(("Times given", pd.array(answers.popularity[0], "Int64")))
    table = pd.concat([pd.Series(values, name=name) for name, values in columns], axis=1)
    left_out: dict[object, list[str]] = {}
    for unranked in (
        choice for choice, place in zip(choices, rank, strict=True) if np.isnan(place)
    ):
        why = (
            MARKS[unranked.mark]
            if unranked.mark is Mark.EXCLUDED
            else found.gaps[0][unranked.key].reasons(weights)[0]
        )
        left_out.setdefault(why, []).append(unranked.label)
    in_order = np.argsort(rank)[: np.count_nonzero(~np.isnan(rank))]
    return table.iloc[in_order], [
        f"{why}." if len(labels) == len(choices) else f"{why}: {'; '.join(labels)}."
        for why, labels in left_out.items()
    ]


def _heading(aspect: Aspect) -> str:
    unit = aspect.scale_words[2]
    return f"{aspect.label} ({unit})" if unit else aspect.label


def _texts(aspect: Aspect, found: Estimates, patients: np.ndarray) -> list[str]:
    text = aspect.figure
    return [
        "too few"
        if np.isnan(value)
        else f"{text(value)} ({text(low)} to {text(high)}; n = {count})"
        for value, low, high, count in zip(
            found.value[0], found.low[0], found.high[0], patients, strict=True
        )
    ]
