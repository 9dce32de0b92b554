"""Whom a rule would touch, before it is saved."""

from dataclasses import dataclass

import pandas as pd

from tandem.engine.conditions.schema import DATE, OPTION, PATIENT, STOP_DATE, Condition
from tandem.engine.conditions.visits import as_visits
from tandem.engine.records.carry_forward import carried_values
from tandem.engine.records.decision_points import DecisionPoints, at_latest_visits
from tandem.engine.records.safety import TRUE, UNKNOWN, rule_truth
from tandem.engine.records.snapshot import Records


@dataclass(frozen=True)
class RulePreview:
    patients: int
    options: list[str]
    touched: list[str]
    taking_one: list[str]  # those of them whose current treatment it names
    unknown: int  # would be asked, as a value that it tests is not known


def rule_preview(records: Records, condition: Condition, name: str) -> RulePreview:
    """`condition` is that of the records, with the rule in it."""
    today = records.derived(_as_of_today)
    truth = rule_truth(condition, name, today)
    highest, ids = truth.max(axis=1), today.rows[PATIENT]
    latest = today.earlier.drop_duplicates("point", keep="last")
    current = latest[latest[STOP_DATE].isna()].set_index("point")[OPTION].reindex(truth.index)
    is_taking = pd.Series(False, truth.index)
    for option in current.dropna().unique():
        parts = truth.columns.intersection(condition.parts_of(option))
        is_taking |= (current == option) & (truth[parts] == TRUE).any(axis=1)
    return RulePreview(
        len(ids),
        [condition.option_label(key) for key in truth],
        list(ids[highest == TRUE]),
        list(ids[is_taking]),
        int((highest == UNKNOWN).sum()),
    )


def _as_of_today(records: Records) -> DecisionPoints:
    """Each patient as the form would show them at a visit tomorrow, after all that is stored."""
    visits, day = records.visits, pd.Timestamp(records.today) + pd.Timedelta(days=1)
    days = pd.Series(day, pd.Index(visits[PATIENT].unique(), name=PATIENT))
    rows = carried_values(visits, days, records.condition).assign(**{DATE: day}).reset_index()
    both = as_visits(pd.concat([visits, rows], ignore_index=True), records.condition)
    return at_latest_visits(both, records.condition, records.today)
