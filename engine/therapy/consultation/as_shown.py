"""A stored decision in the words that the patient was shown."""

from tandem.engine.text import wording
from tandem.engine.text.language import ENGLISH
from tandem.engine.text.messages import joined
from tandem.engine.therapy.consultation.comparison import Choice, Comparison, Criterion
from tandem.engine.therapy.consultation.decisions import Decision
from tandem.engine.therapy.conversation.content import (
    CardCell,
    ConcernCard,
    Conclusion,
    Conversation,
    Entry,
)


def conversation_of(decision: Decision) -> Conversation:
    """One that was stored without the patient's view keeps the words of its table."""
    if decision.conversation:
        return decision.conversation
    table = decision.comparison
    chosen = [choice for choice in table.choices if choice.key == decision.option]
    choices = [*chosen, *(choice for choice in table.ranked if choice not in chosen)][:3]
    weighed = sorted(
        (item for item in table.criteria if item.weight), key=lambda item: -item.weight
    )
    return Conversation(
        ENGLISH,
        decision.title,
        [],
        [", ".join(f"{item.label} ({item.weight:g})" for item in weighed)],
        [table.verdict, table.lead, table.not_personal],
        [
            Entry(
                choice.key,
                choice.label,
                f"Place {choice.standing.rank} of {len(table.ranked)} by fit"
                if choice.standing
                else "Not ranked",
                warnings=[*choice.reasons, *choice.caveats],
            )
            for choice in choices
        ],
        [
            ConcernCard(
                item.key,
                item.heading,
                [_stored_cell(c, item, table) for c in choices],
                item.period,
                is_harm=item.is_harm,
                axis=item.axis,
            )
            for item in table.shown_criteria
        ],
        table.exclusions,
        [],
        [
            *(f"{choice.label}: {choice.sources}." for choice in choices if choice.sources),
            *(table.sources_note, table.records_note, table.not_counted, table.unchecked),
            *(decision.provenance, wording.RULES_NOTE),
        ],
        Conclusion(
            decision.option_label,
            decision.instructions,
            [line for c in chosen for line in (*c.reasons, *c.caveats)],
            [],
            "",
        ),
    )


def _stored_cell(choice: Choice, item: Criterion, table: Comparison) -> CardCell:
    if (figure := choice.figures.get(item.key)) is None:
        return CardCell(
            choice.facts.get(item.key, "not stated" if item.is_fact else "too few to say")
        )
    return CardCell(
        "",
        figure.text,
        joined([table.difference_words(figure), figure.time_gained], ". "),
        [
            f"likely {figure.interval}; {figure.basis}",
            figure.levels_text and f"In 100: {figure.levels_text}",
        ],
        figure.value if figure.suits_icons else None,
        curve=figure.curve,
    )
