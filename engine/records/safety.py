"""Applies a condition's rules. A test is true, false or unknown, and unknown is never "no"."""

import operator
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from enum import StrEnum

import numpy as np
import pandas as pd

from tandem.engine.common.names import folded
from tandem.engine.conditions.durations import whole_days
from tandem.engine.conditions.rules import (
    Bounds,
    Category,
    HistoryTest,
    Rule,
    Source,
    Test,
    tested_states,
)
from tandem.engine.conditions.schema import DATE, OPTION, STOP_DATE, STOP_REASON, Condition
from tandem.engine.conditions.variables import Attribute, list_items
from tandem.engine.records.decision_points import DecisionPoints, at_latest_visits
from tandem.engine.text import wording
from tandem.engine.text.messages import Message, say

# In this order, "and" is the minimum.
FALSE, UNKNOWN, TRUE = 0.0, 0.5, 1.0
COMPARISONS = {
    "above": operator.gt,
    "at_least": operator.ge,
    "below": operator.lt,
    "at_most": operator.le,
}
# In place of a rule's key, which cannot start with @.
UNREVIEWED = "@unreviewed"


class Mark(StrEnum):
    NONE = "none"
    CAUTION = "caution"
    CHECK = "check"
    EXCLUDED = "excluded"


@dataclass(frozen=True)
class Finding:
    rule: str
    category: Category
    source: Source
    absolute: bool
    text: str
    open_inputs: tuple[str, ...]  # where there are any, it is not known whether the rule applies

    @property
    def mark(self) -> Mark:
        if self.open_inputs or self.rule == UNREVIEWED:
            return Mark.CHECK if self.absolute else Mark.NONE
        return Mark.EXCLUDED if self.absolute else Mark.CAUTION


NOT_REVIEWED = Finding(UNREVIEWED, "approval", "local", True, say("rule.unreviewed"), ())


NEEDS_REASON = (Mark.EXCLUDED, Mark.CHECK)


def mark_of(findings: Iterable[Finding]) -> Mark:
    return max((finding.mark for finding in findings), key=list(Mark).index, default=Mark.NONE)


def reasons(findings: Iterable[Finding], condition: Condition) -> list[Message]:
    """What the findings say, the gravest first, with open questions gathered in one line."""
    texts: dict[Mark, list[Message]] = {mark: [] for mark in Mark}
    inputs: dict[Mark, dict[str, str]] = {mark: {} for mark in Mark}
    for finding in findings:
        inputs[finding.mark] |= {
            key: condition.attributes[key].label for key in finding.open_inputs
        }
        if not finding.open_inputs:
            texts[finding.mark].append(Message(f"rule.{finding.mark}", text=finding.text))
    absolute = list(inputs[Mark.CHECK].values())
    relative = [label for label in inputs[Mark.NONE].values() if label not in absolute]
    lines = [*texts[Mark.EXCLUDED], *texts[Mark.CHECK]]
    lines += [Message("rule.open", inputs=absolute)] * bool(absolute) + texts[Mark.CAUTION]
    if relative and not texts[Mark.EXCLUDED]:
        lines.append(Message("rule.open_caution", inputs=relative))
    return list(dict.fromkeys(lines))


def applies(condition: Condition, key: str, rows: pd.DataFrame) -> np.ndarray:
    """Whether an attribute is worth asking about, given what its `only_if` looks at."""
    return _all_hold(condition.attributes[key].only_if, rows, condition) != FALSE


def findings_for(
    condition: Condition, visits: pd.DataFrame, today: date
) -> dict[str, list[Finding]]:
    """Per option, for one patient as they are at the last of `visits`."""
    return apply_rules(condition, at_latest_visits(visits, condition, today))[0]


def apply_rules(condition: Condition, questions: DecisionPoints) -> list[dict[str, list[Finding]]]:
    """For each question, each option's findings."""
    rows = _as_rules_see_them(questions.rows, condition)
    records = rows.to_dict("records") if condition.rules else []
    found = [
        {
            key: [] if option.reviewed is not False else [NOT_REVIEWED]
            for key, option in condition.options.items()
        }
        for _ in range(len(rows))
    ]
    for name, rule in condition.rules.items():
        truth = _truth(rule, rows, questions, condition)
        targets = [
            (absolute, source, condition.options_touched(names, rule.spares))
            for absolute, source, names in rule.targets()
        ]
        for row in np.flatnonzero(truth.max(axis=1, initial=FALSE) > FALSE):
            inputs = [*rule.when, *filter(None, [rule.named_in])]
            unknown = tuple(key for key in inputs if pd.isna(records[row][key]))
            text = rule.reason if unknown else _in_words(rule, records[row], condition)
            touched = {
                key for key, holds in zip(condition.options, truth[row], strict=True) if holds
            }
            for absolute, source, options in targets:
                finding = Finding(name, rule.category, source, absolute, text, unknown)
                for option in touched & options:
                    found[row][option].append(finding)
                touched -= options  # absolute comes first, and wins
    return found


