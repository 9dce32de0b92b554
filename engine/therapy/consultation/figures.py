"""Estimates and criteria in the words of the shared screen."""

import numpy as np

from tandem.engine.conditions.aspects import Aspect, Band
from tandem.engine.conditions.schema import Fact
from tandem.engine.records.decision_points import DecisionPoints
from tandem.engine.text import wording
from tandem.engine.text.messages import say
from tandem.engine.therapy.consultation.comparison import Criterion, Figure
from tandem.engine.therapy.ranking.recommender import Recommender

# Unknown outcomes are mentioned beside the head count from this share of an option's patients.
MANY_UNKNOWN = 0.1


def figures(
    recommender: Recommender, question: DecisionPoints, key: str, band: Band | None
) -> dict[str, Figure]:
    """Per option that has one: the share in the band or, without a band, the expected number."""
    aspect = recommender.condition.aspects[key]
    found = (
        recommender.pooled.share(key, question, band)
        if band
        else recommender.pooled.estimate(key, question)
    )
    result = {}
    for column, option in enumerate(recommender.condition.options):
        value, low, high = (float(part[0, column]) for part in (found.value, found.low, found.high))
        if np.isnan(value):
            continue
        if band:
            text = wording.in_100(value)
            interval = wording.span(wording.count_in_100(low), wording.count_in_100(high))
        else:
            text = wording.with_unit(aspect.figure(value), aspect.unit)
            interval = wording.span(aspect.figure(low), aspect.figure(high))
        patients = int(recommender.training.support[key].patients[column])
        unknown = int(recommender.training.unknown_outcomes[key][column])
        is_many = unknown >= MANY_UNKNOWN * (patients + unknown)
        basis = say("evidence.basis", patients=patients, unknown=unknown * is_many)
        result[option] = Figure(
            value, low, high, bool(band), patients, unknown, text, interval, basis
        )
    return result


def criterion(key: str, item: Aspect | Fact) -> Criterion:
    if isinstance(item, Fact):
        worst, *_, best = map(wording.state, item.levels)
        heading, period, is_harm = item.label, "", False
    else:
        band, (worst, best, _), is_harm = item.quoted_band, item.scale_words, item.is_harm
        heading = item.label if item.likelihood == "binomial" else item.heading(band)
        period = item.when if band else say("ranking.on_average", when=item.when)
    scale = say("ranking.scale", worst=worst, best=best)
    return Criterion(
        key, item.label, heading, period, scale, item.weight, isinstance(item, Fact), is_harm
    )


def priority_label(item: Aspect | Fact) -> str:
    """An answer to "What matters most to you?"."""
    is_harm = isinstance(item, Aspect) and item.is_harm
    return item.priority or (say("ranking.avoid", label=item.label) if is_harm else item.label)
