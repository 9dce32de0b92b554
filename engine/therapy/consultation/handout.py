"""The page that the patient takes home: the stored decision, and any warning since."""

from dataclasses import asdict

from tandem.engine.records.cache import RecordCache
from tandem.engine.records.snapshot import Records
from tandem.engine.records.visit import Visit
from tandem.engine.text.curves import curves_drawing
from tandem.engine.text.icons import icon_array
from tandem.engine.text.language import language_of
from tandem.engine.text.pdf import one_line, pdf
from tandem.engine.therapy.consultation.as_shown import conversation_of
from tandem.engine.therapy.consultation.decisions import Decision, later_warnings
from tandem.engine.therapy.conversation.content import (
    ConcernCard,
    Conversation,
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
