"""Estimates and criteria in the words of the shared screen."""

from dataclasses import replace

import numpy as np

from tandem.engine.conditions.aspects import Aspect, Band, EventAspect
from tandem.engine.conditions.schema import Fact
from tandem.engine.records.decision_points import DecisionPoints
from tandem.engine.text import wording
from tandem.engine.text.messages import say
from tandem.engine.therapy.consultation.comparison import Criterion, Difference, Figure
from tandem.engine.therapy.evidence.grading import grade
from tandem.engine.therapy.explanation.time_axis import time_axis
from tandem.engine.therapy.ranking.differences import differences
from tandem.engine.therapy.ranking.recommender import Recommender

# Unknown outcomes are mentioned beside the head count from this share of an option's patients.
MANY_UNKNOWN = 0.1


def figures(
    recommender: Recommender, question: DecisionPoints, key: str, band: Band | None
) -> dict[str, Figure]:
    """Per option that has one: the share in the band or, without a band, the expected number."""
    aspect, found = (
        recommender.condition.aspects[key],
        recommender.pooled.estimate(key, question, band),
    )
    shares = {
        level.label: recommender.pooled.estimate(key, question, level).value[0]
        for level in aspect.shown_levels
    }
    backing, counted = (
        recommender.pooled.backing(key, band),
        recommender.training.support[key].patients,
    )
    result, counted = {}, backing.counted(counted) if backing else counted
    for column, option in enumerate(recommender.condition.options):
        value, low, high = (float(part[0, column]) for part in (found.value, found.low, found.high))
        if np.isnan(value):
            continue
        counts = wording.adding_to_100([share[column] for share in shares.values()])
        levels = dict(zip(shares, counts, strict=True))
        if band:
            is_rounded = band.label in levels and 0.01 <= value <= 0.99
            text = f"{levels[band.label]} in 100" if is_rounded else wording.in_100(value)
            interval = wording.span(wording.count_in_100(low), wording.count_in_100(high))
        else:
            text = wording.with_unit(aspect.figure(value), aspect.unit)
            interval = wording.span(aspect.figure(low), aspect.figure(high))
        patients, trials = int(counted[column]), int(backing.trials[column]) if backing else 0
        unknown = int(recommender.training.unknown_outcomes[key][column])
        is_many = unknown >= MANY_UNKNOWN * (patients + unknown)
        counts_of = {"patients": patients, "unknown": unknown * is_many}
        if recommender.training.trials:
            room = 2 * np.sqrt(max(value * (1 - value), 0.01)) if band else aspect.width
            width = (high - low) / room
            certainty = _grade(recommender, key, option, width, patients, trials)
            basis = say("trials.basis", **counts_of, trials=trials, grade=certainty)
        else:
            basis, certainty = say("evidence.basis", **counts_of), ""
        shown = Figure(value, low, high, bool(band), patients, unknown, text, interval, basis)
        result[option] = replace(shown, levels=levels, trials=trials, grade=certainty)
    return result


def _grade(
    recommender: Recommender, key: str, option: str, width: float, patients: int, trials: int
) -> str:
    evidence, model = recommender.training.trials, recommender.pooled.model(key)
    if not (trials and evidence and model):
        return grade(width, patients, 0, 0, recommender.condition.randomised, False)
    network, place = evidence.networks[key], list(recommender.condition.options).index(option)
    is_disputed = option in network.disputed or bool(model.conflicts[place])
    return grade(width, patients, trials, network.patients[option], True, is_disputed)


def with_differences(
    aspect: Aspect,
    shown: dict[str, Figure],
    options: list[str],
    draws: np.ndarray | None,
    versus: str,
) -> dict[str, Figure]:
    """`shown` are the aspect's quoted figures, and `draws` theirs."""
    if versus not in shown:
        return shown
    values = np.array([[shown[key].value if key in shown else np.nan for key in options]])
    found = differences(values, draws, np.array([options.index(versus)]))
    result = dict(shown)
    for key in shown.keys() - {versus}:
        value, low, high = (float(part[0, options.index(key)]) for part in vars(found).values())
        # Of the rounded figures, so that it is what a reader gets by subtracting them.
        amount = _rounded(aspect, shown[key]) - _rounded(aspect, shown[versus])
        ends = min(low * aspect.display_factor, amount), max(high * aspect.display_factor, amount)
        words = _difference_words(aspect, amount, *ends)
        result[key] = replace(shown[key], difference=Difference(value, low, high, *words))
    return result


def _rounded(aspect: Aspect, figure: Figure) -> float:
    if figure.levels:
        return next(iter(figure.levels.values()))
    digits = wording.decimals(aspect.width * aspect.display_factor)
    return round(figure.value * aspect.display_factor, digits)


def _difference_words(aspect: Aspect, *amounts: float) -> tuple[str, str]:
    scale, is_share = aspect.width * aspect.display_factor, aspect.quoted_band is not None
    value, low, high = (
        (int(np.sign(round(amount, wording.decimals(scale)))), wording.rounded(abs(amount), scale))
        for amount in amounts
    )
    down, up = (say(f"difference.{word}", is_share=is_share) for word in ("down", "up"))
    step = wording.rounded(10 ** -wording.decimals(scale), scale)
    return (
        say(
            "difference.value",
            sign=value[0],
            size=value[1],
            down=down,
            up=up,
            is_share=is_share,
            unit=aspect.unit,
        ),
        say("difference.interval", sign=value[0], low=low, high=high, down=down, up=up, step=step),
    )


def criterion(key: str, item: Aspect | Fact) -> Criterion:
    if isinstance(item, Fact):
        worst, *_, best = map(wording.state, item.levels)
        heading, period, is_harm = item.label, "", False
        levels = list(map(wording.state, item.levels[::-1]))
    else:
        band, (worst, best, _), is_harm = item.quoted_band, item.scale_words, item.is_harm
        heading = item.label if item.likelihood == "binomial" else item.heading(band)
        period = item.when if band else say("ranking.on_average", when=item.when)
        levels = [level.label for level in item.shown_levels]
    is_fact = isinstance(item, Fact)
    scale = say("ranking.scale", worst=worst, best=best)
    scores = zip(levels or [best, worst], np.linspace(100, 0, len(levels) or 2), strict=True)
    scoring = ", ".join(f"{level} = {score:.0f}" for level, score in scores)
    return Criterion(
        key,
        item.label,
        heading,
        period,
        scale,
        item.weight,
        is_fact,
        is_harm,
        scoring,
        bool(levels) and not is_fact,
        time_axis(item)[0] if isinstance(item, EventAspect) else None,
        isinstance(item, EventAspect) and not item.weight,
    )
