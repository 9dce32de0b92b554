"""Brings together what a file spreads over a patient's rows, as REDCap's events and forms do."""

import re

import pandas as pd

from tandem.engine.conditions.aspects import Aspect
from tandem.engine.conditions.durations import duration_problem, whole_days
from tandem.engine.conditions.schema import (
    DATE,
    OPTION,
    PATIENT,
    SITE,
    STOP_DATE,
    STOP_REASON,
    Condition,
)
from tandem.engine.records.carry_forward import carried_values
from tandem.engine.records.courses import is_course_start, result_window

UNIT_LETTERS = {"d": "day", "w": "week", "m": "month", "y": "year"}


def gathered(
    rows: pd.DataFrame, parts: pd.DataFrame, condition: Condition
) -> tuple[pd.DataFrame, list[str]]:
    """A row per day, in which each choice of treatment has all that was known before it."""
    rows = rows.copy()
    by_event = rows[DATE].groupby([rows[PATIENT], parts["event"]])
    rows[DATE] = rows[DATE].fillna(
        by_event.transform("first").where(
            (by_event.transform("nunique") == 1) & (parts["event"] != "")
        )
    )
    # A row without a date keeps its place after the row above it.
    order = rows.assign(**{DATE: rows[DATE].groupby(rows[PATIENT]).ffill()})
    rows = rows.loc[order.sort_values([PATIENT, DATE], na_position="first", kind="stable").index]
    parts, types = parts.loc[rows.index], rows.dtypes
    rows, notes = _without_undated_repeats(rows, parts, condition)
    rows, more = _one_row_per_day(
        _without_undated_forms(rows, parts["event"], condition), condition
    )
    return _with_known_attributes(rows.astype(types), condition), notes + more


def _without_undated_repeats(
    rows: pd.DataFrame, parts: pd.DataFrame, condition: Condition
) -> tuple[pd.DataFrame, list[str]]:
    is_repeat = (
        rows[DATE].isna() & (parts["instance"] != "") & rows.filter([OPTION]).isna().all(axis=1)
    )
    keys = [
        key
        for key in _attributes(rows, condition)
        if key != SITE and rows.loc[is_repeat, key].notna().any()
    ]
    note = f"Left out of repeating forms with no date to show they came first: {', '.join(keys)}"
    return rows.assign(**{key: rows[key].mask(is_repeat) for key in keys}), [note] * bool(keys)


def _is_the_periods(events: pd.Series, aspect: Aspect) -> bool:
    """Whether results without a date come from one event, whose name gives no other time."""
    if events.nunique() != 1:
        return events.empty
    name = re.sub(
        r"\b(m|w|d|y) ?(?=\d)",
        lambda unit: f"{UNIT_LETTERS[unit[1]]} ",
        events.iloc[0].lower().replace("_", " "),
    )
    days = 0 if duration_problem(name) else whole_days(name)
    return not (days and aspect.period_days) or abs(days - aspect.period_days) <= aspect.window_days


def _results(rows: pd.DataFrame, condition: Condition) -> list[str]:
    return [key for key in (STOP_DATE, STOP_REASON, *condition.result_keys) if key in rows]


def _attributes(rows: pd.DataFrame, condition: Condition) -> list[str]:
    return [key for key in (SITE, *condition.attributes) if key in rows]


def _without_undated_forms(
    rows: pd.DataFrame, events: pd.Series, condition: Condition
) -> pd.DataFrame:
    """Their attributes go to the next row that stays, and their results to the treatment's.

    A form that belongs to no event stands first, whenever it was filled in.
    """
    patients, labels = rows[PATIENT], rows.index.to_series()
    is_treated = rows[OPTION].notna() if OPTION in rows else rows[DATE].notna()
    stays = rows[DATE].notna() | is_treated
    stays |= ~stays.groupby(patients).transform("any") & ~patients.duplicated()
    anchors = labels.where(is_treated | (stays & ~is_treated.groupby(patients).transform("any")))
    only = anchors.groupby(patients).transform("first")
    if OPTION in rows:
        only = only.where(rows[OPTION].groupby(patients).transform("nunique") <= 1)
    treatment = anchors.groupby(patients).ffill().fillna(only.where(events == ""))
    results = _results(rows, condition)
    # A result that fits no one treatment stays, and is then reported for its missing date.
    stays |= treatment.isna() & rows[results].notna().any(axis=1)
    for key, aspect in condition.untimed_aspects.items():
        if key in rows and not _is_the_periods(
            events[has_it := ~stays & rows[key].notna()], aspect
        ):
            stays |= has_it
    groups = treatment.mask(stays).fillna(-1 - labels)
    differs = rows[results].groupby(groups).transform("nunique") > 1
    stays |= (differs & rows[results].notna()).any(axis=1)
    forms, kept = rows[~stays], rows[stays].copy()
    following = labels.where(stays).groupby(patients).bfill()
    for keys, targets in ((results, treatment), (_attributes(rows, condition), following)):
        moved = forms[keys].groupby(targets[~stays]).last()
        for key in keys:
            brought = moved[key].set_axis(moved.index.astype(int)).reindex(kept.index)
            # Of two results, the one on the treatment's own row is from before it.
            first, second = (brought, kept[key]) if key in results else (kept[key], brought)
            kept[key] = first.fillna(second)
    return kept


