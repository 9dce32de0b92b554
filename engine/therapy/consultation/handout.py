"""The page that the patient takes home: the stored decision, and any warning since."""

from dataclasses import asdict

from tandem.engine.records.cache import RecordCache
from tandem.engine.records.snapshot import Records
from tandem.engine.records.visit import Visit
from tandem.engine.text import wording
from tandem.engine.text.curves import curves_drawing
from tandem.engine.text.icons import icon_array
from tandem.engine.text.language import ENGLISH, language_of
from tandem.engine.text.messages import joined
from tandem.engine.text.pdf import one_line, pdf
from tandem.engine.therapy.consultation.comparison import Choice, Comparison, Criterion
from tandem.engine.therapy.consultation.decisions import Decision, later_warnings
from tandem.engine.therapy.conversation.content import (
    CardCell,
    ConcernCard,
    Conclusion,
    Conversation,
    Entry,
)
from tandem.engine.therapy.conversation.words import Words


def current_handout(
    cache: RecordCache[Records], decision: Decision, draft: Visit | None = None
) -> bytes:
    """Checked against the record as it is at the moment of printing."""
    records = cache.records()
    words = Words(records.condition, language_of(conversation_of(decision).language))
    return handout(decision, list(map(words.warning, later_warnings(records, decision, draft))))


def handout(decision: Decision, changed: list[str] | None = None) -> bytes:
    """With `changed` warnings it gives no instructions for taking the option."""
    shown = conversation_of(decision)
    language, conclusion = language_of(shown.language), shown.conclusion
    _ = language.gettext
    stop = _(
        "Your record has changed since this decision. Talk to your clinician before you follow it."
    )
    remarks = {
        _("Why it was chosen even so:"): one_line(decision.reason),
        _("Note:"): "\n".join(filter(None, map(one_line, decision.note.splitlines()))),
    }
    content = asdict(shown) | {
        "heading": _("Your treatment decision"),
        "about": [one_line(decision.patient), shown.title, language.day(decision.day)],
        "titles": {
            "next": _("What happens next"),
            "choice": _("The choice"),
            "priorities": _("What matters to you"),
            "options": _("The options you compared"),
            "chosen": _("chosen"),
            "ruled_out": _("Ruled out for you"),
            "questions": _("Questions you may want to ask"),
            "sources": _("Where the numbers come from"),
        },
        "decision": conclusion.decision,
        "instructions": [] if changed else conclusion.instructions,
        "warnings": ([stop, *changed] if changed else []) + conclusion.warnings,
        "remarks": [(label, text) for label, text in remarks.items() if text],
        "next_steps": [] if changed else conclusion.next_steps,
        "entries": [
            {
                "label": entry.label,
                "is_chosen": entry.key == decision.option,
                "notes": [entry.place, *entry.warnings * (entry.key != decision.option)],
            }
            for entry in shown.entries
        ],
        "cards": [
            _card(card, shown) for card in shown.cards if not (changed and card.key == "@route")
        ],
    }
    return pdf("handout", content, decision.simulated, language)


def _card(card: ConcernCard, shown: Conversation) -> dict[str, object]:
    cells = [
        asdict(cell)
        | {
            "icons": ""
            if cell.share is None
            else icon_array(cell.share, card.is_harm, cell.other_share)
        }
        for cell in card.cells
    ]
    curves = card.curves(shown.entries)
    drawing = curves_drawing(card.axis, curves) if card.axis and curves else ""
    return asdict(card) | {"cells": cells, "drawing": drawing}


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