def rule_truth(condition: Condition, name: str, questions: DecisionPoints) -> pd.DataFrame:
    """A row per question, and a column per option that the rule names."""
    rule, rows = condition.rules[name], _as_rules_see_them(questions.rows, condition)
    truth = pd.DataFrame(_truth(rule, rows, questions, condition), columns=list(condition.options))
    named = condition.options_touched(
        [n for *_, names in rule.targets() for n in names], rule.spares
    )
    return truth[[key for key in condition.options if key in named]]


def _as_rules_see_them(given: pd.DataFrame, condition: Condition) -> pd.DataFrame:
    rows = given.copy()
    for key, attribute in condition.attributes.items():
        if attribute.only_if:
            moot = rows[key].isna() & ~applies(condition, key, given)
            rows[key] = rows[key].mask(moot, attribute.absent)
    return rows


def _truth(
    rule: Rule, rows: pd.DataFrame, questions: DecisionPoints, condition: Condition
) -> np.ndarray:
    """A row per question and a column per option."""
    truth = np.tile(_all_hold(rule.when, rows, condition)[:, None], len(condition.options))
    truth[~_history_holds(rule.history, questions, condition)] = FALSE
    if rule.named_in:
        attribute = condition.attributes[rule.named_in]
        for column, key in enumerate(condition.options):
            parts = condition.parts_of(key)
            names = {
                folded(name) for part in parts for name in (part, condition.options[part].label)
            }
            names |= {brand for brand, drug in condition.brand_owners.items() if drug in parts}
            levels = tuple(level for level in attribute.levels if folded(level) in names)
            named = _holds(levels, rows[rule.named_in], attribute) if levels else FALSE
            truth[:, column] = np.minimum(truth[:, column], named)
    return truth


def _history_holds(
    test: HistoryTest, questions: DecisionPoints, condition: Condition
) -> np.ndarray:
    """By question and option. The history on record is taken to be complete."""
    earlier = questions.earlier
    holds = np.ones((len(questions), len(condition.options)), dtype=bool)

    def total(options: set[str], amounts: pd.Series | float = 1.0) -> np.ndarray:
        names = [
            name
            for name in earlier[OPTION].unique()
            if options.intersection(condition.parts_of(name))
        ]
        return np.bincount(earlier["point"], earlier[OPTION].isin(names) * amounts, len(questions))

    if test.tried:
        holds[total(condition.options_named(test.tried)) == 0] = False
    if test.longer_than:
        today = questions.rows[DATE].iloc[earlier["point"]].set_axis(earlier.index)
        days = (earlier[STOP_DATE].fillna(today) - earlier[DATE]).dt.days.fillna(0)
        holds[total(condition.options_named(test.tried), days) <= whole_days(test.longer_than)] = (
            False
        )
    if test.never:
        holds[total(condition.options_named(test.never)) > 0] = False
    same_option = [questions.results[test.failed] == 0] if test.failed else []
    same_option += [earlier[STOP_REASON].isin(test.stopped_for)] if test.stopped_for else []
    for counted in same_option:
        holds &= np.column_stack([total({key}, counted) > 0 for key in condition.options])
    return holds


def _all_hold(tests: Mapping[str, Test], rows: pd.DataFrame, condition: Condition) -> np.ndarray:
    results = [_holds(test, rows[key], condition.attributes[key]) for key, test in tests.items()]
    return np.min([np.full(len(rows), TRUE), *results], axis=0)


def _holds(test: Test, values: pd.Series, attribute: Attribute) -> np.ndarray:
    if isinstance(test, Bounds):
        limits = test.model_dump(exclude_none=True)
        holds = np.all([COMPARISONS[name](values, limit) for name, limit in limits.items()], axis=0)
    elif attribute.type == "list":
        wanted = set(tested_states(test))
        holds = values.isin(
            [text for text in values.dropna().unique() if wanted & {*list_items(text)}]
        )
    else:
        holds = values.isin(tested_states(test))
    return np.where(values.isna(), UNKNOWN, holds)


def _in_words(rule: Rule, patient: Mapping, condition: Condition) -> str:
    """The rule's reason, with those of the patient's values that it does not already spell out."""
    details = []
    for key, test in rule.when.items():
        attribute, value = condition.attributes[key], patient[key]
        if attribute.type == "list":
            details += [item for item in list_items(value) if item in tested_states(test)]
        elif len(tested_states(test)) != 1:
            details.append(f"{attribute.label}: {wording.value_text(value, attribute)}")
    return f"{rule.reason} ({', '.join(details)})" if details else rule.reason
