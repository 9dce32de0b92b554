"""Why a column should probably not be a predictor. Above all, it may have come after the choice."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from tandem.engine.conditions.variables import YES
from tandem.engine.io.onboarding.columns import GAINS, HARMS, MOST_LEVELS, Column
from tandem.engine.io.tables.cells import FLAG_SPELLINGS, code_forms

IDENTIFYING = (
    r"\w*name|id|mrn|nhs|ssn|insurance|\w*phone|e?mail|address|street|zip|postcode|\w*birth\w*|dob"
    r"|initials|rownames|pid|seq ?no|^subject$"
)
TIME_UNIT = r"min|h|hours?|d|days?|w|wks?|weeks?|m|mo|mths?|months?|y|yrs?|years?"
AFTERWARDS = (
    rf"{HARMS}|{GAINS}|second|outcome|result|follow ?up|fu|after|post|change|discharge|final|recur"
    rf"|bleed\w*|(week|wk|month|day|visit) ?[1-9]\d*|(?!protime)\w{{0,4}}time|surv\w*|cens\w*"
    rf"|(disease|event) free|(?<!last )(?<!past )(?<!previous )[1-9]\d* ?({TIME_UNIT})$"
    rf"|[a-z]+[1-9]\d*({TIME_UNIT})"
)
BEFOREHAND = r"baseline|base|pre|prior|previous|before|history|initial|bl"
FEWEST_ROWS = 20
# Little that is known beforehand tells an outcome this well.
STRONGEST_CORRELATION, HIGHEST_AUC = 0.85, 0.88
UNLIKELY = 0.001


@dataclass(frozen=True)
class Context:
    """What the user has said about the other columns."""

    outcomes: list[Column]
    patients: int
    treatment: Column | None = None
    follow_up: Collection[Column] = ()  # the lengths of time beside the events
    of_events: Collection[str] = ()  # headers that seem to belong to an event
    randomised: bool = False
    headers: Sequence[str] = ()  # all of the table's, in order


def concern(column: Column, context: Context) -> str:
    """Empty if nothing speaks against it."""
    is_one_each = len(column.values) >= max(10, 0.8 * context.patients)
    is_code = is_one_each and column.texts.dropna().str.fullmatch(r"\d[\d -]{4,}|.*[^\W\d].*").all()
    if (
        column.definition.is_unnamed
        or column.named(IDENTIFYING)
        or (is_code and column.type != "date")
    ):
        return "Looks like an identifier"
    if unusable := {"date": "A date", "text": "Free text, or one value only", "empty": "Empty"}.get(
        column.type
    ):
        return unusable
    if len(column.values) < 2:
        return "Free text, or one value only"
    is_named_early = column.named(BEFOREHAND) or column.definition.is_baseline
    heading = Column(column.definition.section, column.texts)
    if (
        column.header in context.of_events
        or column.definition.is_later
        or (not is_named_early and (column.named(AFTERWARDS) or heading.named(AFTERWARDS)))
    ):
        return "Looks like it is known only after the treatment"
    if context.treatment and _follows_treatment(column, context.treatment, context.randomised):
        return "Its values follow the treatment, as a dose or an effect does"
    if any(_ends_within(column, time) for time in context.follow_up):
        return "Its values look like times within the follow-up"
    if any(_tells(column, outcome, is_named_early) for outcome in context.outcomes):
        return "Its values or its gaps give an outcome away"
    if not is_named_early and _stands_among_results(column, context):
        return "Stands among the results, after the patient’s details"
    if column.texts.notna().mean() < 0.1:
        return "Known for very few rows"
    return ""


def _stands_among_results(column: Column, context: Context) -> bool:
    """Most tables give the patient first and the results last. Some open with the results."""
    places = {header: place for place, header in enumerate(context.headers)}
    first = min((places.get(outcome.header, 0) for outcome in context.outcomes), default=0)
    return first >= max(5, 0.4 * len(places)) and places[column.header] > first


def _follows_treatment(column: Column, treatment: Column, randomised: bool) -> bool:
    arms = treatment.texts.str.lower()
    arms = arms.where(arms.groupby(arms).transform("size") >= FEWEST_ROWS / 2)
    if arms.nunique() < 2:
        return False
    groups = _grouped(column).where(column.texts.notna(), "@gap")
    counts = arms.groupby([arms, groups]).size().unstack(fill_value=0)
    if counts.shape[1] < 2:
        return False
    chance = stats.chi2_contingency(counts).pvalue
    # One arm has a single value, which most patients of the other arms lack.
    shares, totals = counts.div(counts.sum(axis=1), axis=0), counts.sum(axis=1)
    elsewhere = (counts.sum() - counts).div(totals.sum() - totals, axis=0)
    is_marker = ((shares >= 0.98) & (elsewhere < 0.5)).any(axis=None)
    return bool(chance < UNLIKELY and (randomised or is_marker))


def _ends_within(column: Column, time: Column) -> bool:
    """It never exceeds the follow-up, though paired at random it often would."""
    both = pd.concat([column.as_numbers, time.as_numbers], axis=1).dropna().to_numpy()
    if column.type != "number" or len(both) < FEWEST_ROWS or len(column.values) < 10:
        return False
    own, limit = both.T
    by_chance = np.searchsorted(np.sort(limit), own).sum() / len(own)
    # Those with a short follow-up had no time for it, and lack it.
    if (own <= limit).all() and _gaps_tell(column, time.as_numbers):
        return True
    return bool(
        stats.poisson.cdf((own > limit).sum(), by_chance / 2) < 0.05 and (own > limit).mean() < 0.02
    )


def _tells(column: Column, outcome: Column, is_named_early: bool) -> bool:
    gaps, lost = column.texts.isna(), outcome.texts.isna()
    # Whoever left before the outcome was measured lacks all later values too.
    if (
        not is_named_early
        and lost.any()
        and gaps[lost].all()
        and gaps.mean() ** lost.sum() < 0.01 * (lost.sum() >= 3)
    ):
        return True
    known = ~gaps & ~lost
    if known.sum() < FEWEST_ROWS:
        return False
    result = _scores(outcome, None)[known]
    if result.nunique() < 2:
        return False
    if not is_named_early and _gaps_tell(column, _scores(outcome, None)):
        return True
    values = _scores(column, result)[known]
    if values.nunique() < 2:
        return False
    correlation = abs(values.corr(result, method="spearman"))
    # The outcome measured again: like it, and lacking for those who had left by then or left later.
    drops_out = gaps[lost].all() and gaps.mean() > lost.mean() + 0.1
    if drops_out and correlation > 0.5 and not is_named_early:
        return True
    if is_named_early or result.nunique() > 2:
        return bool(correlation > (0.98 if is_named_early else STRONGEST_CORRELATION))
    sides = [side.dropna() for _, side in values.groupby(result)]
    test = stats.mannwhitneyu(*sides)
    auc = test.statistic / len(sides[0]) / len(sides[1])
    return bool(test.pvalue < UNLIKELY and max(auc, 1 - auc) > HIGHEST_AUC)


def _gaps_tell(column: Column, scores: pd.Series) -> bool:
    gaps = column.texts.isna()
    without, having = scores[gaps].dropna(), scores[~gaps].dropna()
    if min(len(without), len(having)) < FEWEST_ROWS / 2:
        return False
    test = stats.mannwhitneyu(without, having)
    return bool(
        test.pvalue < UNLIKELY and abs(test.statistic / len(without) / len(having) - 0.5) > 0.2
    )


def _grouped(column: Column) -> pd.Series:
    if column.type == "number" and len(column.values) > 4:
        values = column.as_numbers
        return (values.rank(method="min", pct=True) * 4).clip(upper=3.9).floordiv(1).astype("str")
    return column.texts.str.lower()


def _scores(column: Column, result: pd.Series | None) -> pd.Series:
    """Levels have no size, so each scores as its patients' mean result, where that is given."""
    if column.type == "number":
        return column.as_numbers
    texts = column.texts.str.lower()
    if column.type == "flag":
        meanings = {
            text: FLAG_SPELLINGS.get(code_forms(text)[1]) == YES for text in texts.dropna().unique()
        }
        return _mapped(texts, meanings)
    if result is not None and len(column.values) <= min(MOST_LEVELS, len(result) / 8):
        return _mapped(texts, result.rank().groupby(texts).mean().to_dict())
    return _mapped(texts, {level.lower(): n for n, level in enumerate(column.levels)})


def _mapped(texts: pd.Series, sizes: Mapping[str, float]) -> pd.Series:
    places, distinct = pd.factorize(texts)
    found = np.array([*(sizes.get(text, np.nan) for text in distinct), np.nan], float)
    return pd.Series(found[places], texts.index)
