"""The few options worth talking about, and what their order does and does not say."""

from tandem.engine.records.safety import Mark, reasons
from tandem.engine.therapy.consultation.comparison import Choice, Comparison
from tandem.engine.therapy.consultation.patient_options import PatientOptions
from tandem.engine.therapy.conversation.content import Entry
from tandem.engine.therapy.conversation.words import Words
from tandem.engine.therapy.ranking.certainty import Verdict

MOST_IN_VIEW = 4


def shortlist(comparison: Comparison, reference: str | None, chosen: list[str] | None) -> list[str]:
    """The clinician's choice, or else the first three with usual care or the current treatment."""
    free = [choice for choice in comparison.choices if choice.mark is not Mark.EXCLUDED]
    keys = [choice.key for choice in free]
    if picked := [key for key in keys if key in (chosen or ())]:
        return picked[:MOST_IN_VIEW]
    if len(keys) <= MOST_IN_VIEW:
        return keys
    first = keys[: MOST_IN_VIEW - 1]
    current = [choice.key for choice in free if choice.tried == "Current"]
    return first + [key for key in (reference, *current) if key in keys[len(first) :]][:1]


def entry(comparison: Comparison, choice: Choice, words: Words) -> Entry:
    _, standing = words.gettext, choice.standing
    marks = {
        Mark.EXCLUDED: _("Ruled out"),
        Mark.CHECK: _("Check first"),
        Mark.CAUTION: _("Caution"),
    }
    history = {"Current": _("You take this now"), "Tried": _("You have tried this")}
    badges = {str(choice.mark): marks.get(choice.mark), "tried": history.get(choice.tried)}
    warnings = [words.warning(message) for message in reasons(choice.findings, words.condition)]
    if choice.unusual_in:
        details = words.language.listed(list(map(words.of, choice.unusual_in)))
        warnings.append(
            _("Few people who had it were like you in this: {details}.", details=details)
        )
    place = _("We know too little to rank it.")
    if standing:
        place = _("Place {rank} of {count}", rank=standing.rank, count=len(comparison.ranked))
    return Entry(
        choice.key,
        words.option(choice.key),
        place * (choice.mark is not Mark.EXCLUDED),
        standing.rank if standing else None,
        standing.fit if standing and len(comparison.criteria) > 1 else None,
        str(choice.mark),
        {kind: text for kind, text in badges.items() if text},
        warnings,
    )


def verdict_lines(
    patient_options: PatientOptions, comparison: Comparison, words: Words
) -> list[str]:
    """The first line is the headline."""
    _, ranked = words.gettext, comparison.ranked
    if not ranked:
        if not any(item.weight for item in comparison.criteria):
            return [_("Pick at least one thing that matters to you.")]
        if len(comparison.excluded) == len(comparison.choices):
            return [_("Every option is ruled out for you.")]
        return [_("We know of too few people like you to rank the options.")]
    lines = [_headline(comparison, words)]
    if ranked[0].mark is Mark.CHECK:
        lines.append(
            _(
                "We must first check that {option} is safe for you.",
                option=words.option(ranked[0].key),
            )
        )
    unmarked = [choice for choice in ranked if choice.mark is Mark.NONE]
    if ranked[0].mark is Mark.CAUTION and unmarked:
        lines.append(
            _("The first option with no warning is {option}.", option=words.option(unmarked[0].key))
        )
    if len(ranked) > 1 and len(comparison.criteria) > 1:
        lines += _steadiness(patient_options, comparison, words)
    return lines


def _headline(comparison: Comparison, words: Words) -> str:
    _, ranked = words.gettext, comparison.ranked
    leading = [words.option(c.key) for c in ranked if c.standing and c.standing.is_leading]
    names = {"option": words.option(ranked[0].key), "options": words.language.listed(leading, 3)}
    is_single = len(comparison.criteria) == 1
    if len(ranked) == 1:
        return _("We can only rank {option}, so we cannot compare.", **names)
    if comparison.kind == Verdict.CLEAR:
        if is_single:
            return _("{option} clearly does better.", **names)
        return _("{option} is clearly the closest fit for you.", **names)
    if comparison.kind == Verdict.PROBABLE:
        if is_single:
            return _("{option} probably does better, but we are not sure.", **names)
        return _("{option} is probably the closest fit for you.", **names)
    if comparison.kind == Verdict.SIMILAR:
        return _("{options} come first, and they differ little.", **names)
    if comparison.has_leading_group:
        return _("{options} lead. We cannot tell which of them comes first.", **names)
    return _("We cannot tell which option comes first.")


def _steadiness(patient_options: PatientOptions, comparison: Comparison, words: Words) -> list[str]:
    _, lines = words.gettext, []
    weighed = {item.key for item in comparison.criteria if item.weight and not item.is_fact}
    if comparison.kind in (Verdict.CLEAR, Verdict.PROBABLE):
        if patient_options.always_leads(comparison, words.condition.criteria):
            return [_("It stays first, no matter what you care about most.")]
        if len(weighed) > 1 and patient_options.always_leads(comparison, weighed):
            lines.append(_("It stays first, no matter which result you care about most."))
    if turn := comparison.turn:
        now = next(item.weight for item in comparison.criteria if item.key == turn.criterion)
        names = {"priority": words.priority(turn.criterion), "option": words.option(turn.option)}
        more = _("If “{priority}” mattered more, {option} would come first.", **names)
        less = _("If “{priority}” mattered less, {option} would come first.", **names)
        lines.append(more if turn.weight > now else less)
    return lines


def ruled_out(comparison: Comparison, words: Words) -> list[str]:
    return [
        f"{', '.join(words.option(choice.key) for choice in choices)}: {words.finding(reason)}"
        for reason, choices in comparison.excluded_by_reason.items()
    ]