def _one_row_per_day(rows: pd.DataFrame, condition: Condition) -> tuple[pd.DataFrame, list[str]]:
    """Rows that disagree about a treatment or a result stay apart, and are refused as repeats."""
    if not rows.duplicated([PATIENT, DATE]).any():
        return rows, []
    days = rows.groupby([PATIENT, DATE], dropna=False, sort=False)
    differs = days.transform("nunique") > 1
    attributes = _attributes(rows, condition)
    can_join = ~differs.drop(columns=attributes).any(axis=1)
    joined = rows.fillna(days.transform("first")[can_join])
    repeated = [key for key in attributes if differs.loc[can_join, key].any()]
    note = f"Measured more than once on a day, so the first value is taken: {', '.join(repeated)}"
    return joined[~(can_join & rows.duplicated([PATIENT, DATE]))], [note] * bool(repeated)


def _with_known_attributes(rows: pd.DataFrame, condition: Condition) -> pd.DataFrame:
    if OPTION not in rows:
        return rows
    rows, keys = rows.copy(), _attributes(rows, condition)
    is_treated = rows[OPTION].notna() & rows[PATIENT].notna()
    choices_before = is_treated.groupby(rows[PATIENT]).cumsum() - is_treated
    recorded = rows.copy()
    for number, choices in rows[is_treated].groupby(choices_before[is_treated]):
        earlier = recorded[(choices_before <= number) & ~rows.index.isin(choices.index)]
        earlier = earlier[earlier[PATIENT].isin(choices[PATIENT])]
        if earlier.empty:
            continue
        known = carried_values(earlier, choices.set_index(PATIENT)[DATE], condition)
        if number == 0:  # all that was measured before the first treatment is its baseline
            known = known.combine_first(earlier.groupby(PATIENT)[keys].last())
        known = known.reindex(choices[PATIENT]).set_axis(choices.index)
        for key in known.columns[known.notna().any()]:
            rows[key] = rows[key].fillna(known[key])
    return rows


def results_on_first_rows(
    visits: pd.DataFrame, condition: Condition
) -> tuple[pd.DataFrame, list[str]]:
    """Moves each course's result from its follow-up to the row that started it."""
    visits, notes = visits.copy(), []
    treated = visits[visits[OPTION].notna()]
    starts = treated.index[is_course_start(treated)]
    labels = visits.index.to_series()
    course = labels.where(labels.isin(starts)).groupby(visits[PATIENT]).ffill()
    # What is found on the day of a switch came of the treatment before it.
    course = course.groupby(visits[PATIENT]).shift()
    started = visits[DATE].reindex(course).set_axis(visits.index)
    first_starts = starts[course[starts].isna()]
    for key, aspect in condition.untimed_aspects.items():
        later = visits[[key, DATE]].assign(course=course).dropna(subset=[key, "course"])
        own = visits.loc[first_starts, key].dropna()
        if later.empty or (later.index.isin(starts).all() and len(own) > len(first_starts) / 2):
            continue  # every result stands beside its own treatment
        if own.index.isin(later["course"]).sum() > len(own) / 2:
            visits.loc[own.index, key] = None
            notes.append(
                f"{aspect.label!r} on the day of the first treatment is no result, and is left out "
                f"for {len(own):,} patients."
            )
        opens, ideal, closes = result_window(started[later.index], aspect)
        is_final = later[key].map(aspect.is_final_early).astype(bool) & ~(later[DATE] > closes)
        is_timely = ~((later[DATE] < opens) | (later[DATE] > closes)) | (not aspect.period_days)
        ranked = later.assign(late=~is_final, off=(later[DATE] - ideal).abs())[is_timely | is_final]
        best = ranked.sort_values(["late", "off"], kind="stable").drop_duplicates("course")
        visits.loc[later.index, key] = None
        visits[key] = visits[key].fillna(best.set_index(best["course"].astype(int))[key])
        if missed := visits.loc[later["course"].unique().astype(int), key].isna().sum():
            notes.append(
                f"{aspect.label!r} does not count for {missed:,} courses, as it was recorded more "
                f"than {aspect.window_days} days from {aspect.period}. Its window can be widened."
            )
    return visits, notes
