"""The texts of a condition that a patient can come to see, and so needs in their language."""

from tandem.engine.conditions.durations import count_and_unit
from tandem.engine.conditions.schema import Condition


def patient_texts(condition: Condition) -> list[str]:
    texts = [condition.title, condition.about, condition.decision, *condition.questions]
    texts += [condition.responsible, condition.provenance, *condition.history_only.values()]
    for aspect in condition.aspects.values():
        texts += [aspect.label, aspect.priority or "", aspect.phrase or "", aspect.opposite or ""]
        texts += [
            *aspect.levels,
            aspect.unit,
            "" if count_and_unit(aspect.period) else aspect.period,
        ]
    for fact in condition.facts.values():
        texts += [fact.label, fact.priority or "", *fact.levels]
    for option in condition.options.values():
        texts += [option.label, option.route, option.dosing, option.monitoring]
        texts += [option.side_effects, option.daily_life]
    tested = {key for rule in condition.rules.values() for key in (*rule.when, rule.named_in)}
    for key, attribute in condition.attributes.items():
        texts += [
            attribute.label,
            *[attribute.group, attribute.unit, *attribute.levels] * (key in tested),
        ]
    texts += [rule.reason for rule in condition.rules.values()]
    return [text for text in dict.fromkeys(texts) if any(letter.isalpha() for letter in text)]
