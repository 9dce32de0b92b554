"""The page that the patient takes home: the stored decision, and any warning since."""

from collections.abc import Sequence

from tandem.engine.records.cache import RecordCache
from tandem.engine.records.snapshot import Records
from tandem.engine.records.visit import Visit
from tandem.engine.text import wording
from tandem.engine.text.curves import curves_drawing
from tandem.engine.text.icons import icon_array
from tandem.engine.text.messages import Message, joined, say
from tandem.engine.text.pdf import one_line, pdf
from tandem.engine.therapy.consultation.comparison import Choice, Comparison, Criterion
from tandem.engine.therapy.consultation.decisions import Decision, later_warnings

COLUMNS = 3


def current_handout(
    cache: RecordCache[Records], decision: Decision, draft: Visit | None = None
) -> bytes:
    """Checked against the record as it is at the moment of printing."""
    return handout(decision, later_warnings(cache.records(), decision, draft))


def handout(decision: Decision, changed: Sequence[Message] = ()) -> bytes:
    """Always one page. With `changed` warnings it gives no instructions for taking the option."""
    comparison = decision.comparison
    chosen = [choice for choice in comparison.choices if choice.key == decision.option]
    others = [choice for choice in comparison.ranked if choice.key != decision.option]
    shown = [*chosen, *others][:COLUMNS]
    weighed = sorted(
        (criterion for criterion in comparison.criteria if criterion.weight),
        key=lambda criterion: -criterion.weight,
    )
    content: dict[str, object] = {
        "heading": "Your treatment decision",
        "about": [one_line(decision.patient), decision.title, wording.day(decision.day)],
        "simulated": decision.simulated,
        "decision": decision.option_label,
        "instructions": [] if changed else decision.instructions,
        "warnings": [say("ranking.changed_since"), *map(str, changed)] * bool(changed)
        + (chosen[0].reasons if chosen else []),
        "reason": one_line(decision.reason),
        "note": "\n".join(filter(None, map(one_line, decision.note.splitlines()))),
        "priorities": [f"{criterion.label} ({criterion.weight:g})" for criterion in weighed],
        "source": say("trials.heading", source=comparison.source),
        "sources": [f"{choice.label}: {choice.sources}." for choice in shown if choice.sources],
        "sources_note": comparison.sources_note,
        "verdict": joined([comparison.verdict, comparison.lead, comparison.not_personal], " "),
        "options": [_heading(choice, choice in chosen, comparison) for choice in shown],
        "rows": [
            {
                "label": criterion.heading,
                "period": criterion.period,
                "cells": [_cell(choice, criterion, comparison) for choice in shown],
            }
            for criterion in comparison.shown_criteria
        ],
        "curves": [
            {"label": f"{item.label} over time", "drawing": curves_drawing(item.axis, curves)}
            for item in comparison.shown_criteria
            if item.axis and (curves := comparison.curves(item.key, shown))
        ],
        "excluded": comparison.exclusions,
        "small_print": " ".join(
            filter(
                None,
                [
                    comparison.records_note,
                    comparison.not_counted,
                    comparison.unchecked,
                    decision.provenance,
                    wording.RULES_NOTE,
                ],
            )
        ),
    }
    return pdf("handout", content)


def _heading(choice: Choice, is_chosen: bool, comparison: Comparison) -> dict[str, object]:
    standing = choice.standing
    place = (
        f"Place {standing.rank} of {len(comparison.ranked)} by fit" if standing else "Not ranked"
    )
    marks = [] if is_chosen else choice.reasons
    return {"label": choice.label, "chosen": is_chosen, "notes": [place, *marks, *choice.caveats]}


def _cell(choice: Choice, criterion: Criterion, comparison: Comparison) -> dict[str, object]:
    figure = choice.figures.get(criterion.key)
    if figure is None:
        lacking = "not stated" if criterion.is_fact else say("evidence.too_few")
        return {"text": "", "detail": choice.facts.get(criterion.key, lacking)}
    return {
        "text": figure.text,
        "detail": f"likely {figure.interval}; {figure.basis}",
        "levels": figure.levels_text and f"In 100: {figure.levels_text}",
        "difference": joined([comparison.difference_words(figure), figure.time_gained], ". "),
        "icons": icon_array(figure.value, criterion.is_harm) if figure.suits_icons else "",
    }
