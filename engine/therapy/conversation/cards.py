"""The concerns, one card each, and the either-or questions that are made from them."""

from tandem.engine.conditions.aspects import FlagAspect, NumberAspect
from tandem.engine.text import wording
from tandem.engine.therapy.consultation.comparison import Comparison
from tandem.engine.therapy.consultation.patient_options import PatientOptions
from tandem.engine.therapy.conversation.content import CardCell, ConcernCard
from tandem.engine.therapy.conversation.outcomes import OutcomeWords, outcome_card
from tandem.engine.therapy.conversation.words import Words
from tandem.engine.therapy.ranking.elicitation import TradeOff


def concern_cards(
    patient_options: PatientOptions, comparison: Comparison, options: list[str], words: Words
) -> list[ConcernCard]:
    """What matters most to the patient comes first."""
    _, declared = words.gettext, [words.condition.options[key] for key in options]
    if not options:
        return []

    def card(key: str, title: str, texts: list[str]) -> list[ConcernCard]:
        cells = [CardCell(text or _("Not stated.")) for text in texts]
        return [ConcernCard(key, title, cells)] * any(texts)

    cards = []
    for item in sorted(comparison.shown_criteria, key=lambda item: -item.weight):
        if item.is_fact:
            levels = [words.state(option.facts.get(item.key, "")) for option in declared]
            cards += card(item.key, words.of(item.label), levels)
        else:
            cards.append(outcome_card(patient_options, item, options, words))
    details = {
        ("route", "dosing"): _("How it is taken"),
        ("side_effects",): _("Side effects to know of"),
        ("monitoring",): _("Check-ups"),
        ("daily_life",): _("Daily life"),
    }
    for names, title in details.items():
        texts = [[getattr(option, name) for name in names] for option in declared]
        cards += card(
            f"@{names[0]}", title, [" · ".join(map(words.of, filter(None, t))) for t in texts]
        )
    return cards


def scale_in_words(key: str, words: Words) -> str:
    """What a weight belongs to: the step from the worst to the best."""
    _, item = words.gettext, words.condition.criteria[key]
    if isinstance(item, FlagAspect):
        return _("(in how many of 100 people)")
    if isinstance(item, NumberAspect):
        ends = (
            wording.with_unit(words.language.number(end), words.of(item.unit)) for end in item.ends
        )
        worst, best = ends
    else:
        worst, *rest = map(words.state, item.levels)
        best = rest[-1]
    return _("(from “{worst}” to “{best}”)", worst=worst, best=best)


def trade_off_lines(
    patient_options: PatientOptions, comparison: Comparison, question: TradeOff, words: Words
) -> list[tuple[str, list[str], int]]:
    """Per criterion: its name, what each of the two options has, and which of them does better."""
    choices, lines = list(map(comparison.choice, question.options)), []
    for key in question.criteria:
        if key in words.condition.facts:
            title = words.of(words.condition.facts[key].label)
            texts = [words.state(choice.facts[key]) for choice in choices]
        else:
            text = OutcomeWords(patient_options.recommender.training.aspects[key], words)
            title = f"{text.title} {text.when}"
            texts = [text.summary(choice.figures[key]) for choice in choices]
        lines.append((title, texts, patient_options.elicitation.better(question, key)))
    return lines
