"""Estimates and criteria in the words of the shared screen."""

import numpy as np

from tandem.engine import wording
from tandem.engine.conditions.schema import Fact
from tandem.engine.conditions.variables import NO, Aspect
from tandem.engine.therapy.bands import Band, bands, quoted_band
from tandem.engine.therapy.comparison import Criterion, Figure
from tandem.engine.therapy.recommender import Recommender
from tandem.engine.therapy.situations import Situations

# Unknown outcomes are mentioned beside the head count from this share of an option's patients.
MANY_UNKNOWN = 0.1


def figures(
    recommender: Recommender, question: Situations, key: str, band: Band | None
) -> dict[str, Figure]:
    """Per option that has one: the share in the band or, without a band, the expected number."""
    aspect = recommender.condition.aspects[key]
    found = (
        recommender.pooled.share(key, question, band)
        if band
        else recommender.pooled.estimate(key, question)
    )
    width = aspect.ends[1] - aspect.ends[0]
    result = {}
    for column, option in enumerate(recommender.condition.options):
        value, low, high = (float(part[0, column]) for part in (found.value, found.low, found.high))
        if np.isnan(value):
            continue
        if band:
            text = wording.in_100(value)
            interval = wording.span(wording.count_in_100(low), wording.count_in_100(high))
        else:
            text = wording.with_unit(wording.rounded(value, width), aspect.unit)
            interval = wording.span(wording.rounded(low, width), wording.rounded(high, width))
        patients = int(recommender.past.support[key].patients[column])
        unknown = int(recommender.past.unknown_outcomes[key][column])
        basis = wording.head_count(patients)
        if unknown >= MANY_UNKNOWN * (patients + unknown):
            basis += f", {wording.people(unknown)} unknown"
        result[option] = Figure(
            value, low, high, bool(band), patients, unknown, text, interval, basis
        )
    return result


def criterion(key: str, item: Aspect | Fact, weight: float) -> Criterion:
    if isinstance(item, Fact):
        scale = f"from {wording.state(item.levels[0])} to {wording.state(item.levels[-1])}"
        return Criterion(
            key, item.label, item.label, "", scale, weight, is_fact=True, is_harm=False
        )
    heading, period = item.label, when(item)
    if item.type == "number":
        worst, best = (wording.value_text(end, item) for end in item.ends)
        period = f"on average, {period}"
    elif item.type == "flag":
        worst, best = ("everyone", "no one") if item.better == NO else ("no one", "everyone")
    else:
        worst, best = bands(item)[0].label, bands(item)[-1].label
        heading = band_heading(item, quoted_band(item))
    scale = f"from {worst} to {best}"
    return Criterion(key, item.label, heading, period, scale, weight, False, item.better == NO)


def priority_label(item: Aspect | Fact) -> str:
    """An answer to "What matters most to you?"."""
    is_harm = isinstance(item, Aspect) and item.better == NO
    return item.priority or (f"Avoid: {item.label}" if is_harm else item.label)


def band_heading(aspect: Aspect, band: Band | None) -> str:
    return f"{aspect.label}: {band.label}" if band else aspect.label


def when(aspect: Aspect) -> str:
    if not aspect.period[0].isdigit():
        return aspect.period
    return f"{'within' if aspect.type == 'flag' and aspect.better == NO else 'at'} {aspect.period}"
