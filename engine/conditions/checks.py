"""Checks that span a condition's tables. A rule with a misspelt name would never fire."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping

from tandem.engine.common.errors import unknown_name
from tandem.engine.common.names import folded
from tandem.engine.conditions.aspects import Aspect, Derivation
from tandem.engine.conditions.durations import duration_problem, whole_days
from tandem.engine.conditions.rules import Bounds, Rule, Test, tested_states
from tandem.engine.conditions.schema import EVERY_OPTION, OTHER, Condition


def problems(condition: Condition) -> Iterator[str]:
    yield from _key_problems(condition)
    yield from _aspect_problems(condition)
    for key, attribute in condition.attributes.items():
        yield from _test_problems(f"attributes.{key}.only_if", attribute.only_if, condition)
        if attribute.only_if and attribute.absent is None:
            yield f"attributes.{key}: only_if needs a flag, a list, or a level 'none'"
    for key, option in condition.options.items():
        yield from _unknown(f"options.{key}.facts", "fact", option.facts, condition.facts)
        for name in option.facts.keys() & condition.facts.keys():
            place, levels = f"options.{key}.facts.{name}", condition.facts[name].levels
            yield from _unknown(place, "level", [option.facts[name]], levels)
    if condition.reference is not None:
        yield from _unknown("reference", "option", [condition.reference], condition.options)
    if condition.follows and condition.follows.option_as:
        taker = [condition.follows.option_as]
        yield from _unknown("follows.option_as", "attribute", taker, condition.attributes)
    for key, names in condition.groups.items():
        yield from _unknown(f"groups.{key}", "option", names, _option_names(condition))
    for key, rule in condition.rules.items():
        yield from _rule_problems(f"rules.{key}", rule, condition)


def duration_problems(condition: Condition) -> Iterator[str]:
    """These bar a file from the store. A condition that is stored with one still opens."""
    for key, aspect in condition.aspects.items():
        if problem := duration_problem(aspect.period):
            yield f"aspects.{key}.period: {problem}"
        elif aspect.window and (
            duration_problem(aspect.window) or not 0 < aspect.window_days < aspect.period_days
        ):
            yield f'aspects.{key}: window is a length such as "4 weeks", shorter than the period'
    for key, rule in condition.rules.items():
        text = rule.history.longer_than
        if text and (duration_problem(text) or not whole_days(text)):
            yield f'rules.{key}.history: longer_than is a length such as "1 year"'


def _key_problems(condition: Condition) -> Iterator[str]:
    reasons = condition.stop_reasons
    if len({folded(reason) for reason in reasons}) < max(len(reasons), 2):
        yield "stop_reasons needs at least two reasons, each listed once"
    option_keys = [*condition.options, *condition.history_only, *condition.groups]
    from_stops = condition.events.keys() - condition.recorded_events.keys()
    for keys in ([*condition.column_keys, *from_stops, *condition.facts], option_keys):
        for key in _repeated(keys):
            yield f"the key {key!r} is used twice or is reserved; rename it"
    labels = [option.label for option in condition.options.values()]
    for label in _repeated([*labels, *condition.history_only.values()]):
        yield f"options: two options have the label {label!r}"
    for header in _repeated(condition.columns.values()):
        yield f"columns: the header {header!r} is given to more than one key"
    yield from _unknown("columns", "key", condition.columns, condition.column_keys)
    yield from _unknown("codes", "key", condition.codes, condition.column_keys)
    if OTHER in condition.groups:
        yield f"groups: {OTHER!r} is reserved"


def _aspect_problems(condition: Condition) -> Iterator[str]:
    if condition.aspects and not any(aspect.weight for aspect in condition.aspects.values()):
        yield "at least one aspect needs a weight above 0"
    for key, aspect in condition.aspects.items():
        if aspect.derived:
            yield from _derivation_problems(f"aspects.{key}", aspect, aspect.derived, condition)
        if aspect.stop:
            reasons = (*aspect.stop.only, *aspect.stop.unless)
            yield from _unknown(f"aspects.{key}", "reason", reasons, condition.stop_reasons)
    for key, event in condition.events.items():
        if event.ended_by:
            others = [name for name in condition.recorded_events if name != key]
            yield from _unknown(f"aspects.{key}.ended_by", "event", [event.ended_by], others)


def _derivation_problems(
    place: str, aspect: Aspect, rule: Derivation, condition: Condition
) -> Iterator[str]:
    yield from _unknown(place, "attribute", [rule.attribute], condition.attributes)
    if not (attribute := condition.attributes.get(rule.attribute)):
        return
    if attribute.type == "number":
        if aspect.type != ("flag" if rule.has_bounds else "number"):
            yield f"{place}: a number gives a number or, with at_least or at_most, a flag"
    elif rule.measure != "value" or rule.has_bounds or {*attribute.states} != {*aspect.states}:
        yield f'{place}: this needs measure = "value" and the values of {rule.attribute}'


def _rule_problems(place: str, rule: Rule, condition: Condition) -> Iterator[str]:
    yield from _test_problems(f"{place}.when", rule.when, condition)
    named = [*rule.history.tried, *rule.history.never, *rule.spares]
    named += [name for *_, names in rule.targets() for name in names]
    yield from _unknown(place, "option", named, [*_option_names(condition), *condition.groups])
    yield from _unknown(place, "reason", rule.history.stopped_for, condition.stop_reasons)
    if rule.history.failed:
        yield from _unknown(place, "aspect", [rule.history.failed], condition.aspects)
    if rule.named_in:
        lists = [key for key, item in condition.attributes.items() if item.type == "list"]
        yield from _unknown(place, "list", [rule.named_in], lists)


def _test_problems(place: str, tests: Mapping[str, Test], condition: Condition) -> Iterator[str]:
    yield from _unknown(place, "attribute", tests, condition.attributes)
    for key, test in tests.items():
        if attribute := condition.attributes.get(key):
            if isinstance(test, Bounds) != (attribute.type == "number") or test == ():
                yield f"{place}.{key}: a number is tested with bounds, other types with values"
            else:
                yield from _unknown(
                    f"{place}.{key}", "value", tested_states(test), attribute.states
                )


def _option_names(condition: Condition) -> list[str]:
    classes = [option.drug_class for option in condition.options.values() if option.drug_class]
    return [*condition.options, *classes, EVERY_OPTION]


def _unknown(place: str, kind: str, names: Iterable[str], known: Collection[str]) -> Iterator[str]:
    return (f"{place}: {unknown_name(kind, name, known)}" for name in names if name not in known)


def _repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(map(folded, names)).items() if count > 1]
